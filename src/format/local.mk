# The file layout and its codecs, shared by the runtime and the tools.

libformat_la_SOURCES += \
	src/format/chunk.c \
	src/format/chunk.h \
	src/format/control.c \
	src/format/control.h \
	src/format/counter_value.h \
	src/format/entry.c \
	src/format/entry.h \
	src/format/fields.h \
	src/format/histogram.h \
	src/format/history.c \
	src/format/history.h \
	src/format/live.c \
	src/format/live.h \
	src/format/live_history.c \
	src/format/live_history.h \
	src/format/live_items.c \
	src/format/live_items.h \
	src/format/live_sampling.c \
	src/format/live_sampling.h \
	src/format/live_stalls.h \
	src/format/message.c \
	src/format/message.h \
	src/format/mode.h \
	src/format/path.h \
	src/format/record.h \
	src/format/stall_fields.h \
	src/format/writer.c \
	src/format/writer.h

if HAVE_CHECK
check_PROGRAMS += test/unit/test_chunk test/unit/test_entry test/unit/test_histogram test/unit/test_record
endif
