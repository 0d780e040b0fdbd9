# String views, parsers for settings and filters, and clock reads. Depends on libc only.

libformat_la_SOURCES += \
	src/common/clock.c \
	src/common/clock.h \
	src/common/escape.c \
	src/common/escape.h \
	src/common/filter.c \
	src/common/filter.h \
	src/common/time_namespace.c \
	src/common/time_namespace.h \
	src/common/text.c \
	src/common/text.h

if HAVE_CHECK
check_PROGRAMS += test/unit/test_filter test/unit/test_text
endif
