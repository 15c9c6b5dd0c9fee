#include "flexpath/subscribe/desk.h"

void fp_plan_free(fp_plan *plan)
{
    free(plan->pieces.at);
    free(plan->indexes.at);
}

void fp_desk_clear(fp_desk *desk)
{
    if (desk->records.count)
        cm_map_recycle(&desk->given);
    desk->records.count = 0;
}

void fp_desk_free(fp_desk *desk)
{
    fp_plan_free(&desk->block_plan);
    free(desk->fields.at);
    free(desk->candidates.at);
    free(desk->met.at);
    free(desk->sorting.at);
    ffs_converters_free(desk->converters);
    free(desk->scratch.at);
    for (size_t i = 0; i < desk->records.capacity; i++)
        free(desk->records.at[i].at);
    free(desk->records.at);
    cm_map_free(&desk->given);
}
