DERIVE_TESTS = test/flexpath/derive/test_deploying test/flexpath/derive/test_mistakes \
	test/flexpath/derive/test_results test/flexpath/derive/test_running
check_PROGRAMS += $(DERIVE_TESTS)
TESTS += $(DERIVE_TESTS)

test_flexpath_derive_test_deploying_LDADD = $(STORY_LIBS)
test_flexpath_derive_test_mistakes_LDADD = $(STORY_LIBS)
test_flexpath_derive_test_results_LDADD = $(STORY_LIBS)
test_flexpath_derive_test_running_LDADD = $(STORY_LIBS)
