libruntime_la_SOURCES += \
	src/runtime/storage/block_allocator.c \
	src/runtime/storage/block_allocator.h \
	src/runtime/storage/live_file.c \
	src/runtime/storage/live_file.h \
	src/runtime/storage/liveness.c \
	src/runtime/storage/liveness.h \
	src/runtime/storage/mapping_table.c \
	src/runtime/storage/mapping_table.h \
	src/runtime/storage/snapshot_exclusion.c \
	src/runtime/storage/snapshot_exclusion.h \
	src/runtime/storage/stream_file.c \
	src/runtime/storage/stream_file.h
