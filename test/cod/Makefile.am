check_LTLIBRARIES += test/cod/librows.la
test_cod_librows_la_SOURCES = test/cod/rows.c test/cod/rows.h test/cod/sample.c test/cod/sample.h
ROWS_LIBS = test/cod/librows.la $(SOLO_LIBS)

COD_TESTS = test/cod/test_builtins test/cod/test_faults test/cod/test_growth test/cod/test_host \
	test/cod/test_language test/cod/test_memory test/cod/test_mistakes test/cod/test_records \
	test/cod/test_state test/cod/test_tiers
check_PROGRAMS += $(COD_TESTS)
TESTS += $(COD_TESTS)

test_cod_test_builtins_LDADD = $(ROWS_LIBS)
test_cod_test_faults_LDADD = $(ROWS_LIBS)
test_cod_test_growth_LDADD = $(ROWS_LIBS)
test_cod_test_host_LDADD = $(ROWS_LIBS)
test_cod_test_language_LDADD = $(ROWS_LIBS)
test_cod_test_memory_LDADD = $(ROWS_LIBS)
test_cod_test_mistakes_LDADD = $(ROWS_LIBS)
test_cod_test_records_LDADD = $(ROWS_LIBS)
test_cod_test_state_LDADD = $(ROWS_LIBS)
test_cod_test_tiers_LDADD = $(ROWS_LIBS)

include test/cod/random/Makefile.am
