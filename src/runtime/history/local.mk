libruntime_la_SOURCES += \
	src/runtime/history/block_queue.h \
	src/runtime/history/compaction.c \
	src/runtime/history/compaction.h \
	src/runtime/history/journal.c \
	src/runtime/history/journal.h \
	src/runtime/history/merger.c \
	src/runtime/history/merger.h \
	src/runtime/history/name_resets.c \
	src/runtime/history/name_resets.h
