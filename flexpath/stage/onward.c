/* The sink that publishes steps onward. Each stager rank makes one part of the blocks of a range of
 * the publisher's ranks, so a subscriber finds them as they were put. */
#include "cm/base/fd.h"
#include "flexpath/copy.h"
#include "flexpath/publish/publisher.h"
#include "flexpath/stage/lane.h"

#include <cairn/manage.h>

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

/* A live step waits for its subscribers for about as long as writing it would take. */
#define SHORTEST_WAIT (2 * CM_MILLISECOND)
#define WAIT_PER_BYTE 2 /* nanoseconds */

enum {
    STEPS_IN_MEMORY = 3 /* the two that a store always has room for, and the one that is read */
};

typedef struct onward {
    cairn_publisher *publisher;
    fp_copier copier;
    uint64_t
        synced_from; /* the log's files before the one that starts here are on stable storage */
} onward;

/* A replacement goes on in the log that it finds. Any other sets that aside, as a new run does. */
static cairn_status open_onward(fp_lane *lane)
{
    const fp_welcome *welcome = lane->source->welcome;
    bool keeps = lane->channel->output == CAIRN_KEPT_CHANNEL;
    onward *self = lane->state = calloc(1, sizeof *self);
    cairn_channel_info there;
    char *settings;

    if (!self)
        return cm_fail_memory();
    if (cairn_channel_inspect(lane->channel->to, &there) == CAIRN_OK &&
        strcmp(there.run, welcome->run) == 0)
        return cm_fail(CAIRN_INVALID, "\"%s\" is the same channel", lane->channel->to);
    lane->continues = keeps && fp_lane_is_replacement(lane);
    if (asprintf(&settings,
                 "%s, control=%d, keep=%d, append=%d, first_step=%" PRIu64
                 ", budget=%zu, unwatched=keep, reserve=auto",
                 lane->stager->settings_text, (int)lane->stager->settings.control, keeps,
                 lane->continues, welcome->first, lane->stager->share / STEPS_IN_MEMORY) < 0)
        return cm_fail_memory();

    cairn_status status =
        cairn_publish(lane->channel->to, &lane->crew.group, settings, &self->publisher);

    free(settings);
    CM_TRY(status);
    if (self->publisher->step != welcome->first)
        return cm_fail(CAIRN_INVALID,
                       "it goes on at step %" PRIu64
                       ", but the log of \"%s\" ends before step %" PRIu64
                       "; stage it to a new name",
                       welcome->first, lane->channel->to, self->publisher->step);
    lane->continues = self->publisher->earlier != NULL;
    self->copier = (fp_copier){lane->source,
                               .pool = self->publisher->pool,
                               .first_rank = fp_lane_first_place(lane, false),
                               .end_rank = fp_lane_first_place(lane, true),
                               .rank = lane->crew.group.rank,
                               .is_stager = true};
    return CAIRN_OK;
}

static void unmap(cm_buffer *buffer)
{
    munmap(buffer->data, buffer->capacity);
    free(buffer);
}

/* A part that is too large for the budget is put together in a file, whose pages the kernel may
 * drop.
 */
static cairn_status map_file(const onward *self, size_t size, cm_slice *memory)
{
    char path[PATH_MAX];

    CM_TRY(cm_path(path, "%s.XXXXXX", self->publisher->member.path));

    int fd = CM_FD_OPEN(mkostemp(path, O_CLOEXEC));

    if (fd < 0)
        return cm_fail_errno("cannot create %s", path);
    unlink(path);
    errno = posix_fallocate(fd, 0, (off_t)size);

    char *data = errno ? MAP_FAILED : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    cairn_status status = data == MAP_FAILED
                              ? cm_fail_errno("cannot make room for %zu bytes in %s", size, path)
                              : CAIRN_OK;

    cm_fd_close(fd);
    CM_TRY(status);
    *memory = (cm_slice){malloc(sizeof(cm_buffer)), 0, size};
    if (!memory->buffer) {
        munmap(data, size);
        return cm_fail_memory();
    }
    *memory->buffer = (cm_buffer){data, size, .references = 1, .destroy = unmap};
    return CAIRN_OK;
}

static cairn_status begin(fp_lane *lane)
{
    onward *self = lane->state;
    fp_copier *copier = &self->copier;
    uint64_t offset = 0;

    CM_TRY(fp_publisher_await_room(self->publisher, CAIRN_WAIT));
    CM_TRY(fp_copy_plan(copier, lane->source->step, true, lane->continues ? FP_NO_END : 0));
    if (copier->size > lane->stager->share / STEPS_IN_MEMORY)
        CM_TRY(map_file(self, copier->size, &lane->memory));
    else
        CM_TRY(cm_buffer_alloc(copier->pool, copier->size, &lane->memory));
    for (const fp_block *block = copier->blocks.at;
         block < copier->blocks.at + copier->blocks.count; block++) {
        size_t bytes = block->entry->bytes, span = cm_round_up(bytes, FP_ALIGNMENT);

        CM_TRY(fp_lane_add(lane, *block, offset, lane->places.at[block->rank]));
        memset(cm_slice_data(lane->memory) + offset + bytes, 0, span - bytes);
        offset += span;
    }
    return CAIRN_OK;
}

