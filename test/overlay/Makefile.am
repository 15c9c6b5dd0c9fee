# Plans

# Sources and sinks

# The run's directory

# Reports

# Running overlays
