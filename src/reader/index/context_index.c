/* Assigns chunks to thread contexts, and accounts for every record: as logged, overwritten, dropped
 * or lost. Each epoch is counted separately, and the counts are then added up. */
#include "reader/index/context_index.h"

#include "format/live.h"

/* One thread context within one epoch. */
typedef struct {
    uint32_t serial;
    const context_entry_t *entry; /* or nullptr if only its chunks are known */
    const section_t *entry_section;
    chunk_range_t totals;
    log_ref_t *const *logs;
    size_t log_count;
    uint64_t threads;
    uint64_t records;
    uint64_t dropped;
    uint64_t mismatched;
    uint64_t untimed_calls;
} epoch_context_t;

/* The state of context_index_init(). */
typedef struct {
    context_index_t *index;
    process_t *process;
    const timebase_t *timebase;
    GHashTable *contexts_by_serial; /* to indexed_context_t */
    const epoch_t *epoch;
    GPtrArray *parts; /* the epoch_context_t of `epoch` */
    GHashTable *parts_by_serial;
    GPtrArray *running_threads; /* the serials of those that ran at the end of the previous epoch */
} builder_t;

bool log_ref_follows(const log_ref_t *log, const log_ref_t *previous)
{
    return previous != nullptr && log->log.sequence == previous->log.sequence + 1 &&
           log->first_record <= log_ref_get_end_record(previous) &&
           log_ref_is_same_epoch(log, previous);
}

static epoch_context_t *get_epoch_context(builder_t *builder, uint32_t serial)
{
    epoch_context_t *part = g_hash_table_lookup(builder->parts_by_serial, GUINT_TO_POINTER(serial));

    if (part == nullptr) {
        part = g_new(epoch_context_t, 1);
        *part = (epoch_context_t){.serial = serial, .threads = 1};
        g_hash_table_insert(builder->parts_by_serial, GUINT_TO_POINTER(serial), part);
        g_ptr_array_add(builder->parts, part);
    }
    return part;
}

static void collect_chunks(builder_t *builder)
{
    chunk_range_t all = section_get_chunks(builder->epoch->primary);
    log_ref_t *const *logs = (log_ref_t *const *)builder->epoch->logs->pdata;

    for (size_t i = 0; i < all.count; i++) {
        if (chunk_kind_is_per_context(all.chunks[i].header.kind)) {
            epoch_context_t *part = get_epoch_context(builder, all.chunks[i].header.context);

            if (part->totals.count++ == 0) {
                part->totals = (chunk_range_t){all.section, &all.chunks[i], 1};
            }
        }
    }
    for (guint i = 0; i < builder->epoch->logs->len; i++) {
        epoch_context_t *part = get_epoch_context(builder, logs[i]->chunk.header.context);

        if (part->log_count++ == 0) {
            part->logs = &logs[i];
        }
    }
}

static bool has_own_totals(const builder_t *builder, const epoch_context_t *part)
{
    return part->entry != nullptr && !part->entry->is_past &&
           part->entry_section == builder->epoch->primary;
}

/* The primary section's CONTEXT entry wins, and else the latest entry. Other sections only describe
 * contexts whose log chunks they add. */
static void collect_entries(builder_t *builder, const section_t *section)
{
    bool is_primary = section == builder->epoch->primary;

    for (guint i = 0; i < section->context_entries->len; i++) {
        const context_entry_t *entry = &g_array_index(section->context_entries, context_entry_t, i);
        epoch_context_t *part = is_primary ? get_epoch_context(builder, entry->serial)
                                           : g_hash_table_lookup(builder->parts_by_serial,
                                                                 GUINT_TO_POINTER(entry->serial));

        if (part != nullptr &&
            (is_primary ? !has_own_totals(builder, part) : part->entry == nullptr)) {
            part->entry = entry;
            part->entry_section = section;
            part->threads = entry->numbers[UCSPROF_CONTEXT_THREADS];
            part->records = entry->numbers[UCSPROF_CONTEXT_RECORDS];
            part->dropped = entry->numbers[UCSPROF_CONTEXT_DROPPED];
            part->mismatched = entry->numbers[UCSPROF_CONTEXT_MISMATCHED];
            part->untimed_calls = entry->numbers[UCSPROF_CONTEXT_UNTIMED_CALLS];
        }
    }
}

