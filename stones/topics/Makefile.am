pkginclude_HEADERS += stones/include/cairn/topics.h

libcore_la_SOURCES += \
	stones/topics/member.c stones/topics/member.h stones/topics/names.c stones/topics/names.h \
	stones/topics/message.c stones/topics/message.h stones/topics/filter.c \
	stones/topics/note.c stones/topics/note.h \
	stones/topics/directory.c stones/topics/seat.c stones/topics/registry.c \
	stones/topics/topic.c stones/topics/audience.c stones/topics/audience.h stones/topics/relay.c \
	stones/topics/subscription.c stones/topics/subscription.h stones/topics/intake.c
