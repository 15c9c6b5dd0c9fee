EXTRA_DIST += flexpath/adios2/exports.map

if HAVE_ADIOS2
plugins_LTLIBRARIES += libcairn_adios2.la
libcairn_adios2_la_SOURCES = \
	flexpath/adios2/internals.h flexpath/adios2/types.h flexpath/adios2/plugin.cpp \
	flexpath/adios2/options.cpp flexpath/adios2/options.h \
	flexpath/adios2/stream.cpp flexpath/adios2/stream.h \
	flexpath/adios2/attributes.cpp flexpath/adios2/attributes.h \
	flexpath/adios2/item.cpp flexpath/adios2/item.h \
	flexpath/adios2/reader.cpp flexpath/adios2/writer.cpp
libcairn_adios2_la_CXXFLAGS = $(ADIOS2_CXXFLAGS) -fvisibility=hidden -fno-plt
# ADIOS2 comes before libcairn, so that a preloaded plugin leaves it its own OpenSSL.
libcairn_adios2_la_LIBADD = libdialect.la -L$(ADIOS2_LIBDIR) -ladios2_core libcairn.la
# It is never unloaded, since ADIOS2's table of engines points into it.
libcairn_adios2_la_LDFLAGS = -module -avoid-version -no-undefined -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/flexpath/adios2/exports.map \
	-Wl,-rpath,$(ADIOS2_LIBDIR)
endif
