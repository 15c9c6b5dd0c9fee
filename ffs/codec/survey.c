#include "ffs/codec/survey.h"

#include "ffs/type/targets.h"

static uint64_t key_of(const char *start, size_t count)
{
    return (uintptr_t)start + ((uint64_t)count << 40);
}

static FFS_INLINE ffs_region *find_from(const ffs_survey *survey, size_t link, ffs_region wanted)
{
    while (link) {
        ffs_region *region = &survey->regions.at[link - 1];

        if (region->start == wanted.start && region->count == wanted.count &&
            ffs_cell_order(region->cell, wanted.cell) == 0)
            return region;
        link = region->same_key;
    }
    return NULL;
}

ffs_region *ffs_survey_find(const ffs_survey *survey, const char *start, const ffs_cell *cell,
                            size_t count)
{
    size_t link = (uintptr_t)cm_map_get(&survey->by_address, key_of(start, count));

    if (cell->form > FFS_RECORD)
        return NULL;
    return find_from(survey, link, (ffs_region){(char *)start, cell, .count = count});
}

static size_t bytes_in(const ffs_region *region)
{
    return CM_MAX(region->count, 1) * region->cell->size;
}

/* Adds the region unless it is known. */
static FFS_INLINE cairn_status note(ffs_survey *survey, ffs_region region)
{
    uint64_t key = key_of(region.start, region.count);

    region.same_key = (uintptr_t)cm_map_get(&survey->by_address, key);
    if (find_from(survey, region.same_key, region))
        return CAIRN_OK;
    region.home = survey->regions.count;
    survey->bytes += bytes_in(&region);
    CM_TRY(CM_PUSH(&survey->regions, region));
    return cm_map_put(&survey->by_address, key, CM_AS_POINTER(survey->regions.count));
}

static cairn_status note_array(ffs_survey *survey, ffs_walk *walk, const ffs_row *site)
{
    ffs_row cells;

    CM_TRY(ffs_follow_array(site, &cells));
    if (cells.count == 0)
        return CAIRN_OK;
    if (cells.cell->form > FFS_RECORD)
        ffs_walk_enter(walk, cells);
    else if (cells.cell->form == FFS_RECORD || ffs_find_target(survey->root.type, cells.cell))
        return note(survey, (ffs_region){cells.at, cells.cell, .count = cells.count});
    return CAIRN_OK;
}

/* Each region is searched once, so this ends whatever cycles there are. */
static cairn_status discover(ffs_survey *survey, ffs_walk *walk)
{
    for (size_t i = 0; i < survey->regions.count; i++) {
        const ffs_region *region = &survey->regions.at[i];
        ffs_row site;

        if (region->cell->form != FFS_RECORD || region->cell->type->flat)
            continue;
        ffs_walk_enter(walk,
                       (ffs_row){region->cell, region->start, .count = CM_MAX(region->count, 1)});
        while (ffs_walk_next(walk, &site)) {
            if (site.cell->form == FFS_ARRAY)
                CM_TRY(note_array(survey, walk, &site));
            else if (site.cell->form == FFS_POINTER && ffs_pointer_at(site.at))
                CM_TRY(
                    note(survey, (ffs_region){ffs_pointer_at(site.at), .cell = site.cell->inner}));
        }
    }
    return CAIRN_OK;
}

/* Of two regions with the same bytes, the one with more layers around them holds the other. */
static size_t layers(const ffs_region *region)
{
    size_t count = region->count > 0;

    for (const ffs_cell *cell = region->cell; cell->form == FFS_RECORD && cell->type->field_count;
         cell = ffs_member_of(cell->type, cell->type->by_offset[0])->cell)
        count += 2;
    return count;
}

