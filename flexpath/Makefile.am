pkginclude_HEADERS += flexpath/include/cairn/channel.h flexpath/include/cairn/derive.h flexpath/include/cairn/manage.h \
	flexpath/include/cairn/monitor.h
pkginclude_HEADERS += flexpath/include/cairn/wants.h
pkginclude_HEADERS += flexpath/include/cairn/arrays.h
pkgconfig_DATA += flexpath/cairn.pc

libcore_la_SOURCES += \
	flexpath/wire.c flexpath/wire.h flexpath/layout.c flexpath/layout.h \
	flexpath/memory.c flexpath/memory.h flexpath/part.c flexpath/part.h \
	flexpath/piece.c flexpath/piece.h flexpath/resize.c flexpath/resize.h \
	flexpath/member.c flexpath/member.h flexpath/nodes.c flexpath/tree.c flexpath/tree.h \
	flexpath/card.c flexpath/card.h flexpath/probe.c \
	flexpath/log.c flexpath/log.h flexpath/log_reader.c flexpath/log_runs.c \
	flexpath/manage.c flexpath/merge.c flexpath/merge.h flexpath/publish/append.c \
	flexpath/publisher.c flexpath/publish/publisher.h \
	flexpath/publish/close.c flexpath/publish/coordinator.c \
	flexpath/publish/draft.c flexpath/publish/draft.h flexpath/publish/feed.c \
	flexpath/census.c flexpath/census.h flexpath/publish/count.c flexpath/publish/monitor.h \
	flexpath/publish/status.c flexpath/publish/watch.c \
	flexpath/publish/deal.c flexpath/publish/hand.c flexpath/publish/join.c \
	flexpath/publish/ledger.c flexpath/publish/mark.c flexpath/publish/unread.c flexpath/subscribe/progress.c \
	flexpath/place.c flexpath/place.h flexpath/terms.c flexpath/terms.h \
	flexpath/publish/heritage.c flexpath/publish/heritage.h \
	flexpath/publish/parcel.c flexpath/publish/parcel.h \
	flexpath/publish/keep.c flexpath/publish/put.c flexpath/publish/tap.c \
	flexpath/subscriber.c flexpath/subscribe/subscriber.h \
	flexpath/subscribe/catalog.c flexpath/subscribe/catalog.h \
	flexpath/subscribe/deliver.c flexpath/subscribe/desk.c flexpath/subscribe/desk.h \
	flexpath/subscribe/plan.c flexpath/subscribe/points.c flexpath/subscribe/records.c \
	flexpath/subscribe/finder.c flexpath/subscribe/finder.h \
	flexpath/subscribe/coordinator.c flexpath/subscribe/inquire.c flexpath/subscribe/loss.c \
	flexpath/subscribe/read.c flexpath/subscribe/replay.c flexpath/subscribe/search.c \
	flexpath/subscribe/remote.c flexpath/subscribe/seek.c \
	flexpath/subscribe/select.c flexpath/subscribe/select.h flexpath/subscribe/source.c \
	flexpath/subscribe/habits.c flexpath/subscribe/habits.h \
	flexpath/wants/audience.c flexpath/wants/audience.h flexpath/wants/crop.c \
	flexpath/wants/bounds.c flexpath/wants/bounds.h \
	flexpath/wants/declare.c flexpath/wants/declare.h \
	flexpath/wants/fields.h flexpath/wants/get_fields.c flexpath/wants/put_fields.c \
	flexpath/wants/interest.c flexpath/wants/interest.h \
	flexpath/wants/merge.c flexpath/wants/merge.h flexpath/wants/sift.c flexpath/wants/sift.h \
	flexpath/ends/ends.h flexpath/ends/publish.c flexpath/ends/subscribe.c

include flexpath/adios/Makefile.am
include flexpath/adios2/Makefile.am
include flexpath/hdf5/Makefile.am
include flexpath/derive/Makefile.am
include flexpath/gateway/Makefile.am
include flexpath/reduce/Makefile.am
include flexpath/stage/Makefile.am

# pip builds the Python package, and pytest runs its tests.
EXTRA_DIST += flexpath/python/pyproject.toml flexpath/python/setup.py \
	flexpath/python/cairn/py.typed $(srcdir)/flexpath/python/cairn/*.py \
	flexpath/python/cairn/_core.pyi $(srcdir)/flexpath/python/core/*.[ch] \
	$(srcdir)/test/python/*.py

if HAVE_MPI
lib_LTLIBRARIES += libcairn-mpi.la
pkginclude_HEADERS += flexpath/mpi/include/cairn/mpi.h
pkgconfig_DATA += flexpath/mpi/cairn-mpi.pc
libcairn_mpi_la_SOURCES = flexpath/mpi/mpi.c
libcairn_mpi_la_CFLAGS = $(LIBRARY_CFLAGS) $(MPI_CFLAGS)
libcairn_mpi_la_LIBADD = libcairn.la $(MPI_LIBS)
libcairn_mpi_la_LDFLAGS = -no-undefined -Wl,--version-script=$(srcdir)/tools/libcairn.map

lib_LTLIBRARIES += libcairn-hints.la
libcairn_hints_la_SOURCES = flexpath/mpi/hints.c
libcairn_hints_la_CFLAGS = $(LIBRARY_CFLAGS) $(MPI_CFLAGS)
libcairn_hints_la_LIBADD = libcairn.la $(MPI_LIBS)
libcairn_hints_la_LDFLAGS = -no-undefined
endif

include flexpath/adios1/Makefile.am
