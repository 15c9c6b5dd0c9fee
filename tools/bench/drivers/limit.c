#include "limit.h"

#include "../harness/meters.h"

#include <fcntl.h>
#include <sched.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#ifndef MADV_COLLAPSE
#define MADV_COLLAPSE 25
#endif

#define FEWEST_STRING_WORDS 512 /* the instruction is slow to start */

void bench_pin(const bench_rank *rank)
{
    cpu_set_t allowed, one;
    if (sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return;
    int skip = rank->seat % CPU_COUNT(&allowed);
    int cpu = 0;
    while (!CPU_ISSET(cpu, &allowed) || skip-- > 0)
        cpu++;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    sched_setaffinity(0, sizeof one, &one);
}

int bench_create_shared(size_t size)
{
    int fd = memfd_create("cairn-bench", MFD_CLOEXEC);
    bench_require(fd >= 0 && ftruncate(fd, (off_t)bench_whole_pages(size)) == 0,
                  "create shared memory");
    return fd;
}

void *bench_map_shared(int fd)
{
    size_t size = (size_t)lseek(fd, 0, SEEK_END);
    char *memory =
        mmap(bench_reserve(size), size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, fd, 0);
    bench_require(memory != MAP_FAILED, "map shared memory");

    /* The kernel collapses only a range that has a page in it. */
    for (size_t at = 0; at < size; at += BENCH_HUGE_PAGE)
        (void)*(volatile char *)(memory + at);
    madvise(memory, size, MADV_COLLAPSE);
    return memory;
}

void bench_share(bench_rank *rank, size_t size, void *by_publisher[])
{
    if (rank->publishes) {
        int fd = bench_create_shared(size);
        by_publisher[rank->index] = bench_map_shared(fd);
        bench_post(rank, "/proc/%d/fd/%d", getpid(), fd);
        return;
    }
    bench_post(rank, "%s", "");
    for (int publisher = 0; publisher < rank->test->shape.ranks; publisher++) {
        int fd = open(bench_posted_across(rank, publisher), O_RDWR | O_CLOEXEC);
        bench_require(fd >= 0, "open a publisher's shared memory");
        by_publisher[publisher] = bench_map_shared(fd);
        close(fd);
    }
}

#ifdef __x86_64__
__attribute__((target("avx512f"))) static void stream_wide(uint64_t *to, const uint64_t *from,
                                                           size_t words)
{
    for (size_t i = 0; i < words; i += 8)
        _mm512_stream_si512((void *)(to + i), _mm512_loadu_si512(from + i));
}

static void stream_narrow(uint64_t *to, const uint64_t *from, size_t words)
{
    for (size_t i = 0; i < words; i += 2)
        _mm_stream_si128((void *)(to + i), _mm_loadu_si128((const void *)(from + i)));
}
#endif

static void copy(uint64_t *to, const uint64_t *from, size_t words, bench_copy means)
{
#ifdef __x86_64__
    if (means == BENCH_BY_STRING && words >= FEWEST_STRING_WORDS) {
        size_t size = words * sizeof *to;
        __asm__ volatile("rep movsb" : "+D"(to), "+S"(from), "+c"(size) : : "memory");
        return;
    }
    if (means == BENCH_BY_STREAM && (uintptr_t)to % 64 == 0 && words % 8 == 0) {
        (__builtin_cpu_supports("avx512f") ? stream_wide : stream_narrow)(to, from, words);
        _mm_sfence();
        return;
    }
#endif
    (void)means;
    memcpy(to, from, words * sizeof *to);
}

void bench_pack(uint64_t *to, const bench_box *box, const uint64_t *from, const bench_box *outer,
                bench_copy means)
{
    size_t columns = box->count[BENCH_COLUMN], pitch = outer->count[BENCH_COLUMN];

    from += bench_offset(box, outer);
    if (columns == pitch)
        copy(to, from, bench_words(box), means);
    else
        for (size_t row = 0; row < box->count[BENCH_ROW]; row++)
            copy(to + row * columns, from + row * pitch, columns, means);
}

uint64_t bench_steps_in(size_t room, size_t size, uint64_t fewest)
{
    uint64_t steps = fewest;
    while (2 * steps * size <= room)
        steps *= 2;
    return steps;
}

uint64_t bench_batch_steps(const bench_rank *rank, size_t size)
{
    const bench_limit_tuning *tuning = rank->tuning;
    return bench_meter_of(rank->test)->more_is_better ? bench_steps_in(tuning->batch, size, 1) : 1;
}
