/* Reads the PROFILE_ settings. */
#include "runtime/base/settings.h"

#include "common/clock.h"
#include "common/text.h"
#include "format/mode.h"
#include "runtime/base/warn.h"

#include <stdlib.h>
#include <string.h>

static bool copy_text(char *buffer, size_t capacity, ucsprof_text_t text)
{
    if (text.size >= capacity) {
        return false;
    }
    *(char *)mempcpy(buffer, text.data, text.size) = '\0';
    return true;
}

static bool parse_mode(ucsprof_text_t value, ucsprof_config_t *config)
{
    return ucsprof_text_to_mode(value, &config->mode);
}

static bool parse_extra(ucsprof_text_t value, ucsprof_config_t *config)
{
    static const char *const words[] = {"cpu", "switches", "stalls", nullptr};

    return ucsprof_text_to_bits(value, words, &config->extra);
}

static bool parse_file(ucsprof_text_t value, ucsprof_config_t *config)
{
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] == '%' &&
            (++i == value.size || strchr("hpeuitcr%", value.data[i]) == nullptr)) {
            return false;
        }
    }
    return copy_text(config->file, sizeof(config->file), value);
}

static bool parse_live_dir(ucsprof_text_t value, ucsprof_config_t *config)
{
    return copy_text(config->live_dir, sizeof(config->live_dir), value);
}

static bool parse_size(ucsprof_text_t value, uint64_t minimum, uint64_t maximum, uint64_t *size)
{
    uint64_t bytes;

    if (!ucsprof_text_to_bytes(value, &bytes) || bytes < minimum || bytes > maximum) {
        return false;
    }
    *size = bytes;
    return true;
}

static bool parse_log_size(ucsprof_text_t value, ucsprof_config_t *config)
{
    return parse_size(value, 1024, UINT64_C(64) << 30, &config->log_size);
}

static bool parse_stream_limit(ucsprof_text_t value, ucsprof_config_t *config)
{
    return parse_size(value, 1024, UINT64_MAX, &config->stream_limit);
}

static bool parse_clock(ucsprof_text_t value, ucsprof_config_t *config)
{
    static const char *const words[] = {"monotonic", "cycles", "fast", "auto", nullptr};
    int index = ucsprof_text_find(value, words);

    if (index >= 0 && index <= UCSPROF_CLOCK_FAST) {
        config->clock = (ucsprof_clock_t)index;
        config->clock_is_auto = false;
    }
    return index >= 0;
}

static bool parse_filter(ucsprof_text_t value, ucsprof_config_t *config)
{
    if (copy_text(config->filter, sizeof(config->filter), value) &&
        ucsprof_filter_is_valid(config->filter)) {
        return true;
    }
    config->filter[0] = '\0';
    return false;
}

static bool parse_report(ucsprof_text_t value, ucsprof_config_t *config)
{
    int flag = ucsprof_text_to_flag(value);

    config->report = flag == 1;
    return flag >= 0;
}

/* `>=` is accepted as `>`: no clock is fine enough to tell them apart. */
static bool parse_limit(ucsprof_text_t pattern, ucsprof_text_t limit, ucsprof_config_t *config)
{
    ucsprof_trigger_rule_t *trigger = &config->triggers[config->trigger_count];

    if (limit.size > 0 && limit.data[0] == '=') {
        limit = (ucsprof_text_t){limit.data + 1, limit.size - 1};
    }
    if (config->trigger_count == UCSPROF_MAX_TRIGGER_RULES || pattern.size == 0 ||
        !copy_text(trigger->pattern, sizeof(trigger->pattern), pattern) ||
        !ucsprof_text_to_ns(limit, &trigger->limit_ns)) {
        return false;
    }
    config->trigger_count++;
    return true;
}

static bool parse_trigger_item(ucsprof_text_t item, ucsprof_config_t *config)
{
    static const char *const options[] = {"max", "every", nullptr};
    ucsprof_text_t left;
    ucsprof_text_t right;

    if (ucsprof_text_split(item, '>', &left, &right)) {
        return parse_limit(left, right, config);
    }
    switch (ucsprof_text_split(item, '=', &left, &right) ? ucsprof_text_find(left, options) : -1) {
    case 0:
        return parse_size(right, 1, 100000, &config->max_trigger_files);
    case 1:
        return ucsprof_text_to_ns(right, &config->trigger_interval_ns);
    default:
        return false;
    }
}

