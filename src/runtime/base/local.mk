libruntime_la_SOURCES += \
	src/runtime/base/assertion.h \
	src/runtime/base/atomics.h \
	src/runtime/base/file.c \
	src/runtime/base/file.h \
	src/runtime/base/file_system.c \
	src/runtime/base/file_system.h \
	src/runtime/base/fork_local.c \
	src/runtime/base/fork_local.h \
	src/runtime/base/fp_guard.c \
	src/runtime/base/fp_guard.h \
	src/runtime/base/host_libc.c \
	src/runtime/base/host_libc.h \
	src/runtime/base/memory.c \
	src/runtime/base/memory.h \
	src/runtime/base/object_pool.c \
	src/runtime/base/object_pool.h \
	src/runtime/base/path.c \
	src/runtime/base/path.h \
	src/runtime/base/private_stack.c \
	src/runtime/base/private_stack.h \
	src/runtime/base/settings.c \
	src/runtime/base/settings.h \
	src/runtime/base/signal_guard.c \
	src/runtime/base/signal_guard.h \
	src/runtime/base/warn.c \
	src/runtime/base/warn.h
