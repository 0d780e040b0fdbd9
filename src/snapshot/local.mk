# Converts a live file into a section.

libformat_la_SOURCES += \
	src/snapshot/blocks.c \
	src/snapshot/context.c \
	src/snapshot/context.h \
	src/snapshot/estimates.c \
	src/snapshot/history.c \
	src/snapshot/history.h \
	src/snapshot/items.c \
	src/snapshot/items.h \
	src/snapshot/log.c \
	src/snapshot/process.c \
	src/snapshot/sites.c \
	src/snapshot/snapshot.c \
	src/snapshot/snapshot.h \
	src/snapshot/stalls.c \
	src/snapshot/totals.c
