pkginclude_HEADERS += stones/include/cairn/remote.h

libcore_la_SOURCES += \
	stones/remote/arrive.c stones/remote/caller.c stones/remote/inlet.c stones/remote/lane.c \
	stones/remote/move.c stones/remote/move.h stones/remote/remote.c \
	stones/remote/session.c stones/remote/session.h \
	stones/remote/stand_in.c stones/remote/stand_in.h stones/remote/verbs.c
