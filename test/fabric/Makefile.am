if HAVE_OFI
check_PROGRAMS += test/fabric/test_fabric
TESTS += test/fabric/test_fabric test/fabric/ofi_default.sh test/fabric/ofi_rxm.sh
test_fabric_test_fabric_SOURCES = test/fabric/test_fabric.c test/fabric/faults.c \
	test/fabric/faults.h test/cm/conformance/loans.c test/cm/conformance/messages.c \
	test/cm/conformance/streams.c
test_fabric_test_fabric_LDADD = $(SOLO_LIBS)
test_fabric_test_fabric_LDFLAGS = -Wl,--wrap=dlsym
endif

EXTRA_DIST += test/fabric/suites.sh test/fabric/over.sh test/fabric/ofi_default.sh \
	test/fabric/ofi_rxm.sh
