#include <cairn/stage.h>
#include <err.h>
#include <stdio.h>
#include <string.h>

/* A checkpoint is read only when there is nothing else to read. */
static double checkpoints_last(void *arg, const cairn_read *read)
{
    (void)arg;
    return strcmp(read->name, "checkpoint") == 0 ? -1 : 0;
}

int main(void)
{
    cairn_scheduler own = {.name = "checkpoint", .priority = checkpoints_last};
    cairn_staged_channel heat = {.from = "kept", .to = "files", .output = CAIRN_SNAPSHOTS};
    cairn_staging staging = {
        .channels = &heat, .channel_count = 1, .schedulers = &own, .scheduler_count = 1};

    if (cairn_stage(&staging, "budget=64MiB"))
        errx(1, "%s", cairn_last_error());
    printf("%d steps\n", (int)heat.steps);
    return 0;
}
