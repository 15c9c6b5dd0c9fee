pkginclude_HEADERS += stones/include/cairn/report.h

libcore_la_SOURCES += stones/report/draft.c stones/report/draft.h
libcore_la_SOURCES += stones/report/page.c stones/report/page.h \
	stones/report/dot.c stones/report/json.c stones/report/prometheus.c
libcore_la_SOURCES += stones/report/node.c
