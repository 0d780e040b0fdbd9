/* --fail-above: its value, and the exit status that it gives. */
#ifndef UCSPROF_TOOLS_PROFILE_DUMP_GATE_H
#define UCSPROF_TOOLS_PROFILE_DUMP_GATE_H

#include "analysis/diff.h"
#include "tools/cli/option.h"

/* The limits of all occurrences of --fail-above. NAN stands for a limit that was not given. */
typedef struct {
    diff_limits_t metric_limits; /* from items such as `p99:20%` */
    double default_limit;        /* from an item without a metric */
} gate_options_t;

/* Adds a list of limits to the gate_options_t at option->value. */
option_parser_t gate_parse_limits;

/* A metric without a limit of its own gets the default limit, and is ignored if there is none. */
diff_limits_t gate_get_limits(const gate_options_t *options);

/* `rows` is the result of diff_compute() for the new run `analysis`. Returns STATUS_OK,
 * STATUS_SLOWER, or STATUS_USAGE with `error` if the comparison cannot clear the new run. */
exit_status_t gate_evaluate(const analysis_t *analysis, const GArray *rows, GError **error);

#endif
