libruntime_la_SOURCES += \
	src/runtime/buffers/accumulator.c \
	src/runtime/buffers/accumulator.h \
	src/runtime/buffers/block_score.h \
	src/runtime/buffers/call_tree.c \
	src/runtime/buffers/call_tree.h \
	src/runtime/buffers/context_cache.c \
	src/runtime/buffers/context_cache.h \
	src/runtime/buffers/context_switches.c \
	src/runtime/buffers/context_switches.h \
	src/runtime/buffers/countdowns.c \
	src/runtime/buffers/countdowns.h \
	src/runtime/buffers/counter.h \
	src/runtime/buffers/frame.h \
	src/runtime/buffers/histogram.c \
	src/runtime/buffers/histogram.h \
	src/runtime/buffers/history_cursor.c \
	src/runtime/buffers/history_cursor.h \
	src/runtime/buffers/inflight_table.c \
	src/runtime/buffers/inflight_table.h \
	src/runtime/buffers/items.c \
	src/runtime/buffers/items.h \
	src/runtime/buffers/library_time.h \
	src/runtime/buffers/period_calls.c \
	src/runtime/buffers/period_calls.h \
	src/runtime/buffers/pinned_blocks.c \
	src/runtime/buffers/pinned_blocks.h \
	src/runtime/buffers/ring.c \
	src/runtime/buffers/ring.h \
	src/runtime/buffers/stream.c \
	src/runtime/buffers/stream.h \
	src/runtime/buffers/thread_context.c \
	src/runtime/buffers/thread_context.h \
	src/runtime/buffers/thread_slots.c \
	src/runtime/buffers/thread_slots.h \
	src/runtime/buffers/traffic.c \
	src/runtime/buffers/traffic.h \
	src/runtime/buffers/ticker.c \
	src/runtime/buffers/ticker.h \
	src/runtime/buffers/watch.c \
	src/runtime/buffers/watch.h

if HAVE_CHECK
check_PROGRAMS += test/unit/test_buffers
if BUILD_TOOLS
check_PROGRAMS += test/unit/test_inflight_table
endif
endif
