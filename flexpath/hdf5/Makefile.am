EXTRA_DIST += flexpath/hdf5/exports.map

if HAVE_HDF5
plugins_LTLIBRARIES += libcairn_hdf5.la
libcairn_hdf5_la_SOURCES = flexpath/hdf5/connector.c flexpath/hdf5/connector.h \
	flexpath/hdf5/error.c flexpath/hdf5/error.h flexpath/hdf5/names.c flexpath/hdf5/names.h \
	flexpath/hdf5/ranks.c flexpath/hdf5/ranks.h flexpath/hdf5/image.c flexpath/hdf5/image.h \
	flexpath/hdf5/element.c flexpath/hdf5/element.h flexpath/hdf5/blocks.c flexpath/hdf5/blocks.h \
	flexpath/hdf5/selection.c flexpath/hdf5/selection.h \
	flexpath/hdf5/version.c flexpath/hdf5/version.h flexpath/hdf5/step.h \
	flexpath/hdf5/survey.c flexpath/hdf5/survey.h flexpath/hdf5/publish.c flexpath/hdf5/show.c \
	flexpath/hdf5/receive.c flexpath/hdf5/fetch.c flexpath/hdf5/share.c \
	flexpath/hdf5/writer.c flexpath/hdf5/writer.h flexpath/hdf5/reader.c flexpath/hdf5/reader.h \
	flexpath/hdf5/object.c flexpath/hdf5/object.h flexpath/hdf5/open.c flexpath/hdf5/file.c \
	flexpath/hdf5/dataset.c flexpath/hdf5/transfer.c flexpath/hdf5/transfer.h \
	flexpath/hdf5/members.c flexpath/hdf5/members.h flexpath/hdf5/tree.c flexpath/hdf5/copy.c \
	flexpath/hdf5/external.c
# libcairn exports none of these.
libcairn_hdf5_la_SOURCES += cm/base/array.c cm/base/map.c ffs/box.c ffs/box_gap.c ffs/box_tree.c \
	ffs/grid.c
# HDF5's MPI need not be the one that libcairn-mpi is built on.
if HAVE_PARALLEL_HDF5
libcairn_hdf5_la_SOURCES += flexpath/mpi/mpi.c
endif
libcairn_hdf5_la_CPPFLAGS = $(AM_CPPFLAGS) $(HDF5_CFLAGS)
libcairn_hdf5_la_CFLAGS = $(LIBRARY_CFLAGS)
libcairn_hdf5_la_LIBADD = $(HDF5_LIBS) libcairn.la $(XXHASH_LIBS)
libcairn_hdf5_la_LDFLAGS = -module -avoid-version -no-undefined -Wl,-z,defs,-z,nodelete \
	-Wl,--version-script=$(srcdir)/flexpath/hdf5/exports.map -Wl,-rpath,$(HDF5_LIBDIR)
endif
