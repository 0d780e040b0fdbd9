/* One line for each setting. Whatever they hold, the result is within the documented limits. */
#include "runtime/base/settings.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool is_terminated(const char *text, size_t capacity)
{
    return memchr(text, '\0', capacity) != nullptr;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static ucsprof_config_t config;
    char *copy = strndup((const char *)data, size);
    char *rest = copy;
    ucsprof_settings_t given = {.size = sizeof(given)};
    const char **fields[] = {&given.mode,         &given.trigger, &given.log_size,
                             &given.file,         &given.filter,  &given.clock,
                             &given.extra,        &given.report,  &given.live_dir,
                             &given.stream_limit, &given.rank,    &given.metadata};

    for (size_t i = 0; i < sizeof(fields) / sizeof(*fields); i++) {
        *fields[i] = strsep(&rest, "\n");
    }
    ucsprof_settings_read(&given, &config);
    assert(config.log_size >= 1024 && config.log_size <= UINT64_C(64) << 30);
    assert(config.clock <= UCSPROF_CLOCK_FAST && ucsprof_filter_is_valid(config.filter));
    assert(is_terminated(config.file, PATH_MAX) && is_terminated(config.live_dir, PATH_MAX));
    assert(is_terminated(config.metadata, sizeof(config.metadata)));
    assert(config.trigger_count <= sizeof(config.triggers) / sizeof(*config.triggers));
    for (unsigned i = 0; i < config.trigger_count; i++) {
        assert(is_terminated(config.triggers[i].pattern, sizeof(config.triggers[i].pattern)));
    }
    free(copy);
    return 0;
}
