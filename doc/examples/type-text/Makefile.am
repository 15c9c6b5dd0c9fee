check_PROGRAMS += doc/examples/type-text/parse doc/examples/type-text/pick \
	doc/examples/type-text/write
doc_examples_type_text_parse_LDADD = libcairn.la
doc_examples_type_text_pick_LDADD = libcairn.la
doc_examples_type_text_write_LDADD = libcairn.la

TESTS += doc/examples/type-text/run.sh
EXTRA_DIST += doc/examples/type-text/run.sh $(srcdir)/doc/examples/type-text/frame.* \
	$(srcdir)/doc/examples/type-text/*.txt
