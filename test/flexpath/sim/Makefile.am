# These are objects of each program, and so come before the files of libcore that they replace.
SIMULATOR = test/flexpath/sim/sim.h test/flexpath/sim/world.h \
	test/flexpath/sim/fiber.c test/flexpath/sim/fiber.h test/flexpath/sim/jobs.c \
	test/flexpath/sim/links.c test/flexpath/sim/network.c test/flexpath/sim/network.h \
	test/flexpath/sim/run.c test/flexpath/sim/scheduler.c test/flexpath/sim/segments.c \
	test/flexpath/sim/system.c
SIM_FLAGS = -Wl,--wrap=clock_gettime,--wrap=getentropy,--wrap=sched_yield,--wrap=fsync \
	-Wl,--wrap=cm_loop_unlock,--wrap=fp_node_acquire,--wrap=fp_node_release
CENSUS = test/flexpath/sim/census.c test/flexpath/sim/census.h $(SIMULATOR)

check_PROGRAMS += test/flexpath/sim/scale
test_flexpath_sim_scale_SOURCES = test/flexpath/sim/scale.c $(CENSUS)
test_flexpath_sim_scale_LDADD = libcore.la
test_flexpath_sim_scale_LDFLAGS = $(SIM_FLAGS)

if HAVE_CMOCKA
SIM_TESTS = test/flexpath/sim/test_census test/flexpath/sim/test_races test/flexpath/sim/test_seeds
check_PROGRAMS += $(SIM_TESTS)
TESTS += $(SIM_TESTS)

test_flexpath_sim_test_census_SOURCES = test/flexpath/sim/test_census.c $(CENSUS)
test_flexpath_sim_test_census_LDFLAGS = $(SIM_FLAGS)
test_flexpath_sim_test_races_SOURCES = test/flexpath/sim/test_races.c $(SIMULATOR) \
	test/flexpath/sim/script.c
test_flexpath_sim_test_races_LDFLAGS = $(SIM_FLAGS)
test_flexpath_sim_test_seeds_SOURCES = test/flexpath/sim/test_seeds.c $(SIMULATOR) \
	test/flexpath/sim/actors.c test/flexpath/sim/judge.c test/flexpath/sim/plot.c \
	test/flexpath/sim/plot.h test/flexpath/sim/script.c
test_flexpath_sim_test_seeds_LDFLAGS = $(SIM_FLAGS)
endif
