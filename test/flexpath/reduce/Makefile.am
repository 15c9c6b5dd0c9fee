REDUCE_TESTS = test/flexpath/reduce/test_models test/flexpath/reduce/test_places
check_PROGRAMS += $(REDUCE_TESTS)
TESTS += $(REDUCE_TESTS)

test_flexpath_reduce_test_models_LDADD = $(SCENE_LIBS)
test_flexpath_reduce_test_places_LDADD = $(SCENE_LIBS)
test_flexpath_reduce_test_places_CFLAGS = $(libcore_la_CFLAGS)
