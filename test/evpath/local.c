/* Stones, sources and tasks in one process. */
#include "test/evpath/support.h"

#include <unistd.h>

WITH_MANAGER(a_long_chain_is_passed_within_the_submit)
{
    tally seen = {0};
    EVstone stone = new_sink(cm, &seen);

    for (int i = 0; i < 200; i++)
        stone = EVcreate_split_action(cm, (EVstone[]){stone, -1});
    for (int i = 0; i < 3; i++) {
        submit_samples(cm, stone, i, i + 1, 2);
        assert_int_equal(seen.count, i + 1);
    }
    assert_true(pthread_equal(seen.thread, pthread_self()));
}

static int count_raw(CManager cm, void *encoded, size_t length, void *stone, attr_list attrs)
{
    EVsubmit_encoded(cm, *(EVstone *)stone, encoded, length - 1, attrs);
    EVsubmit_encoded(cm, *(EVstone *)stone, encoded, length, attrs);
    return 0;
}

WITH_MANAGER(an_event_goes_to_the_action_that_suits_it)
{
    tally whole = {0}, narrow = {0}, others = {0};
    EVstone stone = EVcreate_terminal_action(cm, brief_format, count_brief, &narrow);
    EVstone rest = new_sink(cm, &others);
    EVsource totals = EVcreate_submit_handle(cm, stone, total_format);

    submit_samples(cm, stone, 0, 1, 1);
    EVassoc_terminal_action(cm, stone, sample_format, count_sample, &whole);
    submit_samples(cm, stone, 1, 2, 1);
    EVsubmit(totals, &(brief){2}, NULL);
    assert_said("no action takes the format \"total\"", 1);
    EVassoc_raw_terminal_action(cm, stone, count_raw, &rest);
    EVsubmit(totals, &(brief){3}, NULL);
    assert_said("cut short", 1);
    assert_numbers(narrow, 0);
    assert_numbers(whole, 1);
    assert_numbers(others, 3);
    EVfree_source(totals);
}

static int pass_odd(CManager cm, void *event, void *stone, attr_list attrs)
{
    (void)attrs;
    assert_int_equal(EVexecuting_stone(cm), *(EVstone *)stone);
    return ((sample *)event)->number % 2;
}

WITH_MANAGER(outputs_change_between_events)
{
    tally left = {0}, right = {0};
    EVstone a = new_sink(cm, &left), filter = EValloc_stone(cm);
    EVstone split = EVcreate_split_action(cm, (EVstone[]){a, -1});

    EVassoc_filter_action(cm, filter, sample_format, pass_odd, new_sink(cm, &right), &filter);
    submit_samples(cm, split, 0, 2, 0);
    EVstone_add_split_target(cm, split, filter);
    submit_samples(cm, split, 2, 4, 0);
    EVstone_remove_split_target(cm, split, a);
    submit_samples(cm, split, 4, 6, 0);
    EVfree_stone(cm, filter);
    submit_samples(cm, split, 6, 8, 0);
    assert_numbers(left, 0, 1, 2, 3);
    assert_numbers(right, 3, 5);
    assert_said("there is no stone 1", 1);
    assert_int_equal(EVexecuting_stone(cm), -1);
    assert_int_equal(EVstone_set_output(cm, split, -1, a), -1);
    assert_int_equal(EVfreeze_stone(cm, 1234), -1);
    assert_int_equal(EVstore_count(cm, split, 0), -1);
}

WITH_MANAGER(a_frozen_stone_keeps_more_than_a_window_and_gives_it_up)
{
    tally seen = {0}, moved = {0};
    EVstone stone = new_sink(cm, &seen), other = new_sink(cm, &moved);

    EVfreeze_stone(cm, stone);
    submit_samples(cm, stone, 0, 10, 100000);
    assert_int_equal(EVdrain_stone(cm, stone), 0);
    assert_int_equal(EVtransfer_events(cm, stone, other), 10);
    submit_samples(cm, stone, 10, 13, 3);

    EVevent_list events = EVextract_stone_events(cm, stone);

    for (EVevent_list next = events; next->length != (size_t)-1; next++)
        EVsubmit_encoded(cm, other, next->buffer, next->length, NULL);
    free(events);
    submit_samples(cm, stone, 13, 14, 0);
    EVunfreeze_stone(cm, stone);
    assert_int_equal(EVdestroy_stone(cm, stone), 1);
    assert_true(moved.count == 13 && !moved.unordered);
    assert_numbers(seen, 13);
}

