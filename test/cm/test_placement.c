/* Placement, on a made-up machine that has two of the real one's CPUs. */
#include "cm/base/environment.h"
#include "cm/manager.h"
#include "cm/placement.h"
#include "test/cm/solo.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <linux/mempolicy.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    LEFT = 1,
    RIGHT = 2,
    ABSENT = 4,
    BOTH = LEFT | RIGHT
};

static int cpus[3]; /* by those bits */

static cpu_set_t set_of(unsigned bits)
{
    cpu_set_t set;

    CPU_ZERO(&set);
    for (unsigned i = 0; i < CM_COUNT(cpus); i++) {
        if (bits >> i & 1)
            CPU_SET(cpus[i], &set);
    }
    return set;
}

static void run_on(unsigned bits)
{
    cpu_set_t set = set_of(bits);

    assert_int_equal(sched_setaffinity(0, sizeof set, &set), 0);
}

static void open_object(FILE *xml, const char *type, int index, unsigned bits, unsigned nodes)
{
    cpu_set_t set = set_of(bits);

    fprintf(xml, "<object type=\"%s\" os_index=\"%d\"", type, index);
    for (int complete = 0; complete < 2; complete++) {
        fprintf(xml, " %scpuset=\"", complete ? "complete_" : "");
        for (int word = cpus[2] / 32; word >= 0; word--) {
            unsigned value = 0;

            for (int bit = 0; bit < 32; bit++)
                value |= (unsigned)!!CPU_ISSET(32 * word + bit, &set) << bit;
            fprintf(xml, "0x%08x%s", value, word ? "," : "");
        }
        fprintf(xml, "\" %snodeset=\"0x%x\"", complete ? "complete_" : "", nodes);
    }
    fputs(">\n", xml);
}

/* A NUMA node with one CPU, and the cards mlx5_FIRST to mlx5_LAST, on buses of those numbers. */
static void write_node(FILE *xml, int node, int cpu, int first, int last)
{
    open_object(xml, "Group", node, 1U << cpu, 1U << node);
    open_object(xml, "NUMANode", node, 1U << cpu, 1U << node);
    fputs("</object>\n", xml);
    open_object(xml, "PU", cpus[cpu], 1U << cpu, 1U << node);
    fputs("</object>\n", xml);
    for (int card = first; card <= last; card++)
        fprintf(xml,
                "<object type=\"PCIDev\" pci_busid=\"0000:%02x:00.0\" "
                "pci_type=\"0207 [15b3:101b] [15b3:0007] 00\">\n"
                "<object type=\"OSDev\" name=\"mlx5_%d\" osdev_type=\"3\"/>\n</object>\n",
                card, card);
    fputs("</object>\n", xml);
}

/* The left package has node 0 with cards 0 and 1, and node 2 with card 2 and no CPU of ours. The
 * right one has node 1 with card 3. Node 0 is the only one that every real machine has. */
static void make_machine(void)
{
    FILE *xml = fopen("machine.xml", "w");

    fputs("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<topology version=\"2.0\">\n", xml);
    open_object(xml, "Machine", 0, BOTH | ABSENT, 7);
    open_object(xml, "Package", 0, LEFT | ABSENT, 5);
    write_node(xml, 0, 0, 0, 1);
    write_node(xml, 2, 2, 2, 2);
    fputs("</object>\n", xml);
    open_object(xml, "Package", 1, RIGHT, 2);
    write_node(xml, 1, 1, 3, 3);
    fputs("</object>\n</object>\n</topology>\n", xml);
    assert_int_equal(fclose(xml), 0);
    setenv("HWLOC_XMLFILE", "machine.xml", 1);
}

static const cm_card cards[] = {{.name = "rxe0"},
                                {.name = "mlx5_3"},
                                {.name = "cxi2", .pci = "0000:02:00.0"},
                                {.name = "mlx5_0"},
                                {.name = "mlx5_1"}};

static const char *ranked(int rank)
{
    static char text[CM_COUNT(cards) + 1];
    size_t order[CM_COUNT(cards)];
    char number[16];

    snprintf(number, sizeof number, "%d", rank);
    setenv("OMPI_COMM_WORLD_LOCAL_RANK", number, 1);
    cm_rank_cards(cards, CM_COUNT(cards), order);
    for (size_t i = 0; i < CM_COUNT(cards); i++)
        text[i] = (char)('0' + order[i]);
    return text;
}

