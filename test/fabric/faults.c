#include "test/fabric/faults.h"

#include "cm/base/status.h"
#include "test/support/scene.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

enum {
    MAX_REGIONS = 1024,
    AWKWARD_READ = 100001,
};

typedef struct record {
    cm_region *region;
    char *data;
    size_t size;
} record;

card_faults card = {.lockable = SIZE_MAX};

static const cm_driver *real;
static record records[MAX_REGIONS];
static bool is_reading[MAX_REGIONS];
static unsigned calls;

static record *record_of(const cm_region *region)
{
    record *found = records;

    while (found->region != region)
        assert_true(++found < records + MAX_REGIONS);
    return found;
}

static cm_device *open_card(const cm_card_wish *wish, const cm_card *which,
                            char error[CM_DEVICE_ERROR_MAX])
{
    snprintf(error, CM_DEVICE_ERROR_MAX, "its firmware is sulking");

    cm_device *device = card.does_not_open ? NULL : real->open(wish, which, error);

    if (device)
        device->needs_local_regions = true;
    if (device && card.is_awkward)
        device->max_read = AWKWARD_READ;
    return device;
}

static cm_region *pin(cm_device *device, void *data, size_t size, bool exposed, uint64_t key)
{
    if (card.locked + size > card.lockable) {
        snprintf(device->error, sizeof device->error, "Cannot allocate memory");
        return NULL;
    }

    record *made = record_of(NULL);

    *made = (record){real->pin(device, data, size, exposed, key), data, size};
    assert_non_null(made->region);
    card.locked += size;
    card.pins++;
    return made->region;
}

static void unpin(cm_device *device, cm_region *region)
{
    record *gone = record_of(region);

    card.locked -= gone->size;
    *gone = (record){0};
    real->unpin(device, region);
}

/* Checks the operation, and says whether to be busy. */
static bool is_busy(const cm_operation *operation)
{
    assert_non_null(operation->region);

    const record *held = record_of(operation->region);

    assert_true(operation->data >= held->data &&
                operation->data + operation->size <= held->data + held->size);
    return card.is_awkward && ++calls % 5 == 0;
}

static cm_outcome send_message(cm_device *device, cm_peer *peer, cm_operation *operation)
{
    if (is_busy(operation))
        return CM_BUSY;
    return card.loses_messages ? CM_SENT : real->send(device, peer, operation);
}

static cm_outcome receive_message(cm_device *device, cm_peer *peer, cm_operation *operation)
{
    return is_busy(operation) ? CM_BUSY : real->receive(device, peer, operation);
}

static cm_outcome read_memory(cm_device *device, cm_peer *peer, cm_operation *operation,
                              uint64_t key, uint64_t address)
{
    assert_in_range(operation->size, 1, device->max_read);
    if (is_busy(operation))
        return CM_BUSY;
    card.reads++;
    is_reading[record_of(operation->region) - records] = true;
    return real->read(device, peer, operation, key, address);
}

static size_t poll_card(cm_device *device, cm_completion *done, size_t room, bool woken)
{
    size_t count = real->poll(device, done, room, woken);

    for (size_t more = 1;
         card.is_awkward && more && count && count < room && !done[count - 1].failed; count += more)
        more = real->poll(device, done + count, room - count, woken);
    for (size_t i = 0; card.is_awkward && i < count / 2; i++) {
        cm_completion first = done[i];

        done[i] = done[count - 1 - i];
        done[count - 1 - i] = first;
    }
    for (size_t i = 0; card.spoils_reads && i < count; i++) {
        const cm_operation *operation = done[i].operation;

        if (operation && is_reading[record_of(operation->region) - records])
            operation->data[operation->size - 1] ^= 1;
    }
    return count;
}

// NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): the linker's names
void *__real_dlsym(void *module, const char *name);
void *__wrap_dlsym(void *module, const char *name);

void *__wrap_dlsym(void *module, const char *name)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* each node loads on its own thread */
    static cm_driver faulty;
    void *found = __real_dlsym(module, name);

    if (!found || strcmp(name, "cairn_driver") != 0)
        return found;
    pthread_mutex_lock(&lock);
    if (!real) {
        faulty = *(card.driver = real = found);
        faulty.open = open_card;
        faulty.pin = pin;
        faulty.unpin = unpin;
        faulty.send = send_message;
        faulty.receive = receive_message;
        faulty.read = read_memory;
        faulty.poll = poll_card;
    }
    if (found == real)
        found = &faulty;
    pthread_mutex_unlock(&lock);
    return found;
}
// NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp)
