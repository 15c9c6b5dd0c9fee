#include "stage.h"

#include "job.h"

#include <cairn/mpi.h>

int run_stage(cairn_subscriber *in, const char *to, stage_step *step, void *arg)
{
    cairn_publisher *out;
    cairn_status status;

    if (cairn_mpi_publish(to, MPI_COMM_WORLD, NULL, &out) != CAIRN_OK)
        job_fail(1, "%s", cairn_last_error());
    while ((status = cairn_next_step(in, CAIRN_WAIT)) == CAIRN_OK)
        step(in, out, arg);
    if (!leave_channel(in, status)) {
        check(cairn_publisher_abort(out, "its own input failed"));
        return 1;
    }
    check(cairn_publisher_close(out));
    return 0;
}
