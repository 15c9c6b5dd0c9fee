check_PROGRAMS += doc/examples/records/read doc/examples/records/write
doc_examples_records_read_LDADD = libcairn.la
doc_examples_records_write_LDADD = libcairn.la

TESTS += doc/examples/records/check.sh
EXTRA_DIST += doc/examples/records/check.sh doc/examples/records/output.txt
