pkginclude_HEADERS += cm/include/cairn/base.h

libcore_la_SOURCES += \
	cm/base/arena.c cm/base/arena.h \
	cm/base/array.c cm/base/array.h \
	cm/base/clock.h cm/base/copy.h cm/base/counters.h cm/base/list.h cm/base/sigpipe.h \
	cm/base/cpus.c cm/base/cpus.h \
	cm/base/environment.c cm/base/environment.h \
	cm/base/fd.c cm/base/fd.h \
	cm/base/lock.c cm/base/lock.h \
	cm/base/log.c cm/base/log.h \
	cm/base/map.c cm/base/map.h \
	cm/base/path.c cm/base/path.h \
	cm/base/settings.c cm/base/settings.h \
	cm/base/spelling.c cm/base/spelling.h \
	cm/base/status.c cm/base/status.h cm/base/thread.h \
	cm/loop.c cm/loop.h cm/turn.h cm/kernel.c cm/wait.c cm/progress.c \
	cm/buffer.h cm/heap.h cm/pool.c cm/segment.c cm/segment.h \
	cm/placement.c cm/placement.h cm/topology.c cm/topology.h \
	cm/contact.c cm/contact.h cm/socket.c cm/socket.h cm/handshake.c cm/handshake.h \
	cm/grain.c cm/grain.h cm/helper.c cm/helper.h cm/press.c cm/press.h cm/tls.c cm/tls.h \
	cm/manager.c cm/manager.h cm/listen.c cm/dial.c \
	cm/gate.c cm/gate.h cm/resolve.c cm/resolve.h cm/vigil.c \
	cm/conn.c cm/conn.h cm/stream.c cm/stream.h cm/message.c cm/loan.c \
	cm/transport.c cm/transport.h \
	cm/shm/notes.c cm/shm/ring.h cm/shm/shm.c cm/shm/shm.h \
	cm/tcp/gauge.c cm/tcp/gauge.h cm/tcp/pack.c cm/tcp/unpack.c \
	cm/tcp/input.c cm/tcp/output.c cm/tcp/tcp.c cm/tcp/tcp.h cm/tcp/timing.c

libcore_la_SOURCES += cm/fabric/device.h cm/fabric/fabric.c cm/fabric/fabric.h cm/fabric/fetch.c \
	cm/fabric/input.c cm/fabric/link.c cm/fabric/link.h cm/fabric/module.c cm/fabric/module.h \
	cm/fabric/notes.c cm/fabric/output.c cm/fabric/pins.c cm/fabric/poll.c cm/fabric/tape.c \
	cm/fabric/trial.c

# Fabric modules. They are built beside libcairn, and installed in a folder beside it.
fabricdir = $(libdir)/cairn
fabric_LTLIBRARIES =
MODULE_LDFLAGS = -module -avoid-version -shared -no-undefined -pthread -Wl,-z,nodelete

if HAVE_OFI
fabric_LTLIBRARIES += cairn-ofi.la
cairn_ofi_la_SOURCES = cm/ofi/ofi.c cm/ofi/ofi.h cm/ofi/providers.c
cairn_ofi_la_CFLAGS = $(LIBRARY_CFLAGS) $(OFI_CFLAGS)
cairn_ofi_la_LIBADD = $(OFI_LIBS)
cairn_ofi_la_LDFLAGS = $(MODULE_LDFLAGS)
endif

# Only its header is used here: the library is loaded when there is a choice to make.
if HAVE_HWLOC
libcore_la_CFLAGS += $(HWLOC_CFLAGS)
else
libcore_la_CFLAGS += -DWITHOUT_HWLOC
endif

if HAVE_VERBS
VERBS_FILES = cm/verbs/cards.c cm/verbs/device.c cm/verbs/peer.c cm/verbs/verbs.h cm/verbs/work.c
fabric_LTLIBRARIES += cairn-verbs.la
cairn_verbs_la_SOURCES = $(VERBS_FILES)
cairn_verbs_la_CFLAGS = $(LIBRARY_CFLAGS) $(VERBS_CFLAGS)
cairn_verbs_la_LIBADD = $(VERBS_LIBS)
cairn_verbs_la_LDFLAGS = $(MODULE_LDFLAGS)
endif
