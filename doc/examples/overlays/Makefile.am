check_PROGRAMS += doc/examples/overlays/simulate
doc_examples_overlays_simulate_LDADD = libcairn.la

TESTS += doc/examples/overlays/check.sh
EXTRA_DIST += doc/examples/overlays/energy.h doc/examples/overlays/cold.cod \
	$(srcdir)/doc/examples/overlays/*.sh $(srcdir)/doc/examples/overlays/*.yaml \
	$(srcdir)/doc/examples/overlays/*.jsonl $(srcdir)/doc/examples/overlays/*.txt
