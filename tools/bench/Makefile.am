noinst_LTLIBRARIES += libbench.la
libbench_la_SOURCES = \
	tools/bench/bench.h tools/bench/command.c \
	tools/bench/contenders.h tools/bench/contenders.c \
	tools/bench/harness/board.h tools/bench/harness/board.c \
	tools/bench/harness/cases.h tools/bench/harness/cases.c \
	tools/bench/harness/flow.h tools/bench/harness/flow.c \
	tools/bench/harness/grid.c tools/bench/harness/programs.h \
	tools/bench/harness/samples.h tools/bench/harness/samples.c \
	tools/bench/harness/sites.h tools/bench/harness/sites.c \
	tools/bench/harness/task.h tools/bench/harness/task.c \
	tools/bench/harness/meters.h tools/bench/harness/meters.c \
	tools/bench/harness/trial.h tools/bench/harness/launch.c tools/bench/harness/rank.c \
	tools/bench/harness/workload.h tools/bench/harness/workload.c \
	tools/bench/drivers/cairn.h tools/bench/drivers/cairn.c \
	tools/bench/drivers/cairn_channel.c tools/bench/drivers/cairn_events.c \
	tools/bench/drivers/cairn_topics.c \
	tools/bench/drivers/cairn_records.c tools/bench/drivers/cairn_snippets.c \
	tools/bench/drivers/cairn_stones.c tools/bench/drivers/cairn_gateway.c \
	tools/bench/drivers/limit.h tools/bench/drivers/limit.c tools/bench/drivers/limit_echo.c \
	tools/bench/drivers/limit_ring.c tools/bench/drivers/limit_socket.c \
	tools/bench/drivers/limit_task.c tools/bench/drivers/limit_tls.c
libbench_la_CPPFLAGS = -D_GNU_SOURCE $(PUBLIC_INCLUDES) $(JANSSON_CFLAGS) $(OPENSSL_CFLAGS)
libbench_la_CFLAGS = $(AM_CFLAGS) -ftree-vectorize
libbench_la_LIBADD = bench-programs.lo $(JANSSON_LIBS) $(OPENSSL_LIBS) -lm

# Snippets are held against this C under -O2, whatever CFLAGS says.
bench-programs.lo: tools/bench/harness/programs.c tools/bench/harness/programs.h
	$(AM_V_CC)$(LIBTOOL) $(AM_V_lt) --tag=CC --mode=compile \
		$(CC) $(PUBLIC_INCLUDES) $(AM_CFLAGS) -O2 -c -o $@ $<
EXTRA_DIST += tools/bench/harness/programs.c

# compare.py builds the peers' programs itself, each against that peer's own installation.
EXTRA_DIST += \
	tools/bench/compare.py tools/bench/loopback.py tools/bench/peers.py tools/bench/race.py \
	tools/bench/sites.py tools/bench/verdict.py tools/bench/peers/long_link.c \
	tools/bench/peers/peer.h tools/bench/peers/peer.c \
	tools/bench/peers/forked.c tools/bench/peers/launched.c \
	tools/bench/peers/adios1.c tools/bench/hdf5.py tools/bench/peers/hdf5.c \
	tools/bench/shaped.py tools/bench/plot.py tools/bench/peers/atoms.c \
	tools/bench/peers/reduce.c tools/bench/peers/staged.c \
	tools/bench/peers/adios2.c tools/bench/peers/evpath.c tools/bench/peers/mpi.c \
	tools/bench/peers/evpath_cod.c tools/bench/peers/evpath_ffs.c \
	tools/bench/peers/evpath_formats.h tools/bench/peers/evpath_formats.c \
	tools/bench/peers/evpath_stones.h tools/bench/peers/evpath_stones.c \
	tools/bench/peers/python.c tools/bench/peers/steps.py tools/bench/peers/steps_adios2.py \
	tools/bench/peers/steps_cairn.py tools/bench/peers/zeromq.c tools/bench/peers/libfabric.c

CLEANFILES += bench-peers/adios2 bench-peers/evpath bench-peers/mpi bench-peers/zeromq \
	bench-peers/hdf5/* bench-peers/shaped/* bench-peers/libfabric bench-peers/long_link bench-peers/adios1 bench-peers/*-cairn \
	bench-peers/evpath_cod bench-peers/evpath_ffs bench-peers/python bench-peers/packages/cairn/*.*
