/* Aggregates one thread's log into site statistics, call paths, counters and slow calls. */
#include "analysis/log_aggregator.h"

#include "analysis/log_paths.h"
#include "analysis/stats_table.h"
#include "model/path.h"

typedef struct {
    uint64_t blocked;
    uint64_t preempted;
    uint64_t estimate_count; /* of the intervals in those two whose cause is an estimate */
} off_cpu_times_t;

/* The state when an open scope began. */
typedef struct {
    /* Of its site. The scope's end adds to these values, not to what inner calls of the same site
     * have made of them, so that recursive time counts once. */
    uint64_t total;
    uint64_t suspended;
    off_cpu_times_t off_cpu;
    uint32_t parent_node;
} stack_frame_t;

struct log_aggregator {
    const analysis_t *analysis;
    stats_table_t sites;
    log_paths_t paths;
    stack_frame_t *stack; /* by depth */
    size_t stack_capacity;
};

/* The totals that a visitor needs of scopes. */
enum {
    NEEDS_SITES = 1,
    NEEDS_PATH_TOTALS = 2,
    NEEDS_SLOW_CALLS = 4,
    NEEDS_PATHS = NEEDS_PATH_TOTALS | NEEDS_SLOW_CALLS
};

/* The state of one replay. */
typedef struct {
    log_aggregator_t *aggregator;
    const thread_context_t *context;
    totals_visitor_t visitor;
    unsigned needs; /* NEEDS_ flags */
    bool counts_mismatches;
    uint64_t resolution;     /* process_get_log_resolution() */
    uint32_t node;           /* of the innermost open scope */
    off_cpu_times_t off_cpu; /* summed over the replay so far */
    const site_t *marker;    /* the lasting marker in effect, or nullptr */
    uint64_t marker_begin;
} log_pass_t;

log_aggregator_t *log_aggregator_new(const analysis_t *analysis)
{
    log_aggregator_t *aggregator = g_new0(log_aggregator_t, 1);

    aggregator->analysis = analysis;
    stats_table_init(&aggregator->sites, analysis->profile->site_count);
    log_paths_init(&aggregator->paths, analysis->profile);
    return aggregator;
}

void log_aggregator_free(log_aggregator_t *aggregator)
{
    stats_table_clear(&aggregator->sites);
    log_paths_clear(&aggregator->paths);
    g_free(aggregator->stack);
    g_free(aggregator);
}

bool log_aggregator_lacks_paths(const log_aggregator_t *aggregator)
{
    return aggregator->paths.is_truncated;
}

static inline call_stats_t *get_site_stats(const log_pass_t *pass, const site_t *site)
{
    return stats_table_get(&pass->aggregator->sites, site);
}

static inline bool is_slow(const log_pass_t *pass, const site_t *site, uint64_t duration)
{
    return pass->visitor.on_slow_call != nullptr &&
           duration >= pass->visitor.slow_call_thresholds[site->index] && !site_is_path(site);
}

/* `event` ends a scope, a span, a frame or a lasting marker. */
static void visit_slow_call(const log_pass_t *pass, const event_t *event, off_cpu_times_t off_cpu)
{
    bool has_params = event->kind == EVENT_END || event->kind == EVENT_SPAN;
    slowest_call_t call = {
        .site = event->site,
        .begin = event->begin,
        .end = event->begin + event->duration + event->suspended,
        .duration = event->duration,
        .node_id = pass->node,
        .tid = event->tid,
        .param32 = has_params ? event->param32 : 0,
        .param64 = has_params ? event->param64 : 0,
        .blocked = off_cpu.blocked,
        .preempted = off_cpu.preempted,
        .is_split_estimated = off_cpu.estimate_count > 0,
    };

    pass->visitor.on_slow_call(pass->context, &call, pass->aggregator->paths.nodes,
                               pass->visitor.data);
}

/* --- Scopes --- */

/* `begin` comes from a replay with `durations`. */
static bool is_unfinished(const log_pass_t *pass, const event_t *begin)
{
    uint64_t to = pass->aggregator->analysis->selection.to;

    return (begin->flags & EVENT_UNFINISHED) ||
           (to != 0 && begin->begin + begin->duration + begin->suspended > to);
}

[[gnu::always_inline]] static inline uint32_t find_scope_node(const log_pass_t *pass,
                                                              const event_t *begin)
{
    log_paths_t *paths = &pass->aggregator->paths;

    /* As in stored totals, a scope that never got its name has no node. */
    if (G_UNLIKELY(begin->flags & EVENT_ABANDONED) &&
        begin->site->kind == UCS_PROFILE_TYPE_SCOPE_BEGIN) {
        return pass->node;
    }
    if (G_UNLIKELY(pass->visitor.separates_unfinished) && is_unfinished(pass, begin)) {
        return log_paths_add_unshared_child(paths, pass->node, begin->site, begin->depth);
    }
    return log_paths_find_child(paths, pass->node, begin->site, begin->depth);
}

