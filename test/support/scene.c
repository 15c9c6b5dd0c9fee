#include "test/support/scene.h"

#include "test/support/ranks.h"

#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    MAX_NOTES = 4096,
    MAX_SHARES = 256
};

/* Notes are only ever added, without a lock, since a rank may be killed or stopped at any time. */
typedef struct notes {
    atomic_int count;
    struct {
        atomic_bool whole;
        char text[1023];
    } at[MAX_NOTES];
} notes;

static struct {
    char directory[PATH_MAX];
    int home;
    notes *cues, *messages;
    struct {
        void *memory;
        size_t size;
    } shares[MAX_SHARES];
    int share_count;
} scene;

static void add_note(const char *text, void *arg)
{
    notes *list = arg;
    int index = atomic_fetch_add(&list->count, 1);

    if (index >= MAX_NOTES)
        abort();
    snprintf(list->at[index].text, sizeof list->at[index].text, "%s", text);
    list->at[index].whole = true;
}

static int count_notes(notes *list, const char *words, bool exactly)
{
    int found = 0;

    for (int i = 0; i < list->count && i < MAX_NOTES; i++)
        if (list->at[i].whole)
            found += exactly ? !strcmp(list->at[i].text, words) : !!strstr(list->at[i].text, words);
    return found;
}

static void print_messages(void)
{
    for (int i = 0; i < scene.messages->count && i < MAX_NOTES; i++)
        if (scene.messages->at[i].whole)
            fprintf(stderr, "  Cairn said: %s\n", scene.messages->at[i].text);
}

void *scene_share(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    assert_true(memory != MAP_FAILED && scene.share_count < MAX_SHARES);
    scene.shares[scene.share_count].memory = memory;
    scene.shares[scene.share_count++].size = size;
    return memory;
}

static const char *interface(void)
{
    return getenv("TEST_INTERFACE") ? getenv("TEST_INTERFACE") : "lo";
}

static int setup_over(const char *transport)
{
    const char *parent = getenv("TMPDIR");

    snprintf(scene.directory, sizeof scene.directory, "%s/cairn-XXXXXX", parent ? parent : "/tmp");
    scene.home = open(".", O_PATH | O_CLOEXEC);
    if (scene.home < 0 || !mkdtemp(scene.directory) || chdir(scene.directory))
        return -1;
    scene.cues = scene_share(sizeof(notes));
    scene.messages = scene_share(sizeof(notes));
    cairn_set_log_handler(add_note, scene.messages);
    return setenv("CAIRN_INTERFACE", interface(), 1) || setenv("CAIRN_TRANSPORT", transport, 1);
}

int scene_setup(void **state)
{
    (void)state;
    return setup_over("auto");
}

int scene_setup_shm(void **state)
{
    (void)state;
    return setup_over("shm");
}

int scene_setup_tcp(void **state)
{
    (void)state;
    return setup_over(scene_network());
}

const char *scene_network(void)
{
    return getenv("TEST_FABRIC") ? getenv("TEST_FABRIC") : "tcp";
}

/* A module that is loaded here need not be loaded by each rank. */
void scene_choose_tests(const char *pattern)
{
    const char *provider = getenv("CAIRN_PROVIDER");
    cairn_transport_info info;

    cmocka_set_test_filter(pattern || !getenv("TEST_FABRIC") ? pattern : "* over tcp");
    if (!getenv("TEST_FABRIC"))
        return;
    cmocka_set_skip_filter(getenv("TEST_EXCEPT"));
    setenv("CAIRN_INTERFACE", interface(), 1);
    setenv("CAIRN_TRANSPORT", scene_network(), 1);
    /* The kernel refuses a forked child the use of the cards that libfabric has opened. */
    if (provider && strstr(provider, "verbs"))
        return;
    for (size_t i = 0; cairn_transport_at(i, &info); i++) {
        if (strcmp(info.name, scene_network()) == 0)
            print_message("%s stands for tcp: %s\n", info.name, info.detail);
    }
}

static int remove_entry(const char *path, const struct stat *about, int type, struct FTW *walk)
{
    (void)about, (void)type, (void)walk;
    return remove(path);
}

int scene_teardown(void **state)
{
    bool failed = !jobs_end_all();

    (void)state;
    if (failed || getenv("SHOW_MESSAGES"))
        print_messages();
    cairn_set_log_handler(NULL, NULL);
    while (scene.share_count) {
        scene.share_count--;
        munmap(scene.shares[scene.share_count].memory, scene.shares[scene.share_count].size);
    }
    return fchdir(scene.home) || close(scene.home) ||
           nftw(scene.directory, remove_entry, 16, FTW_DEPTH | FTW_PHYS) || failed;
}

double scene_now(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

void scene_pause(double start, const char *condition)
{
    jobs_check_all();
    if (scene_now() - start > DEADLINE)
        fail_msg("This never came true: %s", condition);
    usleep(1000);
}

void cue(const char *name)
{
    add_note(name, scene.cues);
}

int cue_count(const char *name)
{
    return count_notes(scene.cues, name, true);
}

void await_cues(const char *name, int count)
{
    for (double start = scene_now(); cue_count(name) < count;)
        scene_pause(start, name);
}

void await_cue(const char *name)
{
    await_cues(name, 1);
}

int said(const char *words)
{
    return count_notes(scene.messages, words, false);
}

void await_said(const char *words)
{
    for (double start = scene_now(); !said(words);)
        scene_pause(start, words);
}

void check_status(cairn_status got, cairn_status expected, const char *call, const char *file,
                  int line)
{
    if (got == expected)
        return;
    fprintf(stderr, "%s gave \"%s\", not \"%s\": %s\n", call, cairn_status_text(got),
            cairn_status_text(expected), got ? cairn_last_error() : "");
    _assert_true(false, call, file, line);
}

void check_holds(const char *text, const char *words, const char *file, int line)
{
    if (strstr(text, words))
        return;
    fprintf(stderr, "\"%s\" is not in \"%s\"\n", words, text);
    _assert_true(false, words, file, line);
}

void check_said(const char *words, int times, const char *file, int line)
{
    if (said(words) == times)
        return;
    fprintf(stderr, "\"%s\" was said %d times, not %d\n", words, said(words), times);
    print_messages();
    _assert_true(false, words, file, line);
}

uint64_t counter(cairn_node *node, const char *name)
{
    const char *found;
    uint64_t value;

    for (size_t i = 0; cairn_node_counter_at(node, i, &found, &value); i++) {
        if (strcmp(found, name) == 0)
            return value;
    }
    fail_msg("There is no counter %s.", name);
    return 0;
}
