COMMAND_TESTS = test/tools/test_calls test/tools/test_dump test/tools/test_manage
COMMAND_TESTS += test/tools/test_bench test/tools/test_replay
COMMAND_TESTS += test/tools/test_check test/tools/test_records
COMMAND_TESTS += test/tools/test_deploy test/tools/test_run test/tools/test_watch
COMMAND_TESTS += test/tools/test_derive test/tools/test_subscribers test/tools/test_gateway
COMMAND_TESTS += test/tools/test_afar
check_PROGRAMS += $(COMMAND_TESTS)

COMMAND_SUPPORT = test/tools/support.c test/tools/support.h
COMMAND_TEST_LIBS = libcairn.la $(CMOCKA_LIBS) $(JANSSON_LIBS)
AM_CPPFLAGS += $(JANSSON_CFLAGS)

test_tools_test_bench_SOURCES = test/tools/test_bench.c $(COMMAND_SUPPORT)
test_tools_test_bench_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_calls_SOURCES = test/tools/test_calls.c $(COMMAND_SUPPORT)
test_tools_test_calls_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_check_SOURCES = test/tools/test_check.c $(COMMAND_SUPPORT)
test_tools_test_check_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_dump_SOURCES = test/tools/test_dump.c $(COMMAND_SUPPORT)
test_tools_test_dump_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_manage_SOURCES = test/tools/test_manage.c $(COMMAND_SUPPORT)
test_tools_test_manage_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_records_SOURCES = test/tools/test_records.c $(COMMAND_SUPPORT)
test_tools_test_records_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_replay_SOURCES = test/tools/test_replay.c $(COMMAND_SUPPORT)
test_tools_test_replay_LDADD = $(COMMAND_TEST_LIBS)

JOB_SUPPORT = test/tools/jobs.c test/tools/jobs.h $(COMMAND_SUPPORT)
test_tools_test_afar_SOURCES = test/tools/test_afar.c $(JOB_SUPPORT)
test_tools_test_afar_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_deploy_SOURCES = test/tools/test_deploy.c $(JOB_SUPPORT)
test_tools_test_deploy_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_derive_SOURCES = test/tools/test_derive.c $(JOB_SUPPORT)
test_tools_test_derive_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_gateway_SOURCES = test/tools/test_gateway.c $(JOB_SUPPORT)
test_tools_test_gateway_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_run_SOURCES = test/tools/test_run.c $(JOB_SUPPORT)
test_tools_test_run_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_subscribers_SOURCES = test/tools/test_subscribers.c $(JOB_SUPPORT)
test_tools_test_subscribers_LDADD = $(COMMAND_TEST_LIBS)
test_tools_test_watch_SOURCES = test/tools/test_watch.c $(JOB_SUPPORT)
test_tools_test_watch_LDADD = $(COMMAND_TEST_LIBS)
if HAVE_MPI
TESTS += test/tools/run_ranks.sh
endif
TESTS += test/tools/topics.sh
EXTRA_DIST += test/tools/run_ranks.sh test/tools/topics.sh

PROJECT_TESTS = test/tools/layers.sh test/tools/settings_page.sh test/tools/symbols.sh
DEMO_TESTS = test/tools/demo_boxes.sh test/tools/demo_crack.sh test/tools/demo_scripts.sh

TESTS += $(COMMAND_TESTS) $(PROJECT_TESTS)
if HAVE_LAMMPS
if HAVE_MPI
TESTS += $(DEMO_TESTS)
endif
endif
EXTRA_DIST += $(PROJECT_TESTS) $(DEMO_TESTS) test/tools/demo_support.sh

check_PROGRAMS += test/remote/test_asking
TESTS += test/remote/test_asking
test_remote_test_asking_LDADD = test/remote/libsites.la $(SIDE_LIBS)
