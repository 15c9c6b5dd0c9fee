GATE_TESTS = test/flexpath/gateway/test_gate test/flexpath/gateway/test_meeting \
	test/flexpath/gateway/test_keys test/flexpath/gateway/test_networks
check_PROGRAMS += $(GATE_TESTS)
TESTS += $(GATE_TESTS)

DOORSTEP = test/flexpath/gateway/doorstep.c test/flexpath/gateway/doorstep.h
DOORSTEP_FLAGS = -Wl,--wrap=fp_outlet_open,--wrap=fp_outlet_close,--wrap=fp_outlet_accept

test_flexpath_gateway_test_gate_SOURCES = test/flexpath/gateway/test_gate.c $(DOORSTEP)
test_flexpath_gateway_test_gate_LDADD = $(SOLO_LIBS)
test_flexpath_gateway_test_gate_LDFLAGS = $(DOORSTEP_FLAGS)
test_flexpath_gateway_test_meeting_SOURCES = test/flexpath/gateway/test_meeting.c $(DOORSTEP)
test_flexpath_gateway_test_meeting_LDADD = $(SOLO_LIBS)
test_flexpath_gateway_test_meeting_LDFLAGS = $(DOORSTEP_FLAGS)
test_flexpath_gateway_test_networks_SOURCES = test/flexpath/gateway/test_networks.c $(DOORSTEP)
test_flexpath_gateway_test_networks_LDADD = $(SOLO_LIBS)
test_flexpath_gateway_test_networks_LDFLAGS = $(DOORSTEP_FLAGS)
test_flexpath_gateway_test_keys_LDADD = $(SOLO_LIBS)