WITH_MANAGER(a_store_keeps_the_newest)
{
    tally seen = {0};
    EVstone store = EVcreate_store_action(cm, new_sink(cm, &seen), 3);

    submit_samples(cm, store, 0, 5, 2);
    assert_numbers(seen, 0, 1);
    EVset_store_limit(cm, store, 0, 2);
    assert_int_equal(EVstore_count(cm, store, 0), 2);
    EVclear_stored(cm, store, 0);
    submit_samples(cm, store, 5, 6, 2);
    EVsend_stored(cm, store, 0);
    submit_samples(cm, store, 6, 8, 2);
    EVstore_start_send(cm, store, 0);
    assert_true(EVstore_is_sending(cm, store, 0));
    SERVE_UNTIL(cm, !EVstore_is_sending(cm, store, 0));
    assert_numbers(seen, 0, 1, 2, 5, 6, 7);
    submit_samples(cm, store, 8, 9, 2);
}

static void *taken[4];
static int taken_count, returned;

static int take(CManager cm, void *event, void *data, attr_list attrs)
{
    (void)data, (void)attrs;
    assert_true(EVtake_event_buffer(cm, event));
    taken[taken_count++] = event;
    return 0;
}

static void note_return(void *event, void *data)
{
    assert_ptr_equal(event, data);
    returned++;
}

WITH_MANAGER(taken_events_last_until_they_are_returned)
{
    sample lent = {.number = 1};
    EVstone stone = EVcreate_terminal_action(cm, brief_format, take, NULL);
    EVsource source = EVcreate_submit_handle_free(cm, stone, sample_format, note_return, &lent);
    EVstone doubler = new_stone(cm,
                                create_transform_action_spec(sample_format, brief_format,
                                                             "output.number = 2 * input.number;"),
                                stone);

    EVsubmit(source, &lent, NULL);
    submit_samples(cm, doubler, 2, 4, 0);
    submit_samples(cm, stone, 7, 8, 0);
    assert_int_equal(returned, 0);
    for (int i = 0; i < 4; i++) {
        assert_int_equal(((brief *)taken[i])->number, ((long[]){1, 4, 6, 7})[i]);
        EVreturn_event_buffer(cm, taken[i]);
    }
    assert_int_equal(returned, 1);
    assert_false(EVtake_event_buffer(cm, &lent));
    EVfree_source(source);
}

static void count_call(CManager cm, void *count)
{
    (void)cm;
    ++*(int *)count;
}

static void count_retry(CManager cm, EVstone stone, void *count)
{
    (void)stone;
    count_call(cm, count);
}

WITH_MANAGER(a_stalled_stone_calls_back)
{
    tally seen = {0};
    EVstone stone = new_sink(cm, &seen);
    EVsource source = EVcreate_submit_handle(cm, stone, total_format);
    int retries = 0;

    EVstall_stone(cm, stone);
    assert_int_equal(EVsubmit_or_wait(source, &(brief){1}, NULL, count_retry, &retries), 0);
    CMpoll_network(cm);
    assert_int_equal(retries, 0);
    EVunstall_stone(cm, stone);
    SERVE_UNTIL(cm, retries == 1);
    assert_int_equal(EVsubmit_or_wait(source, &(brief){2}, NULL, count_retry, &retries), 1);
    assert_numbers(seen, 2);
    EVfree_source(source);
}

static CMTaskHandle periodic;
static int periods, finished;

static void count_period(CManager cm, void *unused)
{
    (void)unused;
    if (++periods < 3)
        return;
    CMremove_task(periodic);
    CMCondition_signal(cm, finished);
}

static void read_byte(void *fd, void *count)
{
    *(int *)count += (int)read(*(int *)fd, &(char){0}, 1);
}

