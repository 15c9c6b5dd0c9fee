check_PROGRAMS += doc/examples/windows/levels
doc_examples_windows_levels_LDADD = libcairn.la

TESTS += doc/examples/windows/check.sh
EXTRA_DIST += doc/examples/windows/check.sh doc/examples/windows/burst.yaml \
	doc/examples/windows/enrich.yaml doc/examples/windows/sliding.txt \
	doc/examples/windows/sliding.yaml
