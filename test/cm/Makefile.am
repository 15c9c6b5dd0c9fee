check_LTLIBRARIES += test/cm/libsolo.la
test_cm_libsolo_la_SOURCES = test/cm/site.c test/cm/site.h test/cm/solo.c test/cm/solo.h
SOLO_LIBS = test/cm/libsolo.la $(SCENE_LIBS)

CM_TESTS = test/cm/test_base test/cm/test_connections test/cm/test_loop test/cm/test_pool \
	test/cm/test_lock test/cm/test_transports
check_PROGRAMS += $(CM_TESTS)
TESTS += $(CM_TESTS)

test_cm_test_base_LDADD = $(SOLO_LIBS)
test_cm_test_connections_LDADD = $(SOLO_LIBS)
test_cm_test_loop_LDADD = $(SOLO_LIBS)
test_cm_test_pool_LDADD = $(SOLO_LIBS)
test_cm_test_transports_LDADD = $(SOLO_LIBS)
test_cm_test_transports_SOURCES = test/cm/conformance/loans.c test/cm/conformance/main.c \
	test/cm/conformance/malformed.c test/cm/conformance/messages.c \
	test/cm/conformance/streams.c test/cm/conformance/suite.h

if HAVE_HWLOC
check_PROGRAMS += test/cm/test_placement
TESTS += test/cm/test_placement
test_cm_test_placement_LDADD = $(SOLO_LIBS)
endif

include test/fabric/Makefile.am
