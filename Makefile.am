ACLOCAL_AMFLAGS = -I .m4

PUBLIC_INCLUDES = -I$(srcdir)/cm/include -I$(srcdir)/ffs/include -I$(srcdir)/cod/include \
	-I$(srcdir)/stones/include \
	-I$(srcdir)/flexpath/include -I$(srcdir)/flexpath/mpi/include
AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir) $(PUBLIC_INCLUDES) $(CORE_CFLAGS)
AM_CFLAGS = -std=c11 -pthread -Wall -Wextra -Wshadow -Wstrict-prototypes $(WERROR)
LIBRARY_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-semantic-interposition -fno-plt

# Every layer adds to libcore. libcairn exports its public calls; unit tests link all of it.
noinst_LTLIBRARIES = libcore.la
libcore_la_SOURCES =
libcore_la_CFLAGS = $(LIBRARY_CFLAGS)
libcore_la_LIBADD = $(CORE_LIBS) -lm

lib_LTLIBRARIES = libcairn.la
libcairn_la_SOURCES =
libcairn_la_LIBADD = libcore.la
libcairn_la_LDFLAGS = -pthread -no-undefined -Wl,--version-script=$(srcdir)/tools/libcairn.map \
	-Wl,-z,nodelete -version-info 1:0:0

pluginsdir = $(pkglibdir)/plugins
plugins_LTLIBRARIES =
pkginclude_HEADERS =
pkgconfig_DATA =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
check_LTLIBRARIES =
TESTS =
CLEANFILES =
EXTRA_DIST = tools/libcairn.map

include cm/Makefile.am
include ffs/Makefile.am
include cod/Makefile.am
include stones/Makefile.am
include flexpath/Makefile.am
include tools/Makefile.am
include test/Makefile.am
include doc/Makefile.am