static bool is_retired(const epoch_context_t *part)
{
    return part->entry != nullptr &&
           part->entry->numbers[UCSPROF_CONTEXT_KIND] >= UCSPROF_CONTEXT_IS_RETIRED;
}

/* A context that has a log but no totals of its own has been retired, so the retired context's
 * counts include it. They must not count it a second time. */
static void subtract_past_contexts(const builder_t *builder, epoch_context_t *retired)
{
    for (guint i = 0; i < builder->parts->len; i++) {
        const epoch_context_t *past = builder->parts->pdata[i];

        if (past != retired && !has_own_totals(builder, past)) {
            retired->threads = subtract_saturating(retired->threads, past->threads);
            retired->records = subtract_saturating(retired->records, past->records);
            retired->dropped = subtract_saturating(retired->dropped, past->dropped);
            retired->mismatched = subtract_saturating(retired->mismatched, past->mismatched);
            retired->untimed_calls =
                subtract_saturating(retired->untimed_calls, past->untimed_calls);
        }
    }
}

/* A thread that ran at the end of the previous epoch, and that this epoch lacks, has been retired
 * since. It already counts as a thread through its own context. */
static void subtract_earlier_threads(const builder_t *builder, epoch_context_t *retired)
{
    for (guint i = 0; i < builder->running_threads->len; i++) {
        if (!g_hash_table_contains(builder->parts_by_serial, builder->running_threads->pdata[i])) {
            retired->threads = subtract_saturating(retired->threads, 1);
        }
    }
}

static void free_context(void *pointer)
{
    indexed_context_t *context = pointer;

    g_ptr_array_unref(context->logs);
    g_array_unref(context->totals);
    g_free(context);
}

static indexed_context_t *get_context(builder_t *builder, uint32_t serial)
{
    indexed_context_t *context =
        g_hash_table_lookup(builder->contexts_by_serial, GUINT_TO_POINTER(serial));

    if (context == nullptr) {
        context = g_new(indexed_context_t, 1);
        *context = (indexed_context_t){
            .model = {.process = builder->process, .serial = serial, .name = "", .group = ""},
            .timebase = builder->timebase,
            .totals = g_array_new(FALSE, FALSE, sizeof(chunk_range_t)),
            .logs = g_ptr_array_new(),
        };
        g_hash_table_insert(builder->contexts_by_serial, GUINT_TO_POINTER(serial), context);
        g_ptr_array_add(builder->index->contexts, context);
    }
    return context;
}

static void set_identity(const builder_t *builder, indexed_context_t *context,
                         const epoch_context_t *part, bool is_last_epoch)
{
    const context_entry_t *entry = part->entry;

    if (entry == nullptr) {
        if (context->start_ticks == 0 && part->log_count > 0) {
            context->start_ticks = part->logs[0]->log.time;
            context->model.tid = part->logs[0]->log.tid;
        }
        return;
    }
    context->start_ticks = context->start_ticks ?: entry->numbers[UCSPROF_CONTEXT_START];
    context->end_ticks = entry->numbers[UCSPROF_CONTEXT_END];
    /* If no later section describes a running context, it has exited. The end of this section is
     * the last time at which it is known to have run. */
    if (context->end_ticks == 0 &&
        !(is_last_epoch && part->entry_section == builder->epoch->primary)) {
        context->end_ticks = part->entry_section->end_entry[UCSPROF_END_TIME];
    }
    context->model.kind = (ucsprof_context_kind_t)MIN(entry->numbers[UCSPROF_CONTEXT_KIND],
                                                      UCSPROF_CONTEXT_IS_RETIRED);
    context->model.tid = (uint32_t)entry->numbers[UCSPROF_CONTEXT_TID];
    context->model.name = entry->name;
    context->model.group = entry->group;
}

static bool may_have_lost_logs(const section_t *section)
{
    return damage_may_affect_logs(&section->damage) || section->is_damage_reported ||
           section->end_entry[UCSPROF_END_DAMAGED] > 0;
}

/* Of `missing` records of a ring, returns how many damage can account for: those after the oldest
 * LOG chunk, or at 2 bytes each as many as fit in the ring's absent blocks. */
