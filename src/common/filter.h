/* The language of PROFILE_FILTER: rules such as `net,-poll*,recv=force`, split by commas.
 *
 * A pattern has `*` and `?`, ignores case, and matches a site's name or its domain. A match by
 * name outranks one by domain, and then the longer pattern wins, so order does not matter. Sites
 * that no rule matches are on, unless the filter has a bare pattern: that means "only these". As in
 * UCX and Open MPI, `^` negates a list: its own pattern and the bare ones after it. */
#ifndef UCSPROF_COMMON_FILTER_H
#define UCSPROF_COMMON_FILTER_H

#include "common/text.h"

constexpr int UCSPROF_FILTER_MAX = 4096; /* bytes, with the terminator */

/* The accepted syntax, for error messages. */
#define UCSPROF_FILTER_SYNTAX                                                                  \
    "up to 4095 bytes of PATTERN, +PATTERN, -PATTERN or PATTERN=on|off|off-tree|alone|force, " \
    "split by commas"

/* If two rules match equally well, the action with the higher value wins. */
typedef enum {
    UCSPROF_FILTER_ON,
    UCSPROF_FILTER_FORCE,   /* on, even under a scope that suppresses its children */
    UCSPROF_FILTER_ALONE,   /* on, without its children */
    UCSPROF_FILTER_OFF,     /* its children stay on */
    UCSPROF_FILTER_OFF_TREE /* off, with its children */
} ucsprof_filter_action_t;

typedef struct {
    ucsprof_text_t text; /* the whole rule */
    ucsprof_text_t pattern;
    ucsprof_filter_action_t action;
    bool is_exclusive; /* disables the sites that no rule matches */
} ucsprof_rule_t;

/* Iterates over the rules of a filter. Starts as {.rest = ucsprof_text_from_string(patterns)}. */
typedef struct {
    ucsprof_text_t rest;
    bool is_negated; /* a rule with `^` has been seen */
    bool has_error;  /* an invalid rule was skipped */
} ucsprof_rule_iterator_t;

/* Sets *rule to the next valid rule. Returns false at the end. */
bool ucsprof_filter_next_rule(ucsprof_rule_iterator_t *rules, ucsprof_rule_t *rule);

/* Whether `patterns` has only valid rules and is shorter than UCSPROF_FILTER_MAX. */
bool ucsprof_filter_is_valid(const char *patterns);

/* Returns the action for a site with `name` and `domain`. With `is_default_off`, only a rule other
 * than a lone `*` enables the site. Async-signal-safe. */
ucsprof_filter_action_t ucsprof_filter_get_action(const char *patterns, const char *name,
                                                  const char *domain, bool is_default_off);

/* True if the action for a site with `domain` is UCSPROF_FILTER_OFF whatever its name. */
bool ucsprof_filter_disables_all_names(const char *patterns, const char *domain,
                                       bool is_default_off);

#endif
