# The targets and the flags that they share. Each directory's local.mk appends its own files.

ACLOCAL_AMFLAGS = -I build-aux/m4
ARFLAGS = cr

# The runtime runs inside the user's process, so it may use no library except libc and libbsd.
RUNTIME_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(srcdir)/include -I$(srcdir)/src $(BSD_CFLAGS)
# Paired stores that are read back singly slow the hot path. Lazy binding takes kilobytes of stack,
# which a handler on a small sigaltstack does not have.
RUNTIME_CFLAGS = $(AM_CFLAGS) -fvisibility=hidden -fno-tree-slp-vectorize -fno-plt \
	-fasynchronous-unwind-tables

AM_CPPFLAGS = $(RUNTIME_CPPFLAGS) -Isrc $(TOOLS_CFLAGS) $(PROTOBUF_C_CFLAGS) $(LIBDW_CFLAGS) \
	$(MICROHTTPD_CFLAGS) $(OTF2_CFLAGS) $(CHECK_CFLAGS)
AM_CFLAGS = -std=gnu23 -pthread $(WARN_CFLAGS)
# Not every GCC asks for a build id, by which debuggers and perf find a file's symbols.
AM_LDFLAGS = -Wl,--as-needed,--build-id

BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = CHANGELOG.md LICENSE README.md .clang-format .clang-tidy .gitignore pytest.ini
EXTRA_PROGRAMS =
PHONY =
bin_PROGRAMS =
check_LIBRARIES =
check_PROGRAMS =
dist_man_MANS =
noinst_HEADERS =
noinst_LIBRARIES =
noinst_PROGRAMS =
pkginclude_HEADERS =
pkglib_LTLIBRARIES =
pkgconfig_DATA = ucsprof.pc

# Directorys whose scripts, pages and programs go into the tarball without being listed.
DIST_TREES = contrib docs test

# src/common, src/format and src/snapshot: shared by the runtime and the tools.
noinst_LTLIBRARIES = libformat.la
libformat_la_SOURCES =
libformat_la_CPPFLAGS = $(RUNTIME_CPPFLAGS)
libformat_la_CFLAGS = $(RUNTIME_CFLAGS)

# src/runtime: a library of its own, so that unit tests reach its hidden functions.
noinst_LTLIBRARIES += libruntime.la
libruntime_la_SOURCES =
libruntime_la_CPPFLAGS = $(RUNTIME_CPPFLAGS) -include runtime/base/code_ranges.h
libruntime_la_CFLAGS = $(RUNTIME_CFLAGS)

# nodelete: threads keep pointers into the library after the last plugin that uses it is closed.
# static-libgcc: the unwinder must not make the host load another library.
lib_LTLIBRARIES = libucsprof.la
libucsprof_la_SOURCES =
libucsprof_la_LIBADD = libruntime.la libformat.la $(BSD_LIBS)
libucsprof_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:0 -Wl,-z,nodelete -Wc,-static-libgcc \
	-Wl,--version-script=$(srcdir)/src/runtime/libucsprof.map
EXTRA_libucsprof_la_DEPENDENCIES = src/runtime/libucsprof.map
EXTRA_DIST += src/runtime/libucsprof.map

# src/model to src/export: the libraries of profile_dump and profile_ctl.
libtools_a_SOURCES =
nodist_libtools_a_SOURCES =
TOOLS_LINK =
if BUILD_TOOLS
noinst_LIBRARIES += libtools.a
TOOLS_LINK += libtools.a
endif
TOOLS_LINK += libformat.la $(TOOLS_LIBS) $(PROTOBUF_C_LIBS) $(LIBDW_LIBS) $(OTF2_LIBS) \
	$(BSD_LIBS) -lm

include include/local.mk
include src/common/local.mk
include src/format/local.mk
include src/snapshot/local.mk
include src/runtime/local.mk
include src/elf/local.mk
include src/adapters/local.mk
include src/bindings/local.mk
include src/model/local.mk
include src/reader/local.mk
include src/native/local.mk
include src/analysis/local.mk
include src/text/local.mk
include src/report/local.mk
include src/timeline/local.mk
include src/export/local.mk
include src/export/html/local.mk
include src/export/html/timeline/local.mk
include src/tools/cli/local.mk
include src/tools/profile_dump/local.mk
include src/tools/profile_ctl/local.mk
include test/unit/local.mk
include test/system/local.mk
include test/bench/local.mk
include test/fuzz/local.mk
include contrib/examples/local.mk
include contrib/packaging/local.mk
include docs/local.mk

# For contrib/lint, which runs clang-tidy from the source directory.
PHONY += lint-flags
lint-flags:
	@echo $(DEFS) -I$(abs_builddir) -I$(abs_builddir)/src -Iinclude \
	    $(filter-out -I$(srcdir)/%,$(AM_CPPFLAGS)) $(MPI_CFLAGS)

# A build in the source directory leaves its products among them.
NOT_DISTRIBUTED = *.a *.o *.prof *~ .deps .dirstamp .libs __pycache__ test/build.ini test/cache \
	$(check_PROGRAMS) $(noinst_PROGRAMS)

dist-hook:
	tar -C $(srcdir) -cf - $(NOT_DISTRIBUTED:%='--exclude=%') $(DIST_TREES) | \
	    tar -C $(distdir) -xf - --skip-old-files

.PHONY: $(PHONY)
