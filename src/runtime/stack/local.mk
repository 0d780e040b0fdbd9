libruntime_la_SOURCES += \
	src/runtime/stack/begin.c \
	src/runtime/stack/end.c \
	src/runtime/stack/estimator.c \
	src/runtime/stack/estimator.h \
	src/runtime/stack/frames.h \
	src/runtime/stack/interval.c \
	src/runtime/stack/interval.h \
	src/runtime/stack/preemption.c \
	src/runtime/stack/preemption.h \
	src/runtime/stack/sample_interval.c \
	src/runtime/stack/sample_interval.h \
	src/runtime/stack/sampler.c \
	src/runtime/stack/sampler.h \
	src/runtime/stack/shadow_stack.c \
	src/runtime/stack/shadow_stack.h \
	src/runtime/stack/stack.h \
	src/runtime/stack/stale_frames.c \
	src/runtime/stack/stale_frames.h \
	src/runtime/stack/ticks.c \
	src/runtime/stack/ticks.h \
	src/runtime/stack/token.h \
	src/runtime/stack/unnamed.c \
	src/runtime/stack/unnamed.h

if HAVE_CHECK
if BUILD_TOOLS
check_PROGRAMS += test/unit/test_sampling
endif
endif
