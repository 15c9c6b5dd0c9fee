/* Choosing a codec for what a link sends next, by the latency model of FlexAnalytics: the time to
 * compress, to send what is left, and to expand it. Each variable has a profile of its own. */
#include "cm/base/array.h"
#include "ffs/hash.h"
#include "stones/codec/codec.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define WORTH 0.975 /* of the latency; a heavier codec must do better than this */
#define NEWS 0.5    /* the weight of a new assay against those before */

/* Assays may take this share of the time, and what they have not used is saved up to a limit. */
#define ASSAY_SHARE 0.01
#define MOST_SAVED (20 * CM_MILLISECOND)
#define FRESH (50 * CM_MILLISECOND)

#define BETWEEN_REMARKS (20 * CM_MILLISECOND)

enum {
    PROFILES = 64,
    UNTOLD = CM_MAX_CODECS + 1,
};

typedef struct profile {
    uint64_t key;
    cm_time tried_at;
    cm_assay assays[1 + CM_MAX_CODECS];
    size_t told; /* the codec of its last remark */
} profile;

typedef struct chooser {
    profile profiles[PROFILES];
    const profile *latest; /* it stands in for one that there is no time to make */
    cm_time now, saved, remarked_at;
    char remark[CM_REMARK_MAX];
} chooser;

/* Chunks overlap, so after the first one only the slowest of the three stages counts. So it does
 * for the first, if that has to wait for the link anyway. */
double codec_latency(const cm_outlook *outlook, const cm_assay *assay, size_t chunk)
{
    double size = (double)outlook->size;

    if (!assay)
        return size / outlook->bandwidth;

    double sending = assay->ratio / outlook->bandwidth;
    double slowest = fmax(fmax(assay->pack / outlook->cpus, sending), assay->expand);
    double first = outlook->busy ? 0 : (double)chunk;

    return first * (assay->pack / fmin(outlook->cpus, 1) + sending + assay->expand) +
           (size - first) * slowest;
}

static size_t chunk_for(const codec *row, const cm_outlook *outlook)
{
    size_t line = outlook->grain->row * outlook->grain->width;

    if (row->cut)
        return row->cut(outlook->grain, outlook->size);
    return CM_MIN(outlook->size, CM_CHUNK - (line && line <= CM_CHUNK ? CM_CHUNK % line : 0));
}

static uint64_t key_of(const cm_grain *grain)
{
    return (ffs_hash(grain->name, strlen(grain->name)) + 2 * grain->width + (grain->bound > 0)) |
           (uint64_t)1 << 63;
}

static void blend(double *known, double news, bool is_first)
{
    *known = is_first ? news : *known + (news - *known) * NEWS;
}

static void learn_assays(chooser *self, profile *own, const cm_load *load)
{
    uint64_t key = key_of(&load->grain);
    bool is_first = own->key != key;

    if (is_first)
        *own = (profile){.key = key, .told = UNTOLD};
    for (size_t number = 1; number <= CM_MAX_CODECS; number++) {
        blend(&own->assays[number].ratio, load->assays[number].ratio, is_first);
        blend(&own->assays[number].pack, load->assays[number].pack, is_first);
        blend(&own->assays[number].expand, load->assays[number].expand, is_first);
    }
    own->tried_at = self->now;
    self->latest = own;
    self->saved -= load->took;
}

/* What was really sent says more than a sample does. */
void codec_learn(void *state, const cm_load *load)
{
    chooser *self = state;
    profile *own = self ? &self->profiles[key_of(&load->grain) % PROFILES] : NULL;
    double size = (double)load->raw_size;

    if (own && !load->codec) {
        learn_assays(self, own, load);
    } else if (own && own->key == key_of(&load->grain) && load->raw_size >= CODEC_SAMPLE) {
        blend(&own->assays[load->codec].ratio,
              load->packed_size ? (double)load->packed_size / size : 1, false);
        blend(&own->assays[load->codec].pack, cm_seconds(load->took) / size, false);
    }
}

