# Plans
check_PROGRAMS += test/overlay/test_outline
TESTS += test/overlay/test_outline

# Sources and sinks
check_PROGRAMS += test/overlay/test_json
TESTS += test/overlay/test_json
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
