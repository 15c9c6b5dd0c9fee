AC_INIT([Cairn], [0.1.0], [], [cairn])
AC_CONFIG_SRCDIR([cm/base/status.c])
AC_CONFIG_AUX_DIR([.build-aux])
AC_CONFIG_MACRO_DIRS([.m4])
AM_INIT_AUTOMAKE([foreign subdir-objects -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_CXX
AC_CHECK_PROG([YACC], [bison], [bison -o y.tab.c], [${am_missing_run} bison])
AC_PROG_FC([gfortran])
AC_PROG_AWK
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

PKG_CHECK_MODULES([CORE], [openssl >= 3.0 libxxhash >= 0.8 libffi yaml-0.1 jansson liblz4 libzstd], [],
  [AC_MSG_ERROR([libcairn needs OpenSSL 3, xxHash, libffi, libyaml, Jansson, LZ4 and Zstandard; "tools/quickstart deps" installs them])])
PKG_CHECK_MODULES([JANSSON], [jansson])
PKG_CHECK_MODULES([OPENSSL], [openssl])
PKG_CHECK_MODULES([XXHASH], [libxxhash])

AC_CHECK_DECL([TCC_RELOCATE_AUTO], [],
  [AC_MSG_ERROR([libcairn needs libtcc 0.9.27; "tools/quickstart deps" installs it])],
  [#include <libtcc.h>])
dnl The linker says which libtcc it takes, and it prefers a shared one.
AC_MSG_CHECKING([for libtcc])
echo 'int main(void) { return 0; }' >conftest.c
TCC_ARCHIVE=`$CC $LDFLAGS -Wl,--trace,-u,tcc_new -o conftest conftest.c -ltcc 2>/dev/null |
  sed -n 's|^(\{0,1\}\(/.*/libtcc\.a\).*|\1|p' | head -n 1`
AC_MSG_RESULT([${TCC_ARCHIVE:-shared}])
AC_SUBST([TCC_ARCHIVE])
AC_CHECK_TOOL([OBJCOPY], [objcopy])
AM_CONDITIONAL([TCC_IS_ARCHIVE], [test -n "$TCC_ARCHIVE"])

dnl CAIRN_OPTIONAL(PREFIX, option, modules, what it gives): on if pkg-config finds the modules.
AC_DEFUN([CAIRN_OPTIONAL], [
  AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $4])])
  AS_IF([test "x$with_$2" = xno], [have_$2="off (--without-$2)"],
    [PKG_CHECK_MODULES([$1], [$3], [have_$2=on], [have_$2="off (pkg-config does not find $3)"])])
  AS_IF([test "x$with_$2" = xyes && test "$have_$2" != on],
    [AC_MSG_ERROR([--with-$2 was given, but pkg-config does not find $3])])
  AM_CONDITIONAL([HAVE_$1], [test "$have_$2" = on])
])

AC_ARG_VAR([MPI_PC], [the pkg-config name of the MPI to build on; by default mpi-c, ompi or mpich])
for name in mpi-c ompi mpich; do
  AS_IF([test -z "$MPI_PC" && $PKG_CONFIG --exists $name], [MPI_PC=$name])
done
: "${MPI_PC:=mpi-c}"

