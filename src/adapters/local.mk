# Adapters that record without macros: a library each, which calls only <ucsprof/api.h>.

# nodelete: their hooks, destructors and handles outlive any dlclose.
ADAPTER_LDFLAGS = $(AM_LDFLAGS) -module -avoid-version -shared -Wl,-z,nodelete,-z,now
noinst_HEADERS += src/adapters/adapter.h
MODULE_FILES = \
	src/adapters/modules/load_hook.c \
	src/adapters/modules/load_hook.h \
	src/adapters/modules/rebind.c \
	src/adapters/modules/rebind.h
RESOLVE_FILES = \
	src/adapters/resolve/resolve.c \
	src/adapters/resolve/resolve.h \
	src/adapters/resolve/table.c \
	src/adapters/resolve/table.h

pkglib_LTLIBRARIES += libucsprof-itt.la
libucsprof_itt_la_SOURCES = \
	src/adapters/itt/abi.h \
	src/adapters/itt/bindings.h \
	src/adapters/itt/collector.c \
	src/adapters/itt/control.c \
	src/adapters/itt/control.h \
	src/adapters/itt/counters.c \
	src/adapters/itt/deferred.c \
	src/adapters/itt/deferred.h \
	src/adapters/itt/instances.c \
	src/adapters/itt/instances.h \
	src/adapters/itt/locks.c \
	src/adapters/itt/locks.h \
	src/adapters/itt/metadata.c \
	src/adapters/itt/objects.c \
	src/adapters/itt/objects.h \
	src/adapters/itt/spans.c \
	src/adapters/itt/tasks.c \
	src/adapters/itt/tasks.h \
	src/adapters/itt/timestamps.c \
	src/adapters/itt/value.c \
	src/adapters/itt/value.h
libucsprof_itt_la_CPPFLAGS = $(RUNTIME_CPPFLAGS)
libucsprof_itt_la_CFLAGS = $(RUNTIME_CFLAGS)
libucsprof_itt_la_LDFLAGS = $(ADAPTER_LDFLAGS)
libucsprof_itt_la_LIBADD = libucsprof.la

pkglib_LTLIBRARIES += libucsprof-malloc.la
libucsprof_malloc_la_SOURCES = \
	src/adapters/malloc/hooks.c \
	src/adapters/malloc/hooks.h \
	src/adapters/malloc/live_bytes.c \
	src/adapters/malloc/live_bytes.h \
	src/adapters/malloc/operators.c \
	$(MODULE_FILES)
libucsprof_malloc_la_CPPFLAGS = $(RUNTIME_CPPFLAGS)
libucsprof_malloc_la_CFLAGS = $(RUNTIME_CFLAGS) -fno-builtin -fexceptions
libucsprof_malloc_la_LDFLAGS = $(ADAPTER_LDFLAGS) -Wl,-init,none
libucsprof_malloc_la_LIBADD = libucsprof.la

# It needs no MPI to build.
if HAVE_64_BIT_POINTERS
pkglib_LTLIBRARIES += libucsprof-mpi.la
libucsprof_mpi_la_SOURCES = \
	src/adapters/mpi/abi.c \
	src/adapters/mpi/abi.h \
	src/adapters/mpi/call.c \
	src/adapters/mpi/call.h \
	src/adapters/mpi/call_cache.c \
	src/adapters/mpi/call_cache.h \
	src/adapters/mpi/channels.c \
	src/adapters/mpi/channels.h \
	src/adapters/mpi/collectives.c \
	src/adapters/mpi/communicators.c \
	src/adapters/mpi/communicators.h \
	src/adapters/mpi/completion.c \
	src/adapters/mpi/functions.h \
	src/adapters/mpi/handle_map.c \
	src/adapters/mpi/handle_map.h \
	src/adapters/mpi/handlers.h \
	src/adapters/mpi/management.c \
	src/adapters/mpi/operations.c \
	src/adapters/mpi/operations.h \
	src/adapters/mpi/point_to_point.c \
	src/adapters/mpi/point_to_point.h \
	src/adapters/mpi/repeated_calls.h \
	src/adapters/mpi/sessions.c \
	src/adapters/mpi/sessions.h \
	src/adapters/mpi/state.c \
	src/adapters/mpi/state.h \
	src/adapters/mpi/transfers.c \
	src/adapters/mpi/wildcards.c \
	src/adapters/mpi/wildcards.h \
	src/adapters/mpi/wrappers.c \
	$(RESOLVE_FILES)
