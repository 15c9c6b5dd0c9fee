pkginclude_HEADERS += flexpath/include/cairn/gateway.h

libcore_la_SOURCES += \
	flexpath/gateway/keys.c flexpath/gateway/keys.h flexpath/gateway/url.c flexpath/gateway/url.h

libcore_la_SOURCES += \
	flexpath/gateway/answer.c flexpath/copy.c flexpath/copy.h \
	flexpath/gateway/outlet.c flexpath/gateway/outlet.h flexpath/gateway/pump.c \
	flexpath/gateway/reservoir.c flexpath/gateway/reservoir.h flexpath/gateway/seat.c \
	flexpath/gateway/state.c

libcore_la_SOURCES += \
	flexpath/gateway/gate.c flexpath/gateway/gateway.c flexpath/gateway/gateway.h \
	flexpath/gateway/gateway_report.c flexpath/gateway/meet.c flexpath/gateway/meet_relay.c

libcore_la_SOURCES += \
	flexpath/gateway/errand.c flexpath/gateway/errand.h flexpath/gateway/far.h \
	flexpath/gateway/far_channel.c flexpath/gateway/far_overlay.c flexpath/gateway/overlays.c \
	flexpath/gateway/query.c flexpath/gateway/query.h
