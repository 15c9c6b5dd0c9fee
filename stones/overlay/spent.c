/* Sources that have ended, and sinks that have begun. They are noted in the directory, so that a
 * stone that takes over does not give the same events again, or overwrite what this run has
 * written. */
#include "ffs/hash.h"
#include "stones/overlay/member.h"
#include "stones/remote/stand_in.h"

#include <inttypes.h>
#include <stdio.h>

static uint64_t hash_of_path(const plan_stone *stone)
{
    const char *path = stone->recipe->main->text;

    return path ? ffs_hash(path, strlen(path)) : 0;
}

/* No node has such a name. */
static const char *note_on(const plan_stone *sink, char name[32])
{
    snprintf(name, 32, "%020" PRIu64, hash_of_path(sink));
    return name;
}

bool sink_has_begun(directory *run, const plan_stone *sink)
{
    char name[32];
    parcel note;
    cairn_status status = directory_read_note(run, note_on(sink, name), &note);

    parcel_clear(&note);
    return status == CAIRN_OK;
}

void sink_record_beginning(directory *run, const plan_stone *sink)
{
    char name[32];

    directory_write_note(run, note_on(sink, name), &(parcel){0});
}

/* Under the same name, a source that reads something else is another. */
static uint64_t key_of(const plan_stone *source)
{
    return source->identity ^ hash_of_path(source);
}

/* Whether nothing that it gave can still be in a queue of this node. */
static bool has_cleared(cairn_stone *source)
{
    uint64_t search = ++source->node->searches;
    cairn_stone *last = source;

    source->next_to_search = NULL;
    for (cairn_stone *stone = source; stone; stone = stone->next_to_search) {
        for (size_t i = 0; i <= stone->outputs.count; i++) {
            cairn_stone *next = stone_output_at(stone, i);

            if (next && stand_in_of(next))
                next = stand_in_lane(next, stone->identity);
            if (!next || next->searched == search)
                continue;
            if (next->first || next->busy || (next->kind->settle && !next->kind->settle(next)))
                return false;
            next->searched = search;
            next->next_to_search = NULL;
            last = last->next_to_search = next;
        }
    }
    return true;
}

bool source_is_spent(const cairn_overlay *self, const char *node, const plan_stone *source)
{
    bool found = false;
    parcel keys;

    if (directory_read_note(self->directory, node, &keys) == CAIRN_OK) {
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
        cairn_stone *stone = planned->recipe->maker->source ? member_stone(self, planned) : NULL;

        if (stone)
            stone->cleared = stone->ended && (stone->cleared || has_cleared(stone));
        if (stone && stone->cleared)
            parcel_put_number(&keys, key_of(planned));
    }
    cm_loop_unlock(node_loop(self->node));

    uint64_t hash = keys.bytes.count ? ffs_hash(keys.bytes.at, keys.bytes.count) : 0;

    if (hash != self->spent_hash &&
        directory_write_note(self->directory, self->keeper.name, &keys) == CAIRN_OK)
        self->spent_hash = hash;
    parcel_clear(&keys);
}
