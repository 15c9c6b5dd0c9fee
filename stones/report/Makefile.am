pkginclude_HEADERS += stones/include/cairn/report.h

libcore_la_SOURCES += stones/report/draft.c stones/report/draft.h