[[gnu::always_inline]] static inline void handle_begin(log_pass_t *pass, const event_t *event,
                                                       unsigned needs)
{
    log_aggregator_t *aggregator = pass->aggregator;
    stack_frame_t *frame;

    if (G_UNLIKELY(event->depth >= aggregator->stack_capacity)) {
        aggregator->stack_capacity = 2 * (size_t)event->depth + 64;
        aggregator->stack = g_renew(stack_frame_t, aggregator->stack, aggregator->stack_capacity);
    }
    frame = &aggregator->stack[event->depth];
    frame->parent_node = pass->node;
    if (needs & NEEDS_SLOW_CALLS) {
        frame->off_cpu = pass->off_cpu;
    }
    if (needs & NEEDS_SITES) {
        const call_stats_t *stats = get_site_stats(pass, event->site);

        frame->total = stats->total;
        frame->suspended = stats->suspended;
    }
    if (needs & NEEDS_PATHS) {
        pass->node = find_scope_node(pass, event);
    }
}

[[gnu::always_inline]] static inline void
add_scope_to_site(const log_pass_t *pass, const stack_frame_t *frame, const event_t *end)
{
    call_stats_t *stats = get_site_stats(pass, end->site);

    stats->count++;
    stats->total = frame->total + end->duration;
    stats->self += end->self;
    stats->suspended = frame->suspended + end->suspended;
    stats->volume += end->volume;
    stats->self_is_minimum |= (end->flags & EVENT_PARTIAL) != 0;
    call_stats_add_logged(stats, pass->resolution, end->duration);
}

/* Inside a SITE_OTHER node, the enclosing call's total already covers this one. */
[[gnu::always_inline]] static inline void
add_scope_to_node(const log_pass_t *pass, const stack_frame_t *frame, const event_t *end)
{
    path_node_t *node = log_paths_get_node(&pass->aggregator->paths, pass->node);

    node->count++;
    node->total += pass->node != frame->parent_node ? end->duration : 0;
    node->self += end->self;
    if (G_UNLIKELY(pass->resolution != 0)) {
        node->variance = add_coarse_variance(node->variance, end->duration);
    }
}

static off_cpu_times_t get_scope_off_cpu_times(const log_pass_t *pass, const stack_frame_t *frame,
                                               const event_t *end)
{
    if (end->flags & EVENT_PARTIAL) {
        return (off_cpu_times_t){VALUE_UNKNOWN, VALUE_UNKNOWN, 0};
    }
    return (off_cpu_times_t){pass->off_cpu.blocked - frame->off_cpu.blocked,
                             pass->off_cpu.preempted - frame->off_cpu.preempted,
                             pass->off_cpu.estimate_count - frame->off_cpu.estimate_count};
}

[[gnu::always_inline]] static inline void handle_end(log_pass_t *pass, const event_t *event,
                                                     unsigned needs)
{
    const stack_frame_t *frame = &pass->aggregator->stack[event->depth];

    if (G_LIKELY(!(event->flags & EVENT_UNFINISHED))) {
        if (needs & NEEDS_SITES) {
            add_scope_to_site(pass, frame, event);
        }
        if (needs & NEEDS_PATH_TOTALS) {
            add_scope_to_node(pass, frame, event);
        }
        if ((needs & NEEDS_SLOW_CALLS) && is_slow(pass, event->site, event->duration) &&
            event->duration >= pass->resolution) {
            visit_slow_call(pass, event, get_scope_off_cpu_times(pass, frame, event));
        }
    } else if (pass->counts_mismatches && (event->flags & EVENT_ABANDONED)) {
        get_site_stats(pass, event->site)->mismatched++;
    }
    pass->node = frame->parent_node;
}

/* --- Other records --- */

/* `event` ends a span, a frame or a lasting marker. */
static void add_interval(const log_pass_t *pass, const event_t *event)
{
    if (pass->visitor.on_site != nullptr) {
        call_stats_t *stats = get_site_stats(pass, event->site);

        call_stats_add_interval(stats, event->duration);
        stats->volume += event->volume;
    }
    if (is_slow(pass, event->site, event->duration)) {
        visit_slow_call(pass, event, (off_cpu_times_t){});
    }
}

