check_PROGRAMS += doc/examples/arrays/grid doc/examples/arrays/particles
doc_examples_arrays_grid_LDADD = libcairn.la
doc_examples_arrays_particles_LDADD = libcairn.la

TESTS += doc/examples/arrays/check.sh
EXTRA_DIST += doc/examples/arrays/check.sh doc/examples/arrays/grid.txt \
	doc/examples/arrays/particles.txt
