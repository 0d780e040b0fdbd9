# Computes results from the model. totals_source.c supplies each with stored or aggregated totals.

libtools_a_SOURCES += \
	src/analysis/analysis.c \
	src/analysis/analysis.h \
	src/analysis/call_stats.c \
	src/analysis/call_stats.h \
	src/analysis/change_causes.c \
	src/analysis/change_causes.h \
	src/analysis/changepoints.c \
	src/analysis/changepoints.h \
	src/analysis/causes.c \
	src/analysis/causes.h \
	src/analysis/counters.c \
	src/analysis/counters.h \
	src/analysis/coverage.c \
	src/analysis/coverage.h \
	src/analysis/deadlocks.c \
	src/analysis/deadlocks.h \
	src/analysis/diff.c \
	src/analysis/diff.h \
	src/analysis/diff_rule.c \
	src/analysis/diff_rule.h \
	src/analysis/distribution.c \
	src/analysis/distribution.h \
	src/analysis/estimate.h \
	src/analysis/grouping.h \
	src/analysis/history.c \
	src/analysis/history.h \
	src/analysis/history_bins.c \
	src/analysis/history_bins.h \
	src/analysis/imbalance.c \
	src/analysis/imbalance.h \
	src/analysis/imbalance_rule.c \
	src/analysis/imbalance_rule.h \
	src/analysis/history_range.c \
	src/analysis/history_range.h \
	src/analysis/incidents.c \
	src/analysis/incidents.h \
	src/analysis/inflight.c \
	src/analysis/inflight.h \
	src/analysis/interval_stats.c \
	src/analysis/interval_stats.h \
	src/analysis/level_shifts.c \
	src/analysis/level_shifts.h \
	src/analysis/log_aggregator.c \
	src/analysis/log_aggregator.h \
	src/analysis/log_paths.c \
	src/analysis/log_paths.h \
	src/analysis/log_requests.c \
	src/analysis/log_requests.h \
	src/analysis/message_delay.c \
	src/analysis/message_delay.h \
	src/analysis/message_waits.c \
	src/analysis/message_waits.h \
	src/analysis/messages.c \
	src/analysis/messages.h \
	src/analysis/pending_messages.c \
	src/analysis/pending_messages.h \
	src/analysis/ranks.c \
	src/analysis/ranks.h \
	src/analysis/record_cost.c \
	src/analysis/record_cost.h \
	src/analysis/request_matcher.c \
	src/analysis/request_matcher.h \
	src/analysis/request_numbers.c \
	src/analysis/request_numbers.h \
	src/analysis/request_path.c \
	src/analysis/request_path.h \
	src/analysis/request_table.c \
	src/analysis/request_table.h \
	src/analysis/requests.c \
	src/analysis/requests.h \
	src/analysis/selection.c \
	src/analysis/selection.h \
	src/analysis/series_changes.c \
	src/analysis/series_changes.h \
	src/analysis/site_aggregator.c \
	src/analysis/site_aggregator.h \
	src/analysis/sites.c \
	src/analysis/sites.h \
	src/analysis/slowest.c \
	src/analysis/slowest.h \
	src/analysis/stale_scopes.c \
	src/analysis/stale_scopes.h \
	src/analysis/stats_table.c \
	src/analysis/stats_table.h \
	src/analysis/straggler.c \
	src/analysis/straggler.h \
	src/analysis/summary.c \
	src/analysis/summary.h \
	src/analysis/summary_row.h \
	src/analysis/tail.c \
	src/analysis/tail.h \
	src/analysis/totals_source.c \
	src/analysis/totals_source.h \
	src/analysis/totals_visitor.h \
	src/analysis/tree.c \
	src/analysis/tree.h

if BUILD_TOOLS
if HAVE_CHECK
check_PROGRAMS += test/unit/test_estimates test/unit/test_interval_stats
check_PROGRAMS += test/unit/test_imbalance
check_PROGRAMS += test/unit/test_stats_table test/unit/test_tail
check_PROGRAMS += test/unit/test_diff_rule test/unit/test_straggler
check_PROGRAMS += test/unit/test_causes
endif
endif
test_unit_test_estimates_SOURCES = test/unit/test_estimates.c $(PROFILE_FILES)
test_unit_test_interval_stats_SOURCES = test/unit/test_interval_stats.c $(PROFILE_FILES)
EXTRA_DIST += test/unit/simulation.h
