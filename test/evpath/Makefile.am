EVPATH_TESTS = test/evpath/data test/evpath/local test/evpath/snippets test/evpath/peers \
	test/evpath/dfg
check_PROGRAMS += $(EVPATH_TESTS)
TESTS += $(EVPATH_TESTS) test/evpath/symbols.sh
EXTRA_DIST += test/evpath/symbols.sh

check_LTLIBRARIES += test/evpath/libsupport.la
test_evpath_libsupport_la_SOURCES = test/evpath/support.c test/evpath/support.h
test_evpath_libsupport_la_CPPFLAGS = $(EVPATH_CPPFLAGS)
EVPATH_TEST_LIBS = test/evpath/libsupport.la test/support/libscene.la libcairn-evpath.la \
	libcairn.la $(CMOCKA_LIBS) -lm

test_evpath_data_CPPFLAGS = $(EVPATH_CPPFLAGS)
test_evpath_data_LDADD = $(EVPATH_TEST_LIBS)
test_evpath_local_CPPFLAGS = $(EVPATH_CPPFLAGS)
test_evpath_local_LDADD = $(EVPATH_TEST_LIBS)
test_evpath_snippets_CPPFLAGS = $(EVPATH_CPPFLAGS)
test_evpath_snippets_LDADD = $(EVPATH_TEST_LIBS)
test_evpath_snippets_LDFLAGS = -export-dynamic
test_evpath_peers_CPPFLAGS = $(EVPATH_CPPFLAGS)
test_evpath_peers_LDADD = $(EVPATH_TEST_LIBS)
test_evpath_peers_LDFLAGS = -export-dynamic
test_evpath_dfg_CPPFLAGS = $(EVPATH_CPPFLAGS)
test_evpath_dfg_LDADD = $(EVPATH_TEST_LIBS)
