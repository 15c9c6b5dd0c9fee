evpathincludedir = $(pkgincludedir)/evpath
evpathinclude_HEADERS = \
	stones/evpath/include/atl.h stones/evpath/include/chr_time.h stones/evpath/include/cod.h \
	stones/evpath/include/ev_dfg.h stones/evpath/include/evpath.h stones/evpath/include/ffs.h \
	stones/evpath/include/fm.h stones/evpath/include/revpath.h
pkgconfig_DATA += stones/evpath/cairn-evpath.pc

EVPATH_CPPFLAGS = -I$(srcdir)/stones/evpath/include $(AM_CPPFLAGS)

# It exports what its headers declare, and nothing else.
lib_LTLIBRARIES += libcairn-evpath.la
libcairn_evpath_la_SOURCES = \
	stones/evpath/attributes/atoms.c stones/evpath/attributes/attributes.h \
	stones/evpath/attributes/lists.c stones/evpath/attributes/packing.c \
	stones/evpath/attributes/translation.c stones/evpath/common.c stones/evpath/common.h \
	stones/evpath/dfg/build.c stones/evpath/dfg/client.c stones/evpath/dfg/dfg.h \
	stones/evpath/dfg/layout.c stones/evpath/dfg/master.c stones/evpath/dfg/notes.c \
	stones/evpath/formats/contexts.c stones/evpath/formats/decode.c \
	stones/evpath/formats/encode.c stones/evpath/formats/fields.c \
	stones/evpath/formats/formats.h stones/evpath/formats/lists.c \
	stones/evpath/formats/records.c stones/evpath/graph/actions.c stones/evpath/graph/bridges.c \
	stones/evpath/graph/code.c stones/evpath/graph/dialect.c stones/evpath/graph/dispatch.c \
	stones/evpath/graph/graph.h stones/evpath/graph/holding.c stones/evpath/graph/host.c \
	stones/evpath/graph/libraries.c stones/evpath/graph/metrics.c stones/evpath/graph/multi.c \
	stones/evpath/graph/specs.c stones/evpath/graph/stones.c stones/evpath/graph/submit.c \
	stones/evpath/manager/conditions.c stones/evpath/manager/connections.c \
	stones/evpath/manager/deliveries.c stones/evpath/manager/manager.c \
	stones/evpath/manager/manager.h stones/evpath/manager/messages.c \
	stones/evpath/manager/serving.c stones/evpath/manager/tasks.c stones/evpath/remote/call.c \
	stones/evpath/remote/remote.h stones/evpath/remote/serve.c stones/evpath/stopwatch.c
libcairn_evpath_la_CPPFLAGS = $(EVPATH_CPPFLAGS)
libcairn_evpath_la_CFLAGS = $(LIBRARY_CFLAGS)
libcairn_evpath_la_LIBADD = libcairn.la -lm
libcairn_evpath_la_LDFLAGS = -pthread -no-undefined -Wl,-z,nodelete -Wl,-Bsymbolic-functions