libucsprof_mpi_la_CPPFLAGS = $(RUNTIME_CPPFLAGS)
libucsprof_mpi_la_CFLAGS = $(RUNTIME_CFLAGS)
libucsprof_mpi_la_LDFLAGS = $(ADAPTER_LDFLAGS)
libucsprof_mpi_la_LIBADD = libucsprof.la
endif

if HAVE_LIBDW
pkglib_LTLIBRARIES += libucsprof-functions.la
libucsprof_functions_la_SOURCES = \
	src/adapters/functions/hooks.c \
	$(MODULE_FILES) \
	$(RESOLVE_FILES)
libucsprof_functions_la_CPPFLAGS = $(RUNTIME_CPPFLAGS)
libucsprof_functions_la_CFLAGS = $(RUNTIME_CFLAGS)
# With no _init, it does not call its own __gmon_start__ before a sanitizer has started.
libucsprof_functions_la_LDFLAGS = $(ADAPTER_LDFLAGS) -Wl,-z,initfirst,-init,none
libucsprof_functions_la_LIBADD = libucsprof.la

pkglib_LTLIBRARIES += libucsprof-symbols.la
libucsprof_symbols_la_SOURCES = \
	$(ELF_SOURCES) \
	src/adapters/symbols/heap.c \
	src/adapters/symbols/heap.h \
	src/adapters/symbols/image.c \
	src/adapters/symbols/image.h \
	src/adapters/symbols/symbols.c \
	src/adapters/symbols/symbols.h \
	src/adapters/symbols/tls.c
libucsprof_symbols_la_CPPFLAGS = $(RUNTIME_CPPFLAGS) $(LIBDW_CFLAGS)
libucsprof_symbols_la_CFLAGS = $(RUNTIME_CFLAGS) -fno-builtin
# libstdc++ is for its demangler, and is named so as not to need a C++ compiler.
libucsprof_symbols_la_LDFLAGS = $(ADAPTER_LDFLAGS) -Wl,-l:libstdc++.so.6
libucsprof_symbols_la_LIBADD = $(LIBDW_LIBS)
# A sanitizer's runtime is not in its namespace. The variable keeps Automake's own rule.
UNSANITIZED = libucsprof-symbols.la
$(UNSANITIZED): override CFLAGS := $(filter-out -fsanitize%,$(CFLAGS))
endif

# It declares the parts of OMPT and libgomp that it uses, so it builds without OpenMP.
pkglib_LTLIBRARIES += libucsprof-openmp.la
libucsprof_openmp_la_SOURCES = \
	$(RESOLVE_FILES) \
	src/adapters/openmp/constructs.c \
	src/adapters/openmp/constructs.h \
	src/adapters/openmp/gomp.c \
	src/adapters/openmp/gomp_entries.h \
	src/adapters/openmp/gomp_runtime.c \
	src/adapters/openmp/gomp_runtime.h \
	src/adapters/openmp/gomp_tasks.c \
	src/adapters/openmp/gomp_tasks.h \
	src/adapters/openmp/ompt.c \
	src/adapters/openmp/ompt_abi.h \
	src/adapters/openmp/team.c \
	src/adapters/openmp/team.h
libucsprof_openmp_la_CPPFLAGS = $(RUNTIME_CPPFLAGS)
libucsprof_openmp_la_CFLAGS = $(RUNTIME_CFLAGS)
libucsprof_openmp_la_LDFLAGS = $(ADAPTER_LDFLAGS)
libucsprof_openmp_la_LIBADD = libucsprof.la
