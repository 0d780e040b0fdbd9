# profile_ctl: a file or directory for each command, and target/, through which they reach a process.

EXTRA_DIST += src/tools/profile_ctl/serve/live.css src/tools/profile_ctl/serve/live.js

if BUILD_TOOLS
bin_PROGRAMS += profile_ctl
profile_ctl_SOURCES = \
	src/tools/profile_ctl/command.h \
	src/tools/profile_ctl/executable.c \
	src/tools/profile_ctl/executable.h \
	src/tools/profile_ctl/control.c \
	src/tools/profile_ctl/filter.c \
	src/tools/profile_ctl/list.c \
	src/tools/profile_ctl/main.c \
	src/tools/profile_ctl/metrics.c \
	src/tools/profile_ctl/output_checks.c \
	src/tools/profile_ctl/output_checks.h \
	src/tools/profile_ctl/run.c \
	src/tools/profile_ctl/scrape.c \
	src/tools/profile_ctl/scrape.h \
	src/tools/profile_ctl/serve/http.h \
	src/tools/profile_ctl/serve/metrics_route.h \
	src/tools/profile_ctl/serve/routes.h \
	src/tools/profile_ctl/serve/serve.c \
	src/tools/profile_ctl/serve/server.h \
	src/tools/profile_ctl/serve/site_filter.h \
	src/tools/profile_ctl/snapshot.c \
	src/tools/profile_ctl/target/capture.c \
	src/tools/profile_ctl/target/capture.h \
	src/tools/profile_ctl/target/find.c \
	src/tools/profile_ctl/target/find.h \
	src/tools/profile_ctl/target/proc.c \
	src/tools/profile_ctl/target/proc.h \
	src/tools/profile_ctl/target/target.c \
	src/tools/profile_ctl/target/target.h \
	src/tools/profile_ctl/top/from_log.c \
	src/tools/profile_ctl/top/from_totals.c \
	src/tools/profile_ctl/top/interval.c \
	src/tools/profile_ctl/top/interval.h \
	src/tools/profile_ctl/top/rows.c \
	src/tools/profile_ctl/top/rows.h \
	src/tools/profile_ctl/top/screen.c \
	src/tools/profile_ctl/top/screen.h \
	src/tools/profile_ctl/top/top.c \
	src/tools/profile_ctl/top/top_table.c \
	src/tools/profile_ctl/top/top_table.h
profile_ctl_CPPFLAGS = $(AM_CPPFLAGS) -DPKGLIBDIR='"$(pkglibdir)"'
profile_ctl_LDADD = $(TOOLS_LINK) $(MICROHTTPD_LIBS)
ctl_completiondir = $(datadir)/bash-completion/completions
dist_ctl_completion_DATA = contrib/completion/profile_ctl.bash

if HAVE_MICROHTTPD
profile_ctl_SOURCES += \
	src/tools/profile_ctl/serve/http.c \
	src/tools/profile_ctl/serve/metrics_route.c \
	src/tools/profile_ctl/serve/routes.c \
	src/tools/profile_ctl/serve/server.c \
	src/tools/profile_ctl/serve/site_filter.c
endif
endif
