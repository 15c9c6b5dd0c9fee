ADIOS1_DEFINITIONS = flexpath/adios1/write/attribute.c flexpath/adios1/write/group.c \
	flexpath/adios1/write/group.h flexpath/adios1/write/method.c \
	flexpath/adios1/write/variable.c flexpath/adios1/write/xml.c flexpath/adios1/write/xml.h

libcairn_adios_la_SOURCES += $(ADIOS1_DEFINITIONS) flexpath/adios1/write/file.c \
	flexpath/adios1/write/hints.c flexpath/adios1/write/output.c flexpath/adios1/write/output.h \
	flexpath/adios1/write/put.c flexpath/adios1/write/read_back.c \
	flexpath/adios1/write/unsupported.c

bin_PROGRAMS += flexpath/adios1/cairn-gpp
flexpath_adios1_cairn_gpp_SOURCES = flexpath/adios1/write/gpp.c $(ADIOS1_DEFINITIONS) \
	flexpath/adios1/common.c flexpath/adios1/error.c
flexpath_adios1_cairn_gpp_CPPFLAGS = $(libcairn_adios_la_CPPFLAGS)
flexpath_adios1_cairn_gpp_LDADD = libdialect.la libcairn.la $(ADIOS1_LIBS)

# Users' makefiles call it gpp.py. That name is apart, so that it replaces no ADIOS's in bindir.
install-exec-local:
	$(MKDIR_P) "$(DESTDIR)$(pkglibexecdir)"
	ln -sf "$(bindir)/cairn-gpp" "$(DESTDIR)$(pkglibexecdir)/gpp.py"
