#include "flexpath/hdf5/writer.h"

#include <string.h>
#include <xxhash.h>

enum {
    /* So many writers are kept, or up to MANY while they hold little. */
    FEW_WRITERS = 32,
    /* So many files are held within MUCH, or up to MANY within LITTLE; and always the newest. */
    FEW_FILES = 8,
    MANY = 256,
    MUCH = 256 << 20,
    LITTLE = 16 << 20,
};

static cm_list writers = {&writers, &writers}; /* the last was used last */
static cm_map written;                         /* by the hash of a path */

static uint64_t hash_of(const vol_name *name)
{
    return XXH3_64bits(name->path, strlen(name->path));
}

bool vol_was_written(const vol_name *name)
{
    return cm_map_get(&written, hash_of(name));
}

vol_writer *vol_writer_find(const vol_name *name)
{
    cm_list_each (at, &writers)
        if (strcmp(CM_OWNER(at, vol_writer, link)->channel, name->channel) == 0)
            return CM_OWNER(at, vol_writer, link);
    return NULL;
}

vol_version *vol_writer_held(const vol_writer *writer, const vol_name *name)
{
    cm_list_each (at, &writer->versions)
        if (strcmp(CM_OWNER(at, vol_version, link)->name, vol_base_name(name->path)) == 0)
            return CM_OWNER(at, vol_version, link);
    return NULL;
}

static void let_go(vol_version *version)
{
    if (version)
        cm_list_remove(&version->link);
    vol_version_release(version);
}

void vol_writer_forget(vol_writer *writer, const vol_name *name)
{
    cm_map_remove(&written, hash_of(name));
    if (writer)
        let_go(vol_writer_held(writer, name));
}

static void close_writer(vol_writer *writer)
{
    cm_list_remove(&writer->link);
    cm_list_each (at, &writer->versions)
        let_go(CM_OWNER(at, vol_version, link));
    if (writer->in_step)
        cairn_cancel_step(writer->out);

    cairn_status status = writer->ranks > 1 && vol_ranks_deserted()
                              ? cairn_publisher_abort(writer->out, "it exited before MPI_Finalize")
                              : cairn_publisher_close(writer->out);

    vol_say_failure(vol_from_cairn(status), "files that have not been read may be lost");
    writer->out = NULL;
    writer->in_step = false;
    if (writer->users == 0)
        free(writer);
}

/* Closing is collective, so only writers with as many ranks are counted, and only alone by bytes.
 */
static void close_oldest(int ranks)
{
    size_t count = 0, bytes = ranks > 1 ? MUCH : 0;

    for (cm_list *at = writers.prev, *before; at != &writers; at = before) {
        vol_writer *writer = CM_OWNER(at, vol_writer, link);

        before = at->prev;
        if (writer->ranks != ranks)
            continue;
        cm_list_each (held, &writer->versions)
            bytes += CM_OWNER(held, vol_version, link)->counted_bytes;
        if (++count >= (bytes < MUCH ? MANY : FEW_WRITERS) && writer->users == 0)
            close_writer(writer);
    }
}

static cairn_status create(const vol_name *name, const vol_ranks *ranks, vol_writer **writer)
{
    cairn_publisher *out;

    if (vol_ranks_sum(ranks, *writer != NULL) > 0)
        return vol_refuse("writing a file or a series with different numbers of ranks");
    close_oldest(ranks->size);

    cairn_status status = vol_ranks_publish(ranks, name->channel, &out);

    if (status == CAIRN_IN_USE && strchr(vol_base_name(name->channel), '#'))
        return cm_fail(status,
                       "another process is writing the series \"%s\". If the number in \"%s\" is a "
                       "process's and not a step's, write %% for it in the patterns of both sides",
                       name->channel, name->given);
    CM_TRY(status);
    if (!(*writer = calloc(1, sizeof **writer))) {
        cairn_publisher_abort(out, "it is out of memory");
        return cm_fail_memory();
    }
    memcpy((*writer)->channel, name->channel, PATH_MAX);
    (*writer)->ranks = ranks->size;
    (*writer)->out = out;
    cm_list_init(&(*writer)->versions);
    return CAIRN_OK;
}

static cairn_status make_room(vol_writer *writer)
{
    if (!writer->out)
        return cm_fail(CAIRN_PEER_LOST, "channel \"%s\" ended when a file could not be published",
                       writer->channel);
    if (!writer->in_step)
        VOL_CAIRN(cairn_begin_step(writer->out, CAIRN_WAIT));
    writer->in_step = true;
    return CAIRN_OK;
}

cairn_status vol_writer_open(const vol_name *name, const vol_ranks *ranks, vol_writer **writer)
{
    vol_writer *found = vol_writer_find(name);

    if (!found || found->ranks != ranks->size)
        CM_TRY(create(name, ranks, &found));
    cm_list_remove(&found->link);
    cm_list_append(&writers, &found->link);

    cairn_status status = make_room(found);

    /* Opening the real file is collective, so no rank may be missing from it. */
    if (name->route == VOL_TO_BOTH && vol_ranks_sum(ranks, status != CAIRN_OK) > 0 && !status)
        return cm_fail(CAIRN_PEER_LOST, "another rank has no room in channel \"%s\"",
                       name->channel);
    CM_TRY(status);
    found->users++;
    *writer = found;
    return CAIRN_OK;
}

void vol_writer_release(vol_writer *writer)
{
    if (writer && --writer->users == 0 && !cm_listed(&writer->link))
        free(writer);
}

static void hold(vol_writer *writer, vol_version *version, const vol_name *name)
{
    size_t count = 0, bytes = 0;

    vol_version_hold(version)->counted_bytes = vol_version_bytes(version);
    let_go(vol_writer_held(writer, name));
    cm_list_append(&writer->versions, &version->link);
    for (cm_list *at = writer->versions.prev, *before; at != &writer->versions; at = before) {
        vol_version *held = CM_OWNER(at, vol_version, link);

        before = at->prev;
        /* Ranks must hold the same files, and differ in bytes. */
        bytes += writer->ranks > 1 ? MUCH : held->counted_bytes;
        if (++count > 1 &&
            (count > MANY || bytes > (count > FEW_FILES ? LITTLE : MUCH) || held->real.size))
            let_go(held);
    }
}

cairn_status vol_writer_publish(vol_writer *writer, vol_version *version, const vol_name *name,
                                const vol_ranks *ranks)
{
    cairn_status status = make_room(writer);

    if (status == CAIRN_OK)
        status = vol_step_put(writer->out, version, name, ranks);
    if (status == CAIRN_OK && name->route == VOL_TO_MEMORY)
        status = cm_map_put(&written, hash_of(name), &written);
    if (status == CAIRN_OK) {
        hold(writer, version, name);
        writer->in_step = false;
        return vol_from_cairn(cairn_end_step(writer->out));
    }
    if (writer->in_step)
        cairn_cancel_step(writer->out);
    writer->in_step = false;
    /* Its next part would be taken for a part of this file. */
    if (writer->ranks > 1) {
        cairn_publisher_abort(writer->out, "it could not publish its part of a file");
        writer->out = NULL;
    }
    return status;
}

void vol_writers_close(void)
{
    cm_list_each (at, &writers)
        close_writer(CM_OWNER(at, vol_writer, link));
}

void vol_writers_disown(void)
{
    cm_list_init(&writers);
    cm_map_free(&written);
}