static uint64_t count_lost_ring_records(const section_t *section, const epoch_context_t *part,
                                        uint64_t missing)
{
    uint64_t ring_size = section_get_number(section, UCSPROF_PROCESS_LOG_SIZE) ?: UINT64_MAX;
    uint64_t records_before = UINT64_MAX;

    for (size_t i = 0; i < part->log_count; i++) {
        if (!part->logs[i]->is_pinned) {
            records_before = MIN(records_before, part->logs[i]->log.first);
            ring_size = subtract_saturating(ring_size, UCSPROF_BLOCK_SIZE);
        }
    }
    return MAX(subtract_saturating(missing, records_before), MIN(missing, ring_size / 2));
}

static void count_missing_records(const section_t *section, const epoch_context_t *part,
                                  uint64_t missing, thread_context_t *model)
{
    bool is_stream = section_get_number(section, UCSPROF_PROCESS_MODE) & UCSPROF_MODE_STREAM;
    uint64_t lost = 0;

    if (may_have_lost_logs(section) && !is_retired(part)) {
        lost = is_stream ? missing : count_lost_ring_records(section, part, missing);
    }
    model->lost += lost;
    *(is_stream ? &model->dropped : &model->overwritten) += missing - lost;
}

static void add_epoch_context(builder_t *builder, const epoch_context_t *part, bool is_last_epoch)
{
    indexed_context_t *context = get_context(builder, part->serial);
    const section_t *primary = builder->epoch->primary;
    thread_context_t *model = &context->model;
    uint64_t logged = 0;

    set_identity(builder, context, part, is_last_epoch);
    if (part->totals.count > 0) {
        g_array_append_val(context->totals, part->totals);
        context->is_in_last_epoch = is_last_epoch;
    }
    for (size_t i = 0; i < part->log_count; i++) {
        log_ref_t *log = part->logs[i];

        log->first_record = model->records + log->log.first;
        *(log->is_pinned ? &model->pinned : &logged) += log_ref_get_record_count(log);
        g_ptr_array_add(context->logs, log);
    }
    context->is_log_end_unknown = primary->end_entry[UCSPROF_END_TIME] == 0;
    count_missing_records(primary, part, subtract_saturating(part->records, logged), model);
    /* A reset empties the retired context, so each epoch retires different threads. */
    model->threads = is_retired(part) ? model->threads + part->threads : part->threads;
    model->logged += logged;
    model->records += part->records;
    model->dropped += part->dropped;
    model->mismatched += part->mismatched;
    model->untimed_calls += part->untimed_calls;
}

static bool is_running_thread(const builder_t *builder, const epoch_context_t *part)
{
    return has_own_totals(builder, part) && part->entry->numbers[UCSPROF_CONTEXT_END] == 0 &&
           part->entry->numbers[UCSPROF_CONTEXT_KIND] == UCSPROF_CONTEXT_IS_THREAD;
}

static void add_epoch(builder_t *builder, const epoch_t *epoch, bool is_last)
{
    g_autoptr(GHashTable) parts_by_serial = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) parts = g_ptr_array_new_with_free_func(g_free);
    epoch_context_t *retired = nullptr;

    builder->epoch = epoch;
    builder->parts = parts;
    builder->parts_by_serial = parts_by_serial;
    collect_chunks(builder);
    for (guint i = 0; i < epoch->sections->len; i++) {
        collect_entries(builder, epoch->sections->pdata[i]);
    }
    for (guint i = 0; i < parts->len; i++) {
        epoch_context_t *part = parts->pdata[i];

        for (size_t k = 0; k < part->log_count; k++) {
            const log_ref_t *log = part->logs[k];

            part->records = MAX(part->records, log->log.first + log_ref_get_record_count(log));
        }
        retired = is_retired(part) ? part : retired;
    }
    if (retired != nullptr) {
        subtract_past_contexts(builder, retired);
        subtract_earlier_threads(builder, retired);
    }
    g_ptr_array_set_size(builder->running_threads, 0);
    for (guint i = 0; i < parts->len; i++) {
        const epoch_context_t *part = parts->pdata[i];

        add_epoch_context(builder, part, is_last);
        if (is_running_thread(builder, part)) {
            g_ptr_array_add(builder->running_threads, GUINT_TO_POINTER(part->serial));
        }
    }
}

