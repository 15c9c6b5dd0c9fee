EXTRA_DIST += test/adios1/read_ranks.sh test/adios1/gpp.sh test/adios1/fortran.sh \
	test/adios1/fortran.f90 test/adios1/examples test/adios1/examples.txt \
	test/adios1/examples_dump.c

if HAVE_ADIOS1
ADIOS1_TESTS = test/adios1/read_files test/adios1/read_streams test/adios1/writing test/adios1/xml
check_PROGRAMS += $(ADIOS1_TESTS) test/adios1/read_ranks
TESTS += $(ADIOS1_TESTS) test/adios1/read_ranks.sh test/adios1/gpp.sh
if HAVE_FORTRAN
TESTS += test/adios1/fortran.sh
endif

check_LTLIBRARIES += test/adios1/libsupport.la
test_adios1_libsupport_la_SOURCES = test/adios1/support.c test/adios1/support.h
test_adios1_libsupport_la_CPPFLAGS = $(ADIOS1_CPPFLAGS)
ADIOS1_TEST_LIBS = libcairn-adios.la libcairn-mpi.la libcairn.la $(MPI_LIBS) $(CMOCKA_LIBS)
ADIOS1_SCENE_LIBS = test/adios1/libsupport.la libdialect.la test/support/libscene.la \
	$(ADIOS1_TEST_LIBS) -lm

test_adios1_read_files_CPPFLAGS = $(ADIOS1_CPPFLAGS)
test_adios1_read_files_LDADD = $(ADIOS1_SCENE_LIBS)
test_adios1_read_streams_CPPFLAGS = $(ADIOS1_CPPFLAGS)
test_adios1_read_streams_LDADD = $(ADIOS1_SCENE_LIBS)
test_adios1_writing_CPPFLAGS = $(ADIOS1_CPPFLAGS)
test_adios1_writing_LDADD = $(ADIOS1_SCENE_LIBS)
test_adios1_xml_CPPFLAGS = $(ADIOS1_CPPFLAGS)
test_adios1_xml_LDADD = $(ADIOS1_SCENE_LIBS)
test_adios1_read_ranks_CPPFLAGS = $(ADIOS1_CPPFLAGS)
test_adios1_read_ranks_LDADD = $(ADIOS1_TEST_LIBS)
endif
