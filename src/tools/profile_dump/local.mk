# profile_dump.

if BUILD_TOOLS
bin_PROGRAMS += profile_dump
dump_completiondir = $(datadir)/bash-completion/completions
dist_dump_completion_DATA = contrib/completion/profile_dump.bash
endif
profile_dump_LDADD = $(TOOLS_LINK)
profile_dump_SOURCES = \
	src/tools/profile_dump/check.c \
	src/tools/profile_dump/console.c \
	src/tools/profile_dump/console.h \
	src/tools/profile_dump/gate.c \
	src/tools/profile_dump/gate.h \
	src/tools/profile_dump/inputs.c \
	src/tools/profile_dump/inputs.h \
	src/tools/profile_dump/main.c \
	src/tools/profile_dump/options.c \
	src/tools/profile_dump/options.h \
	src/tools/profile_dump/time_parser.c \
	src/tools/profile_dump/time_parser.h \
	src/tools/profile_dump/time_range.c \
	src/tools/profile_dump/time_range.h
