#include "cm/segment.h"

#include "cm/base/array.h"
#include "cm/base/fd.h"
#include "cm/placement.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

/* Huge pages need the address to be aligned like the offset in the file. */
static cairn_status map_aligned(int fd, size_t size, int protection, char **base)
{
    size_t span = size + CM_HUGE_PAGE;
    char *area = mmap(NULL, span, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);

    if (area == MAP_FAILED)
        return cm_fail(CAIRN_NO_MEMORY, "cannot map %zu bytes of shared memory", size);

    size_t lead = cm_round_up((size_t)area, CM_HUGE_PAGE) - (size_t)area;

    if (mmap(area + lead, size, protection, MAP_SHARED | MAP_FIXED, fd, 0) == MAP_FAILED) {
        cm_set_errno_error("cannot map %zu bytes of shared memory", size);
        munmap(area, span);
        return CAIRN_NO_MEMORY;
    }
    if (lead)
        munmap(area, lead);
    munmap(area + lead + size, CM_HUGE_PAGE - lead);
    *base = area + lead;
    return CAIRN_OK;
}

cairn_status cm_segment_init(cm_segment *segment, size_t size)
{
    struct rlimit limit;
    cairn_status status;

    /* Going past this limit would raise SIGXFSZ. */
    if (getrlimit(RLIMIT_FSIZE, &limit) == 0 && size > limit.rlim_cur)
        return cm_fail(CAIRN_LIMIT, "%zu bytes of shared memory are over the limit of ulimit -f",
                       size);
    *segment = (cm_segment){.size = size};
    segment->fd = CM_FD_OPEN(memfd_create("cairn", MFD_CLOEXEC | MFD_ALLOW_SEALING));
    if (segment->fd < 0 || ftruncate(segment->fd, (off_t)size) < 0 ||
        fcntl(segment->fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL) < 0)
        status = cm_fail_errno("cannot make %zu bytes of shared memory", size);
    else
        status = map_aligned(segment->fd, size, PROT_READ | PROT_WRITE, &segment->base);
    if (status == CAIRN_OK)
        cm_place_memory(segment->base, size);
    else
        cm_fd_close(segment->fd);
    return status;
}

void cm_segment_destroy(cm_segment *segment)
{
    munmap(segment->base, segment->size);
    cm_fd_close(segment->fd);
}

cairn_status cm_segment_map(int fd, int protection, char **base, size_t *size)
{
    int seals = fcntl(fd, F_GET_SEALS);
    struct stat file;

    if (seals < 0 || !(seals & F_SEAL_SHRINK) || fstat(fd, &file) < 0 || file.st_size <= 0 ||
        file.st_size % sysconf(_SC_PAGESIZE) != 0)
        return cm_fail(CAIRN_CORRUPT, "the peer shared memory that is not a sealed segment");
    *size = (size_t)file.st_size;
    return map_aligned(fd, *size, protection, base);
}

/* Both calls are only hints. A huge page is several times cheaper to fault in than its small
 * pages, and the kernel makes one on request if the range holds a page already. */
void cm_segment_warm(char *data, size_t size)
{
    size_t lead = cm_round_up((size_t)data, CM_HUGE_PAGE) - (size_t)data;
    size_t huge = size > lead ? (size - lead) / CM_HUGE_PAGE * CM_HUGE_PAGE : 0;

    for (size_t at = 0; at < huge; at += CM_HUGE_PAGE)
        (void)*(volatile char *)(data + lead + at);
    if (huge)
        madvise(data + lead, huge, MADV_COLLAPSE);
    madvise(data, size, MADV_POPULATE_WRITE);
}

void cm_segment_cool(char *data, size_t size)
{
    madvise(data, size, MADV_REMOVE);
}
