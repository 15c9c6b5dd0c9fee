TESTS += doc/examples/sources/run.sh
EXTRA_DIST += doc/examples/sources/run.sh doc/examples/sources/readings.jsonl \
	doc/examples/sources/tidy.txt $(srcdir)/doc/examples/sources/*.yaml
