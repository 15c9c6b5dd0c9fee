/* Reading a file from the write side, for the modes "r" and "u". */
#include "flexpath/adios/dialect.h"
#include "flexpath/adios1/link.h"
#include "flexpath/adios1/replace.h"
#include "flexpath/adios1/write/output.h"

#include <cairn/manage.h>

#include <inttypes.h>
#include <string.h>

static int check(cairn_status status)
{
    return status == CAIRN_OK ? 0 : a1_fail_cairn(err_file_read_error, "cannot read the file back");
}

int a1_read_back_open(const char *path, cairn_subscriber **in, uint64_t *step)
{
    char channel[PATH_MAX];
    cairn_channel_info info;
    uint64_t first = 0, end = 0;

    *in = NULL;
    if (a1_link_is_renamed(path, channel))
        path = channel;
    a1_bring_back(path, false);

    cairn_status status = cairn_channel_inspect(path, &info);

    if (a1_bp_file_is_latest(path))
        return a1_fail(err_file_open_error, "%s is a BP file, which Cairn does not read", path);
    if (status == CAIRN_NOT_FOUND || (status == CAIRN_OK && info.state == CAIRN_CHANNEL_STALE))
        return 0;
    A1_TRY(check(status));
    A1_TRY(check(cairn_subscribe(path, NULL, "run=last", in)));
    status = cairn_kept_steps(*in, CAIRN_WAIT, &first, &end);
    *step = end - 1;
    if (status == CAIRN_OK && end > first)
        status = cairn_seek_step(*in, *step, CAIRN_WAIT);

    int code = check(status);

    if (code || end <= first) {
        (void)cairn_subscriber_close(*in);
        *in = NULL;
    }
    return code;
}

static bool find_block(cairn_subscriber *in, const cairn_variable *array, int rank, size_t *index,
                       cairn_block *block)
{
    for (*index = 0; *index < array->block_count; ++*index) {
        if (cairn_inquire_block(in, array->name, *index, block) == CAIRN_OK && block->rank == rank)
            return true;
    }
    return false;
}

static int check_room(const char *name, size_t bytes, uint64_t size)
{
    if (bytes <= size)
        return 0;
    return a1_fail(err_buffer_overflow, "\"%s\" has %zu bytes, but adios_read was given %" PRIu64,
                   name, bytes, size);
}

/* A scalar that this rank did not write is the lowest rank's. */
int a1_read_back(cairn_subscriber *in, int rank, const a1_variable *variable, void *buffer,
                 uint64_t size)
{
    const char *name = a1_variable_path(variable);
    cairn_variable found, blocks;
    cairn_block block;
    size_t index;

    if (cairn_inquire(in, name, &found) != CAIRN_OK)
        return a1_fail_cairn(err_invalid_varname, "adios_read");
    if (found.kind != variable->kind)
        return a1_fail(err_invalid_data, "\"%s\" was written as %s, but is defined as %s", name,
                       cairn_kind_name(found.kind), cairn_kind_name(variable->kind));
    if (!found.value)
        blocks = found;
    else if (dialect_inquire_blocks_of_scalar(in, name, &blocks) != CAIRN_OK)
        blocks.block_count = 0;
    if (find_block(in, &blocks, rank, &index, &block)) {
        A1_TRY(check_room(name, block.elements * cairn_kind_size(blocks.kind), size));
        return check(cairn_get_block(in, blocks.name, blocks.kind, index, buffer));
    }
    if (!found.value)
        return a1_fail(err_invalid_data, "rank %d wrote no block of \"%s\"", rank, name);

    size_t bytes = a1_value_size(found.kind, found.value);

    A1_TRY(check_room(name, bytes, size));
    memcpy(buffer, found.value, bytes);
    return 0;
}
