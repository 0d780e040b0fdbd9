/* Fills in a process_t from its sections. */
#include "reader/index/process_index.h"

#include "reader/index/metadata.h"

static section_t *get_primary(const indexed_process_t *process, guint epoch_index)
{
    return g_array_index(process->epochs, epoch_t, epoch_index).primary;
}

static void set_capabilities(process_t *model)
{
    bool is_native = model->ucx_format == 0;

    model->mode_variable = is_native ? "PROFILE_MODE" : "UCX_PROFILE_MODE";
    model->has_call_paths = is_native;
    model->has_histograms = is_native;
    model->has_self_times = is_native;
    model->has_slowest_calls = is_native;
    model->has_request_totals = is_native;
    model->has_inflight = is_native;
    model->has_mismatch_counts = is_native;
    model->has_overwritten_count = is_native;
    model->has_start_time = is_native;
    model->has_seekable_log = is_native;
}

static void copy_process_entry(process_t *model, const section_t *section)
{
    const uint64_t *numbers = section->process_entry.numbers;

    model->path = section->path;
    model->run = section->run;
    model->pid = (uint32_t)numbers[UCSPROF_PROCESS_PID];
    model->parent_pid = (uint32_t)numbers[UCSPROF_PROCESS_PARENT];
    model->pid_namespace = numbers[UCSPROF_PROCESS_PID_NAMESPACE];
    model->rank = (int64_t)MIN(numbers[UCSPROF_PROCESS_RANK], INT64_MAX) - 1;
    model->job = section_get_string(section, UCSPROF_PROCESS_JOB);
    model->job_size = (uint32_t)numbers[UCSPROF_PROCESS_JOB_SIZE];
    model->host = section_get_string(section, UCSPROF_PROCESS_HOST);
    model->command = section_get_string(section, UCSPROF_PROCESS_COMMAND);
    model->program = section_get_string(section, UCSPROF_PROCESS_PROGRAM);
    model->filter = section_get_string(section, UCSPROF_PROCESS_FILTER);
    model->mode = (unsigned)numbers[UCSPROF_PROCESS_MODE];
    model->extra = (unsigned)numbers[UCSPROF_PROCESS_EXTRA];
    model->clock = (ucsprof_clock_t)MIN(numbers[UCSPROF_PROCESS_CLOCK], UCSPROF_CLOCK_SAMPLED);
    model->is_sampled = model->clock == UCSPROF_CLOCK_SAMPLED;
    model->log_size = numbers[UCSPROF_PROCESS_LOG_SIZE];
    model->ucx_format = (unsigned)numbers[UCSPROF_PROCESS_UCX_FORMAT];
    model->ended = (ucsprof_ended_t)MIN(numbers[UCSPROF_PROCESS_ENDED], UCSPROF_ENDED_SNAPSHOT);
    model->end_is_minimum = section->end_entry[UCSPROF_END_AT_LEAST] != 0;
    model->may_be_stale = section->end_entry[UCSPROF_END_STALE] != 0;
    model->has_restarted = numbers[UCSPROF_PROCESS_RESTARTED] != 0;
    model->has_history = numbers[UCSPROF_PROCESS_HISTORY] != 0;
    set_capabilities(model);
}

static void init_metadata(indexed_process_t *process)
{
    const section_t *section = process->latest;
    string_pool_t *strings = section->services->strings;

    process->metadata = g_array_new(FALSE, FALSE, sizeof(metadata_entry_t));
    metadata_parse(section_get_string(section, UCSPROF_PROCESS_METADATA), UCSPROF_SEPARATORS "\n",
                   strings, process->metadata);
    metadata_parse(section_get_string(section, UCSPROF_PROCESS_UCX_VARIABLES), " ", strings,
                   process->metadata);
    process->model.metadata = (const metadata_entry_t *)(void *)process->metadata->data;
    process->model.metadata_count = process->metadata->len;
}

static void init_timebase(indexed_process_t *process)
{
    g_autoptr(GArray) points = g_array_new(FALSE, FALSE, sizeof(ucsprof_sync_point_t));

    for (guint i = 0; i < process->sections->len; i++) {
        const GArray *own = ((const section_t *)process->sections->pdata[i])->sync_points;

        g_array_append_vals(points, own->data, own->len);
    }
    if (process->sections->len > 1) {
        g_array_sort(points, compare_sync_points);
    }
    timebase_init(&process->timebase, points);
}

static void add_up_counts(indexed_process_t *process)
{
    process_t *model = &process->model;

    for (guint i = 0; i < process->epochs->len; i++) {
        model->dropped += section_get_number(get_primary(process, i), UCSPROF_PROCESS_DROPPED);
    }
    for (size_t i = 0; i < model->context_count; i++) {
        const thread_context_t *context = model->contexts[i];

        model->threads += context->threads;
        model->records += context->records;
        model->logged += context->logged;
        model->pinned += context->pinned;
        model->overwritten += context->overwritten;
        model->dropped += context->dropped;
        model->lost += context->lost;
        model->mismatched += context->mismatched;
    }
}

