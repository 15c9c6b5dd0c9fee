COD_TESTS =
check_PROGRAMS += $(COD_TESTS)
TESTS += $(COD_TESTS)

include test/cod/random/Makefile.am