static bool is_candidate(const cm_outlook *outlook, size_t number)
{
    return codec_at(number) && (outlook->allowed >> number & 1) &&
           codec_takes(codec_at(number), outlook->grain);
}

/* The table runs from light to heavy. `latencies` is 0 where there is none. */
static size_t weigh(const profile *known, const cm_outlook *outlook, double *latencies)
{
    size_t best = 0;

    latencies[0] = codec_latency(outlook, NULL, 0);
    for (size_t number = 1; number <= CM_MAX_CODECS; number++) {
        if (!is_candidate(outlook, number) || known->assays[number].ratio == 0)
            continue;
        latencies[number] =
            codec_latency(outlook, &known->assays[number], chunk_for(codec_at(number), outlook));
        best = latencies[number] < WORTH * latencies[best] ? number : best;
    }
    return best;
}

static void explain(char out[CM_REMARK_MAX], const profile *known, const cm_outlook *outlook,
                    const double *latencies)
{
    const cm_grain *grain = outlook->grain;
    const codec *chosen = codec_at(known->told);
    char bound[32] = "";

    if (chosen && chosen->cut && grain->bound > 0)
        snprintf(bound, sizeof bound, " to within %.3g", grain->bound);
    snprintf(out, CM_REMARK_MAX, "%s: %s%s, at %.0f MB/s with %.1f CPUs free; ms a MB: none %.2g",
             grain->name[0] ? grain->name : "other data", chosen ? chosen->name : "none", bound,
             outlook->bandwidth / 1e6, outlook->cpus, latencies[0] * 1e9 / (double)outlook->size);
    for (size_t number = 1; number <= CM_MAX_CODECS; number++) {
        if (latencies[number] > 0)
            snprintf(out + strlen(out), CM_REMARK_MAX - strlen(out), ", %s %.2g (%.1fx)",
                     codec_at(number)->name, latencies[number] * 1e9 / (double)outlook->size,
                     1 / known->assays[number].ratio);
    }
}

static void pass_time(chooser *self, cm_time now)
{
    self->saved =
        CM_MIN(self->saved + (cm_time)((double)(now - self->now) * ASSAY_SHARE), MOST_SAVED);
    self->now = now;
}

static cm_choice choose(chooser *self, const cm_outlook *outlook)
{
    profile *own = &self->profiles[key_of(outlook->grain) % PROFILES];
    bool is_known = own->key == key_of(outlook->grain);
    const profile *known = is_known ? own : self->latest;
    double latencies[1 + CM_MAX_CODECS] = {0};
    cm_choice choice = {0};

    pass_time(self, outlook->now);
    choice.try_sample =
        !outlook->trying && self->saved > 0 && (!is_known || outlook->now - own->tried_at >= FRESH);
    choice.wait = !is_known && self->saved > 0;
    if (choice.wait || !known)
        return choice;
    choice.codec = weigh(known, outlook, latencies);
    if (is_known && own->told != choice.codec &&
        (own->told == UNTOLD || outlook->now - self->remarked_at >= BETWEEN_REMARKS)) {
        own->told = choice.codec;
        self->remarked_at = outlook->now;
        explain(self->remark, own, outlook, latencies);
        choice.remark = self->remark;
    }
    return choice;
}

cm_choice codec_choose(void **state, const cm_outlook *outlook)
{
    cm_choice choice = {0};

    if (is_candidate(outlook, outlook->forced)) {
        choice.codec = outlook->forced;
    } else if (outlook->bandwidth > 0) {
        if (!*state && (*state = calloc(1, sizeof(chooser))))
            ((chooser *)*state)->saved = MOST_SAVED;
        if (*state)
            choice = choose(*state, outlook);
    }
    if (choice.codec)
        choice.size = chunk_for(codec_at(choice.codec), outlook);
    return choice;
}
