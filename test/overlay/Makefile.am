# Plans
check_PROGRAMS += test/overlay/test_outline
TESTS += test/overlay/test_outline

# Sources and sinks

# The run's directory

# Reports
check_PROGRAMS += test/overlay/test_reports
TESTS += test/overlay/test_reports

# Running overlays