CAIRN_OPTIONAL([OFI], [ofi], [libfabric >= 1.11], [the ofi transport])
CAIRN_OPTIONAL([HWLOC], [hwloc], [hwloc >= 2.1 hwloc < 3], [placement by NUMA node])
AC_ARG_WITH([zfp], [AS_HELP_STRING([--without-zfp], [leave out the zfp codec])])
AS_IF([test "x$with_zfp" = xno], [have_zfp="off (--without-zfp)"],
  [AC_CHECK_DECL([zfp_config_reversible], [have_zfp=on],
    [have_zfp="off (there is no zfp.h of version 1)"], [#include <zfp.h>])])
AS_IF([test "x$with_zfp" = xyes && test "$have_zfp" != on],
  [AC_MSG_ERROR([--with-zfp was given, but there is no zfp.h of version 1])])
AM_CONDITIONAL([HAVE_ZFP], [test "$have_zfp" = on])
CAIRN_OPTIONAL([VERBS], [verbs], [libibverbs >= 1.14.35 librdmacm], [the verbs transport])
CAIRN_OPTIONAL([MPI], [mpi], [$MPI_PC], [libcairn-mpi])
AS_IF([test "x$with_mpi" = xno && test "x$with_adios1" = xyes],
  [AC_MSG_ERROR([--with-adios1 needs MPI, but --without-mpi was given])])
AS_IF([test "x$with_mpi" = xno], [with_adios1=no])
CAIRN_OPTIONAL([ADIOS1], [adios1], [mxml >= 3.0 $MPI_PC], [libcairn-adios])
AS_IF([test "$have_adios1" != on], [have_fortran="off (it needs libcairn-adios)"],
  [test "x$ac_cv_fc_compiler_gnu" != xyes], [have_fortran="off (FC is not a working gfortran)"],
  [have_fortran=on])
AM_CONDITIONAL([HAVE_FORTRAN], [test "$have_fortran" = on])
CAIRN_OPTIONAL([LAMMPS], [lammps], [liblammps libpng $MPI_PC], [the LAMMPS demo])
CAIRN_OPTIONAL([CMOCKA], [cmocka], [cmocka], [the tests])

AC_ARG_WITH([adios2],
  [AS_HELP_STRING([--with-adios2=DIR], [build the engine plugin for the ADIOS2 installed in DIR])])
have_adios2="off (it takes --with-adios2=DIR)"
ADIOS2_LIBDIR=
AS_IF([test "x${with_adios2:-no}" != xno], [
  AS_IF([test "x$with_adios2" = xyes], [with_adios2=/usr])
  for folder in "$with_adios2"/lib "$with_adios2"/lib64 "$with_adios2"/lib/*-linux-*; do
    AS_IF([test -e "$folder/libadios2_core.so"], [ADIOS2_LIBDIR=`cd "$folder" && pwd`])
  done
  AS_IF([test -z "$ADIOS2_LIBDIR"], [AC_MSG_ERROR([$with_adios2 has no lib/libadios2_core.so])])
  ADIOS2_PREFIX=`cd "$with_adios2" && pwd`
  matched=`sed -n 's/^.define MATCHED_VERSION "\(.*\)"/\1/p' "$srcdir/flexpath/adios2/internals.h"`
  found=`sed -n 's/^.define ADIOS2_VERSION_STR *"\(.*\)"/\1/p' "$ADIOS2_PREFIX/include/adios2/common/ADIOSConfig.h"`
  AS_IF([test "x$found" != "x$matched"],
    [AC_MSG_ERROR([the plugin works only with ADIOS2 $matched, and $with_adios2 has ${found:-no headers}])])
  dnl Last in the search, since that prefix may have other libraries' headers too.
  AC_SUBST([ADIOS2_CXXFLAGS], ["-std=c++17 -pthread -Wall -Wextra \$(WERROR) -idirafter $ADIOS2_PREFIX/include"])
  AC_LANG_PUSH([C++])
  AC_LINK_IFELSE([AC_LANG_PROGRAM], [], [AC_MSG_ERROR([--with-adios2 needs a C++ compiler])])
  AC_LANG_POP([C++])
  have_adios2="on, for ADIOS2 $found"
])
AC_SUBST([ADIOS2_PREFIX])
AC_SUBST([ADIOS2_LIBDIR])
AM_CONDITIONAL([HAVE_ADIOS2], [test -n "$ADIOS2_LIBDIR"])

AC_ARG_WITH([hdf5],
  [AS_HELP_STRING([--with-hdf5=DIR], [build the VOL connector for the HDF5 installed in DIR])])
have_hdf5="off (it takes --with-hdf5=DIR)"
HDF5_LIBDIR=
AS_IF([test "x${with_hdf5:-no}" != xno], [
  AS_IF([test "x$with_hdf5" = xyes], [with_hdf5=/usr])
  for folder in "$with_hdf5"/lib "$with_hdf5"/lib64; do
    AS_IF([test -e "$folder/libhdf5.so"], [HDF5_LIBDIR=`cd "$folder" && pwd`])
  done
  AS_IF([test -z "$HDF5_LIBDIR"], [AC_MSG_ERROR([$with_hdf5 has no lib/libhdf5.so])])
  HDF5_PREFIX=`cd "$with_hdf5" && pwd`
  found=`sed -n 's/^.define H5_VERSION *"\(.*\)"/\1/p' "$HDF5_PREFIX/include/H5pubconf.h"`
  AS_CASE([$found], [1.14.* | 2.*], [],
    [AC_MSG_ERROR([the connector needs HDF5 1.14 or 2, and $with_hdf5 has ${found:-no headers}])])
  HDF5_CFLAGS="-idirafter $HDF5_PREFIX/include"
  HDF5_LIBS="-L$HDF5_LIBDIR -lhdf5"
  have_hdf5="on, for serial HDF5 $found"
  dnl The MPI must be HDF5's own, which is the one beside it if there is one.
  AS_IF([grep -q '^#define H5_HAVE_PARALLEL 1' "$HDF5_PREFIX/include/H5pubconf.h"], [
    AS_IF([test -e "$HDF5_PREFIX/include/mpi.h"], [HDF5_LIBS="$HDF5_LIBS -lmpi"],
      [test "$have_mpi" = on], [HDF5_CFLAGS="$HDF5_CFLAGS $MPI_CFLAGS" HDF5_LIBS="$HDF5_LIBS $MPI_LIBS"],
      [AC_MSG_ERROR([the HDF5 in $with_hdf5 is parallel; name its MPI with MPI_PC])])
    have_hdf5="on, for parallel HDF5 $found"
  ])
])
AC_SUBST([HDF5_PREFIX])
AC_SUBST([HDF5_LIBDIR])
AC_SUBST([HDF5_CFLAGS])
AC_SUBST([HDF5_LIBS])
AM_CONDITIONAL([HAVE_HDF5], [test -n "$HDF5_LIBDIR"])
AM_CONDITIONAL([HAVE_PARALLEL_HDF5], [echo "$have_hdf5" | grep -q 'for parallel'])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AS_IF([test "x$enable_werror" = xyes], [AC_SUBST([WERROR], [-Werror])])

AC_CONFIG_FILES([Makefile flexpath/cairn.pc flexpath/mpi/cairn-mpi.pc])
AC_CONFIG_FILES([flexpath/adios1/cairn-adios.pc flexpath/adios1/fortran/cairn-adios-fortran.pc])
AC_CONFIG_FILES([stones/evpath/cairn-evpath.pc])
AC_OUTPUT

cat <<SUMMARY

Cairn $PACKAGE_VERSION, to be installed in $prefix
  libcairn, cairn   on, with the shm and tcp transports
  ofi transport     $have_ofi
  verbs transport   $have_verbs
  NUMA placement    $have_hwloc
  zfp codec         $have_zfp
  libcairn-evpath   on
  libcairn-mpi      $have_mpi
  libcairn-adios    $have_adios1
  its Fortran       $have_fortran
  ADIOS2 plugin     $have_adios2
  HDF5 connector    $have_hdf5
  LAMMPS demo       $have_lammps
  tests             $have_cmocka
SUMMARY
