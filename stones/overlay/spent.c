/* Sources that have ended. They are noted in the directory, so that a process that takes over from
 * a failed one does not give their events again. */
#include "ffs/hash.h"
#include "stones/overlay/member.h"

/* Under the same name, a source that reads something else is another. */
static uint64_t key_of(const plan_stone *source)
{
    const char *what = source->recipe->main->text;

    return source->identity ^ (what ? ffs_hash(what, strlen(what)) : 0);
}

bool source_is_spent(const cairn_overlay *self, const char *node, const plan_stone *source)
{
    bool found = false;
    parcel keys;

    if (directory_read_spent(self->directory, node, &keys) == CAIRN_OK) {
        while (!found && keys.taken < keys.bytes.count && !keys.fault.status)
            found = parcel_take_number(&keys) == key_of(source);
    }
    parcel_clear(&keys);
    return found;
}

void member_record_spent(cairn_overlay *self)
{
    parcel keys = {0};

    cm_loop_lock(node_loop(self->node));
    for (size_t i = 0; i < self->graph->stone_count; i++) {
        const plan_stone *planned = &self->graph->stones[i];
        const cairn_stone *stone =
            planned->recipe->maker->source ? member_stone(self, planned) : NULL;

        if (stone && stone->ended)
            parcel_put_number(&keys, key_of(planned));
    }
    cm_loop_unlock(node_loop(self->node));

    uint64_t hash = keys.bytes.count ? ffs_hash(keys.bytes.at, keys.bytes.count) : 0;

    if (hash != self->spent_hash &&
        directory_write_spent(self->directory, self->keeper.name, &keys) == CAIRN_OK)
        self->spent_hash = hash;
    parcel_clear(&keys);
}
