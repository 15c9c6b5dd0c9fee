/* Hints. Those of phases are for stagers. The others have no effect, since a channel sizes its own
 * buffers and publishes each step as it ends. */
#include <adios.h>
#include <cairn/stage.h>

int adios_allocate_buffer(enum ADIOS_BUFFER_ALLOC_WHEN when, uint64_t megabytes)
{
    (void)when, (void)megabytes;
    return adios_errno = 0;
}

void adios_set_max_buffer_size(uint64_t megabytes)
{
    (void)megabytes;
    adios_errno = 0;
}

int adios_set_time_aggregation(int64_t group, uint64_t buffer_size, int64_t sync_group)
{
    (void)group, (void)buffer_size, (void)sync_group;
    return adios_errno = 0;
}

int adios_set_application_id(int id)
{
    (void)id;
    return adios_errno = 0;
}

int adios_end_iteration(void)
{
    cairn_hint(CAIRN_ITERATED, NULL);
    return adios_errno = 0;
}

int adios_start_calculation(void)
{
    cairn_hint(CAIRN_COMPUTING, __builtin_return_address(0));
    return adios_errno = 0;
}

int adios_stop_calculation(void)
{
    cairn_hint(CAIRN_COMMUNICATING, NULL);
    return adios_errno = 0;
}
