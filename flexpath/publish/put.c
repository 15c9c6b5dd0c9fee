/* The calls that put variables into a step. They need no lock. */
#include "flexpath/publish/publisher.h"

#include "cm/base/copy.h"

cairn_status fp_publisher_check_in_step(const cairn_publisher *publisher)
{
    if (!publisher->in_step)
        return cm_fail(CAIRN_INVALID,
                       "channel \"%s\" has no step open; call cairn_begin_step first",
                       publisher->member.name);
    return cm_loop_check_owner(fp_loop(&publisher->member));
}

static cairn_status check_numeric(const char *name, cairn_kind kind)
{
    if (cairn_kind_size(kind) == 0)
        return cm_fail(CAIRN_WRONG_TYPE, "\"%s\" needs a kind of number, such as CAIRN_FLOAT64",
                       name);
    return CAIRN_OK;
}

static cairn_status add_block(cairn_publisher *publisher, fp_description block, void **data,
                              size_t *bytes)
{
    CM_TRY(fp_publisher_check_in_step(publisher));
    CM_TRY(check_numeric(block.name, block.kind));
    if (block.ndims > 0 &&
        (block.shape ? !block.start != !block.count : block.start || !block.count))
        return cm_fail(CAIRN_INVALID,
                       "\"%s\" needs a shape with both a start and a count, a shape alone, or a "
                       "count alone",
                       block.name);
    block.form = block.shape ? CAIRN_GLOBAL_ARRAY : CAIRN_RANK_ARRAY;
    block.count = block.count ? block.count : block.shape;
    return fp_draft_add_block(&publisher->draft, &block, data, bytes);
}

cairn_status cairn_put(cairn_publisher *publisher, const char *name, cairn_kind kind, size_t ndims,
                       const size_t *shape, const size_t *start, const size_t *count,
                       const void *data)
{
    fp_description block = {name, 0, kind, ndims, shape, start, count};
    size_t bytes;
    void *place;

    CM_NEED(publisher && name);
    if (!data && ndims <= FFS_MAX_DIMS && (count || shape || ndims == 0))
        CM_NEED(data || ffs_box_is_empty((ffs_box){ndims, NULL, count ? count : shape}));
    CM_TRY(add_block(publisher, block, &place, &bytes));
    if (data)
        cm_copy_out(place, data, bytes);
    return CAIRN_OK;
}

cairn_status cairn_borrow(cairn_publisher *publisher, const char *name, cairn_kind kind,
                          size_t ndims, const size_t *shape, const size_t *start,
                          const size_t *count, void **data)
{
    size_t bytes;

    CM_NEED(publisher && name && data);
    return add_block(publisher, (fp_description){name, 0, kind, ndims, shape, start, count}, data,
                     &bytes);
}

cairn_status cairn_put_value(cairn_publisher *publisher, const char *name, cairn_kind kind,
                             const void *value)
{
    CM_NEED(publisher && name && value);
    CM_TRY(fp_publisher_check_in_step(publisher));
    CM_TRY(check_numeric(name, kind));
    return fp_draft_add_value(&publisher->draft,
                              &(fp_description){.name = name, .form = CAIRN_VALUE, .kind = kind},
                              value, cairn_kind_size(kind));
}

cairn_status cairn_put_string(cairn_publisher *publisher, const char *name, const char *text)
{
    fp_description string = {.name = name, .form = CAIRN_VALUE, .kind = CAIRN_STRING};

    CM_NEED(publisher && name && text);
    CM_TRY(fp_publisher_check_in_step(publisher));
    return fp_draft_add_value(&publisher->draft, &string, text, strlen(text) + 1);
}

cairn_status cairn_put_attribute(cairn_publisher *publisher, const char *name, cairn_kind kind,
                                 size_t count, const void *data)
{
    fp_description attribute = {name, CAIRN_ATTRIBUTE, kind, 1, &count, NULL, &count};
    size_t bytes;

    CM_NEED(publisher && name && data);
    if (kind == CAIRN_STRING) {
        if (count != 1)
            return cm_fail(CAIRN_INVALID, "the attribute \"%s\" is text, so its count is 1", name);
        attribute.ndims = 0;
        bytes = strlen(data) + 1;
    } else {
        CM_TRY(check_numeric(name, kind));
        bytes = CM_MIN(count, 2 * FP_MAX_VALUE) * cairn_kind_size(kind);
    }
    return fp_draft_set_attribute(&publisher->draft, &attribute, data, bytes, publisher->step);
}
