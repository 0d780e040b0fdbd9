# The data model that readers produce and analyses consume.

libtools_a_SOURCES += \
	src/model/histogram.c \
	src/model/histogram.h \
	src/model/message.h \
	src/model/history.h \
	src/model/message_log.h \
	src/model/numbers.h \
	src/model/path.h \
	src/model/profile.h \
	src/model/record_array.c \
	src/model/record_array.h \
	src/model/replay.h \
	src/model/stall.h \
	src/model/totals.h

if BUILD_TOOLS
if HAVE_CHECK
check_PROGRAMS += test/unit/test_record_array
endif
endif
