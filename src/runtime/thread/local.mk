libruntime_la_SOURCES += \
	src/runtime/thread/compact.c \
	src/runtime/thread/compact.h \
	src/runtime/thread/context_list.c \
	src/runtime/thread/context_list.h \
	src/runtime/thread/name_reset.c \
	src/runtime/thread/name_reset.h \
	src/runtime/thread/names.c \
	src/runtime/thread/names.h \
	src/runtime/thread/retire.c \
	src/runtime/thread/retire.h \
	src/runtime/thread/thread.c \
	src/runtime/thread/thread.h \
	src/runtime/thread/thread_exit.c \
	src/runtime/thread/thread_exit.h \
	src/runtime/thread/track.c \
	src/runtime/thread/used_ids.c \
	src/runtime/thread/used_ids.h
