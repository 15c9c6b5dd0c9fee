pkginclude_HEADERS += cm/include/cairn/base.h

libcore_la_SOURCES += \
	cm/base/fd.c cm/base/fd.h \
	cm/base/log.c cm/base/log.h cm/base/sigpipe.h \
	cm/base/status.c cm/base/status.h
