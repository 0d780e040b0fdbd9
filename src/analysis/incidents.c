/* Merges the period calls of all threads by age, and selects those that stand out. */
#include "analysis/incidents.h"

#include "format/histogram.h"
#include "model/history.h"

constexpr guint MAX_INCIDENTS = 5;

/* An incident is this many times as slow as the lower quartile of the periods' slowest calls. The
 * latest one is listed whatever its rank, so it must stand out more. */
constexpr uint64_t INCIDENT_FACTOR = 2;
constexpr uint64_t LATEST_INCIDENT_FACTOR = 10;

typedef struct {
    period_call_t call; /* first */
    unsigned age_class;
} classed_call_t;

struct incidents {
    uint64_t end;
    GHashTable *groups; /* a GArray of classed_call_t, by group */
};

incidents_t *incidents_new(uint64_t end)
{
    incidents_t *incidents = g_new(incidents_t, 1);

    *incidents = (incidents_t){
        end, g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_array_unref)};
    return incidents;
}

void incidents_free(incidents_t *incidents)
{
    g_hash_table_unref(incidents->groups);
    g_free(incidents);
}

/* A class is a second wide up to an age of 8 s, and from there a quarter of a power of two. */
static unsigned get_age_class(const incidents_t *incidents, uint64_t time)
{
    uint64_t quarter_seconds = subtract_saturating(incidents->end, time) / (HISTORY_RESOLUTION / 4);

    return ucsprof_get_bucket(quarter_seconds) / (UCSPROF_GROUP_BUCKETS / 4);
}

void incidents_add(incidents_t *incidents, uint32_t group, const thread_context_t *context,
                   const slowest_call_t *call)
{
    GArray *calls = g_hash_table_lookup(incidents->groups, GUINT_TO_POINTER(group));
    classed_call_t added = {{context, *call, false}, get_age_class(incidents, call->end)};

    if (calls == nullptr) {
        calls = g_array_new(false, false, sizeof(added));
        g_hash_table_insert(incidents->groups, GUINT_TO_POINTER(group), calls);
    }
    for (guint i = 0; i < calls->len; i++) {
        classed_call_t *held = &g_array_index(calls, classed_call_t, i);

        if (held->age_class == added.age_class) {
            if (call->duration > held->call.call.duration) {
                *held = added;
            }
            return;
        }
    }
    g_array_append_val(calls, added);
}

bool incidents_has_group(const incidents_t *incidents, uint32_t group)
{
    return g_hash_table_contains(incidents->groups, GUINT_TO_POINTER(group));
}

/* Two times belong to one incident if they are within a second, or an eighth of their age. */
static bool is_near(const incidents_t *incidents, uint64_t a, uint64_t b)
{
    uint64_t age = subtract_saturating(incidents->end, MAX(a, b));

    return MAX(a, b) - MIN(a, b) <= MAX(HISTORY_RESOLUTION, age / 8);
}

static bool is_near_any(const incidents_t *incidents, const period_call_t *call,
                        const GArray *times)
{
    for (guint i = 0; i < times->len; i++) {
        if (is_near(incidents, call->call.end, g_array_index(times, uint64_t, i))) {
            return true;
        }
    }
    return false;
}

static int compare_by_duration(const void *left, const void *right)
{
    const slowest_call_t *a = &(*(period_call_t *const *)left)->call;
    const slowest_call_t *b = &(*(period_call_t *const *)right)->call;

    return ORDER(b->duration, a->duration) ?: ORDER(a->end, b->end);
}

/* `calls` is by descending duration. Of calls that are near each other, the slowest counts. */
static const period_call_t *find_latest(const incidents_t *incidents, const GPtrArray *calls,
                                        uint64_t quiet_duration)
{
    const period_call_t *latest = nullptr;

    for (guint i = 0; i < calls->len; i++) {
        const period_call_t *call = calls->pdata[i];

        if (call->call.duration / LATEST_INCIDENT_FACTOR >= MAX(quiet_duration, 1) &&
            (latest == nullptr || (call->call.end > latest->call.end &&
                                   !is_near(incidents, call->call.end, latest->call.end)))) {
            latest = call;
        }
    }
    return latest;
}

GPtrArray *incidents_select(const incidents_t *incidents, uint32_t group,
                            const uint64_t *listed_ends, size_t listed_count, bool selects_all,
                            const period_call_t **latest)
{
    GArray *classed = g_hash_table_lookup(incidents->groups, GUINT_TO_POINTER(group));
    g_autoptr(GArray) times = g_array_new(false, false, sizeof(uint64_t));
    g_autoptr(GPtrArray) calls = g_ptr_array_new();
    GPtrArray *selected;
    uint64_t quiet_duration;

    for (guint i = 0; i < classed->len; i++) {
        g_ptr_array_add(calls, &g_array_index(classed, classed_call_t, i));
    }
    g_ptr_array_sort(calls, compare_by_duration);
    quiet_duration = ((const period_call_t *)calls->pdata[calls->len * 3 / 4])->call.duration;
    *latest = find_latest(incidents, calls, quiet_duration);
    if (selects_all) {
        return g_steal_pointer(&calls);
    }
    selected = g_ptr_array_new();
    g_array_append_vals(times, listed_ends, (guint)listed_count);
    if (*latest != nullptr) {
        g_ptr_array_insert(calls, 0, (void *)*latest);
    }
    for (guint i = 0; i < calls->len && selected->len < MAX_INCIDENTS; i++) {
        const period_call_t *call = calls->pdata[i];

        if (call->call.duration / INCIDENT_FACTOR >= quiet_duration &&
            !is_near_any(incidents, call, times)) {
            g_ptr_array_add(selected, (void *)call);
            g_array_append_val(times, call->call.end);
        }
    }
    return selected;
}
