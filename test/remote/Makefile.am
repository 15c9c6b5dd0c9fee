REMOTE_TESTS = test/remote/test_long_links test/remote/test_resuming
check_PROGRAMS += $(REMOTE_TESTS)
TESTS += $(REMOTE_TESTS)

check_LTLIBRARIES += test/remote/libsites.la
test_remote_libsites_la_SOURCES = test/remote/sites.c test/remote/sites.h
test_remote_test_long_links_LDADD = test/remote/libsites.la $(SIDE_LIBS)
test_remote_test_resuming_LDADD = test/remote/libsites.la $(SIDE_LIBS)

if HAVE_LAMMPS
if HAVE_MPI
TESTS += test/remote/two_sites.sh
endif
endif
EXTRA_DIST += test/remote/two_sites.sh
