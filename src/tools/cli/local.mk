# The command-line parser and exit statuses that both tools share.

libtools_a_SOURCES += \
	src/tools/cli/error.h \
	src/tools/cli/help.c \
	src/tools/cli/option.c \
	src/tools/cli/option.h \
	src/tools/cli/parser.c \
	src/tools/cli/parser.h
