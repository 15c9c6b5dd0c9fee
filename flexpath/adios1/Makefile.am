if HAVE_ADIOS1
adios1includedir = $(pkgincludedir)/adios1
adios1include_HEADERS = flexpath/adios1/include/adios.h flexpath/adios1/include/adios_error.h \
	flexpath/adios1/include/adios_mpi.h flexpath/adios1/include/adios_transform_methods.h \
	flexpath/adios1/include/adios_types.h flexpath/adios1/include/adios_version.h
pkgconfig_DATA += flexpath/adios1/cairn-adios.pc
EXTRA_DIST += flexpath/adios1/libcairn-adios.map

ADIOS1_CPPFLAGS = -I$(srcdir)/flexpath/adios1/include $(AM_CPPFLAGS) $(MPI_CFLAGS)

# The version script exports ADIOS's names and those that start with cairn_adios_, and no others.
lib_LTLIBRARIES += libcairn-adios.la
libcairn_adios_la_SOURCES = flexpath/adios1/common.c flexpath/adios1/common.h \
	flexpath/adios1/error.c flexpath/adios1/error.h flexpath/adios1/ranks.c flexpath/adios1/ranks.h \
	flexpath/adios1/link.c flexpath/adios1/link.h flexpath/adios1/replace.c flexpath/adios1/replace.h
libcairn_adios_la_CPPFLAGS = $(ADIOS1_CPPFLAGS) $(ADIOS1_CFLAGS)
libcairn_adios_la_CFLAGS = $(AM_CFLAGS) -fno-semantic-interposition -fno-plt
libcairn_adios_la_LIBADD = libdialect.la libcairn-mpi.la libcairn.la $(MPI_LIBS) $(ADIOS1_LIBS) -lm
libcairn_adios_la_LDFLAGS = -no-undefined -Wl,-z,nodelete \
	-Wl,--version-script=$(srcdir)/flexpath/adios1/libcairn-adios.map

include flexpath/adios1/read/Makefile.am
include flexpath/adios1/write/Makefile.am
include flexpath/adios1/fortran/Makefile.am

# Some programs include "public/adios.h".
install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(adios1includedir)"
	ln -sfn . "$(DESTDIR)$(adios1includedir)/public"

uninstall-local:
	rm -f "$(DESTDIR)$(adios1includedir)/public" "$(DESTDIR)$(pkglibexecdir)/gpp.py"
endif
