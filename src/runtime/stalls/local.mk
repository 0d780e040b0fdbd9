libruntime_la_SOURCES += \
	src/runtime/stalls/call_chain.c \
	src/runtime/stalls/call_chain.h \
	src/runtime/stalls/call_view.c \
	src/runtime/stalls/call_view.h \
	src/runtime/stalls/candidates.c \
	src/runtime/stalls/candidates.h \
	src/runtime/stalls/evidence.c \
	src/runtime/stalls/evidence.h \
	src/runtime/stalls/forks.c \
	src/runtime/stalls/forks.h \
	src/runtime/stalls/modules.c \
	src/runtime/stalls/modules.h \
	src/runtime/stalls/monitor.c \
	src/runtime/stalls/monitor.h \
	src/runtime/stalls/observation.c \
	src/runtime/stalls/observation.h \
	src/runtime/stalls/probe.c \
	src/runtime/stalls/probe.h \
	src/runtime/stalls/proxy.c \
	src/runtime/stalls/proxy.h \
	src/runtime/stalls/reading.c \
	src/runtime/stalls/reading.h \
	src/runtime/stalls/site_norms.c \
	src/runtime/stalls/site_norms.h \
	src/runtime/stalls/slots.c \
	src/runtime/stalls/slots.h \
	src/runtime/stalls/sources.c \
	src/runtime/stalls/sources.h \
	src/runtime/stalls/stack_sampler.c \
	src/runtime/stalls/stack_sampler.h \
	src/runtime/stalls/stall_entries.c \
	src/runtime/stalls/stall_entries.h \
	src/runtime/stalls/stall_store.c \
	src/runtime/stalls/stall_store.h \
	src/runtime/stalls/suspensions.c \
	src/runtime/stalls/suspensions.h \
	src/runtime/stalls/system_calls.c \
	src/runtime/stalls/system_calls.h \
	src/runtime/stalls/ticks.h \
	src/runtime/stalls/time_split.c \
	src/runtime/stalls/time_split.h \
	src/runtime/stalls/waits.c \
	src/runtime/stalls/waits.h \
	src/runtime/stalls/watchdog.c \
	src/runtime/stalls/watchdog.h

if HAVE_CHECK
check_PROGRAMS += test/unit/test_stall_evidence
endif
