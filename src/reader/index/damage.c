/* Describes damage: its offset, the kind of chunk, and the data that is lost. */
#include "reader/index/damage.h"

#include "format/chunk.h"

#include <glib.h>
#include <inttypes.h>

static const struct {
    const char *name;
    const char *contents;
} chunk_kinds[] = {
    [CHUNK_KIND_UNKNOWN] = {"unknown", "the contents of the unreadable bytes"},
    [UCSPROF_CHUNK_PROCESS] = {"PROCESS", "the process's name, pid and settings"},
    [UCSPROF_CHUNK_CLOCK] = {"CLOCK", "the clock's rate (all times read as 0)"},
    [UCSPROF_CHUNK_CONTEXT] = {"CONTEXT", "a thread's name and counts"},
    [UCSPROF_CHUNK_ACCUMULATOR] = {"ACCUMULATOR", "totals"},
    [UCSPROF_CHUNK_NODES] = {"NODES", "call paths"},
    [UCSPROF_CHUNK_SLOWEST_CALL] = {"SLOWEST_CALL", "slowest calls"},
    [UCSPROF_CHUNK_OPEN] = {"OPEN", "open scopes"},
    [UCSPROF_CHUNK_LOG] = {"LOG", "log records"},
    [UCSPROF_CHUNK_PINNED] = {"PINNED", "log records around outliers"},
    [UCSPROF_CHUNK_INFLIGHT] = {"INFLIGHT", "requests in flight"},
    [UCSPROF_CHUNK_SITES] = {"SITES", "names of sites (shown as \"(unknown)\")"},
    [UCSPROF_CHUNK_END] = {"END", "the process's end time"},
    [UCSPROF_CHUNK_EXTENT] = {"EXTENT", "live data"},
    [UCSPROF_CHUNK_PAST_CONTEXT] = {"PAST_CONTEXT", "an exited thread's name and counts"},
    [UCSPROF_CHUNK_PAUSES] = {"PAUSES", "the times of pauses"},
    [UCSPROF_CHUNK_HISTORY] = {"HISTORY", "intervals of the history"},
    [UCSPROF_CHUNK_OPEN_HISTORY] = {"OPEN_HISTORY", "a thread's latest intervals of the history"},
    [UCSPROF_CHUNK_PERIOD_CALL] = {"PERIOD_CALL", "the slowest calls of periods"},
    [UCSPROF_CHUNK_TRAFFIC] = {"TRAFFIC", "totals of messages"},
    [UCSPROF_CHUNK_STALL] = {"STALL", "a stall"},
    [UCSPROF_CHUNK_PART] = {"PART", "causes of a stall"},
    [UCSPROF_CHUNK_STACK] = {"STACK", "a native stack"},
    [UCSPROF_CHUNK_WAIT] = {"WAIT", "what a thread waited for"},
    [UCSPROF_CHUNK_MODULE] = {"MODULE", "the address of a library"},
    [UCSPROF_CHUNK_WATCHDOG] = {"WATCHDOG", "the number of evicted stalls"},
};
static_assert(G_N_ELEMENTS(chunk_kinds) <= 32, "lost_kinds has a bit for each kind");

static uint32_t clamp_kind(uint32_t kind)
{
    return kind < G_N_ELEMENTS(chunk_kinds) && chunk_kinds[kind].name ? kind : CHUNK_KIND_UNKNOWN;
}

const char *get_chunk_kind_name(uint32_t kind)
{
    return chunk_kinds[clamp_kind(kind)].name;
}

void damage_add_missing(damage_t *damage, uint32_t kind)
{
    damage->lost_kinds |= 1U << clamp_kind(kind);
}

void damage_add(damage_t *damage, uint32_t kind, uint64_t offset)
{
    if (damage->region_count++ == 0) {
        damage->first_offset = offset;
        damage->first_kind = clamp_kind(kind);
    }
    damage_add_missing(damage, kind);
}

bool damage_may_affect_logs(const damage_t *damage)
{
    return damage->is_truncated ||
           (damage->lost_kinds & (1U << CHUNK_KIND_UNKNOWN | 1U << UCSPROF_CHUNK_LOG));
}

static void append_location(GString *text, const damage_t *damage)
{
    if (damage->region_count == 0) {
        g_string_append(text, "incomplete");
    } else if (damage->region_count > 1) {
        g_string_append_printf(text, "damaged in %" PRIu64 " regions, the first at byte %" PRIu64,
                               damage->region_count, damage->first_offset);
    } else {
        g_string_append_printf(text, "%s at byte %" PRIu64,
                               damage->is_truncated ? "cut short" : "damaged",
                               damage->first_offset);
    }
    if (damage->first_kind != CHUNK_KIND_UNKNOWN) {
        g_string_append_printf(text, " (%s chunk)", get_chunk_kind_name(damage->first_kind));
    }
    if (damage->region_count > 1 && damage->is_truncated) {
        g_string_append(text, ", and cut short");
    }
}

char *damage_describe(const damage_t *damage)
{
    GString *text = g_string_new(nullptr);
    const char *separator = "; lost: ";

    append_location(text, damage);
    for (uint32_t kind = 0; kind < G_N_ELEMENTS(chunk_kinds); kind++) {
        /* At a truncation, "the unreadable bytes" are the missing rest of the file. */
        if ((damage->lost_kinds >> kind & 1) &&
            !(kind == CHUNK_KIND_UNKNOWN && damage->is_truncated)) {
            g_string_append_printf(text, "%s%s", separator, chunk_kinds[kind].contents);
            separator = "; ";
        }
    }
    if (damage->is_truncated) {
        g_string_append_printf(text, "%sany totals and records from there on", separator);
    }
    return g_string_free(text, FALSE);
}
