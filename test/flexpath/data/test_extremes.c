/* A million steps, and 64 x 64 processes. */
#include "test/flexpath/data/story.h"

#include <sys/resource.h>
#include <unistd.h>

enum {
    LONG_RUN = BY_BUILD(1000000, 40000, 10000),
    /* More than the budget and the links hold, and about 2 bytes for each step. */
    SLACK = BY_BUILD(2, 16, 16) << 20,
    CELLS = 2000, /* of each rank; too many to travel inside a message */
    RANKS = BY_BUILD(64, 16, 8),
};

/* Freed memory would otherwise look like growth. */
const char *__asan_default_options(void)
{
    return "quarantine_size_mb=1";
}

static size_t resident_bytes(void)
{
    FILE *statm = fopen("/proc/self/statm", "r");
    char line[128];

    assert_true(statm && fgets(line, sizeof line, statm));
    fclose(statm);
    return strtoul(strchr(line, ' '), NULL, 10) * (size_t)sysconf(_SC_PAGESIZE);
}

/* Each rank has a process, and so a `warm`, of its own. */
static void watch_memory(turn now)
{
    static size_t warm;

    if (now.step == LONG_RUN / 10)
        warm = resident_bytes();
    if (now.step == LONG_RUN - 1)
        assert_in_range(resident_bytes(), 1, warm + SLACK);
}

/* The layout changes now and then, and so does an attribute. */
static size_t length_in(uint64_t step)
{
    return 1 + step / 100 % 4;
}

static void write_briefly(cairn_publisher *out, turn now)
{
    put_ramp(out, "a", length_in(now.step), 0, length_in(now.step), now.step);
    if (now.step % 10 == 0)
        assert_ok(cairn_put_attribute(out, "decade", CAIRN_UINT64, 1, &now.step));
    watch_memory(now);
}

static void read_briefly(cairn_subscriber *in, turn now)
{
    expect_ramp(in, "a", 0, length_in(now.step), now.step);
    watch_memory(now);
}

static void memory_is_flat_over_a_million_steps(void **state)
{
    play(*state,
         (story){1, 1, LONG_RUN, write_briefly, .read = read_briefly, .settings = "budget=256KiB"});
}

static void write_cells(cairn_publisher *out, turn now)
{
    put_ramp(out, "a", (size_t)CELLS * now.ranks, (size_t)CELLS * now.rank, CELLS, now.step);
}

/* Subscriber rank 0 reads from every publisher rank, and every subscriber rank from publisher rank
 * 0. So each side has a rank with as many connections as there can be. */
static void read_cells(cairn_subscriber *in, turn now)
{
    size_t own = (size_t)CELLS * now.rank;

    expect_ramp(in, "a", own, now.rank == 0 ? (size_t)CELLS * now.ranks : CELLS, now.step);
    expect_ramp(in, "a", (size_t)now.rank, CELLS / 2, now.step);
}

static void play_within(rlim_t descriptors, const way *how, story plot)
{
    struct rlimit usual;

    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){descriptors, usual.rlim_max}), 0);
    play(how, plot);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
}

static void sixty_four_ranks_to_sixty_four_need_under_1024_descriptors(void **state)
{
    play_within(1024, *state, (story){RANKS, RANKS, 4, write_cells, .read = read_cells});
}

static void read_all_cells(cairn_subscriber *in, turn now)
{
    expect_ramp(in, "a", 0, (size_t)CELLS * RANKS, now.step);
}

/* The reader goes through each rank's file twice: for notices, and for blocks. */
static void a_log_of_many_ranks_is_read_with_few_descriptors(void **state)
{
    play_within(100, *state, (story){RANKS, 1, 3, write_cells, .read = read_all_cells});
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        OVER(shm, memory_is_flat_over_a_million_steps),
        OVER_BOTH(sixty_four_ranks_to_sixty_four_need_under_1024_descriptors),
        OVER(log, a_log_of_many_ranks_is_read_with_few_descriptors),
    };

    return RUN_SCENES(tests, argc, argv);
}
