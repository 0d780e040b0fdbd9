libruntime_la_SOURCES += \
	src/runtime/output/archive.c \
	src/runtime/output/archive.h \
	src/runtime/output/children.c \
	src/runtime/output/children.h \
	src/runtime/output/crash_loop.c \
	src/runtime/output/crash_loop.h \
	src/runtime/output/create.c \
	src/runtime/output/create.h \
	src/runtime/output/dump.c \
	src/runtime/output/existing_profile.c \
	src/runtime/output/existing_profile.h \
	src/runtime/output/measure.c \
	src/runtime/output/naming.c \
	src/runtime/output/naming.h \
	src/runtime/output/naming_rules.c \
	src/runtime/output/naming_rules.h \
	src/runtime/output/own_snapshot.c \
	src/runtime/output/own_snapshot.h \
	src/runtime/output/path_template.c \
	src/runtime/output/path_template.h \
	src/runtime/output/percentiles.c \
	src/runtime/output/percentiles.h \
	src/runtime/output/profile_writer.c \
	src/runtime/output/profile_writer.h \
	src/runtime/output/report.c \
	src/runtime/output/sums.c \
	src/runtime/output/sums.h \
	src/runtime/output/trigger_snapshot.c \
	src/runtime/output/trigger_snapshot.h \
	src/runtime/output/update.c \
	src/runtime/output/update.h \
	src/runtime/output/writer_thread.c \
	src/runtime/output/writer_thread.h

if HAVE_CHECK
check_PROGRAMS += test/unit/test_output_naming
endif
