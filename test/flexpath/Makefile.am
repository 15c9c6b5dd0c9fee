# Tests of several processes add $(SCENE_LIBS) as their LDADD.
check_LTLIBRARIES += test/support/libscene.la
test_support_libscene_la_SOURCES = test/support/ranks.c test/support/ranks.h \
	test/support/scene.c test/support/scene.h
SCENE_LIBS = test/support/libscene.la $(LDADD)

include test/flexpath/data/Makefile.am
