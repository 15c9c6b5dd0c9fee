# These need a card, so "make check" only builds them. test/verbs/run runs them on Soft-RoCE.
if HAVE_VERBS
check_PROGRAMS += test/verbs/test_card test/verbs/test_driver
test_verbs_test_card_LDADD = $(SOLO_LIBS)
test_verbs_test_driver_SOURCES = test/verbs/test_driver.c $(VERBS_FILES)
test_verbs_test_driver_CFLAGS = $(AM_CFLAGS) $(VERBS_CFLAGS)
test_verbs_test_driver_LDADD = $(SOLO_LIBS) $(VERBS_LIBS)
endif
EXTRA_DIST += test/verbs/run