/* A scope that ended out of order, or a long call that was not sampled, is logged as one SPAN
 * record. The log does not tell its inner scopes, and only the latter lies inside the open ones. */
static void add_unnested_scope(log_pass_t *pass, const event_t *event)
{
    uint32_t innermost_node = pass->node;
    bool is_nested = pass->context->process->is_sampled;

    if (pass->visitor.on_site != nullptr) {
        call_stats_t *stats = get_site_stats(pass, event->site);

        stats->count++;
        stats->total += event->duration;
        stats->volume += event->volume;
        stats->self_is_minimum = true;
        call_stats_add_logged(stats, 0, event->duration);
    }
    if (pass->needs & NEEDS_PATHS) {
        log_paths_t *paths = &pass->aggregator->paths;

        pass->node = log_paths_find_child(paths, is_nested ? innermost_node : 0, event->site,
                                          is_nested ? event->depth : 0);
        log_paths_get_node(paths, pass->node)->count++;
        log_paths_get_node(paths, pass->node)->total += event->duration;
    }
    if (is_slow(pass, event->site, event->duration)) {
        visit_slow_call(pass, event, (off_cpu_times_t){VALUE_UNKNOWN, VALUE_UNKNOWN, 0});
    }
    pass->node = innermost_node;
}

/* A lasting marker's record has no duration: the next marker or the end of the thread ends it. */
static void end_lasting_marker(const log_pass_t *pass, uint64_t time, uint32_t tid)
{
    if (pass->marker != nullptr) {
        add_interval(pass, &(event_t){.kind = EVENT_MARKER,
                                      .site = pass->marker,
                                      .begin = pass->marker_begin,
                                      .duration = subtract_saturating(time, pass->marker_begin),
                                      .tid = tid});
    }
}

static void visit_counter(const log_pass_t *pass, const event_t *event)
{
    const process_t *process = pass->context->process;
    counter_number_t number = {event->param32, {.unsigned_integer = event->param64}};
    counter_totals_t totals = {event->site,
                               1,
                               number,
                               number,
                               number,
                               estimate_logged_time(event->time, event->site, process),
                               .is_partial = process->is_sampled};

    pass->visitor.on_counter(&totals, pass->visitor.data);
}

static void handle_other_event(log_pass_t *pass, const event_t *event)
{
    switch (event->kind) {
    case EVENT_GAP:
        pass->marker = nullptr; /* its end may be in the gap */
        return;
    case EVENT_MESSAGE:
        return; /* its call counts */
    case EVENT_CONTEXT_SWITCH:
        pass->off_cpu.preempted += event->param32 != 0 ? event->duration : 0;
        pass->off_cpu.blocked += event->param32 == 0 ? event->duration : 0;
        pass->off_cpu.estimate_count += event->volume != 0;
        return;
    case EVENT_STRAY:
        get_site_stats(pass, event->site)->mismatched++;
        return;
    case EVENT_MARKER:
        if (event->param32 == UCS_PROFILE_REACH_LASTING) {
            end_lasting_marker(pass, event->time, event->tid);
            pass->marker = event->site;
            pass->marker_begin = event->time;
        }
        break;
    case EVENT_COUNTER:
        if (pass->visitor.on_counter != nullptr) {
            visit_counter(pass, event);
        }
        break;
    case EVENT_SPAN:
    case EVENT_FRAME:
        if (!event_ends_interval(event)) {
            return; /* the first frame record only begins a frame */
        }
        if (site_is_scope(event->site)) {
            add_unnested_scope(pass, event);
            return;
        }
        add_interval(pass, event);
        break;
    default:
        break;
    }
    if (pass->visitor.on_site != nullptr) {
        get_site_stats(pass, event->site)->count++;
    }
}

/* --- One pass --- */

static uint32_t get_event_kinds(const log_pass_t *pass)
{
    const uint32_t timed = EVENTS_OF_SCOPES | EVENT_BIT(EVENT_SPAN) | EVENT_BIT(EVENT_FRAME) |
                           EVENT_BIT(EVENT_MARKER) | EVENT_BIT(EVENT_GAP);
    const uint32_t counted = EVENTS_OF_REQUESTS | EVENT_BIT(EVENT_SAMPLE) | EVENT_BIT(EVENT_ARG) |
                             EVENT_BIT(EVENT_COUNTER);
    const totals_visitor_t *visitor = &pass->visitor;

    return (visitor->on_site != nullptr ? timed | counted : 0) |
           (visitor->on_paths != nullptr ? EVENTS_OF_SCOPES | EVENT_BIT(EVENT_SPAN) : 0) |
           (visitor->on_counter != nullptr ? EVENT_BIT(EVENT_COUNTER) : 0) |
           (visitor->on_slow_call != nullptr ? timed | EVENT_BIT(EVENT_CONTEXT_SWITCH) : 0) |
           (pass->counts_mismatches ? EVENT_BIT(EVENT_STRAY) : 0);
}

