check_PROGRAMS += test/cod/random/test_pitfalls test/cod/random/test_random
TESTS += test/cod/random/test_pitfalls test/cod/random/test_random

CONTEST = test/cod/random/contest.c test/cod/random/contest.h test/cod/random/records.h \
	test/cod/random/grammar.c test/cod/random/grammar.h test/ffs/support.c test/ffs/support.h

test_cod_random_test_pitfalls_SOURCES = test/cod/random/test_pitfalls.c $(CONTEST)
test_cod_random_test_random_SOURCES = test/cod/random/test_random.c $(CONTEST)

EXTRA_DIST += test/cod/random/snippets.grammar test/cod/random/values.grammar \
	test/cod/random/loops.grammar
