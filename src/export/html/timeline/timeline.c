/* The page as a sink of the timeline model. The timeline is built twice: the first pass counts the
 * items, which lets the second select those that fit the budgets. */
#include "export/html/timeline/timeline.h"

#include "export/html/timeline/arrows.h"
#include "export/html/timeline/counter_series.h"
#include "export/html/timeline/details.h"
#include "export/html/timeline/downsampling.h"
#include "export/html/timeline/ref_index.h"
#include "text/number_format.h"
#include "timeline/timeline.h"

#define STATE_SITE(text, rgb) \
    {.index = SITE_OTHER, .name = (text), .file = "", .function = "", .domain = "", .color = (rgb)}

/* Every item on the page has a site. */
static const site_t state_sites[] = {[THREAD_BLOCKED] = STATE_SITE("blocked", 0x9aa3b2),
                                     [THREAD_PREEMPTED] = STATE_SITE("preempted", 0xe5766c),
                                     [THREAD_SUSPENDED] = STATE_SITE("suspended", 0xb8bfca)};
static const site_t estimated_state_sites[] = {
    [THREAD_BLOCKED] = STATE_SITE("blocked (estimated)", 0x9aa3b2),
    [THREAD_PREEMPTED] = STATE_SITE("preempted (estimated)", 0xe5766c)};

typedef struct {
    trace_sink_t sink;
    bool is_counting; /* in the first pass */
    group_table_t groups;
    downsampler_t *downsampler;
    ref_index_t *refs;
    details_t details;
    counter_table_t *counters;
    uint64_t too_deep_count;

    /* A bit for each request, in the order of processes and request numbers: whether the first pass
     * made an item of it. Only those need steps, and a million others may never be freed. */
    GArray *request_bits;
    uint64_t first_request_bit; /* of the current process */
    uint64_t request_count;
    bool is_referenced_record; /* the latest request record belongs to a call reference */
    arrow_list_t arrows;
} html_timeline_t;

static uint64_t get_request_bit(const html_timeline_t *timeline, const trace_request_t *request)
{
    return timeline->first_request_bit + request->matched.number;
}

static void set_bit(GArray *bits, uint64_t index)
{
    if (index / 8 >= bits->len) {
        g_array_set_size(bits, index / 8 + 1);
    }
    g_array_index(bits, uint8_t, index / 8) |= 1U << index % 8;
}

static bool is_bit_set(const GArray *bits, uint64_t index)
{
    return index / 8 < bits->len && (g_array_index(bits, uint8_t, index / 8) >> index % 8 & 1);
}

static void add_track(trace_sink_t *sink, trace_track_t *track)
{
    html_timeline_t *timeline = (html_timeline_t *)sink;

    if (track->kind == TRACK_PROCESS) {
        timeline->first_request_bit = timeline->request_count;
        ref_index_start_process(timeline->refs, track->process);
    } else if (track->kind == TRACK_COUNTER && !timeline->is_counting) {
        counter_table_add_track(timeline->counters, track);
    }
}

static void handle_request_record(trace_sink_t *sink, trace_request_t *request,
                                  const event_t *record)
{
    html_timeline_t *timeline = (html_timeline_t *)sink;

    timeline->request_count += request->matched.is_fresh;
    timeline->is_referenced_record = ref_index_match_record(timeline->refs, record);
    if (!timeline->is_counting &&
        is_bit_set(timeline->request_bits, get_request_bit(timeline, request))) {
        request->sink_data = request_steps_append(request->sink_data, record);
    }
}

/* Takes the END of a request. One that is incomplete is shown only if a table refers to it, and
 * add_remaining_refs() adds all that a table refers to. */
static void add_request(html_timeline_t *timeline, const trace_event_t *end)
{
    const trace_request_t *request = end->request;
    const process_t *process = end->track->process;
    group_t *group = timeline->groups.by_process[process->index];
    item_t item = {request->matched.site, end->begin, end->time, .self_time = VALUE_UNKNOWN};
    item_list_t *list;

    if (end->end_reason != 0 || !request->matched.is_complete || timeline->is_referenced_record) {
        return;
    }
    list = group_table_get_list(&timeline->groups, group, CATEGORY_REQUESTS);
    if (timeline->is_counting) {
        set_bit(timeline->request_bits, get_request_bit(timeline, request));
        downsampler_count(timeline->downsampler, group, &item);
    } else if (downsampler_select(timeline->downsampler, group, list, &item)) {
        details_add_request(&timeline->details, &item, VALUE_UNKNOWN, process,
                            request->matched.address, request->sink_data);
        item_list_append(list, &item);
    }
}

