libcore_la_SOURCES += \
	stones/ready/ready.c stones/ready/ready.h \
	stones/ready/field.c stones/ready/field.h stones/ready/keys.c stones/ready/keys.h \
	stones/ready/join.c stones/ready/join.h stones/ready/join_make.c stones/ready/join_output.c \
	stones/ready/panes.c stones/ready/panes.h stones/ready/tally.c stones/ready/tally.h \
	stones/ready/window.c stones/ready/window.h stones/ready/window_make.c \
	stones/ready/window_output.c stones/ready/window_state.c