static int compare_contexts(const void *left, const void *right)
{
    return ORDER((*(thread_context_t *const *)left)->serial,
                 (*(thread_context_t *const *)right)->serial);
}

void context_index_init(context_index_t *index, process_t *process, const timebase_t *timebase,
                        const GArray *epochs)
{
    g_autoptr(GHashTable) contexts_by_serial = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) running_threads = g_ptr_array_new();
    builder_t builder = {.index = index,
                         .running_threads = running_threads,
                         .process = process,
                         .timebase = timebase,
                         .contexts_by_serial = contexts_by_serial};

    *index = (context_index_t){.contexts = g_ptr_array_new_with_free_func(free_context)};
    for (guint i = 0; i < epochs->len; i++) {
        add_epoch(&builder, &g_array_index(epochs, epoch_t, i), i + 1 == epochs->len);
    }
    g_ptr_array_sort(index->contexts, compare_contexts);
}

void context_index_clear(context_index_t *index)
{
    g_clear_pointer(&index->threads_by_tid, g_hash_table_unref);
    g_clear_pointer(&index->contexts, g_ptr_array_unref);
}

static void set_log_times(indexed_context_t *context)
{
    const log_ref_t *previous = nullptr;
    uint64_t first_ticks = UINT64_MAX;
    uint64_t last_gap_ticks = 0;
    uint64_t last_ticks = 0;

    for (guint i = 0; i < context->logs->len; i++) {
        const log_ref_t *log = context->logs->pdata[i];

        if (!log->is_pinned) {
            first_ticks = MIN(first_ticks, log->log.time);
            last_gap_ticks = log_ref_follows(log, previous) ? last_gap_ticks : log->log.time;
            last_ticks = MAX(last_ticks, MAX(log->log.time, log->log.end));
            previous = log;
        }
    }
    if (previous != nullptr) {
        context->model.log_start = timebase_get_time(context->timebase, first_ticks);
        context->model.log_complete_from = timebase_get_time(context->timebase, last_gap_ticks);
        context->model.log_end = timebase_get_time(context->timebase, last_ticks);
    }
}

void context_index_set_times(context_index_t *index, process_t *process)
{
    for (guint i = 0; i < index->contexts->len; i++) {
        indexed_context_t *context = index->contexts->pdata[i];
        thread_context_t *model = &context->model;

        set_log_times(context);
        model->finished = context->end_ticks != 0;
        model->start = context->start_ticks != 0
                           ? timebase_get_time(context->timebase, context->start_ticks)
                           : process->start;
        model->end = model->finished ? timebase_get_time(context->timebase, context->end_ticks) : 0;
        model->end = MAX(model->end, MAX(model->start, model->log_end));
        process->end = MAX(process->end, model->end);
    }
    for (guint i = 0; i < index->contexts->len; i++) {
        thread_context_t *model = index->contexts->pdata[i];

        model->end = model->finished ? model->end : process->end;
    }
}

static void index_threads_by_tid(context_index_t *index)
{
    index->threads_by_tid = g_hash_table_new(nullptr, nullptr);
    for (guint i = 0; i < index->contexts->len; i++) {
        indexed_context_t *context = index->contexts->pdata[i];
        void *tid = GUINT_TO_POINTER(context->model.tid);

        if (context->model.kind == UCSPROF_CONTEXT_IS_THREAD) {
            context->previous_with_tid = g_hash_table_lookup(index->threads_by_tid, tid);
            g_hash_table_insert(index->threads_by_tid, tid, context);
        }
    }
}

const thread_context_t *context_index_find_thread(context_index_t *index, uint32_t tid,
                                                  uint64_t time)
{
    const indexed_context_t *context;

    if (index->threads_by_tid == nullptr) {
        index_threads_by_tid(index);
    }
    context = g_hash_table_lookup(index->threads_by_tid, GUINT_TO_POINTER(tid));
    while (context != nullptr && context->model.start > time) {
        context = context->previous_with_tid;
    }
    return context != nullptr ? &context->model : nullptr;
}