/* Call references and scopes that are still open are exempt from downsampling. */
static inline void add_item(html_timeline_t *timeline, group_t *group, item_category_t category,
                            item_t *item, const trace_event_t *event)
{
    item_list_t *list = group_table_get_list(&timeline->groups, group, category);
    uint64_t ref;

    if (timeline->is_counting) {
        downsampler_count(timeline->downsampler, group, item);
        return;
    }
    ref = ref_index_match_slice(timeline->refs, group->context, item);
    if (ref != VALUE_UNKNOWN || (item->flags & ITEM_OPEN) ||
        downsampler_select(timeline->downsampler, group, list, item)) {
        details_add_event(&timeline->details, item, ref, event);
        item_list_append(list, item);
    }
}

static uint32_t get_end_flags(unsigned end_reason)
{
    static_assert(ITEM_OPEN == EVENT_OPEN << 1 && ITEM_ABANDONED == EVENT_ABANDONED << 1 &&
                  ITEM_CUT == EVENT_CUT << 1 && ITEM_LATER == EVENT_LATER << 1);
    return end_reason << 1;
}

static inline void add_slice(html_timeline_t *timeline, group_t *group, const trace_event_t *end)
{
    const event_t *source = end->source;
    item_t item = {end->name->site, end->begin, MAX(end->begin, end->time),
                   .self_time = VALUE_UNKNOWN, .flags = get_end_flags(end->end_reason)};
    item_category_t category;

    if (end->state != THREAD_RUNNING) {
        bool is_estimate = end->state != THREAD_SUSPENDED && source->volume != 0;

        item.site = &(is_estimate ? estimated_state_sites : state_sites)[end->state];
        category = CATEGORY_OFF_CPU;
    } else if (end->track == end->origin) {
        if (source->depth >= MAX_PAGE_DEPTH) {
            timeline->too_deep_count += timeline->is_counting;
            return;
        }
        if (!(source->flags & (EVENT_PARTIAL | EVENT_UNFINISHED))) {
            item.self_time = source->self;
        }
        category = CATEGORY_SCOPES + source->depth;
    } else if (end->track->kind == TRACK_CPUS) {
        return;
    } else {
        category = end->track->kind == TRACK_SPANS    ? CATEGORY_SPANS
                   : end->track->kind == TRACK_FRAMES ? CATEGORY_FRAMES
                                                      : CATEGORY_LASTING_MARKERS;
    }
    add_item(timeline, group, category, &item, end);
}

static void add_instant(html_timeline_t *timeline, group_t *group, const trace_event_t *instant)
{
    const event_t *source = instant->source;
    trace_track_kind_t track_kind = instant->track->kind;
    item_t item = {source->site, instant->time, instant->time, .self_time = VALUE_UNKNOWN,
                   .flags = ITEM_INSTANT | (source->kind == EVENT_STRAY ? ITEM_ABANDONED : 0) |
                            (source->kind == EVENT_LOST_END ? ITEM_CUT : 0) |
                            (track_kind == TRACK_PROCESS ? ITEM_OF_PROCESS : 0) |
                            (track_kind == TRACK_RUN ? ITEM_OF_RUN : 0)};

    if (source->kind == EVENT_GAP) {
        if (!timeline->is_counting) {
            group_add_gap(group, source);
        }
    } else if (track_kind != TRACK_FRAMES) {
        add_item(timeline, group,
                 source->kind == EVENT_MARKER ? CATEGORY_MARKERS : CATEGORY_INSTANTS, &item,
                 instant);
    }
}

/* The other events without an origin are pauses and notices, which the page takes from the
 * description of the process. */
