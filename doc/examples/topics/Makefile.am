check_PROGRAMS += doc/examples/topics/solver doc/examples/topics/watcher
doc_examples_topics_solver_LDADD = libcairn.la
doc_examples_topics_watcher_LDADD = libcairn.la

TESTS += doc/examples/topics/check.sh
EXTRA_DIST += doc/examples/topics/check.sh
