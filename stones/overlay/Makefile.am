pkginclude_HEADERS += stones/include/cairn/overlay.h

libcore_la_SOURCES += stones/overlay/plan.h

libcore_la_SOURCES += stones/overlay/directory.h