static int compare_hosts(const void *first, const void *second)
{
    const ffs_region *a = *(ffs_region *const *)first, *b = *(ffs_region *const *)second;

    if (a->start != b->start)
        return (uintptr_t)a->start < (uintptr_t)b->start ? -1 : 1;
    if (bytes_in(a) != bytes_in(b))
        return bytes_in(a) > bytes_in(b) ? -1 : 1;
    return (layers(a) < layers(b)) - (layers(a) > layers(b));
}

/* Leaves the hosts in order of address, without those that lie within another. */
static cairn_status list_hosts(ffs_survey *survey)
{
    uintptr_t reach = 0;
    size_t kept = 0;

    for (size_t i = 1; i < survey->regions.count; i++) {
        ffs_region *region = &survey->regions.at[i];

        if (region->count || ffs_find_target(survey->root.type, region->cell)->encloses)
            CM_TRY(CM_PUSH(&survey->hosts, region));
    }
    if (survey->hosts.count > 1)
        qsort(survey->hosts.at, survey->hosts.count, sizeof *survey->hosts.at, compare_hosts);
    for (size_t i = 0; i < survey->hosts.count; i++) {
        ffs_region *host = survey->hosts.at[i];

        if ((uintptr_t)host->start + bytes_in(host) > reach) {
            reach = (uintptr_t)host->start + bytes_in(host);
            survey->hosts.at[kept++] = host;
        }
    }
    survey->hosts.count = kept;
    return CAIRN_OK;
}

static bool holds(const ffs_region *host, const ffs_region *target)
{
    size_t offset = (uintptr_t)target->start - (uintptr_t)host->start;

    return offset < bytes_in(host) && ffs_cell_holds(host->cell, offset, target->cell);
}

static ffs_region *find_home(const ffs_survey *survey, ffs_region *target)
{
    size_t low = 0, high = survey->hosts.count;

    if (holds(survey->regions.at, target))
        return survey->regions.at;
    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if ((uintptr_t)survey->hosts.at[middle]->start <= (uintptr_t)target->start)
            low = middle + 1;
        else
            high = middle;
    }
    return low && holds(survey->hosts.at[low - 1], target) ? survey->hosts.at[low - 1] : target;
}

static void add_node(ffs_survey *survey, size_t index)
{
    const cairn_type *type = survey->root.type;
    const ffs_target *target = ffs_find_target(type, survey->regions.at[index].cell);
    ffs_pool *pool = &survey->pools.at[target - type->targets];

    if (pool->count++)
        survey->regions.at[pool->last].next_node = index;
    else
        pool->first = index;
    pool->last = index;
}

static cairn_status house_targets(ffs_survey *survey)
{
    size_t pools = survey->root.type->target_count;

    CM_TRY(list_hosts(survey));
    CM_TRY(CM_RESERVE(&survey->pools, pools));
    memset(survey->pools.at, 0, pools * sizeof *survey->pools.at);
    for (size_t i = 1; i < survey->regions.count; i++) {
        ffs_region *region = &survey->regions.at[i];
        ffs_region *home = region->count ? region : find_home(survey, region);

        region->home = (size_t)(home - survey->regions.at);
        if (home != region)
            home->has_guests = true;
        else if (region->count == 0)
            add_node(survey, i);
    }
    return CAIRN_OK;
}

cairn_status ffs_survey_graph(ffs_survey *survey, const cairn_type *type, const void *record)
{
    ffs_walk walk;

    cm_map_recycle(&survey->by_address);
    survey->ticket = survey->bytes = survey->regions.count = survey->hosts.count = 0;
    survey->root = ffs_record_cell(type);
    CM_TRY(note(survey, (ffs_region){(char *)record, .cell = &survey->root}));
    ffs_walk_start(&walk);
    CM_TRY(ffs_walk_end(&walk, discover(survey, &walk)));
    return type->target_count ? house_targets(survey) : CAIRN_OK;
}

void ffs_survey_free(ffs_survey *survey)
{
    free(survey->regions.at);
    free(survey->pools.at);
    free(survey->hosts.at);
    cm_map_free(&survey->by_address);
    *survey = (ffs_survey){0};
}
