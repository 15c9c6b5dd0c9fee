if HAVE_LAMMPS
if HAVE_MPI
noinst_PROGRAMS += doc/examples/smartpointer/helper doc/examples/smartpointer/bonds \
	doc/examples/smartpointer/csym doc/examples/smartpointer/cna

ADJACENCY = doc/examples/smartpointer/adjacency.c doc/examples/smartpointer/adjacency.h \
	doc/examples/smartpointer/bond.h

doc_examples_smartpointer_helper_SOURCES = doc/examples/smartpointer/helper.c
doc_examples_smartpointer_helper_CPPFLAGS = $(JOB_CPPFLAGS)
doc_examples_smartpointer_helper_LDADD = $(ATOMS_LIBS)

doc_examples_smartpointer_bonds_SOURCES = doc/examples/smartpointer/bonds.c
doc_examples_smartpointer_bonds_CPPFLAGS = $(JOB_CPPFLAGS)
doc_examples_smartpointer_bonds_LDADD = $(ATOMS_LIBS)

doc_examples_smartpointer_csym_SOURCES = doc/examples/smartpointer/csym.c $(ADJACENCY)
doc_examples_smartpointer_csym_CPPFLAGS = $(JOB_CPPFLAGS)
doc_examples_smartpointer_csym_LDADD = $(ATOMS_LIBS)

doc_examples_smartpointer_cna_SOURCES = doc/examples/smartpointer/cna.c $(ADJACENCY) \
	doc/examples/smartpointer/pattern.c doc/examples/smartpointer/pattern.h
doc_examples_smartpointer_cna_CPPFLAGS = $(JOB_CPPFLAGS)
doc_examples_smartpointer_cna_LDADD = $(JOB_LIBS)

TESTS += doc/examples/smartpointer/check.sh
endif
endif

EXTRA_DIST += doc/examples/smartpointer/in.bubble doc/examples/smartpointer/pipeline.sh \
	doc/examples/smartpointer/check.sh