static void cards_are_ranked_by_node_and_then_by_package(void)
{
    make_machine();
    run_on(LEFT);
    assert_string_equal(ranked(0), "34210");
    assert_string_equal(ranked(1), "43210");
    run_on(RIGHT);
    assert_string_equal(ranked(0), "12340");
    assert_string_equal(ranked(1), "13420");
}

static void ranks_share_equally_near_cards_however_they_were_dealt(void)
{
    make_machine();
    run_on(LEFT);
    for (int stride = 1; stride <= 4; stride *= 2) {
        int first_card = 0;

        for (int turn = 0; turn < 8; turn++)
            first_card += *ranked(turn * stride) == '3';
        assert_int_equal(first_card, 4);
    }
    run_on(BOTH);
    assert_int_equal(*ranked(0), '1');
    assert_int_equal(*ranked(1), '3');
    assert_int_equal(*ranked(2), '4');
}

static int policy_of_a_segment(unsigned long nodes[16])
{
    cm_segment segment;
    int mode = -1;

    assert_ok(cm_segment_init(&segment, MIB));
    /* A container may forbid these calls, and there is then nothing to see. */
    if (syscall(SYS_get_mempolicy, &mode, nodes, 1024UL, segment.base, (long)MPOL_F_ADDR) < 0)
        mode = -1;
    cm_segment_destroy(&segment);
    return mode;
}

static const char *memory_choice(void)
{
    static cairn_placement_info info;

    cairn_placement(&info);
    return info.memory;
}

static void segments_prefer_the_nodes_of_the_job(void)
{
    unsigned long nodes[16] = {0};

    make_machine();
    run_on(RIGHT);
    assert_string_equal(memory_choice(), "prefers NUMA node 1");
    policy_of_a_segment(nodes);
    run_on(LEFT);
    assert_string_equal(memory_choice(), "prefers NUMA node 0");

    int mode = policy_of_a_segment(nodes);

    assert_true(mode == -1 || (mode == MPOL_PREFERRED && nodes[0] == 1));
}

static void all_of_a_packages_nodes_are_preferred(void)
{
    char text[96];

    snprintf(text, sizeof text, "pack:2 [numa] [numa] pu:1(indexes=%d,%d)", cpus[0], cpus[1]);
    setenv("HWLOC_SYNTHETIC", text, 1);
    run_on(RIGHT);
    assert_string_equal(memory_choice(), "prefers NUMA nodes 2-3");
    run_on(BOTH);
    assert_holds(memory_choice(), "left to the kernel");
}

static void the_users_memory_policy_stands(void)
{
    unsigned long nodes[16] = {1};

    make_machine();
    run_on(LEFT);
    if (syscall(SYS_set_mempolicy, MPOL_INTERLEAVE, nodes, 1024UL) < 0)
        return;
    assert_holds(memory_choice(), "a memory policy of its own");
    assert_int_equal(policy_of_a_segment(nodes), MPOL_DEFAULT);
}

static void *open_manager(void *arg)
{
    cm_settings settings;

    assert_ok(cm_settings_read("transport=shm", &settings));
    assert_ok(cm_manager_init(arg, &settings.node, NULL));
    return NULL;
}

static void *open_manager_on_the_right(void *arg)
{
    run_on(RIGHT);
    return open_manager(arg);
}

static void expect_progress_on(cm_manager *manager, unsigned bits)
{
    cpu_set_t expected = set_of(bits), found;

    assert_int_equal(pthread_getaffinity_np(manager->loop.thread, sizeof found, &found), 0);
    assert_true(CPU_EQUAL(&found, &expected));
}

static void close_manager(cm_manager *manager)
{
    cm_manager_close(manager);
    cm_manager_destroy(manager);
}

static void the_progress_thread_goes_near_the_card_but_never_out_of_the_job(void)
{
    static const struct {
        unsigned given, card, expected;
    } rows[] = {{BOTH, 3, LEFT}, {BOTH, 2, LEFT},   {BOTH, 1, RIGHT},
                {BOTH, 0, BOTH}, {RIGHT, 3, RIGHT}, {LEFT, 1, LEFT}};
    cm_manager manager;

    make_machine();
    for (size_t i = 0; i < CM_COUNT(rows); i++) {
        run_on(rows[i].given);
        open_manager(&manager);
        expect_progress_on(&manager, rows[i].given);
        cm_place_progress(&manager.loop, &cards[rows[i].card]);
        expect_progress_on(&manager, rows[i].expected);
        close_manager(&manager);
    }
}

