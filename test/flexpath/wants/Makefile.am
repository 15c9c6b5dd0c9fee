WANTS_TESTS = test/flexpath/wants/test_declaring test/flexpath/wants/test_discarding \
	test/flexpath/wants/test_fields test/flexpath/wants/test_interest
check_PROGRAMS += $(WANTS_TESTS)
TESTS += $(WANTS_TESTS)

check_LTLIBRARIES += test/flexpath/wants/libplate.la
test_flexpath_wants_libplate_la_SOURCES = test/flexpath/wants/plate.c test/flexpath/wants/plate.h
PLATE_LIBS = test/flexpath/wants/libplate.la $(STORY_LIBS)

test_flexpath_wants_test_declaring_LDADD = $(PLATE_LIBS)
test_flexpath_wants_test_discarding_LDADD = $(PLATE_LIBS)
test_flexpath_wants_test_fields_LDADD = $(PLATE_LIBS)
test_flexpath_wants_test_interest_LDADD = $(PLATE_LIBS)
