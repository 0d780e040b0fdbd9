# The exports. chrome/, paraver/ and perfetto/ are sinks of src/timeline; stacks/ has call trees.
# prometheus/ has the metrics of profile_ctl.

libtools_a_SOURCES += \
	src/export/base/job.c \
	src/export/base/job.h \
	src/export/base/output.h \
	src/export/base/time_format.h \
	src/export/chrome/chrome.c \
	src/export/chrome/chrome.h \
	src/export/chrome/encoded_name.c \
	src/export/chrome/encoded_name.h \
	src/export/export_run.c \
	src/export/exports.c \
	src/export/exports.h \
	src/export/paraver/label.h \
	src/export/paraver/objects.c \
	src/export/paraver/objects.h \
	src/export/paraver/paraver.c \
	src/export/paraver/paraver.h \
	src/export/paraver/record_sorter.c \
	src/export/paraver/record_sorter.h \
	src/export/paraver/records.c \
	src/export/paraver/records.h \
	src/export/paraver/scale.c \
	src/export/paraver/scale.h \
	src/export/paraver/types.c \
	src/export/paraver/types.h \
	src/export/perfetto/perfetto.h \
	src/export/prometheus/metrics.c \
	src/export/prometheus/metrics.h \
	src/export/prometheus/monotonic.c \
	src/export/prometheus/monotonic.h \
	src/export/prometheus/previous_scrape.c \
	src/export/prometheus/previous_scrape.h \
	src/export/prometheus/name_totals.c \
	src/export/prometheus/name_totals.h \
	src/export/prometheus/native_histogram.c \
	src/export/prometheus/native_histogram.h \
	src/export/prometheus/protobuf_format.h \
	src/export/prometheus/text_format.c \
	src/export/prometheus/text_format.h \
	src/export/stacks/folded.c \
	src/export/stacks/folded.h \
	src/export/stacks/pprof.h \
	src/export/stacks/stacks.c \
	src/export/stacks/stacks.h

EXTRA_DIST += src/export/perfetto/perfetto.proto src/export/prometheus/metrics.proto \
	src/export/stacks/pprof.proto

libtools_a_SOURCES += src/export/otf2/archive.h
if HAVE_OTF2
libtools_a_SOURCES += \
	src/export/otf2/archive.c \
	src/export/otf2/definitions.c \
	src/export/otf2/definitions.h \
	src/export/otf2/events.c \
	src/export/otf2/events.h \
	src/export/otf2/exchanges.c \
	src/export/otf2/exchanges.h
endif

if HAVE_PROTOBUF_C
PROTO_C = src/export/perfetto/perfetto.pb-c.c src/export/prometheus/metrics.pb-c.c \
	src/export/stacks/pprof.pb-c.c
libtools_a_SOURCES += \
	src/export/perfetto/encoder.c \
	src/export/perfetto/encoder.h \
	src/export/perfetto/fast_encoder.h \
	src/export/perfetto/perfetto.c \
	src/export/prometheus/protobuf_format.c \
	src/export/stacks/pprof.c
nodist_libtools_a_SOURCES += $(PROTO_C)
BUILT_SOURCES += $(PROTO_C)
CLEANFILES += $(PROTO_C) $(PROTO_C:.c=.h)
endif

if BUILD_TOOLS
if HAVE_CHECK
check_PROGRAMS += test/unit/test_record_sorter
if HAVE_PROTOBUF_C
check_PROGRAMS += test/unit/test_perfetto_encoders
endif
endif
endif

%.pb-c.c %.pb-c.h: %.proto
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(PROTOC_C) --proto_path=$(<D) --c_out=$(@D) $<
