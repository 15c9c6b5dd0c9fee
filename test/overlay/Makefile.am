# Plans
check_PROGRAMS += test/overlay/test_outline
TESTS += test/overlay/test_outline

# Sources and sinks

# The run's directory

# Reports

# Running overlays
