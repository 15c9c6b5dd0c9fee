pkginclude_HEADERS += flexpath/include/cairn/gateway.h

libcore_la_SOURCES += \
	flexpath/gateway/keys.c flexpath/gateway/keys.h flexpath/gateway/url.c flexpath/gateway/url.h
