# Plans
PLAN_TESTS = test/overlay/test_outline test/overlay/test_plans test/overlay/test_plan_mistakes
check_PROGRAMS += $(PLAN_TESTS)
TESTS += $(PLAN_TESTS)
test_overlay_test_plans_LDADD = $(SCENE_LIBS)
test_overlay_test_plan_mistakes_LDADD = $(SCENE_LIBS)

# Sources and sinks
ENDS_TESTS = test/overlay/test_files test/overlay/test_json test/overlay/test_steps
check_PROGRAMS += $(ENDS_TESTS)
TESTS += $(ENDS_TESTS)
check_LTLIBRARIES += test/overlay/libends.la
test_overlay_libends_la_SOURCES = test/overlay/ends.c test/overlay/ends.h
test_overlay_test_files_LDADD = test/overlay/libends.la $(SOLO_LIBS)
test_overlay_test_steps_LDADD = test/overlay/libends.la $(SOLO_LIBS)
test_overlay_test_json_SOURCES = test/overlay/test_json.c $(FFS_MODEL)

# The run's directory
check_PROGRAMS += test/overlay/test_directory
TESTS += test/overlay/test_directory
test_overlay_test_directory_LDADD = $(SCENE_LIBS)
test_overlay_test_directory_LDFLAGS = -Wl,--wrap=gethostname,--wrap=geteuid

# Reports
check_PROGRAMS += test/overlay/test_reports
TESTS += test/overlay/test_reports

# Running overlays
RUNNING_TESTS = test/overlay/test_running test/overlay/test_deploying test/overlay/test_upheaval
check_PROGRAMS += $(RUNNING_TESTS)
TESTS += $(RUNNING_TESTS)
check_LTLIBRARIES += test/overlay/librunning.la
test_overlay_librunning_la_SOURCES = test/overlay/running.c test/overlay/running.h
test_overlay_test_running_LDADD = test/overlay/librunning.la $(SCENE_LIBS)
test_overlay_test_deploying_LDADD = test/overlay/librunning.la $(SCENE_LIBS)
TESTS += test/overlay/hosts.sh
EXTRA_DIST += test/overlay/hosts.sh
test_overlay_test_upheaval_LDADD = test/overlay/librunning.la $(SCENE_LIBS)
