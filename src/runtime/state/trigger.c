/* Compares durations with the limits of PROFILE_TRIGGER. */
#include "runtime/state/trigger.h"

#include "common/text.h"
#include "runtime/base/memory.h"
#include "runtime/state/background_thread.h"
#include "runtime/state/clock.h"

#include <stdckdint.h>
#include <sys/param.h>

ucsprof_trigger_t ucsprof_trigger;
UCSPROF_WIPE_ON_FORK(ucsprof_trigger);

/* Returns nullptr if there is no memory. */
static uint8_t *get_or_map_table(uint8_t **slot)
{
    uint8_t *table = ACQUIRE(*slot);
    uint8_t *new_table =
        table ? nullptr : ucsprof_map_private(UCSPROF_TRIGGER_TABLE_SIZE, MADV_WIPEONFORK);

    if (new_table == nullptr) {
        return table;
    }
    if (COMPARE_EXCHANGE(*slot, &table, new_table)) {
        return new_table;
    }
    munmap(new_table, UCSPROF_TRIGGER_TABLE_SIZE);
    return table;
}

/* Saturates. Uses no floating point, because the recording path runs outside any guard. */
static uint64_t get_limit_ticks(const ucsprof_trigger_rule_t *rule)
{
    constexpr uint64_t NS_PER_MS = 1'000'000;
    uint64_t ticks_per_ms = LOAD(ucsprof_timebase.ticks_per_ms);
    uint64_t ticks;

    if (ckd_mul(&ticks, rule->limit_ns / NS_PER_MS, ticks_per_ms) ||
        ckd_add(&ticks, ticks, rule->limit_ns % NS_PER_MS * ticks_per_ms / NS_PER_MS)) {
        return UINT64_MAX;
    }
    return ticks;
}

bool ucsprof_trigger_assign_site(ucsprof_trigger_t *trigger, uint32_t site_id, const char *name)
{
    const ucsprof_trigger_rule_t *rules = ucsprof_config.triggers;
    uint8_t **slot = &trigger->rule_tables[site_id / UCSPROF_TRIGGER_TABLE_SIZE];
    unsigned rule_number = 0;
    uint8_t *table;

    for (unsigned i = 0; i < ucsprof_config.trigger_count; i++) {
        if (ucsprof_text_matches(ucsprof_text_from_string(rules[i].pattern), name) &&
            (rule_number == 0 || rules[i].limit_ns < rules[rule_number - 1].limit_ns)) {
            rule_number = i + 1;
        }
    }
    /* A rule may be left from an evicted name that had the same id. */
    table = rule_number ? get_or_map_table(slot) : ACQUIRE(*slot);
    if (table != nullptr) {
        STORE(table[site_id % UCSPROF_TRIGGER_TABLE_SIZE], (uint8_t)rule_number);
    }
    return table != nullptr && rule_number != 0;
}

void ucsprof_trigger_check(ucsprof_trigger_t *trigger, uint32_t site_id, uint64_t duration)
{
    const uint8_t *table = ACQUIRE(trigger->rule_tables[site_id / UCSPROF_TRIGGER_TABLE_SIZE]);
    unsigned rule_number = table ? LOAD(table[site_id % UCSPROF_TRIGGER_TABLE_SIZE]) : 0;
    ucsprof_trigger_state_t expected = UCSPROF_TRIGGER_ARMED;

    if (rule_number != 0 && duration > get_limit_ticks(&ucsprof_config.triggers[rule_number - 1]) &&
        LOAD(trigger->state) == expected &&
        COMPARE_EXCHANGE(trigger->state, &expected, UCSPROF_TRIGGER_FIRED)) {
        ucsprof_writer_thread_wake();
    }
}

uint64_t ucsprof_trigger_limit_threshold(uint64_t threshold)
{
    for (unsigned i = 0; i < ucsprof_config.trigger_count; i++) {
        /* 10% below the limit, because later sync points still refine the clock's rate. */
        threshold = MIN(threshold, get_limit_ticks(&ucsprof_config.triggers[i]) / 10 * 9);
    }
    return threshold;
}
