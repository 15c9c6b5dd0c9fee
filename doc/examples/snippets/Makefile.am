check_PROGRAMS += doc/examples/snippets/host doc/examples/snippets/join \
	doc/examples/snippets/transform
TESTS += doc/examples/snippets/check.sh
EXTRA_DIST += doc/examples/snippets/check.sh doc/examples/snippets/example.h \
	doc/examples/snippets/hot.cod doc/examples/snippets/join.cod doc/examples/snippets/transform.txt

doc_examples_snippets_host_LDADD = libcairn.la
doc_examples_snippets_join_LDADD = libcairn.la
doc_examples_snippets_transform_LDADD = libcairn.la
