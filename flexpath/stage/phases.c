#include "flexpath/stage/phases.h"

#include "cm/base/array.h"

#define OVERRUN (20 * CM_MILLISECOND)

enum {
    MARGIN = 16, /* this part of a phase, at its end, is left alone */
    OVERRUN_SHARE =
        4, /* of its length so far: what a phase that has overrun is taken to have left */
};

static uint64_t mix(uint64_t site, uint64_t ordinal)
{
    uint64_t key = (site + ordinal * 0xc2b2ae3d27d4eb4f) * 0x9e3779b97f4a7c15;

    return (key ^ key >> 32) | (uint64_t)1 << 63;
}

/* The shortest of the last few: so a phase that shrinks is heeded at once. -1 if it is new. */
static cm_time expect(const fp_phases *phases, uint64_t key)
{
    const fp_phase_record *record = &phases->records[key % FP_PHASES];
    cm_time least = CM_FOREVER;

    if (record->key != key)
        return -1;
    for (size_t i = 0; i < CM_MIN(record->count, FP_PHASE_MEMORY); i++)
        least = CM_MIN(least, record->lengths[i]);
    return least;
}

/* A crowd of short phases must not push out the few long ones. */
static void learn(fp_phases *phases, uint64_t key, cm_time length)
{
    fp_phase_record *record = &phases->records[key % FP_PHASES];

    if (record->key != key && length < FP_SHORTEST_CALM &&
        expect(phases, record->key) >= FP_SHORTEST_CALM && record->count > 0)
        return;
    if (record->key != key)
        *record = (fp_phase_record){.key = key};
    record->lengths[record->count++ % FP_PHASE_MEMORY] = length;
}

static void end_phase(fp_phases *phases, cm_time now)
{
    cm_time length = now - phases->calm.since;

    learn(phases, phases->keys[0], length);
    learn(phases, phases->keys[1], length);
    if (!phases->iterates && length >= FP_SHORTEST_CALM)
        phases->ordinal = 0;
    phases->calm = (fp_calm){0};
}

void fp_phases_hear(fp_phases *phases, cairn_phase phase, const void *site, cm_time now)
{
    if (phase == CAIRN_ITERATED) {
        phases->iterates = true;
        phases->ordinal = 0;
    } else if (phase == CAIRN_COMMUNICATING && phases->calm.since) {
        end_phase(phases, now);
    } else if (phase == CAIRN_COMPUTING && !phases->calm.since) {
        phases->keys[0] = mix((uintptr_t)site, ++phases->ordinal);
        phases->keys[1] = mix((uintptr_t)site, 0);

        cm_time expected = expect(phases, phases->keys[0]);

        phases->calm =
            (fp_calm){now, expected >= 0 ? expected : CM_MAX(expect(phases, phases->keys[1]), 0)};
    }
}

cm_time fp_calm_left(fp_calm calm, cm_time now)
{
    cm_time spent = now - calm.since;

    if (!calm.since)
        return 0;
    if (spent >= calm.expected + calm.expected / 2 + OVERRUN)
        return spent / OVERRUN_SHARE;
    return CM_MAX(calm.expected - calm.expected / MARGIN - spent, 0);
}
