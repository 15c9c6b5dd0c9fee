STAGE_TESTS = test/flexpath/stage/test_schedulers test/flexpath/stage/test_staging
check_PROGRAMS += $(STAGE_TESTS)
TESTS += $(STAGE_TESTS)

test_flexpath_stage_test_schedulers_LDADD = $(SCENE_LIBS)
test_flexpath_stage_test_staging_LDADD = $(SIDE_LIBS)
