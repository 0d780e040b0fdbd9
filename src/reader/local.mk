# Implements the model (src/model) from profile files. Each directory includes only those before it:
#   base/   messages, open files, interned strings and sites, the conversion of ticks
#   index/  sections, and the processes and thread contexts that they combine into
#   input/  finds the sections in files of any format
#   log/    decodes log records into events
# Outside this directory, only merge.h is included.

libtools_a_SOURCES += \
	src/reader/base/diagnostics.c \
	src/reader/base/diagnostics.h \
	src/reader/base/input_file.c \
	src/reader/base/input_file.h \
	src/reader/base/path_links.c \
	src/reader/base/path_links.h \
	src/reader/base/site_map.c \
	src/reader/base/site_map.h \
	src/reader/base/site_table.c \
	src/reader/base/site_table.h \
	src/reader/base/string_pool.c \
	src/reader/base/string_pool.h \
	src/reader/base/timebase.c \
	src/reader/base/timebase.h \
	src/reader/index/clock_alignment.c \
	src/reader/index/clock_alignment.h \
	src/reader/index/context_index.c \
	src/reader/index/context_index.h \
	src/reader/index/damage.c \
	src/reader/index/damage.h \
	src/reader/index/entry_iterator.c \
	src/reader/index/entry_iterator.h \
	src/reader/index/epoch.c \
	src/reader/index/epoch.h \
	src/reader/index/jobs.c \
	src/reader/index/jobs.h \
	src/reader/index/metadata.c \
	src/reader/index/metadata.h \
	src/reader/index/process_index.c \
	src/reader/index/process_index.h \
	src/reader/index/section.c \
	src/reader/index/section.h \
	src/reader/input/directory.c \
	src/reader/input/directory.h \
	src/reader/input/formats.c \
	src/reader/input/formats.h \
	src/reader/input/input.c \
	src/reader/input/input.h \
	src/reader/input/live_file.c \
	src/reader/input/live_file.h \
	src/reader/input/log_writer.c \
	src/reader/input/log_writer.h \
	src/reader/input/native.c \
	src/reader/input/native.h \
	src/reader/input/scan.c \
	src/reader/input/scan.h \
	src/reader/input/session.h \
	src/reader/input/spool.c \
	src/reader/input/spool.h \
	src/reader/input/ucx.c \
	src/reader/input/ucx.h \
	src/reader/input/ucx_header.c \
	src/reader/input/ucx_header.h \
	src/reader/input/ucx_layout.h \
	src/reader/log/cursor.c \
	src/reader/log/cursor.h \
	src/reader/log/decoder.c \
	src/reader/log/decoder.h \
	src/reader/log/event_batch.h \
	src/reader/log/lookahead.c \
	src/reader/log/lookahead.h \
	src/reader/log/resync.c \
	src/reader/log/resync.h \
	src/reader/log/scope_stack.c \
	src/reader/log/scope_stack.h \
	src/reader/clock_correction.c \
	src/reader/clock_correction.h \
	src/reader/history.c \
	src/reader/merge.c \
	src/reader/merge.h \
	src/reader/message.c \
	src/reader/message_log.c \
	src/reader/message_matcher.c \
	src/reader/message_matcher.h \
	src/reader/profile.c \
	src/reader/replay.c \
	src/reader/stall_decoder.c \
	src/reader/stall_decoder.h \
	src/reader/stalls.c \
	src/reader/stalls.h \
	src/reader/totals.c \
	src/reader/totals.h

if BUILD_TOOLS
if HAVE_CHECK
check_PROGRAMS += \
	test/unit/test_damage \
	test/unit/test_jobs \
	test/unit/test_merging \
	test/unit/test_reader \
	test/unit/test_replay \
	test/unit/test_replay_model
endif
endif
PROFILE_FILES = test/unit/profile_files.c test/unit/profile_files.h
test_unit_test_damage_SOURCES = test/unit/test_damage.c $(PROFILE_FILES)
test_unit_test_jobs_SOURCES = test/unit/test_jobs.c $(PROFILE_FILES)
test_unit_test_merging_SOURCES = test/unit/test_merging.c $(PROFILE_FILES)
test_unit_test_reader_SOURCES = test/unit/test_reader.c $(PROFILE_FILES)
test_unit_test_replay_SOURCES = test/unit/test_replay.c $(PROFILE_FILES)
test_unit_test_replay_model_SOURCES = test/unit/test_replay_model.c $(PROFILE_FILES)
