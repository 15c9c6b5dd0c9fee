#include "flexpath/wants/declare.h"

#include "flexpath/member.h"
#include "flexpath/wants/fields.h"

#include <xxhash.h>

static cairn_status add_field(void *wants, const char *name, const ffs_member *member,
                              size_t offset)
{
    (void)member, (void)offset;
    return fp_wants_add(wants, name, (ffs_box){0});
}

static cairn_status add_want(fp_bytes *wants, const cairn_want *want, size_t index)
{
    if (!want->name == !want->type)
        return cm_fail(CAIRN_INVALID, "want %zu needs either a name or a type", index);
    if (want->type && (want->start || want->count))
        return cm_fail(CAIRN_INVALID, "want %zu is a type, which takes no box", index);
    if (want->type) {
        CM_TRY(fp_check_carried(want->type));
        return fp_each_field(want->type, add_field, wants);
    }
    if (!want->start != !want->count || (want->start && want->ndims == 0))
        return cm_fail(CAIRN_INVALID,
                       "the want \"%.200s\" needs a start, a count and their number of dimensions, "
                       "or no box",
                       want->name);
    return fp_wants_add(wants, want->name,
                        (ffs_box){want->start ? want->ndims : 0, want->start, want->count});
}

/* A rank's own boxes are kept as they are, however many; only what travels is made compact. */
static cairn_status declare_own(const cairn_want *wants, size_t count, fp_interest *own,
                                fp_bytes *declared)
{
    cairn_status status = CAIRN_OK;
    fp_interest compact = {0};
    fp_bytes all = {0};

    CM_NEED(wants || count == 0);
    for (size_t i = 0; i < count && status == CAIRN_OK; i++)
        status = add_want(&all, &wants[i], i);
    if (status == CAIRN_OK)
        status = fp_interest_set(own, &all, SIZE_MAX);
    if (status == CAIRN_OK)
        status = fp_interest_set(&compact, &own->wants, FP_MOST_BOXES);
    if (status == CAIRN_OK)
        status = fp_interest_write(&compact, declared);
    fp_interest_free(&compact);
    free(all.at);
    return status;
}

typedef struct summary {
    uint64_t size;
    XXH128_hash_t hash;
} summary;

typedef struct gathering {
    const cairn_group *group;
    summary *summaries; /* on the root, by rank */
    uint64_t room;      /* for each rank's wants; 0 if they add nothing to the root's */
    char *all;
} gathering;

static cairn_status gather(const cairn_group *group, const void *mine, size_t size, void *all)
{
    if (group->gather(group->context, mine, size, all) != 0)
        return cm_fail(CAIRN_SYSTEM, "the group's gather failed");
    return CAIRN_OK;
}

/* Ranks often all declare the same, and then only hashes travel. */
static void measure(gathering *self, fp_bytes *declared)
{
    const summary *root = self->summaries;
    uint64_t largest = 0;
    bool alike = true;

    for (const summary *rank = root; rank < root + self->group->size; rank++) {
        if (rank->size == 0) {
            declared->count = 0;
            return;
        }
        largest = CM_MAX(largest, rank->size);
        alike &= XXH128_isEqual(rank->hash, root->hash);
    }
    self->room = alike ? 0 : largest;
}

static cairn_status unite(const gathering *self, fp_bytes *declared)
{
    cairn_status status = CAIRN_OK;
    fp_interest united = {0};
    fp_bytes wants = {0};

    for (size_t rank = 0; rank < (size_t)self->group->size && status == CAIRN_OK; rank++)
        status = fp_wants_add_declared(&wants, self->all + rank * self->room,
                                       self->summaries[rank].size);
    if (status == CAIRN_OK)
        status = fp_interest_set(&united, &wants, FP_MOST_BOXES);
    if (status == CAIRN_OK)
        status = fp_interest_write(&united, declared);
    fp_interest_free(&united);
    free(wants.at);
    return status;
}

static cairn_status gather_wants(gathering *self, fp_bytes *declared)
{
    const cairn_group *group = self->group;
    cairn_status status = CM_RESERVE(declared, self->room - declared->count);

    if (group->rank == 0 && !(self->all = calloc((size_t)group->size, self->room)))
        status = cm_fail_memory();
    CM_TRY(fp_agree(group, status));
    CM_TRY(gather(group, declared->at, self->room, self->all));
    return self->all ? unite(self, declared) : CAIRN_OK;
}

/* A rank that has failed takes part all the same, and passes for one that wants everything. */
static cairn_status confer(const cairn_group *group, fp_bytes *declared, cm_fault *outcome)
{
    summary mine = {declared->count, XXH3_128bits(declared->at, declared->count)};
    gathering self = {.group = group};

    if (group->rank == 0 && !(self.summaries = calloc((size_t)group->size, sizeof mine)))
        return cm_fail_memory();
    cm_fault_keep(outcome, gather(group, &mine, sizeof mine, self.summaries));
    if (self.summaries && outcome->status == CAIRN_OK)
        measure(&self, declared);

    cairn_status status = fp_broadcast(group, &self.room, sizeof self.room);

    if (status == CAIRN_OK && self.room > 0)
        cm_fault_keep(outcome, gather_wants(&self, declared));
    free(self.summaries);
    free(self.all);
    return status;
}

cairn_status fp_declare(const cairn_group *group, const cairn_want *wants, size_t count,
                        fp_interest *own, fp_bytes *declared)
{
    cm_fault outcome = {0};

    cm_fault_keep(&outcome, declare_own(wants, count, own, declared));
    if (!group || group->size == 1)
        return cm_fault_hand_over(&outcome);

    cairn_status status = confer(group, declared, &outcome);

    if (status == CAIRN_OK)
        status = fp_agree(group, cm_fault_raise(&outcome));
    cm_fault_clear(&outcome);
    return status;
}
