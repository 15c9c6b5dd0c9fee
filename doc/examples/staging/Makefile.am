check_PROGRAMS += doc/examples/staging/ask doc/examples/staging/scheduler \
	doc/examples/staging/simulate
doc_examples_staging_ask_LDADD = libcairn.la
doc_examples_staging_scheduler_LDADD = libcairn.la
doc_examples_staging_simulate_LDADD = libcairn.la

TESTS += doc/examples/staging/check.sh
EXTRA_DIST += doc/examples/staging/check.sh $(srcdir)/doc/examples/staging/*.txt
