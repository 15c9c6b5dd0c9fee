check_LTLIBRARIES += test/stones/libgraph.la
test_stones_libgraph_la_SOURCES = test/stones/afar.c test/stones/afar.h test/stones/graph.c \
	test/stones/graph.h
GRAPH_LIBS = test/stones/libgraph.la $(SOLO_LIBS)

STONES_TESTS = test/stones/test_actions test/stones/test_changes test/stones/test_codecs \
	test/stones/test_attributes test/stones/test_evolution test/stones/test_strangers \
	test/stones/test_bridge test/stones/test_endings test/stones/test_local \
	test/stones/test_multiqueue test/stones/test_snippet test/stones/test_store \
	test/stones/test_cycles test/stones/test_dropping test/stones/test_moves \
	test/stones/test_notices test/stones/test_remote test/stones/test_serving \
	test/stones/test_workers
check_PROGRAMS += $(STONES_TESTS)
TESTS += $(STONES_TESTS)

test_stones_test_actions_LDADD = $(GRAPH_LIBS)
test_stones_test_changes_LDADD = $(GRAPH_LIBS)
test_stones_test_codecs_LDADD = $(GRAPH_LIBS)
test_stones_test_attributes_LDADD = $(GRAPH_LIBS)
test_stones_test_bridge_LDADD = $(GRAPH_LIBS)
test_stones_test_endings_LDADD = $(GRAPH_LIBS)
test_stones_test_evolution_LDADD = $(GRAPH_LIBS)
test_stones_test_local_LDADD = $(GRAPH_LIBS)
test_stones_test_moves_LDADD = $(GRAPH_LIBS)
test_stones_test_cycles_LDADD = $(GRAPH_LIBS)
test_stones_test_dropping_LDADD = $(GRAPH_LIBS)
test_stones_test_notices_LDADD = $(GRAPH_LIBS)
test_stones_test_remote_LDADD = $(GRAPH_LIBS)
test_stones_test_serving_LDADD = $(GRAPH_LIBS)
test_stones_test_workers_LDADD = $(GRAPH_LIBS)
test_stones_test_multiqueue_LDADD = $(GRAPH_LIBS)
test_stones_test_snippet_LDADD = $(GRAPH_LIBS)
test_stones_test_store_LDADD = $(GRAPH_LIBS)
test_stones_test_strangers_LDADD = $(GRAPH_LIBS)
test_stones_test_strangers_LDFLAGS = -Wl,--wrap=cm_socket_write

check_LTLIBRARIES += test/stones/librig.la
test_stones_librig_la_SOURCES = test/stones/rig.c test/stones/rig.h
check_PROGRAMS += test/stones/test_joins test/stones/test_windows
TESTS += test/stones/test_joins test/stones/test_windows
test_stones_test_joins_LDADD = test/stones/librig.la $(GRAPH_LIBS)
test_stones_test_windows_LDADD = test/stones/librig.la $(GRAPH_LIBS)

include doc/examples/stones/Makefile.am

if HAVE_ZFP
check_PROGRAMS += test/stones/test_lossy
TESTS += test/stones/test_lossy
test_stones_test_lossy_LDADD = $(GRAPH_LIBS)
endif
