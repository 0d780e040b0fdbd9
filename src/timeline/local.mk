# Converts log events into tracks and slices, for the timeline exports and the page.

libtools_a_SOURCES += \
	src/timeline/args.c \
	src/timeline/args.h \
	src/timeline/counters.c \
	src/timeline/counters.h \
	src/timeline/emitter.h \
	src/timeline/messages.c \
	src/timeline/messages.h \
	src/timeline/model.h \
	src/timeline/names.c \
	src/timeline/names.h \
	src/timeline/notices.c \
	src/timeline/notices.h \
	src/timeline/requests.c \
	src/timeline/requests.h \
	src/timeline/scopes.c \
	src/timeline/scopes.h \
	src/timeline/spans.c \
	src/timeline/spans.h \
	src/timeline/stalls.c \
	src/timeline/stalls.h \
	src/timeline/threads.c \
	src/timeline/threads.h \
	src/timeline/timeline.c \
	src/timeline/timeline.h \
	src/timeline/track_pools.c \
	src/timeline/track_pools.h \
	src/timeline/tracks.c \
	src/timeline/tracks.h \
	src/timeline/value_list.h
