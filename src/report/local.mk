# The table model, the views that fill it, their notes, and the text, CSV and JSON writers.

libtools_a_SOURCES += \
	src/report/change_text.c \
	src/report/change_text.h \
	src/report/diff_verdict.c \
	src/report/diff_verdict.h \
	src/report/filter_notes.c \
	src/report/filter_notes.h \
	src/report/cell.h \
	src/report/cause_text.c \
	src/report/cause_text.h \
	src/report/explanation.c \
	src/report/explanation.h \
	src/report/message_notes.c \
	src/report/message_notes.h \
	src/report/notes.c \
	src/report/notes.h \
	src/report/straggler_verdict.c \
	src/report/straggler_verdict.h \
	src/report/row_sorter.c \
	src/report/row_sorter.h \
	src/report/sparkline.c \
	src/report/sparkline.h \
	src/report/stall_list.c \
	src/report/stall_list.h \
	src/report/summary_notes.c \
	src/report/summary_notes.h \
	src/report/table.c \
	src/report/table.h \
	src/report/tail_verdict.c \
	src/report/tail_verdict.h \
	src/report/views/cells.h \
	src/report/views/changepoints.c \
	src/report/views/counters.c \
	src/report/views/diff.c \
	src/report/views/history.c \
	src/report/views/imbalance.c \
	src/report/views/inflight.c \
	src/report/views/info.c \
	src/report/views/log.c \
	src/report/views/log.h \
	src/report/views/log_lines.c \
	src/report/views/log_records.c \
	src/report/views/messages.c \
	src/report/views/overview.c \
	src/report/views/ranks.c \
	src/report/views/request_list.c \
	src/report/views/requests.c \
	src/report/views/slowest.c \
	src/report/views/stalls.c \
	src/report/views/summary.c \
	src/report/views/trace.c \
	src/report/views/tree.c \
	src/report/views/views.c \
	src/report/views/views.h \
	src/report/wait_list.c \
	src/report/wait_list.h \
	src/report/writers/data_writer.c \
	src/report/writers/label_output.h \
	src/report/writers/text_layout.c \
	src/report/writers/text_layout.h \
	src/report/writers/text_writer.c \
	src/report/writers/writers.c \
	src/report/writers/writers.h

if BUILD_TOOLS
if HAVE_CHECK
check_PROGRAMS += test/unit/test_sampled_views
endif
endif
test_unit_test_sampled_views_SOURCES = test/unit/test_sampled_views.c $(PROFILE_FILES)
