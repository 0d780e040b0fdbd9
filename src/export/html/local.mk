# The HTML report: the C that writes its data, and the files in page/, which assets.c embeds.

libtools_a_SOURCES += \
	src/export/html/assets.c \
	src/export/html/assets.h \
	src/export/html/data/page_data.c \
	src/export/html/data/page_data.h \
	src/export/html/html.c \
	src/export/html/html.h \
	src/export/html/sections/calls.c \
	src/export/html/sections/counters.c \
	src/export/html/sections/diff.c \
	src/export/html/sections/fields.c \
	src/export/html/sections/fields.h \
	src/export/html/sections/history.c \
	src/export/html/sections/messages.c \
	src/export/html/sections/ranks.c \
	src/export/html/sections/requests.c \
	src/export/html/sections/run.c \
	src/export/html/sections/sections.h \
	src/export/html/sections/stalls.c \
	src/export/html/sections/summary.c \
	src/export/html/sections/tree.c

EXTRA_DIST += src/export/html/page
