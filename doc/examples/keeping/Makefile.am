check_PROGRAMS += doc/examples/keeping/cool
doc_examples_keeping_cool_LDADD = libcairn.la

TESTS += doc/examples/keeping/check.sh
EXTRA_DIST += doc/examples/keeping/check.sh doc/examples/keeping/session.txt
