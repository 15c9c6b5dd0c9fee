check_PROGRAMS += doc/examples/derivations/adjacency doc/examples/derivations/filter \
	doc/examples/derivations/simulate
doc_examples_derivations_adjacency_LDADD = libcairn.la
doc_examples_derivations_filter_LDADD = libcairn.la
doc_examples_derivations_simulate_LDADD = libcairn.la

TESTS += doc/examples/derivations/check.sh
EXTRA_DIST += doc/examples/derivations/check.sh doc/examples/derivations/spectrum.yaml \
	$(srcdir)/doc/examples/derivations/*.txt
