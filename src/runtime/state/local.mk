libruntime_la_SOURCES += \
	src/runtime/state/background_thread.c \
	src/runtime/state/background_thread.h \
	src/runtime/state/clock.c \
	src/runtime/state/clock.h \
	src/runtime/state/files.c \
	src/runtime/state/files.h \
	src/runtime/state/launcher.c \
	src/runtime/state/launcher.h \
	src/runtime/state/lock.c \
	src/runtime/state/lock.h \
	src/runtime/state/process.c \
	src/runtime/state/process.h \
	src/runtime/state/process_info.c \
	src/runtime/state/process_info.h \
	src/runtime/state/trigger.c \
	src/runtime/state/trigger.h

if HAVE_CHECK
check_PROGRAMS += test/unit/test_environment
endif
