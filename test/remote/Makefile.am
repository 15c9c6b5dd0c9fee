REMOTE_TESTS = test/remote/test_crossing test/remote/test_long_links test/remote/test_random \
	test/remote/test_resuming test/remote/test_sample test/remote/test_successors
check_PROGRAMS += $(REMOTE_TESTS)
TESTS += $(REMOTE_TESTS)

check_LTLIBRARIES += test/remote/libsites.la
test_remote_libsites_la_SOURCES = test/remote/sites.c test/remote/sites.h
test_remote_test_crossing_LDADD = $(STORY_LIBS)
test_remote_test_long_links_LDADD = test/remote/libsites.la $(SIDE_LIBS)
test_remote_test_resuming_LDADD = test/remote/libsites.la $(SIDE_LIBS)
test_remote_test_sample_LDADD = test/remote/libsites.la $(SIDE_LIBS)
test_remote_test_successors_LDADD = test/remote/libsites.la $(SIDE_LIBS)
test_remote_test_random_SOURCES = test/remote/test_random.c test/flexpath/mixed/questions.c \
	test/flexpath/mixed/tables.c
test_remote_test_random_LDADD = test/flexpath/libside.la $(STORY_LIBS)

if HAVE_LAMMPS
if HAVE_MPI
TESTS += test/remote/two_sites.sh
endif
endif
EXTRA_DIST += test/remote/two_sites.sh
