pkginclude_HEADERS += stones/include/cairn/actions.h stones/include/cairn/serving.h \
	stones/include/cairn/stones.h

libcore_la_SOURCES += \
	stones/node.c stones/node.h stones/event.c stones/event.h \
	stones/stone.c stones/stone.h stones/flow.c stones/jam.c stones/submit.c \
	stones/pressure.c stones/notices.c stones/ending.c stones/closing.c \
	stones/wire.c stones/wire.h stones/cycles.c stones/action.h stones/crew.c \
	stones/action.c stones/control.c stones/control.h stones/errors.c stones/timer.c \
	stones/bridge.c stones/bridge.h stones/multiqueue.c stones/multiqueue.h \
	stones/serving.c stones/snippet.c stones/split.c stones/terminal.c \
	stones/codec/codec.h stones/codec/lz4.c stones/codec/shuffle.c stones/codec/table.c \
	stones/codec/chooser.c stones/codec/sample.c stones/codec/zstd.c \
	stones/store/reader.c stones/store/spool.c stones/store/spool.h \
	stones/store/store.c stones/store/store.h
include stones/define/Makefile.am
include stones/evpath/Makefile.am
include stones/overlay/Makefile.am
include stones/report/Makefile.am
include stones/remote/Makefile.am
include stones/ready/Makefile.am
include stones/ends/Makefile.am
include stones/topics/Makefile.am

if HAVE_ZFP
libcore_la_SOURCES += stones/codec/zfp.c
else
libcore_la_CFLAGS += -DWITHOUT_ZFP
endif