static cairn_status take(fp_lane *lane, uint64_t offset, const char *data, size_t size)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);

    if (lane->memory.buffer->destroy == unmap)
        madvise((char *)data - offset % page, size + offset % page, MADV_DONTNEED);
    return CAIRN_OK;
}

static bool is_consumed(void *arg)
{
    const cairn_publisher *publisher = arg;

    return publisher->store->consumed == publisher->step ||
           publisher->member.fault.status != CAIRN_OK;
}

static void describe_full(void *arg, char *out, size_t size)
{
    const cairn_publisher *publisher = arg;

    snprintf(out, size,
             "a subscriber of channel \"%s\" to read step %" PRIu64
             ", which its log has no room for",
             publisher->member.name, publisher->step - 1);
}

static cairn_status pass_on(fp_lane *lane, cairn_publisher *publisher)
{
    cm_time worth = SHORTEST_WAIT + (cm_time)lane->memory.size * WAIT_PER_BYTE;

    if (!cm_list_empty(&publisher->feeds))
        cm_loop_pause(fp_lane_loop(lane), is_consumed, publisher, worth);
    while (publisher->store->memory.count && !is_consumed(publisher)) {
        cairn_status status = store_spill(publisher->store);

        if (status != CAIRN_OK && cm_list_empty(&publisher->feeds))
            return status;
        if (status != CAIRN_OK)
            CM_TRY(fp_member_wait(&publisher->member, is_consumed, describe_full, publisher,
                                  CAIRN_WAIT));
    }
    fp_publisher_follow_log(publisher);
    return cm_fault_raise(&publisher->member.fault);
}

/* A file that has gone meanwhile held only steps that have been read. */
static cairn_status sync_log(fp_lane *lane, onward *self)
{
    const spool *all = &self->publisher->store->spool;
    char parent[PATH_MAX];
    cairn_status status = CAIRN_OK;

    for (size_t i = 0; status == CAIRN_OK && i < all->files.count; i++) {
        spool_file file = all->files.at[i];
        spool one = {.dir = all->dir, .path = all->path, .files = {&file, 1, 1}};

        if (file.first < self->synced_from)
            continue;
        cm_loop_unlock(fp_lane_loop(lane));
        status = spool_sync(&one);
        if (status == CAIRN_OK && lane->channel->steps == 0)
            status = cm_path_sync(cm_path_parent(self->publisher->member.path, parent));
        cm_loop_lock(fp_lane_loop(lane));
        self->synced_from = file.first;
        if (all->files.count <= i || all->files.at[i].first != file.first)
            return sync_log(lane, self);
    }
    return status;
}

static cairn_status end(fp_lane *lane)
{
    onward *self = lane->state;
    cairn_event *part;

    CM_TRY(fp_copy_seal(&self->copier, &lane->memory, 1, &part));
    CM_TRY(fp_publisher_add(self->publisher, part));
    if (!self->publisher->store->keeping)
        CM_TRY(pass_on(lane, self->publisher));
    return is_consumed(self->publisher) ? CAIRN_OK : sync_log(lane, self);
}

/* Closing waits for subscribers, and a replacement could not learn that the run has ended. So the
 * log says so first. */
static cairn_status mark_end(fp_lane *lane, cairn_publisher *publisher)
{
    const store *steps = publisher->store;
    fp_card card = publisher->card;

    cm_loop_lock(fp_lane_loop(lane));
    card.closed = true;
    card.first = steps->keeping ? card.first : steps->consumed;
    card.end = publisher->step;
    card.readers = steps->keeping ? FP_KEPT : 1;

    bool has_log = steps->keeping || steps->spool.files.count > 0;
    cairn_status status = has_log ? fp_publisher_save_heritage(publisher) : CAIRN_OK;

    CM_TRY(fp_agree(&lane->crew.group, cm_loop_return(fp_lane_loop(lane), status)));
    return has_log && publisher->member.rank == 0 ? fp_log_seal(publisher->log_name, &card)
                                                  : CAIRN_OK;
}

static cairn_status close_onward(fp_lane *lane, const char *failure)
{
    onward *self = lane->state;

    if (!self)
        return CAIRN_OK;
    cm_loop_lock(fp_lane_loop(lane));
    fp_copier_free(&self->copier);
    cm_loop_unlock(fp_lane_loop(lane));

    cairn_publisher *publisher = self->publisher;

    free(self);
    if (failure)
        return cairn_publisher_abort(publisher, failure);
    (void)mark_end(lane, publisher); /* closing does it all again, and says what fails */
    return cairn_publisher_close(publisher);
}

const fp_sink fp_onward_sink = {open_onward, begin, take, end, close_onward};
