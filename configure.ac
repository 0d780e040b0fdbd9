AC_PREREQ([2.69])
AC_INIT([ucsprof], [0.2.0])
AC_CONFIG_SRCDIR([ucsprof.pc.in])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([build-aux/m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([1.15 foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_MSG_CHECKING([whether $CC is GCC 16, Clang 22 or later])
AC_COMPILE_IFELSE([AC_LANG_SOURCE([[
#if __GNUC__ < 16 && __clang_major__ < 22
#error too old
#endif]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])
    AC_MSG_ERROR([ucsprof needs GCC 16, Clang 22 or later, and $CC is $($CC --version | head -n 1).
Name another compiler, as in: ./configure CC=gcc-16 CXX=g++-16])])
dnl Only tests and benchmarks are written in C++.
AC_PROG_CXX
AM_PROG_AR
dnl With PIC objects the static library can also be linked into a user's shared one.
LT_INIT([pic-only])
AC_SYS_LARGEFILE
dnl The newest kernel interface that the runtime needs.
AC_CHECK_DECL([PERF_RECORD_MISC_SWITCH_OUT_PREEMPT], [],
    [AC_MSG_ERROR([ucsprof needs the headers of Linux 4.17 or later])],
    [[#include <linux/perf_event.h>]])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

dnl The first python3 on PATH may be a virtual environment without the distribution's packages.
AC_ARG_VAR([PYTHON], [Python 3.11 or later with pytest, pytest-xdist and pytest-timeout])
AC_CACHE_CHECK([for a Python with pytest], [ac_cv_path_PYTHON],
    [AC_PATH_PROGS_FEATURE_CHECK([PYTHON], [python3],
        [AS_IF(["$ac_path_PYTHON" -c 'import pytest, pytest_timeout, xdist' 2>/dev/null],
            [ac_cv_path_PYTHON=$ac_path_PYTHON ac_path_PYTHON_found=:])],
        [ac_cv_path_PYTHON=], [$PATH$PATH_SEPARATOR/usr/bin])])
AC_SUBST([PYTEST_PYTHON], [$ac_cv_path_PYTHON])

dnl By default, a directory under the prefix that python3 searches, if there is one.
AC_ARG_WITH([pythondir], [AS_HELP_STRING([--with-pythondir=DIR], [install the Python module in DIR])],
    [PYTHON_DIRECTORY=$withval],
    [AS_IF([test "$prefix" = NONE], [python_prefix=$ac_default_prefix], [python_prefix=$prefix])
     PYTHON_DIRECTORY='${prefix}'/$(python3 -c 'import os, site, sys
prefix = sys.argv.pop()
paths = (os.path.relpath(path, prefix) for path in site.getsitepackages())
default = f"lib/python3.{sys.version_info.minor}/site-packages"
print(next((path for path in paths if path.startswith("lib")), default))' "$python_prefix" 2>/dev/null ||
         echo lib/python3/site-packages)])
AC_SUBST([PYTHON_DIRECTORY])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat warnings as errors])])
AC_ARG_ENABLE([tools],
    [AS_HELP_STRING([--disable-tools], [build libucsprof alone, without GLib and jansson])],
    [], [enable_tools=yes])
AM_CONDITIONAL([BUILD_TOOLS], [test "$enable_tools" = yes])

AC_CHECK_SIZEOF([void *])
AM_CONDITIONAL([HAVE_64_BIT_POINTERS], [test "$ac_cv_sizeof_void_p" = 8])

WARN_CFLAGS="-Wall -Wextra -Wshadow -Wformat=2 -Wundef -Wvla -Wwrite-strings"
WARN_CFLAGS="$WARN_CFLAGS -Wmissing-prototypes -Wmissing-variable-declarations"
AS_IF([test "$enable_werror" = yes], [WARN_CFLAGS="$WARN_CFLAGS -Werror"])
AC_SUBST([WARN_CFLAGS])

PKG_CHECK_MODULES([BSD], [libbsd])
AS_IF([test "$enable_tools" = yes],
    [PKG_CHECK_MODULES([TOOLS], [glib-2.0 >= 2.68 jansson zlib])])

dnl UCSPROF_OPTIONAL(NAME, OPTION, PURPOSE, TEST)
dnl Adds --without-OPTION, and makes HAVE_NAME a conditional and a macro that is 0 or 1.
dnl TEST sets found=yes or found=no.
AC_DEFUN([UCSPROF_OPTIONAL], [
    AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $3])])
    found=no
    AS_IF([test "$with_[]m4_translit([$2], [-], [_])" != no], [$4])
    AS_IF([test "$found" = yes], [features="$features $2"; have=1],
        [test "$with_[]m4_translit([$2], [-], [_])" = yes],
        [AC_MSG_ERROR([--with-$2 was given, but $2 is not available])],
        [have=0; left_out="$left_out
    $3 (needs $2)"])
    AC_DEFINE_UNQUOTED([HAVE_$1], [$have], [Whether $2 is available.])
    AM_CONDITIONAL([HAVE_$1], [test "$found" = yes])
])

dnl UCSPROF_TOOL_LIBRARY(NAME, MODULE): a TEST for a library that only the tools use.
AC_DEFUN([UCSPROF_TOOL_LIBRARY], [
    AS_IF([test "$enable_tools" = yes], [PKG_CHECK_MODULES([$1], [$2], [found=yes], [found=no])])
])

features=
left_out=
AS_IF([test "$enable_tools" = yes], [features=tools], [left_out="
    profile_dump and profile_ctl (--disable-tools)"])

UCSPROF_OPTIONAL([PROTOBUF_C], [protobuf-c], [the Perfetto and pprof exports], [
    AC_CHECK_PROGS([PROTOC_C], [protoc-c])
    AS_IF([test -n "$PROTOC_C"], [UCSPROF_TOOL_LIBRARY([PROTOBUF_C], [libprotobuf-c])])])
UCSPROF_OPTIONAL([LIBDW], [libdw], [the stacks of stalls and profile_ctl run --functions, on glibc 2.35 or later],
    [AC_CHECK_FUNC([_dl_find_object], [UCSPROF_TOOL_LIBRARY([LIBDW], [libdw zlib])])])
UCSPROF_OPTIONAL([OTF2], [libotf2], [the OTF2 export, with version 3.0 or later],
    [UCSPROF_TOOL_LIBRARY([OTF2], [otf2 >= 3.0])])
dnl MHD_HTTP_CONTENT_TOO_LARGE, the newest name that serve uses, is from 0.9.74.
UCSPROF_OPTIONAL([MICROHTTPD], [libmicrohttpd], [profile_ctl serve, with version 0.9.74 or later],
    [UCSPROF_TOOL_LIBRARY([MICROHTTPD], [libmicrohttpd >= 0.9.74])])
UCSPROF_OPTIONAL([MPI], [mpi], [the MPI example],
    [UCSPROF_TOOL_LIBRARY([MPI], [mpi-c])])
UCSPROF_OPTIONAL([CHECK], [check], [the unit tests],
    [PKG_CHECK_MODULES([CHECK], [check >= 0.13], [found=yes], [found=no])])

dnl A tarball already contains the generated man pages.
AC_CHECK_PROGS([LOWDOWN], [lowdown])
tool_man_pages=$enable_tools
AS_IF([test "$enable_tools" = yes && test -z "$LOWDOWN" && test ! -e "$srcdir/docs/profile_dump.1"],
    [tool_man_pages=no; left_out="$left_out
    the tools' man pages (needs lowdown)"])
AM_CONDITIONAL([INSTALL_TOOL_MAN_PAGES], [test "$tool_man_pages" = yes])

AC_SUBST([FEATURES], [$features])

AC_CONFIG_FILES([Makefile ucsprof.pc test/build.ini])
AC_OUTPUT

AS_ECHO(["
$PACKAGE_STRING
  prefix:   $prefix
  compiler: $CC $CFLAGS
  left out:${left_out:- nothing}"])
