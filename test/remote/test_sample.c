/* A gateway must carry on from the state that an earlier release left. Never rewrite the sample.
 *
 * One rank published steps 0 to 3 of the sides' stream, and closed. The remote subscription "study"
 * had finished two of them, so the gateway's log is all that there is of the others. The list of
 * seats is there in each version. */
#include "test/flexpath/side.h"
#include "test/remote/sites.h"
#include "test/support/samples.h"

#include <string.h>
#include <sys/stat.h>

#define KEY "0123456789abcdef"
#define TICKET "26b208b67234ce27"
#define RESERVOIR "state/outlets/heat/51db7ff709712ac0"

static char samples[PATH_MAX];

static void copy_sample(const char *from, const char *to)
{
    char path[PATH_MAX + 64];

    snprintf(path, sizeof path, "%s/%s", samples, from);
    copy_file(path, to);
    assert_int_equal(chmod(to, S_IRUSR | S_IWUSR), 0);
}

static void carry_on_from(const char *seats)
{
    static const char *const folders[] = {"state", "state/keys", "state/outlets",
                                          "state/outlets/heat"};

    for (size_t i = 0; i < sizeof folders / sizeof *folders; i++)
        assert_int_equal(mkdir(folders[i], S_IRWXU), 0);
    assert_int_equal(mkdir(RESERVOIR ".cairnlog", S_IRWXU), 0);
    copy_sample("gateway/key-1", "reader.key");
    copy_sample("outlet/rights", "state/keys/" KEY);
    copy_sample(seats, RESERVOIR ".seats");
    copy_sample("outlet/run", RESERVOIR ".cairnlog/run");
    copy_sample("outlet/0.2", RESERVOIR ".cairnlog/0.2");
    copy_sample("outlet/0.once", RESERVOIR ".cairnlog/0.once");
    copy_sample("outlet/place." TICKET, RESERVOIR ".cairnlog/place." TICKET);

    site *there = site_open(NULL);

    read_to_end(subscriber(site_url(there), 2, "subscription=study"), 2, 4);
    AWAIT(site_entries(there) == 0);
    site_close(there);
}

static void version_1_is_taken_up(SCENE_STATE)
{
    carry_on_from("outlet/version-1.seats");
}

static void version_2_is_taken_up(SCENE_STATE)
{
    carry_on_from("outlet/version-2.seats");
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(version_1_is_taken_up),
        SCENE(version_2_is_taken_up),
    };

    if (!find_log_samples(samples))
        return 1;
    return RUN_SCENES(tests, argc, argv);
}
