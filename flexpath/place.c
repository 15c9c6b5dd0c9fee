#include "flexpath/place.h"

#include "cm/base/fd.h"
#include "cm/base/map.h"
#include "cm/base/path.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define LEAD_PREFIX "cairn-place-1 "

enum {
    LEAD_SIZE = sizeof LEAD_PREFIX - 1 + 20 + 1,
    OPEN_BYTE = 0,   /* is locked by those who have the file open */
    CONCLUDED = 'c', /* follows the last step, once the log has been counted as read */
    BATCH = 4096,
};

static off_t offset_of(const fp_place *place, uint64_t step)
{
    return (off_t)(LEAD_SIZE + step - place->base);
}

/* A file system that has no locks refuses nobody. */
static bool lock(int fd, off_t at, short type)
{
    struct flock byte = {.l_type = type, .l_whence = SEEK_SET, .l_start = at, .l_len = 1};

    return fcntl(fd, F_OFD_SETLK, &byte) == 0 || (errno != EAGAIN && errno != EACCES);
}

static bool write_lead(int fd, uint64_t base)
{
    char lead[LEAD_SIZE + 1];

    snprintf(lead, sizeof lead, LEAD_PREFIX "%020" PRIu64 "\n", base);
    return pwrite(fd, lead, LEAD_SIZE, 0) == LEAD_SIZE;
}

static bool read_lead(fp_place *place)
{
    char lead[LEAD_SIZE + 1] = "";

    if (pread(place->fd, lead, LEAD_SIZE, 0) != LEAD_SIZE ||
        strncmp(lead, LEAD_PREFIX, strlen(LEAD_PREFIX)) != 0)
        return false;
    place->base = place->first = place->next = strtoull(lead + strlen(LEAD_PREFIX), NULL, 10);
    return true;
}

static int state_of(const fp_place *place, uint64_t step)
{
    char state = FP_STEP_FREE;

    return pread(place->fd, &state, 1, offset_of(place, step)) == 1 ? state : FP_STEP_FREE;
}

static uint64_t next_unfinished(const fp_place *place, uint64_t step)
{
    char states[BATCH];

    for (ssize_t count; (count = pread(place->fd, states, BATCH, offset_of(place, step))) > 0;) {
        for (ssize_t i = 0; i < count; i++, step++) {
            if (states[i] != FP_STEP_FINISHED)
                return step;
        }
    }
    return step;
}

static bool write_states(int fd, const cm_queue *states)
{
    char batch[BATCH];

    for (size_t at = 0, count; at < states->count; at += count) {
        count = CM_MIN(states->count - at, sizeof batch);
        for (size_t i = 0; i < count; i++)
            batch[i] = (char)(uintptr_t)cm_queue_at(states, at + i);
        if (pwrite(fd, batch, count, (off_t)(LEAD_SIZE + at)) != (ssize_t)count)
            return false;
    }
    return true;
}

cairn_status fp_place_move(fp_place *place, uint64_t step)
{
    if (ftruncate(place->fd, LEAD_SIZE) < 0 || !write_lead(place->fd, step))
        return cm_fail_errno("the log cannot keep a subscription's place");
    place->base = place->first = place->next = step;
    return CAIRN_OK;
}

cairn_status fp_place_save(const char *log, const char *name, uint64_t first,
                           const cm_queue *states, fp_place *place)
{
    char path[PATH_MAX];

    CM_TRY(cm_path(path, "%s/" FP_PLACE_PREFIX "%s", log, name));
    *place =
        (fp_place){.open = true,
                   .fd = CM_FD_OPEN(open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR))};
    if (place->fd >= 0 && fp_place_move(place, first) == CAIRN_OK &&
        write_states(place->fd, states))
        return CAIRN_OK;

    cairn_status status = cm_fail_errno("cannot write %s", path);

    fp_place_close(place);
    return status;
}

static int open_file(int log, const char *name, int flags)
{
    char file[NAME_MAX + 1];

    snprintf(file, sizeof file, FP_PLACE_PREFIX "%s", name);
    return CM_FD_OPEN(openat(log, file, flags | O_CLOEXEC, S_IRUSR | S_IWUSR));
}

bool fp_place_peek(int log, const char *name, uint64_t *first_unfinished)
{
    fp_place place = {.fd = open_file(log, name, O_RDONLY)};
    bool found = place.fd >= 0 && read_lead(&place);

    *first_unfinished = found ? next_unfinished(&place, place.base) : 0;
    cm_fd_close(place.fd);
    return found;
}

cairn_status fp_place_load(int log, const char *name, uint64_t first, cm_queue *states)
{
    fp_place place = {.fd = open_file(log, name, O_RDONLY)};
    cairn_status status = CAIRN_OK;
    struct stat file = {0};
    size_t count = 0;

    if (place.fd >= 0 && read_lead(&place) && place.base <= first)
        (void)fstat(place.fd, &file);
    for (uint64_t step = first; status == CAIRN_OK && offset_of(&place, step) < file.st_size;
         step++) {
        bool finished = state_of(&place, step) == FP_STEP_FINISHED;

        status = cm_queue_push(states, CM_AS_POINTER(finished ? FP_STEP_FINISHED : FP_STEP_FREE));
        count = finished ? states->count : count;
    }
    states->count = CM_MIN(states->count, count);
    cm_fd_close(place.fd);
    return status;
}

static int is_place(const struct dirent *entry)
{
    return strncmp(entry->d_name, FP_PLACE_PREFIX, strlen(FP_PLACE_PREFIX)) == 0;
}

