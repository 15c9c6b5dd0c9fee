DATA_TESTS = test/flexpath/data/test_extremes \
	test/flexpath/data/test_forms test/flexpath/data/test_misuse \
	test/flexpath/data/test_random test/flexpath/data/test_scale test/flexpath/data/test_traffic \
	test/flexpath/data/test_records test/flexpath/data/test_selections test/flexpath/data/test_views
check_PROGRAMS += $(DATA_TESTS)
TESTS += $(DATA_TESTS)

check_LTLIBRARIES += test/flexpath/data/libstory.la
test_flexpath_data_libstory_la_SOURCES = test/flexpath/data/story.c test/flexpath/data/story.h \
	test/flexpath/data/model.c test/flexpath/data/model.h
STORY_LIBS = test/flexpath/data/libstory.la test/remote/libsites.la $(SCENE_LIBS)

test_flexpath_data_test_extremes_LDADD = $(STORY_LIBS)
test_flexpath_data_test_forms_LDADD = $(STORY_LIBS)
test_flexpath_data_test_misuse_LDADD = $(STORY_LIBS)
test_flexpath_data_test_random_LDADD = $(STORY_LIBS)
test_flexpath_data_test_records_LDADD = $(STORY_LIBS)
test_flexpath_data_test_scale_LDADD = $(STORY_LIBS)
test_flexpath_data_test_selections_LDADD = $(STORY_LIBS)
test_flexpath_data_test_traffic_LDADD = $(STORY_LIBS)
test_flexpath_data_test_views_LDADD = $(STORY_LIBS)
