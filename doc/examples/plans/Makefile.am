check_PROGRAMS += doc/examples/plans/build
doc_examples_plans_build_LDADD = libcairn.la

TESTS += doc/examples/plans/check.sh
EXTRA_DIST += doc/examples/plans/check.sh doc/examples/plans/build.txt \
	doc/examples/plans/alarms.yaml doc/examples/plans/alarms.txt
