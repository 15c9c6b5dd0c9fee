EXTRA_DIST += doc/examples/channels/run.sh doc/examples/channels/output.txt

EXTRA_DIST += doc/examples/channels/strict.sh doc/examples/channels/strict.txt

check_PROGRAMS += doc/examples/channels/strict
TESTS += doc/examples/channels/strict.sh
doc_examples_channels_strict_LDADD = libcairn.la

if HAVE_MPI
check_PROGRAMS += doc/examples/channels/publisher doc/examples/channels/subscriber
TESTS += doc/examples/channels/run.sh

doc_examples_channels_publisher_SOURCES = doc/examples/channels/publisher.c
doc_examples_channels_publisher_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS)
doc_examples_channels_publisher_LDADD = libcairn-mpi.la libcairn.la $(MPI_LIBS)
doc_examples_channels_subscriber_SOURCES = doc/examples/channels/subscriber.c
doc_examples_channels_subscriber_CFLAGS = $(AM_CFLAGS) $(MPI_CFLAGS)
doc_examples_channels_subscriber_LDADD = libcairn-mpi.la libcairn.la $(MPI_LIBS)
endif
