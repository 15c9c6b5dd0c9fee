pkginclude_HEADERS += flexpath/include/cairn/stage.h
libcore_la_SOURCES += \
	flexpath/stage/dispatch.c flexpath/stage/dispatch.h flexpath/stage/drain.c \
	flexpath/stage/herald.c flexpath/stage/herald.h flexpath/stage/lane.h \
	flexpath/stage/crew.c flexpath/stage/crew.h flexpath/stage/onward.c \
	flexpath/stage/order.c flexpath/stage/phases.c flexpath/stage/phases.h \
	flexpath/stage/schedulers.c flexpath/stage/snapshot.c flexpath/stage/stage.c