/* Whether the log could be listed, and `holds` is true of each of its places. */
static bool for_all_places(int log, bool (*holds)(int log, const char *name, uint64_t step),
                           uint64_t step)
{
    struct dirent **entries;
    int count = scandirat(log, ".", &entries, is_place, NULL);
    bool held = count >= 0;

    for (int i = 0; i < count; i++) {
        held = held && holds(log, entries[i]->d_name + strlen(FP_PLACE_PREFIX), step);
        free(entries[i]);
    }
    if (count >= 0)
        free((void *)entries);
    return held;
}

static bool reaches(int log, const char *name, uint64_t end)
{
    uint64_t step;

    (void)fp_place_peek(log, name, &step);
    return step >= end;
}

bool fp_places_reach(int log, uint64_t end)
{
    return for_all_places(log, reaches, end);
}

/* A file with no lead says nothing that could mislead. */
static bool cut(int log, const char *name, uint64_t step)
{
    fp_place place = {.fd = open_file(log, name, O_RDWR)};
    bool done = place.fd >= 0;

    if (done && read_lead(&place)) {
        place.base = CM_MIN(place.base, step);
        done = ftruncate(place.fd, offset_of(&place, step)) == 0 &&
               write_lead(place.fd, place.base) && fsync(place.fd) == 0;
    }
    cm_fd_close(place.fd);
    return done;
}

cairn_status fp_places_cut(int log, uint64_t step)
{
    return for_all_places(log, cut, step)
               ? CAIRN_OK
               : cm_fail_errno("cannot take its subscriptions back to step %" PRIu64, step);
}

/* Workers that make the file at once all write the same line. */
static cairn_status take_up(fp_place *place, const char *name, uint64_t first, bool shared)
{
    struct stat file;

    if (place->fd < 0 || fstat(place->fd, &file) < 0 ||
        (file.st_size == 0 && !write_lead(place->fd, first)))
        return cm_fail_errno("the log cannot keep the place of the subscription \"%s\"", name);
    if (!lock(place->fd, OPEN_BYTE, shared ? F_RDLCK : F_WRLCK))
        return cm_fail(CAIRN_IN_USE,
                       "another subscriber is reading the log as the subscription \"%s\"", name);
    if (!read_lead(place))
        return cm_fail(CAIRN_CORRUPT, "the log's file " FP_PLACE_PREFIX "%s is malformed", name);
    place->first = place->next = next_unfinished(place, CM_MAX(place->base, first));
    return CAIRN_OK;
}

cairn_status fp_place_open(int log, const char *name, uint64_t first, bool shared, fp_place *place)
{
    *place = (fp_place){.open = true, .fd = open_file(log, name, O_RDWR | O_CREAT)};

    cairn_status status = take_up(place, name, first, shared);

    if (status != CAIRN_OK)
        fp_place_close(place);
    return status;
}

void fp_place_close(fp_place *place)
{
    if (place->open)
        cm_fd_close(place->fd);
    place->open = false;
}

static bool is_among(const cm_queue *own, uint64_t step)
{
    for (size_t i = 0; i < own->count; i++) {
        if ((uintptr_t)cm_queue_at(own, i) == step + 1)
            return true;
    }
    return false;
}

/* Its state is read with the lock, since whoever had that may just have finished it. */
static bool take(const fp_place *place, uint64_t step, bool orphans)
{
    if (!lock(place->fd, offset_of(place, step), F_WRLCK))
        return false;

    int state = state_of(place, step);

    if (state != FP_STEP_FINISHED && (state != FP_STEP_DEALT || orphans))
        return true;
    (void)lock(place->fd, offset_of(place, step), F_UNLCK);
    return false;
}

/* It goes on to the end, and then looks once more for steps that workers have let go of. */
cairn_status fp_place_claim(fp_place *place, uint64_t end, const cm_queue *own, bool orphans,
                            uint64_t *step)
{
    for (int pass = 0; pass < 2; pass++) {
        while ((*step = next_unfinished(place, place->next)) < end) {
            place->next = *step + 1;
            if (!is_among(own, *step) && take(place, *step, orphans))
                return CAIRN_OK;
        }
        place->next = place->first = next_unfinished(place, place->first);
    }
    return CAIRN_END;
}

void fp_place_hold(const fp_place *place, uint64_t step)
{
    if (step >= place->base)
        (void)lock(place->fd, offset_of(place, step), F_WRLCK);
}

cairn_status fp_place_finish(const fp_place *place, uint64_t first, uint64_t end)
{
    char finished[BATCH];

    for (size_t count, at = CM_MAX(first, place->base); at < end; at += count) {
        count = CM_MIN(end - at, sizeof finished);
        memset(finished, FP_STEP_FINISHED, count);
        if (pwrite(place->fd, finished, count, offset_of(place, at)) != (ssize_t)count)
            return cm_fail_errno("the log cannot record that step %zu is finished", at);
        (void)lock(place->fd, offset_of(place, at), F_UNLCK);
    }
    return CAIRN_OK;
}

bool fp_place_conclude(fp_place *place, uint64_t end)
{
    place->first = next_unfinished(place, place->first);
    return place->first == end && place->base < end &&
           lock(place->fd, offset_of(place, end), F_WRLCK) && state_of(place, end) != CONCLUDED &&
           pwrite(place->fd, &(char){CONCLUDED}, 1, offset_of(place, end)) == 1;
}
