EXTRA_DIST += test/adios2/run.sh test/adios2/support.h test/adios2/alone.cpp test/adios2/ranks.cpp \
	test/adios2/heat.xml test/adios2/heat.py test/adios2/read_heat.c test/adios2/write_heat.F90 \
	test/adios2/heat_adios1.xml test/adios2/write_heat_adios1.F90

if HAVE_ADIOS2
TESTS += test/adios2/run.sh
endif