static bool parse_trigger(ucsprof_text_t value, ucsprof_config_t *config)
{
    ucsprof_text_t item;
    bool is_valid = true;

    while (ucsprof_text_next(&value, UCSPROF_SEPARATORS, &item)) {
        is_valid &= parse_trigger_item(item, config);
    }
    return is_valid && config->trigger_count > 0;
}

static bool parse_rank(ucsprof_text_t value, ucsprof_config_t *config)
{
    char *end;
    uint64_t rank = strtoull(value.data, &end, 10);

    if (end != value.data + value.size || rank >= INT32_MAX) {
        return false;
    }
    config->rank_plus_1 = (uint32_t)rank + 1;
    return true;
}

/* A value may contain separators, so only the first item must have a key. */
static bool parse_metadata(ucsprof_text_t value, ucsprof_config_t *config)
{
    ucsprof_text_t list = value;
    ucsprof_text_t item;

    return ucsprof_text_next(&list, UCSPROF_SEPARATORS, &item) && item.data[0] != '=' &&
           memchr(item.data, '=', item.size) != nullptr &&
           copy_text(config->metadata, sizeof(config->metadata), value);
}

#define SETTING(variable, field, expected) \
    {variable, offsetof(ucsprof_settings_t, field), parse_##field, expected}

static const struct {
    const char *variable;
    size_t field;
    bool (*parse)(ucsprof_text_t value, ucsprof_config_t *config);
    const char *expected;
} settings[] = {
    SETTING("PROFILE_MODE", mode, UCSPROF_MODE_SYNTAX),
    SETTING("PROFILE_FILE", file, "a path under 4096 bytes, with %h %p %e %u %i %t %c %r or %%"),
    SETTING("PROFILE_LOG_SIZE", log_size, "a size from 1k to 64g, such as 65536, 4m or 4 MiB"),
    SETTING("PROFILE_CLOCK", clock, "auto, cycles, monotonic or fast"),
    SETTING("PROFILE_FILTER", filter, UCSPROF_FILTER_SYNTAX),
    SETTING("PROFILE_TRIGGER", trigger,
            "up to 16 limits such as name>5ms, and max=10 or every=1s, separated by commas"),
    SETTING("PROFILE_EXTRA", extra, "a list of cpu, switches and stalls"),
    SETTING("PROFILE_REPORT", report, "1 or 0"),
    SETTING("PROFILE_LIVE_DIR", live_dir, "a path under 4096 bytes"),
    SETTING("PROFILE_STREAM_LIMIT", stream_limit, "a size from 1k up, such as 500m or 20 GiB"),
    SETTING("PROFILE_RANK", rank, "a number from 0 to 2147483646"),
    SETTING("PROFILE_METADATA", metadata,
            "a list under 2048 bytes, such as commit=1a2b,config=tuned"),
};

static const char *get_value(const ucsprof_settings_t *overrides, size_t index)
{
    const char *value = nullptr;

    if (overrides != nullptr && settings[index].field + sizeof(value) <= overrides->size) {
        memcpy(&value, (const char *)overrides + settings[index].field, sizeof(value));
    }
    return value ? value : secure_getenv(settings[index].variable);
}

bool ucsprof_settings_read(const ucsprof_settings_t *overrides, ucsprof_config_t *config)
{
    bool is_valid = true;

    *config = (ucsprof_config_t){
        .clock_is_auto = true,
        .log_size = 4U << 20,
        .stream_limit = UINT64_MAX,
        .max_trigger_files = 10,
        .trigger_interval_ns = UCSPROF_SECOND,
    };
    for (size_t i = 0; i < sizeof(settings) / sizeof(settings[0]) && (i == 0 || config->mode);
         i++) {
        const char *raw = get_value(overrides, i);
        ucsprof_text_t value = ucsprof_text_trim(ucsprof_text_from_string(raw));

        if (value.size > 0 && !settings[i].parse(value, config)) {
            ucsprof_warn("invalid value \"%.200s\" for %s: expected %s", raw, settings[i].variable,
                         settings[i].expected);
            is_valid = false;
        }
    }
    /* The fast clock's estimates and the report both come from the totals. */
    if (config->mode != 0 && (config->report || config->clock == UCSPROF_CLOCK_FAST)) {
        config->mode |= UCSPROF_MODE_ACCUM;
    }
    /* The watchdog needs the sites' histograms, and each long call's time off the CPU. */
    if (config->mode != 0 && config->extra & UCSPROF_EXTRA_STALLS) {
        config->mode |= UCSPROF_MODE_ACCUM;
        config->extra |= UCSPROF_EXTRA_CONTEXT_SWITCHES;
    }
    return is_valid;
}
