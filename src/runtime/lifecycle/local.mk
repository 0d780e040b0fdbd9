libruntime_la_SOURCES += \
	src/runtime/lifecycle/control.c \
	src/runtime/lifecycle/lifecycle.c \
	src/runtime/lifecycle/recovery.c \
	src/runtime/lifecycle/recovery.h \
	src/runtime/lifecycle/reset.c
