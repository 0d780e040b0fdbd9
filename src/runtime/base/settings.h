/* The PROFILE_ settings, from the environment or from ucsprof_start(). */
#ifndef UCSPROF_RUNTIME_BASE_SETTINGS_H
#define UCSPROF_RUNTIME_BASE_SETTINGS_H

#include "common/filter.h"
#include "format/entry.h"
#include "format/fields.h"

#include <limits.h>
#include <ucsprof/api.h>

#pragma GCC visibility push(hidden)

constexpr int UCSPROF_MAX_TRIGGER_RULES = 16;
constexpr size_t UCSPROF_MAX_METADATA_SIZE = 2048; /* with the terminator */

typedef struct {
    char pattern[256];
    uint64_t limit_ns;
} ucsprof_trigger_rule_t;

typedef struct {
    unsigned mode; /* UCSPROF_MODE_ bits; 0 is off */
    unsigned extra;
    ucsprof_clock_t clock;
    bool clock_is_auto;
    bool report;
    uint32_t rank_plus_1; /* 0 leaves the rank to the launcher */
    uint64_t log_size;
    uint64_t stream_limit;
    unsigned trigger_count;
    uint64_t max_trigger_files;
    uint64_t trigger_interval_ns;
    ucsprof_trigger_rule_t triggers[UCSPROF_MAX_TRIGGER_RULES];
    char file[PATH_MAX];
    char live_dir[PATH_MAX];
    char filter[UCSPROF_FILTER_MAX];
    char metadata[UCSPROF_MAX_METADATA_SIZE];
} ucsprof_config_t;

/* Reads each setting from `overrides`, which may be nullptr, or else from the environment. An
 * invalid value gets a warning, keeps its default and makes the result false. If the mode is off,
 * no other setting is read. */
bool ucsprof_settings_read(const ucsprof_settings_t *overrides, ucsprof_config_t *config);

#pragma GCC visibility pop

#endif
