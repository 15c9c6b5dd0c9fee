check_PROGRAMS += doc/examples/stones/filter doc/examples/stones/mover doc/examples/stones/spare \
	doc/examples/stones/monitor doc/examples/stones/relay doc/examples/stones/sensor
doc_examples_stones_filter_LDADD = libcairn.la
doc_examples_stones_monitor_LDADD = libcairn.la
doc_examples_stones_mover_LDADD = libcairn.la
doc_examples_stones_spare_LDADD = libcairn.la
doc_examples_stones_relay_LDADD = libcairn.la
doc_examples_stones_sensor_LDADD = libcairn.la

TESTS += doc/examples/stones/check.sh
EXTRA_DIST += doc/examples/stones/check.sh doc/examples/stones/filter.txt \
	doc/examples/stones/mover.txt doc/examples/stones/reading.h
