if HAVE_LAMMPS
if HAVE_MPI
noinst_PROGRAMS += doc/examples/lammps/simulate doc/examples/lammps/analyse

DEMO_CPPFLAGS = -D_GNU_SOURCE $(PUBLIC_INCLUDES) $(LAMMPS_CFLAGS)
DEMO_LIBS = libcairn-mpi.la libcairn.la $(LAMMPS_LIBS) -lm
DEMO_JOB = doc/examples/lammps/job.c doc/examples/lammps/job.h

doc_examples_lammps_simulate_SOURCES = doc/examples/lammps/simulate.c $(DEMO_JOB) \
	doc/examples/lammps/script.c doc/examples/lammps/script.h \
	doc/examples/lammps/words.c doc/examples/lammps/words.h
doc_examples_lammps_simulate_CPPFLAGS = $(DEMO_CPPFLAGS)
doc_examples_lammps_simulate_LDADD = $(DEMO_LIBS)

doc_examples_lammps_analyse_SOURCES = doc/examples/lammps/analyse.c $(DEMO_JOB) \
	doc/examples/lammps/atoms.h \
	doc/examples/lammps/canvas.c doc/examples/lammps/canvas.h \
	doc/examples/lammps/centro.c doc/examples/lammps/centro.h \
	doc/examples/lammps/picture.c doc/examples/lammps/picture.h \
	doc/examples/lammps/slab.c doc/examples/lammps/slab.h
doc_examples_lammps_analyse_CPPFLAGS = $(DEMO_CPPFLAGS)
doc_examples_lammps_analyse_LDADD = $(DEMO_LIBS)
endif
endif

EXTRA_DIST += doc/examples/lammps/in.crack doc/examples/lammps/mpirun-here
