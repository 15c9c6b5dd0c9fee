# Tests of several processes add $(SCENE_LIBS) as their LDADD.
check_LTLIBRARIES += test/support/libscene.la
test_support_libscene_la_SOURCES = test/support/disk.c test/support/disk.h test/support/samples.h \
	test/support/ranks.c \
	test/support/ranks.h test/support/scene.c test/support/scene.h test/support/sizes.h
SCENE_LIBS = test/support/libscene.la $(LDADD)

check_LTLIBRARIES += test/flexpath/libside.la
test_flexpath_libside_la_SOURCES = test/flexpath/outside.c test/flexpath/side.c \
	test/flexpath/side.h test/flexpath/stream.c
SIDE_LIBS = test/flexpath/libside.la $(SCENE_LIBS)

CHANNEL_TESTS = test/flexpath/test_deaths test/flexpath/test_interrupts \
	test/flexpath/test_joining test/flexpath/test_keeping \
	test/flexpath/test_logs test/flexpath/test_monitoring \
	test/flexpath/test_names test/flexpath/test_reopening \
	test/flexpath/test_room test/flexpath/test_sample test/flexpath/test_seeking test/flexpath/test_stalls \
	test/flexpath/test_sharing test/flexpath/test_skipping test/flexpath/test_stones \
	test/flexpath/test_waiting
check_PROGRAMS += $(CHANNEL_TESTS)
TESTS += $(CHANNEL_TESTS)

test_flexpath_test_deaths_LDADD = $(SIDE_LIBS)
test_flexpath_test_interrupts_LDADD = $(SIDE_LIBS)
test_flexpath_test_joining_LDADD = $(SIDE_LIBS)
test_flexpath_test_keeping_LDADD = $(SIDE_LIBS)
test_flexpath_test_logs_LDADD = $(SIDE_LIBS)
test_flexpath_test_monitoring_LDADD = $(SIDE_LIBS)
test_flexpath_test_names_LDADD = $(SIDE_LIBS)
test_flexpath_test_reopening_LDADD = $(SIDE_LIBS)
test_flexpath_test_room_LDADD = $(SIDE_LIBS)
test_flexpath_test_room_LDFLAGS = -Wl,--wrap=statvfs
test_flexpath_test_sample_LDADD = $(SIDE_LIBS)
test_flexpath_test_seeking_LDADD = $(SIDE_LIBS)
test_flexpath_test_sharing_LDADD = $(SIDE_LIBS)
test_flexpath_test_skipping_LDADD = $(SIDE_LIBS)
test_flexpath_test_stalls_LDADD = $(SIDE_LIBS)
test_flexpath_test_stones_LDADD = $(SIDE_LIBS)
test_flexpath_test_waiting_LDADD = $(SIDE_LIBS)

check_PROGRAMS += test/flexpath/test_appending
TESTS += test/flexpath/test_appending
test_flexpath_test_appending_LDADD = $(SIDE_LIBS)

EXTRA_DIST += test/flexpath/samples

include test/flexpath/data/Makefile.am
include test/flexpath/wants/Makefile.am
include test/flexpath/derive/Makefile.am
include test/flexpath/mixed/Makefile.am
include test/flexpath/reduce/Makefile.am
include test/flexpath/stage/Makefile.am
