EXTRA_DIST += test/hdf5/run.sh test/hdf5/conftest.py test/hdf5/programs.py test/hdf5/slides.c \
	test/hdf5/alone.c test/hdf5/test_files.py test/hdf5/test_random.py test/hdf5/test_ranks.py \
	test/hdf5/samples

if HAVE_HDF5
TESTS += test/hdf5/run.sh
endif
