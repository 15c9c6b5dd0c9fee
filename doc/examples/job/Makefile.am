if HAVE_MPI
noinst_LTLIBRARIES += doc/examples/job/libjob.la

JOB_CPPFLAGS = -D_GNU_SOURCE $(PUBLIC_INCLUDES) $(MPI_CFLAGS)
JOB_LIBS = doc/examples/job/libjob.la libcairn-mpi.la libcairn.la $(MPI_LIBS) -lm

doc_examples_job_libjob_la_SOURCES = doc/examples/job/job.c doc/examples/job/job.h \
	doc/examples/job/exchange.c doc/examples/job/exchange.h \
	doc/examples/job/options.c doc/examples/job/options.h \
	doc/examples/job/stage.c doc/examples/job/stage.h
doc_examples_job_libjob_la_CPPFLAGS = $(JOB_CPPFLAGS)
endif

EXTRA_DIST += doc/examples/job/here.sh
