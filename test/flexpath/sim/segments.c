/* Shareable memory that takes no descriptor, in the place of cm/segment.c. */
#include "test/flexpath/sim/world.h"

#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

/* Before the memory, in pages of its own, is the count of those that map it. */
enum {
    HEAD_SIZE = 64 << 10
};

static cm_buffer *head_of(const cm_segment *segment)
{
    return (cm_buffer *)(void *)(segment->base - HEAD_SIZE);
}

static void unmap(cm_buffer *head)
{
    world.segments--;
    munmap(head, HEAD_SIZE + head->capacity);
}

cairn_status cm_segment_init(cm_segment *segment, size_t size)
{
    char *memory = mmap(NULL, HEAD_SIZE + size, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    sim_must(memory == MAP_FAILED ? CAIRN_NO_MEMORY : CAIRN_OK);
    madvise(memory, HEAD_SIZE + size, MADV_NOHUGEPAGE);
    *segment = (cm_segment){.fd = -1, .base = memory + HEAD_SIZE, .size = size};
    *head_of(segment) =
        (cm_buffer){.data = segment->base, .capacity = size, .references = 1, .destroy = unmap};
    world.segments++;
    return CAIRN_OK;
}

cm_buffer *sim_segment_hold(const cm_segment *segment)
{
    return cm_buffer_hold(head_of(segment));
}

void cm_segment_destroy(cm_segment *segment)
{
    cm_buffer_release(head_of(segment));
}

void cm_segment_warm(char *data, size_t size)
{
    (void)data, (void)size;
}

/* As with a real segment, whoever still reads it then finds zeros. */
void cm_segment_cool(char *data, size_t size)
{
    madvise(data, size, MADV_DONTNEED);
}

int sim_original_of(const void *data, size_t size)
{
    uint64_t hash = XXH3_64bits(data, size);

    if (!cm_map_get(&world.originals, hash)) {
        int fd = memfd_create("original", MFD_CLOEXEC);

        sim_must(fd >= 0 && write(fd, data, size) == (ssize_t)size
                     ? cm_map_put(&world.originals, hash, CM_AS_POINTER(fd + 1))
                     : CAIRN_NO_MEMORY);
    }
    return (int)(uintptr_t)cm_map_get(&world.originals, hash) - 1;
}

void sim_map_original(int original, void *to, size_t size)
{
    if (mmap(to, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_FIXED, original, 0) == MAP_FAILED)
        sim_must(CAIRN_NO_MEMORY);
}

void sim_forget_originals(void)
{
    size_t cursor = 0;

    for (void *entry; (entry = cm_map_next(&world.originals, &cursor));)
        close((int)(uintptr_t)entry - 1);
    cm_map_free(&world.originals);
}
