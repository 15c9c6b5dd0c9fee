if HAVE_MPI
noinst_PROGRAMS += doc/examples/gts/push doc/examples/gts/histogram

TORUS = doc/examples/gts/torus.c doc/examples/gts/torus.h

doc_examples_gts_push_SOURCES = doc/examples/gts/push.c $(TORUS) \
	doc/examples/gts/sector.c doc/examples/gts/sector.h
doc_examples_gts_push_CPPFLAGS = $(JOB_CPPFLAGS)
doc_examples_gts_push_LDADD = $(JOB_LIBS)

doc_examples_gts_histogram_SOURCES = doc/examples/gts/histogram.c
doc_examples_gts_histogram_CPPFLAGS = $(JOB_CPPFLAGS)
doc_examples_gts_histogram_LDADD = $(JOB_LIBS)

check_PROGRAMS += doc/examples/gts/recount
TESTS += doc/examples/gts/check.sh

doc_examples_gts_recount_SOURCES = doc/examples/gts/recount.c $(TORUS)
doc_examples_gts_recount_LDADD = -lm
endif

EXTRA_DIST += doc/examples/gts/check.sh doc/examples/gts/count.sh doc/examples/gts/count.txt \
	doc/examples/gts/draw.sh doc/examples/gts/draw.py