static void add_event(trace_sink_t *sink, const trace_event_t *event)
{
    html_timeline_t *timeline = (html_timeline_t *)sink;
    group_t *group;

    if (event->track->kind == TRACK_COUNTER) {
        counter_table_add_event(timeline->counters, event);
    } else if (event->message != nullptr) {
        if (!timeline->is_counting) {
            arrow_list_add(&timeline->arrows, &timeline->groups, event->message);
        }
    } else if (event->track->kind == TRACK_REQUESTS) {
        add_request(timeline, event);
    } else if (event->origin != nullptr &&
               (group = timeline->groups.by_context[event->origin->context->index]) != nullptr) {
        if (event->kind == TRACE_END) {
            add_slice(timeline, group, event);
        } else {
            add_instant(timeline, group, event);
        }
    }
}

/* Adds the referenced requests, and the referenced calls that no log holds. */
static void add_remaining_refs(html_timeline_t *timeline, const GArray *call_refs)
{
    for (unsigned i = 0; i < call_refs->len; i++) {
        const call_ref_t *ref = &g_array_index(call_refs, call_ref_t, i);
        group_t *group = timeline->groups.by_process[ref->process->index];
        item_category_t category = CATEGORY_SPANS;
        item_t item = {ref->site, ref->begin, ref->end, .self_time = VALUE_UNKNOWN,
                       .flags = ref->is_open ? ITEM_OPEN : 0};

        if (call_ref_is_request(ref)) {
            category = CATEGORY_REQUESTS;
            details_add_request(&timeline->details, &item, i, ref->process, ref->address,
                                ref_index_get_steps(timeline->refs, i));
        } else {
            if (ref->context != nullptr) {
                category = ref->is_stall ? CATEGORY_STALLS : CATEGORY_FROM_TOTALS;
                group = timeline->groups.by_context[ref->context->index];
            }
            if (group == nullptr || ref_index_is_matched(timeline->refs, i)) {
                continue;
            }
            details_add_ref(&timeline->details, &item, i);
        }
        item_list_append(group_table_get_list(&timeline->groups, group, category), &item);
    }
}

static void collect_items(html_timeline_t *timeline, const analysis_t *analysis,
                          const GArray *call_refs)
{
    timeline->is_counting = true;
    timeline_build(analysis, &timeline->sink);
    downsampler_compute_cutoffs(timeline->downsampler);
    timeline->is_counting = false;
    timeline->request_count = 0;
    timeline_build(analysis, &timeline->sink);
    add_remaining_refs(timeline, call_refs);
}

static void add_timeline_notes(const html_timeline_t *timeline, page_data_t *data)
{
    coverage_t coverage = coverage_compute(data->analysis, nullptr);

    notes_add_sampled_logs(data->notes, data->analysis, &coverage);
    downsampler_add_note(timeline->downsampler, data->notes);
    if (timeline->too_deep_count > 0) {
        notes_add(data->notes, "%s calls more than %d deep are not drawn.",
                  COUNT_TEXT(timeline->too_deep_count), MAX_PAGE_DEPTH);
    }
}

void put_timeline(page_data_t *data, const GArray *call_refs)
{
    const analysis_t *analysis = data->analysis;
    html_timeline_t timeline = {
        .sink = {add_track, add_event, .handle_request_record = handle_request_record,
                 .takes_whole_slices = true, .includes_idle_time = true, .includes_pinned = true,
                 .omits_inflight = true, .omits_stalls = true},
        .refs = ref_index_new(call_refs, analysis->profile),
        .counters = counter_table_new(data),
        .request_bits = g_array_new(FALSE, TRUE, sizeof(uint8_t))};

    group_table_init(&timeline.groups, data, call_refs);
    details_init(&timeline.details, data, &timeline.groups);
    timeline.downsampler = downsampler_new(data, &timeline.groups, call_refs);
    collect_items(&timeline, analysis, call_refs);
    add_timeline_notes(&timeline, data);

    data_begin_object(data, "timeline");
    data_put_nonzero(data, "from", analysis->selection.from);
    data_put_nonzero(data, "to", analysis->selection.to);
    group_table_put(&timeline.groups, data);
    details_put(&timeline.details, data);
    counter_table_put(timeline.counters, data);
    arrow_list_finish(&timeline.arrows, data);
    data_put_notes(data);
    data_end_object(data);

    downsampler_free(timeline.downsampler);
    details_clear(&timeline.details);
    group_table_clear(&timeline.groups);
    g_array_unref(timeline.request_bits);
    counter_table_free(timeline.counters);
    ref_index_free(timeline.refs);
}