static void a_pinned_thread_does_not_pin_the_progress_thread(void)
{
    cm_manager manager;
    pthread_t opener;

    run_on(BOTH);
    assert_int_equal(pthread_create(&opener, NULL, open_manager_on_the_right, &manager), 0);
    pthread_join(opener, NULL);
    expect_progress_on(&manager, BOTH);
    close_manager(&manager);
}

static void expect_progress_under_openmp(unsigned given)
{
    cm_manager manager;
    cpu_set_t pinned;

    run_on(given);
    setenv("OMP_PROC_BIND", "true", 1);
    setenv("OMP_PLACES", "threads", 1);
    assert_non_null(dlopen("libgomp.so.1", RTLD_NOW));
    assert_int_equal(sched_getaffinity(0, sizeof pinned, &pinned), 0);
    assert_int_equal(CPU_COUNT(&pinned), 1);
    open_manager(&manager);
    expect_progress_on(&manager, given);
    close_manager(&manager);
}

static void openmp_does_not_pin_the_progress_thread(void)
{
    expect_progress_under_openmp(BOTH);
}

static void openmp_does_not_widen_the_job(void)
{
    expect_progress_under_openmp(RIGHT);
}

static void hwloc_is_not_loaded_without_a_choice(void)
{
    unsigned long nodes[16];
    size_t order = 1;

    if (access("/sys/devices/system/node/node1", F_OK) != 0)
        run_on(LEFT);
    else if (!strstr(memory_choice(), "every CPU"))
        return;
    policy_of_a_segment(nodes);
    cm_rank_cards(cards, 1, &order);
    assert_int_equal(order, 0);
    assert_null(dlopen("libhwloc.so.15", RTLD_LAZY | RTLD_NOLOAD));
}

/* hwloc has a banner for objects that are out of order. */
static void a_bad_topology_is_passed_over_in_silence(void)
{
    int noise = open("noise", O_WRONLY | O_CREAT, 0600), saved = dup(STDERR_FILENO);
    int first = cpus[0];
    struct stat file;

    cpus[0] = cpus[1];
    cpus[1] = first;
    make_machine();
    run_on(LEFT);
    dup2(noise, STDERR_FILENO);
    memory_choice();
    assert_int_equal(truncate("machine.xml", 300), 0);

    const char *order = ranked(0);

    dup2(saved, STDERR_FILENO);
    assert_string_equal(order, "01234");
    assert_int_equal(stat("noise", &file), 0);
    assert_int_equal(file.st_size, 0);
    assert_null(getenv("HWLOC_HIDE_ERRORS"));
}

static void pushed_variables_give_way_to_the_users(void)
{
    static const char *const entries[] = {"PUSHED=ours", "PUSHED_OVER=ours", NULL};

    setenv("PUSHED_OVER", "theirs", 1);
    cm_environment_push(entries);
    assert_string_equal(getenv("PUSHED"), "ours");
    assert_string_equal(getenv("PUSHED_OVER"), "theirs");
    setenv("SET_MEANWHILE", "kept", 1);
    cm_environment_pop(entries);
    assert_null(getenv("PUSHED"));
    assert_string_equal(getenv("PUSHED_OVER"), "theirs");
    assert_string_equal(getenv("SET_MEANWHILE"), "kept");
}

int main(int argc, char **argv)
{
    const solo tests[] = {
        SOLO(cards_are_ranked_by_node_and_then_by_package),
        SOLO(ranks_share_equally_near_cards_however_they_were_dealt),
        SOLO(segments_prefer_the_nodes_of_the_job),
        SOLO(all_of_a_packages_nodes_are_preferred),
        SOLO(the_users_memory_policy_stands),
        SOLO(the_progress_thread_goes_near_the_card_but_never_out_of_the_job),
        SOLO(a_pinned_thread_does_not_pin_the_progress_thread),
        SOLO(openmp_does_not_pin_the_progress_thread),
        SOLO(openmp_does_not_widen_the_job),
        SOLO(hwloc_is_not_loaded_without_a_choice),
        SOLO(a_bad_topology_is_passed_over_in_silence),
        SOLO(pushed_variables_give_way_to_the_users),
    };
    cpu_set_t allowed;

    if (sched_getaffinity(0, sizeof allowed, &allowed) < 0 || CPU_COUNT(&allowed) < 2) {
        puts("These tests need two CPUs.");
        return 77;
    }
    for (int cpu = 0, found = 0; found < 2; cpu++) {
        if (CPU_ISSET(cpu, &allowed))
            cpus[found++] = cpu;
    }
    cpus[2] = cpus[1] + 1;
    return run_solos(tests, CM_COUNT(tests), argc > 1 ? argv[1] : NULL);
}
