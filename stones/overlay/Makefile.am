pkginclude_HEADERS += stones/include/cairn/overlay.h

libcore_la_SOURCES += stones/overlay/plan.h

libcore_la_SOURCES += \
	stones/overlay/claim.c stones/overlay/claim.h \
	stones/overlay/directory.c stones/overlay/directory.h \
	stones/overlay/papers.c stones/overlay/papers.h stones/overlay/roll.c stones/overlay/roll.h
