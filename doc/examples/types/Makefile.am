check_PROGRAMS += doc/examples/types/evolve doc/examples/types/frame doc/examples/types/graph
doc_examples_types_evolve_LDADD = libcairn.la
doc_examples_types_frame_LDADD = libcairn.la
doc_examples_types_graph_LDADD = libcairn.la

TESTS += doc/examples/types/check.sh
EXTRA_DIST += doc/examples/types/check.sh doc/examples/types/evolve.txt
