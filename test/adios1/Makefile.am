if HAVE_ADIOS1
ADIOS1_TEST_LIBS = libcairn-adios.la libcairn-mpi.la libcairn.la $(MPI_LIBS) $(CMOCKA_LIBS)

include test/adios1/fortran.am
include test/adios1/read.am
include test/adios1/write.am
endif
