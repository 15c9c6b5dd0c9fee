EXTRA_DIST += test/fuzz test/rxe-run

include test/flexpath/sim/Makefile.am

if HAVE_CMOCKA
# A test program needs only its sources: these are the defaults for all of them.
AM_CPPFLAGS += $(CMOCKA_CFLAGS)
LDADD = libcore.la $(CMOCKA_LIBS)

include test/cm/Makefile.am
include test/verbs/Makefile.am
include test/ffs/Makefile.am
include test/cod/Makefile.am
include test/stones/Makefile.am
include test/overlay/Makefile.am
include test/evpath/Makefile.am
include test/topics/Makefile.am
include test/flexpath/Makefile.am
include test/flexpath/gateway/Makefile.am
include test/remote/Makefile.am
include test/tools/Makefile.am
include test/adios1/Makefile.am
include test/adios2/Makefile.am
include test/hdf5/Makefile.am
endif