WITH_MANAGER(tasks_polls_and_descriptors_run_while_the_program_waits)
{
    static int delayed, cancelled, polls, bytes, ends[2];

    finished = CMCondition_get(cm, NULL);
    CMCondition_set_client_data(cm, finished, &polls);
    periodic = CMadd_periodic_task(cm, 0, 100, count_period, NULL);
    free(CMadd_delayed_task(cm, 0, 0, count_call, &delayed));
    CMremove_task(CMadd_delayed_task(cm, 0, 0, count_call, &cancelled));
    CMadd_poll(cm, count_call, &polls);
    assert_true(pipe(ends) == 0 && write(ends[1], "ab", 2) == 2);
    CM_fd_add_select(cm, ends[0], read_byte, &ends[0], &bytes);
    usleep(5000);
    assert_int_equal(periods + delayed + polls + bytes, 0);
    assert_ptr_equal(CMCondition_get_client_data(cm, finished), &polls);
    assert_int_equal(CMCondition_wait(cm, finished), 1);
    SERVE_UNTIL(cm, bytes == 2);
    CMusleep(cm, 2000);
    assert_true(periods == 3 && delayed == 1 && cancelled == 0 && polls > 0);
    assert_int_equal(CMCondition_wait(cm, finished), -1);
}

WITH_MANAGER(a_thread_bridge_acts_on_the_other_managers_thread)
{
    CManager other = CManager_create();
    tally seen = {0};
    EVstone bridge = EVcreate_thread_bridge_action(cm, other, new_sink(other, &seen));

    assert_true(CMfork_comm_thread(other));
    submit_samples(cm, bridge, 0, 200, 10000);
    AWAIT(seen.count == 200);
    assert_false(seen.unordered || pthread_equal(seen.thread, pthread_self()));
    CManager_close(other);
    submit_samples(cm, bridge, 0, 1, 0);
    assert_said("that manager closed", 1);
}

static int free_own_stone(CManager cm, void *event, void *count, attr_list attrs)
{
    (void)event, (void)attrs;
    EVfree_stone(cm, EVexecuting_stone(cm));
    CMusleep(cm, 100);
    count_call(cm, count);
    return 0;
}

static void close_manager(CManager cm, void *unused)
{
    (void)unused;
    CManager_close(cm);
}

WITH_MANAGER(handlers_free_their_stones_and_close_their_managers)
{
    CManager other = CManager_create();
    int calls = 0, farewells = 0;

    submit_samples(cm, EVcreate_terminal_action(cm, sample_format, free_own_stone, &calls), 0, 2,
                   0);
    assert_int_equal(calls, 1);
    CMadd_shutdown_task(other, count_call, &farewells, SHUTDOWN_TASK);
    CMadd_shutdown_task(other, count_call, &farewells, FREE_TASK);
    free(CMadd_delayed_task(other, 0, 0, close_manager, NULL));
    CMrun_network(other);
    assert_int_equal(farewells, 2);
}

static void *flood(void *cm)
{
    submit_samples(cm, 1, 0, 3000, 1);
    return NULL;
}

WITH_MANAGER(threads_submit_while_the_graph_changes)
{
    tally seen = {0};
    EVstone split = EVcreate_split_action(cm, (EVstone[]){new_sink(cm, &seen), -1});
    pthread_t threads[3];

    CMfork_comm_thread(cm);
    for (int i = 0; i < 3; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, flood, cm), 0);
    for (int i = 0; i < 100; i++) {
        EVstone extra = EVcreate_store_action(cm, -1, 1);

        EVstone_add_split_target(cm, split, extra);
        sched_yield();
        EVfree_stone(cm, extra);
        EVstone_remove_split_target(cm, split, extra);
    }
    for (int i = 0; i < 3; i++)
        pthread_join(threads[i], NULL);
    AWAIT(seen.count == 9000);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        SCENE(a_long_chain_is_passed_within_the_submit),
        SCENE(an_event_goes_to_the_action_that_suits_it),
        SCENE(outputs_change_between_events),
        SCENE(a_frozen_stone_keeps_more_than_a_window_and_gives_it_up),
        SCENE(a_store_keeps_the_newest),
        SCENE(taken_events_last_until_they_are_returned),
        SCENE(a_stalled_stone_calls_back),
        SCENE(tasks_polls_and_descriptors_run_while_the_program_waits),
        SCENE(a_thread_bridge_acts_on_the_other_managers_thread),
        SCENE(handlers_free_their_stones_and_close_their_managers),
        SCENE(threads_submit_while_the_graph_changes),
    };

    return RUN_SCENES(tests, argc, argv);
}
