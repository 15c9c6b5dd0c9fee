#include "share.h"

#include "../job/job.h"

#include <stdlib.h>

/* A LAMMPS that is built for very large systems has wider ids than the usual one. */
static void read_ids(cairn_subscriber *in, cairn_kind kind, share *rows)
{
    if (kind == CAIRN_INT64) {
        check(cairn_get(in, "id", CAIRN_INT64, 1, &rows->first, &rows->count, rows->id));
        return;
    }
    int32_t *narrow = allocate(rows->count, sizeof *narrow);

    check(cairn_get(in, "id", CAIRN_INT32, 1, &rows->first, &rows->count, narrow));
    for (size_t i = 0; i < rows->count; i++)
        rows->id[i] = narrow[i];
    free(narrow);
}

share read_share(cairn_subscriber *in)
{
    size_t rank = (size_t)job_rank(), ranks = (size_t)job_size();
    cairn_variable ids;
    share rows;

    check(cairn_inquire(in, "id", &ids));
    rows.total = ids.form == CAIRN_GLOBAL_ARRAY && ids.ndims > 0 ? ids.shape[0] : 0;
    rows.first = rows.total * rank / ranks;
    rows.count = rows.total * (rank + 1) / ranks - rows.first;
    rows.id = allocate(rows.count, sizeof *rows.id);
    rows.position = allocate(rows.count, sizeof *rows.position);

    const size_t start[] = {rows.first, 0}, count[] = {rows.count, 3};
    const size_t origin[] = {0, 0}, three[] = {3, 3};

    read_ids(in, ids.kind, &rows);
    check(cairn_get(in, "position", CAIRN_FLOAT64, 2, start, count, rows.position));
    check(cairn_get(in, "box", CAIRN_FLOAT64, 2, origin, three, rows.box));
    check(cairn_get(in, "periodic", CAIRN_INT32, 1, origin, three, rows.periodic));
    check(cairn_get_value(in, "timestep", CAIRN_INT64, &rows.timestep));
    check(cairn_get_value(in, "dimension", CAIRN_INT32, &rows.dimension));
    return rows;
}

void share_free(share *rows)
{
    free(rows->id);
    free(rows->position);
}
