libruntime_la_SOURCES += \
	src/runtime/site/id_set.h \
	src/runtime/site/late_data.c \
	src/runtime/site/late_data.h \
	src/runtime/site/live_sites.c \
	src/runtime/site/live_sites.h \
	src/runtime/site/pin.c \
	src/runtime/site/pin.h \
	src/runtime/site/registry.c \
	src/runtime/site/registry.h \
	src/runtime/site/signature.c \
	src/runtime/site/signature.h \
	src/runtime/site/sites.c \
	src/runtime/site/sites.h \
	src/runtime/site/table.c \
	src/runtime/site/table.h
