MIXED_TESTS = test/flexpath/mixed/test_cases test/flexpath/mixed/test_random
check_PROGRAMS += $(MIXED_TESTS)
TESTS += $(MIXED_TESTS)

test_flexpath_mixed_test_random_SOURCES = test/flexpath/mixed/test_random.c \
	test/flexpath/mixed/questions.c test/flexpath/mixed/tables.c test/flexpath/mixed/tables.h
test_flexpath_mixed_test_random_LDADD = $(STORY_LIBS)
test_flexpath_mixed_test_cases_LDADD = $(STORY_LIBS)
