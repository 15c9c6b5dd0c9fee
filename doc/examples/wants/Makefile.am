check_PROGRAMS += doc/examples/wants/frames doc/examples/wants/probe doc/examples/wants/simulate
TESTS += doc/examples/wants/run.sh
EXTRA_DIST += doc/examples/wants/run.sh doc/examples/wants/frames.txt doc/examples/wants/probe.txt

doc_examples_wants_frames_LDADD = libcairn.la
doc_examples_wants_probe_LDADD = libcairn.la
doc_examples_wants_simulate_LDADD = libcairn.la