indexed_process_t *indexed_process_new(profile_t *profile, GPtrArray *sections,
                                       GPtrArray *duplicates)
{
    indexed_process_t *process = g_new0(indexed_process_t, 1);
    process_t *model = &process->model;

    process->epochs = group_sections_by_epoch(sections, duplicates);
    process->sections = sections;
    process->latest = get_primary(process, process->epochs->len - 1);
    process->pauses = g_array_new(FALSE, FALSE, sizeof(pause_interval_t));
    g_ptr_array_set_free_func(sections, (GDestroyNotify)section_free);

    model->profile = profile;
    model->file_count = sections->len;
    copy_process_entry(model, process->latest);
    for (guint i = 0; i < sections->len; i++) {
        section_t *section = sections->pdata[i];

        section->process_damaged = &model->damaged;
        model->damaged |= section_is_damaged(section);
        model->is_truncated |= section->damage.is_truncated;
    }
    init_metadata(process);
    init_timebase(process);
    context_index_init(&process->contexts, model, &process->timebase, process->epochs);
    model->contexts = (thread_context_t **)process->contexts.contexts->pdata;
    model->context_count = process->contexts.contexts->len;
    add_up_counts(process);
    return process;
}

void indexed_process_free(indexed_process_t *process)
{
    g_free(process->bucket_map);
    g_array_unref(process->pauses);
    g_array_unref(process->metadata);
    context_index_clear(&process->contexts);
    timebase_clear(&process->timebase);
    g_array_unref(process->epochs);
    g_ptr_array_unref(process->sections);
    g_free(process);
}

static uint64_t get_end_ticks(const indexed_process_t *process, const section_t *section)
{
    return section->end_entry[UCSPROF_END_TIME] ?: process->timebase.last_ticks;
}

uint64_t indexed_process_get_real_end(const indexed_process_t *process)
{
    const timebase_t *timebase = &process->timebase;
    uint64_t ticks =
        subtract_saturating(get_end_ticks(process, process->latest), timebase->first.ticks);

    return timebase->first.realtime + timebase_get_duration(timebase, ticks);
}

/* A pause that spans a reset is listed in both epochs, so overlapping intervals are joined. */
static void append_pause(GArray *pauses, pause_interval_t pause)
{
    pause_interval_t *last =
        pauses->len > 0 ? &g_array_index(pauses, pause_interval_t, pauses->len - 1) : nullptr;

    if (last != nullptr && pause.begin <= last->end) {
        last->end = MAX(last->end, pause.end);
    } else if (pause.begin < pause.end) {
        g_array_append_val(pauses, pause);
    }
}

static void read_pauses(indexed_process_t *process, section_t *section)
{
    const timebase_t *timebase = &process->timebase;
    g_auto(entry_iterator_t) entries =
        entry_iterator_create(section_get_chunks(section), UCSPROF_CHUNK_PAUSES, timebase);
    uint64_t end = section == process->latest
                       ? process->model.end
                       : timebase_get_time(timebase, get_end_ticks(process, section));
    uint64_t entry_count = 0;

    for (; entry_iterator_next(&entries); entry_count++) {
        uint64_t begin = entry_get_time(&entries, UCSPROF_PAUSE_BEGIN);
        uint64_t resume = entry_get_number(&entries, UCSPROF_PAUSE_END) != 0
                              ? entry_get_time(&entries, UCSPROF_PAUSE_END)
                              : end;

        append_pause(process->pauses, (pause_interval_t){MAX(begin, process->model.start),
                                                         MIN(resume, process->model.end)});
    }
    process->model.omitted_pause_count +=
        subtract_saturating(section_get_number(section, UCSPROF_PROCESS_PAUSE_COUNT), entry_count);
}

/* `field` holds thousandths of a tick. */
static double get_cost_ns(const indexed_process_t *process, unsigned field)
{
    return (double)section_get_number(process->latest, field) * process->timebase.ns_per_tick /
           1000;
}

void indexed_process_set_times(indexed_process_t *process)
{
    const timebase_t *timebase = &process->timebase;
    const section_t *first = get_primary(process, 0);
    process_t *model = &process->model;

    model->unrecorded_time =
        timebase_get_duration(timebase, process->latest->end_entry[UCSPROF_END_UNRECORDED]);
    model->scope_cost = get_cost_ns(process, UCSPROF_PROCESS_SCOPE_COST);
    model->request_cost = get_cost_ns(process, UCSPROF_PROCESS_REQUEST_COST);
    model->tick_delay = timebase_get_duration(
        timebase, section_get_number(process->latest, UCSPROF_PROCESS_TICK_DELAY));
    model->start = timebase_get_time(
        timebase, first->has_process_entry ? section_get_number(first, UCSPROF_PROCESS_START)
                                           : timebase->first.ticks);
    model->end = timebase_get_time(timebase, get_end_ticks(process, process->latest));
    model->end = MAX(model->end, model->start);
    context_index_set_times(&process->contexts, model);
    g_array_set_size(process->pauses, 0);
    for (guint i = 0; i < process->epochs->len; i++) {
        read_pauses(process, get_primary(process, i));
    }
    model->pauses = (const pause_interval_t *)(void *)process->pauses->data;
    model->pause_count = process->pauses->len;
}

const thread_context_t *process_find_context(const process_t *process, uint32_t tid, uint64_t time)
{
    return context_index_find_thread(&get_indexed_process(process)->contexts, tid, time);
}
