if HAVE_LAMMPS
if HAVE_MPI
noinst_PROGRAMS += doc/examples/lammps/simulate doc/examples/lammps/analyse
noinst_LTLIBRARIES += doc/examples/lammps/libatoms.la

DEMO_CPPFLAGS = $(JOB_CPPFLAGS) $(LAMMPS_CFLAGS)
ATOMS_LIBS = doc/examples/lammps/libatoms.la $(JOB_LIBS)

doc_examples_lammps_libatoms_la_SOURCES = doc/examples/lammps/atoms.h \
	doc/examples/lammps/cells.c doc/examples/lammps/cells.h \
	doc/examples/lammps/centro.c doc/examples/lammps/centro.h \
	doc/examples/lammps/share.c doc/examples/lammps/share.h \
	doc/examples/lammps/slab.c doc/examples/lammps/slab.h
doc_examples_lammps_libatoms_la_CPPFLAGS = $(JOB_CPPFLAGS)

doc_examples_lammps_simulate_SOURCES = doc/examples/lammps/simulate.c \
	doc/examples/lammps/script.c doc/examples/lammps/script.h \
	doc/examples/lammps/words.c doc/examples/lammps/words.h
doc_examples_lammps_simulate_CPPFLAGS = $(DEMO_CPPFLAGS)
doc_examples_lammps_simulate_LDADD = $(JOB_LIBS) $(LAMMPS_LIBS)

doc_examples_lammps_analyse_SOURCES = doc/examples/lammps/analyse.c \
	doc/examples/lammps/canvas.c doc/examples/lammps/canvas.h \
	doc/examples/lammps/picture.c doc/examples/lammps/picture.h
doc_examples_lammps_analyse_CPPFLAGS = $(DEMO_CPPFLAGS)
doc_examples_lammps_analyse_LDADD = $(ATOMS_LIBS) $(LAMMPS_LIBS)
endif
endif

EXTRA_DIST += doc/examples/lammps/in.crack doc/examples/lammps/mpirun-here \
	doc/examples/lammps/compare.awk
