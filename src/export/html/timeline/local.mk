# The page's timeline: a sink of src/timeline.

libtools_a_SOURCES += \
	src/export/html/timeline/arrows.c \
	src/export/html/timeline/arrows.h \
	src/export/html/timeline/call_ref.h \
	src/export/html/timeline/counter_series.c \
	src/export/html/timeline/counter_series.h \
	src/export/html/timeline/details.c \
	src/export/html/timeline/details.h \
	src/export/html/timeline/downsampling.c \
	src/export/html/timeline/downsampling.h \
	src/export/html/timeline/duration_cutoff.c \
	src/export/html/timeline/duration_cutoff.h \
	src/export/html/timeline/groups.c \
	src/export/html/timeline/groups.h \
	src/export/html/timeline/items.c \
	src/export/html/timeline/items.h \
	src/export/html/timeline/ref_index.c \
	src/export/html/timeline/ref_index.h \
	src/export/html/timeline/request_steps.c \
	src/export/html/timeline/request_steps.h \
	src/export/html/timeline/timeline.c \
	src/export/html/timeline/timeline.h
