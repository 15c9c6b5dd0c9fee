TOPIC_TESTS = test/topics/test_delivery test/topics/test_failures test/topics/test_names \
	test/topics/test_relays
check_PROGRAMS += $(TOPIC_TESTS)
TESTS += $(TOPIC_TESTS)

check_LTLIBRARIES += test/topics/libstream.la
test_topics_libstream_la_SOURCES = test/topics/stream.c test/topics/stream.h
TOPIC_LIBS = test/topics/libstream.la test/support/libscene.la $(LDADD)

test_topics_test_delivery_LDADD = $(TOPIC_LIBS)
test_topics_test_failures_LDADD = $(TOPIC_LIBS)
test_topics_test_relays_LDADD = $(TOPIC_LIBS)
