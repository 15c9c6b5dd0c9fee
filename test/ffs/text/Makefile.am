TEXT_TESTS = test/ffs/text/test_parse test/ffs/text/test_print test/ffs/text/test_random \
	test/ffs/text/test_values
check_PROGRAMS += $(TEXT_TESTS) test/ffs/text/generate
TESTS += $(TEXT_TESTS) test/ffs/text/macros.sh
EXTRA_DIST += test/ffs/text/macros.sh test/ffs/text/macros.c

TEXT_SUPPORT = $(FFS_SUPPORT) test/ffs/text/texts.c test/ffs/text/texts.h

test_ffs_text_test_parse_SOURCES = test/ffs/text/test_parse.c $(TEXT_SUPPORT)
test_ffs_text_test_print_SOURCES = test/ffs/text/test_print.c $(TEXT_SUPPORT)
test_ffs_text_test_values_SOURCES = test/ffs/text/test_values.c $(TEXT_SUPPORT)

# The C compiler lays out random structures, and is the judge of the parser.
test_ffs_text_generate_SOURCES = test/ffs/text/generate.c $(FFS_SUPPORT)
test_ffs_text_test_random_SOURCES = test/ffs/text/test_random.c $(TEXT_SUPPORT)
nodist_test_ffs_text_test_random_SOURCES = test/ffs/text/generated.c
test_ffs_text_test_random_CFLAGS = $(AM_CFLAGS) -w
CLEANFILES += test/ffs/text/generated.c

test/ffs/text/generated.c: test/ffs/text/generate$(EXEEXT)
	$(AM_V_GEN)test/ffs/text/generate$(EXEEXT) >$@.tmp && mv $@.tmp $@
