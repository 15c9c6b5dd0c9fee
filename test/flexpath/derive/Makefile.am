DERIVE_TESTS = test/flexpath/derive/test_results
check_PROGRAMS += $(DERIVE_TESTS)
TESTS += $(DERIVE_TESTS)

test_flexpath_derive_test_results_LDADD = $(STORY_LIBS)