[[gnu::always_inline]] static inline void handle_events(log_pass_t *pass, replay_t *replay,
                                                        unsigned needs)
{
    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        if (event->kind == EVENT_BEGIN) {
            handle_begin(pass, event, needs);
        } else if (event->kind == EVENT_END) {
            handle_end(pass, event, needs);
        } else {
            handle_other_event(pass, event);
        }
    }
}

/* A constant `needs` removes the tests of it from the loop, for the tree, summary and slowest. */
static void run_pass(log_pass_t *pass, replay_t *replay)
{
    if (pass->needs == NEEDS_PATH_TOTALS) {
        handle_events(pass, replay, NEEDS_PATH_TOTALS);
    } else if (pass->needs == (NEEDS_SITES | NEEDS_PATH_TOTALS)) {
        handle_events(pass, replay, NEEDS_SITES | NEEDS_PATH_TOTALS);
    } else if (pass->needs == NEEDS_SLOW_CALLS) {
        handle_events(pass, replay, NEEDS_SLOW_CALLS);
    } else {
        handle_events(pass, replay, pass->needs);
    }
}

static void visit_sites(log_aggregator_t *aggregator, const process_t *process,
                        const totals_visitor_t *visitor)
{
    stats_table_t *table = &aggregator->sites;

    for (guint i = 0; i < table->used_indices->len; i++) {
        uint32_t index = g_array_index(table->used_indices, uint32_t, i);
        g_auto(call_stats_t) stats = stats_handle_steal(&table->handles[index]);

        stats.lacks_overhead = stats.timed > 0 && process->scope_cost == 0;
        /* A sampled log lacks inner calls, whose time would count as self time. */
        stats.is_partial = process->is_sampled;
        stats.lacks_self |= process->is_sampled;
        stats.lacks_overhead |= process->is_sampled;
        if (!site_is_path(process->profile->sites[index])) {
            visitor->on_site(&(site_totals_t){process->profile->sites[index], .aggregated = &stats},
                             visitor->data);
        }
    }
    stats_table_reset(table);
}

void log_aggregator_visit(log_aggregator_t *aggregator, const thread_context_t *context,
                          const totals_visitor_t *visitor)
{
    const analysis_t *analysis = aggregator->analysis;
    log_pass_t pass = {
        aggregator,
        context,
        *visitor,
        .needs = (visitor->on_site != nullptr ? NEEDS_SITES : 0) |
                 (visitor->on_paths != nullptr ? NEEDS_PATH_TOTALS : 0) |
                 (visitor->on_slow_call != nullptr ? NEEDS_SLOW_CALLS : 0),
        .counts_mismatches = visitor->on_site != nullptr &&
                             !analysis_uses_stored_mismatches(analysis, context->process),
        .resolution = process_get_log_resolution(context->process),
    };
    replay_options_t options = {.kinds = get_event_kinds(&pass),
                                .durations = visitor->separates_unfinished,
                                .pinned = visitor->on_slow_call != nullptr,
                                .paths = true,
                                .from = analysis->selection.from,
                                .to = analysis->selection.to};
    g_autoptr(replay_t) replay = replay_context(context, &options);

    log_paths_reset(&aggregator->paths);
    run_pass(&pass, replay);
    if (context->finished && (options.to == 0 || context->end <= options.to)) {
        end_lasting_marker(&pass, context->end, context->tid);
    }
    if (visitor->on_site != nullptr) {
        visit_sites(aggregator, context->process, visitor);
    }
    if (visitor->on_paths != nullptr) {
        visitor->on_paths(context, aggregator->paths.nodes, visitor->data);
    }
}

GArray *log_read_open_scopes(const thread_context_t *context, uint64_t to)
{
    replay_options_t options = {EVENTS_OF_SCOPES,
                                .from = context->process->has_seekable_log ? to : 0, .to = to};
    g_autoptr(replay_t) replay = replay_context(context, &options);
    GArray *scopes = g_array_new(false, false, sizeof(open_scope_t));

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        if (event->kind == EVENT_BEGIN) {
            open_scope_t scope = {.site = event->site, .begin = event->begin};

            g_array_append_val(scopes, scope);
        } else if (!(event->flags & (EVENT_OPEN | EVENT_LATER))) {
            g_array_set_size(scopes, scopes->len - 1);
        }
    }
    return scopes;
}
