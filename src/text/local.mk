# Number formatting, escaping, display names and output files.

libtools_a_SOURCES += \
	src/text/buffer.c \
	src/text/buffer.h \
	src/text/display_names.c \
	src/text/display_names.h \
	src/text/escape.c \
	src/text/escape.h \
	src/text/message_text.c \
	src/text/message_text.h \
	src/text/number_format.c \
	src/text/number_format.h \
	src/text/outfile.c \
	src/text/outfile.h \
	src/text/terminal.c \
	src/text/terminal.h \
	src/text/values.c \
	src/text/values.h \
	src/text/wall_time.c \
	src/text/wall_time.h

if BUILD_TOOLS
if HAVE_CHECK
check_PROGRAMS += test/unit/test_number_format
endif
endif
