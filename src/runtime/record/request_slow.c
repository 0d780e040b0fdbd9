/* The slow path of requests. A request that began while its site was enabled is followed to its
 * end, through a pause and past a FREE that is filtered out. Otherwise it would stay in flight. */
#include "runtime/base/warn.h"
#include "runtime/buffers/thread_slots.h"
#include "runtime/record/request.h"
#include "runtime/record/request_totals.h"
#include "runtime/record/steps.h"
#include "runtime/record/untimed.h"
#include "runtime/state/lock.h"

#include <sys/param.h>

static ucsprof_inflight_table_t *const table = &ucsprof_inflight_table;

static void note_untracked(void)
{
    if (!LOAD(table->has_untracked)) {
        STORE(table->has_untracked, true);
    }
}

/* Finishes the bookkeeping for an entry that has left the table. */
static void note_removed(ucsprof_thread_context_t *context, const ucsprof_inflight_entry_t *entry)
{
    context->inflight.open_count--;
    if (context->is_sampled) {
        ucsprof_slots_unwatch(entry->param64);
    }
}

/* A request that is never freed is a mismatch of its NEW site. */
static void discard_unfreed(ucsprof_thread_context_t *context, ucsprof_inflight_entry_t *entry)
{
    note_removed(context, entry);
    ucsprof_context_count_mismatch(context, entry->site);
    ucsprof_inflight_free(table, &context->inflight, entry);
}

/* Without space for an entry, an old request gives up its own. It has most likely leaked. */
static ucsprof_inflight_entry_t *allocate_entry(ucsprof_thread_context_t *context)
{
    static bool has_warned;
    ucsprof_inflight_entry_t *entry = ucsprof_inflight_alloc(table, &context->inflight);

    if (entry != nullptr ||
        (entry = ucsprof_inflight_evict(table, &context->inflight)) == nullptr) {
        return entry;
    }
    note_untracked();
    if (LOAD(table->block_count) == table->max_block_count && !LOAD(has_warned)) {
        ucsprof_signal_guard_t guard;

        ucsprof_lock(&guard);
        UCSPROF_WARN_ONCE(has_warned,
                          "requests in flight reached the limit of %u; old ones are evicted and "
                          "counted as mismatches, starting with \"%.200s\"",
                          table->max_block_count * (UCSPROF_ENTRIES_PER_BLOCK - 1),
                          ucsprof_site_find_name(entry->site));
        ucsprof_unlock(&guard);
    }
    discard_unfreed(context, entry);
    return ucsprof_inflight_alloc(table, &context->inflight);
}

static void put_record(ucsprof_thread_context_t *context, const ucsprof_record_t *record,
                       ucsprof_accumulator_t *accumulator)
{
    if (accumulator != nullptr) {
        accumulator->count++;
    }
    ucsprof_context_put(context, record);
}

static uint64_t get_stage_key(const ucsprof_inflight_entry_t *entry)
{
    return entry->begin + entry->stage;
}

/* The untimed requests that `entry` stands for spend no time in the library, so its next stage
 * begins when that returns. */
static void start_stage(ucsprof_thread_context_t *context, ucsprof_inflight_entry_t *entry)
{
    if (entry->weight > 1) {
        context->sampling.library_time.return_time = &entry->stage_time;
        ucsprof_library_time_open_interval(&context->sampling.library_time, get_stage_key(entry));
    }
}

/* Returns the duration of the stage of `entry` that ends at `time`. */
static uint64_t end_stage(ucsprof_thread_context_t *context, const ucsprof_inflight_entry_t *entry,
                          uint64_t time)
{
    uint64_t ticks = time - entry->stage_time;
    uint64_t excluded =
        ucsprof_library_time_close_interval(&context->sampling.library_time, get_stage_key(entry));

    return excluded < ticks ? ticks - excluded : ticks;
}

static void start_request(ucsprof_thread_context_t *context, ucsprof_record_t *record,
                          ucsprof_accumulator_t *accumulator, uint32_t weight)
{
    ucsprof_inflight_entry_t *entry = allocate_entry(context);

    record->time = ucsprof_context_prepare(context, ucsprof_read_ticks(), 0);
    put_record(context, record, accumulator);
    if (entry != nullptr) {
        STORE(entry->weight, (uint16_t)weight);
        ucsprof_inflight_start(entry, context->live.tid, record);
        if (ucsprof_inflight_insert(table, &context->inflight, entry)) {
            context->inflight.open_count++;
            if (context->is_sampled) {
                ucsprof_slots_watch(record->param64);
            }
            start_stage(context, entry);
            return;
        }
        ucsprof_inflight_free(table, &context->inflight, entry);
    }
    note_untracked();
    ucsprof_context_count_drop(context);
}

static void record_new(ucsprof_thread_context_t *context, ucsprof_record_t *record, uint64_t state,
                       bool is_enabled)
{
    ucsprof_inflight_entry_t *unfreed =
        ucsprof_inflight_find(table, &context->inflight, record->param64, true);
    ucsprof_accumulator_t *accumulator;
    ucsprof_sampler_t *sampler;
    uint32_t weight;

    if (unfreed != nullptr) {
        discard_unfreed(context, unfreed);
    }
    if (!is_enabled) {
        return;
    }
    accumulator = ucsprof_context_get_accumulator(context, ucsprof_make_site_key(record->site));
    sampler = accumulator ? ucsprof_get_site_sampler(context, state) : nullptr;
    weight = ucsprof_sampler_take_start(context, sampler, accumulator);
    if (sampler != nullptr && sampler->interval > 1) {
        note_untracked();
        ucsprof_sampler_set_target(
            sampler,
            ucsprof_accumulator_get(&context->items,
                                    ucsprof_make_lifetime_key(record->site, record->param32)),
            nullptr);
    }
    if (weight != 0) {
        start_request(context, record, accumulator, weight);
    }
}

/* The request is untimed, or its start went unrecorded for another reason, or it has none. */
static void record_unknown(ucsprof_thread_context_t *context, ucsprof_record_t *record,
                           uint64_t state)
{
    ucsprof_accumulator_t *accumulator =
        ucsprof_context_get_accumulator(context, ucsprof_make_site_key(record->site));
    bool has_untracked = LOAD(table->has_untracked);

    if (context->is_sampled && has_untracked && accumulator != nullptr) {
        accumulator->count++;
        ucsprof_sampler_count_inline(context, ucsprof_get_site_sampler(context, state),
                                     accumulator);
        return;
    }
    record->time = ucsprof_context_prepare(context, ucsprof_read_ticks(), 0);
    put_record(context, record, accumulator);
    if (!has_untracked && LOAD(ucsprof_process.control->control_change_count) == 0) {
        ucsprof_context_count_mismatch(context, record->site);
    }
}

/* `reading` is a clock reading from before the context was acquired, or 0. */
static void record_stage(ucsprof_thread_context_t *context, ucsprof_record_t *record,
                         uint64_t state, bool is_enabled, uint64_t reading)
{
    bool is_free = record->op == UCSPROF_OP_REQUEST_FREE;
    ucsprof_inflight_entry_t *entry =
        ucsprof_inflight_find(table, &context->inflight, record->param64, is_free);
    uint64_t time;

    if (entry == nullptr) {
        if (is_enabled) {
            record_unknown(context, record, state);
        }
        return;
    }
    record->time = ucsprof_context_prepare(
        context, reading >= context->live.last ? reading : ucsprof_read_ticks(), 0);
    if (record->site != 0) {
        put_record(context, record,
                   ucsprof_context_get_accumulator(context, ucsprof_make_site_key(record->site)));
    }
    /* Two threads' clocks, or their records, can be out of order. */
    time = MAX(record->time, entry->stage_time);
    ucsprof_request_add_stage(&context->inflight, entry, record->site ?: UCSPROF_SITE_OTHER,
                              end_stage(context, entry, time));
    entry->stage = record->site;
    entry->stage_time = time;
    if (is_free) {
        note_removed(context, entry);
        ucsprof_request_finish(context, entry);
    } else {
        start_stage(context, entry);
    }
}

/* Without totals or triggers, requests get no entries. A bucket only remembers its latest request,
 * so that a pause does not cut off that request's records. */
static void record_without_entry(ucsprof_thread_context_t *context, ucsprof_record_t *record,
                                 bool is_enabled)
{
    ucsprof_inflight_bucket_t *bucket =
        ucsprof_inflight_get_bucket(table->buckets, record->param64);
    bool is_new = record->op == UCSPROF_OP_REQUEST_NEW;

    if (is_enabled ||
        (!is_new && record->site != 0 && LOAD(bucket->latest_request) == ~record->param64)) {
        record->time = ucsprof_context_prepare(context, ucsprof_read_ticks(), 0);
        ucsprof_context_put(context, record);
    }
    if (is_new && is_enabled) {
        ucsprof_inflight_set_latest(&context->inflight, bucket, record->param64);
    } else if (record->op != UCSPROF_OP_REQUEST_EVENT) {
        ucsprof_inflight_clear_latest(&context->inflight, bucket, record->param64);
    }
}

static bool may_be_in_flight(uint64_t address)
{
    ucsprof_inflight_bucket_t *buckets = ACQUIRE(table->buckets);

    return buckets != nullptr &&
           !ucsprof_inflight_bucket_is_empty(ucsprof_inflight_get_bucket(buckets, address));
}

static void record_in_context(ucsprof_thread_context_t *context, ucsprof_record_t *record,
                              uint64_t state, bool is_enabled, uint64_t reading)
{
    if (is_enabled && record->op == UCSPROF_OP_REQUEST_NEW) {
        ucsprof_note_open(UCSPROF_OPEN_REQUESTS);
        context->inflight.has_started = true;
    }
    if (!ucsprof_inflight_open(table, UCSPROF_MAX_INFLIGHT_BLOCKS)) {
        UCSPROF_WARN_ONCE(ucsprof_process.warned_no_space,
                          "cannot allocate the table of requests; they are counted as dropped");
        note_untracked();
        ucsprof_context_count_drop(context);
        return;
    }
    context->inflight.buckets = context->is_sampled ? nullptr : table->buckets;
    if (!context->is_sampled && context->has_accumulators && is_enabled) {
        ucsprof_call_tree_cache_site(&context->tree, record->site);
    }
    if (!context->tracks_requests) {
        record_without_entry(context, record, is_enabled);
    } else if (record->op == UCSPROF_OP_REQUEST_NEW) {
        record_new(context, record, state, is_enabled);
    } else {
        record_stage(context, record, state, is_enabled, reading);
    }
}

void ucsprof_request_resume_slow(uint32_t site, ucsprof_op_t op, uint32_t param32,
                                 ucsprof_thread_context_t *context, uint64_t address)
{
    record_in_context(
        context,
        &(ucsprof_record_t){.op = op, .site = site, .param32 = param32, .param64 = address}, site,
        true, 0);
    ucsprof_context_exit(context);
}

[[gnu::noinline]] static void record_request(uint64_t *word, ucsprof_site_t *site, uint32_t param32,
                                             uint64_t address, uintptr_t stack_pointer,
                                             uint64_t reading)
{
    uint64_t state = ucsprof_refresh_site(word, site);
    bool is_enabled = !(state & UCSPROF_STATE_DISABLED) && !ucsprof_is_paused();
    ucsprof_record_t record = {
        .op = site->kind, .site = UCSPROF_STATE_ID(state), .param32 = param32, .param64 = address};
    ucsprof_thread_context_t *context;

    if (state == 0 || (!is_enabled && !may_be_in_flight(address)) ||
        (context = ucsprof_acquire_context(stack_pointer)) == nullptr) {
        return;
    }
    record_in_context(context, &record, state, is_enabled, reading);
    ucsprof_release_context(context);
}

void ucsprof_request_slow(uint64_t check, uint64_t *word, ucsprof_site_t *site, uint32_t param32,
                          uint64_t address, uintptr_t stack_pointer)
{
    ucsprof_thread_slot_t *slot;

    if (ucsprof_check_is_filtered_out(check) && !may_be_in_flight(address)) {
        return;
    }
    slot = ucsprof_find_slot(ucsprof_cache_find(), check);
    /* A sampled stage ends before the slow path, whose code and data are rarely cached. */
    if (slot != nullptr ? ucsprof_is_watched_(slot, address)
                        : ucsprof_hot.clock == UCSPROF_CLOCK_SAMPLED && may_be_in_flight(address)) {
        record_request(word, site, param32, address, stack_pointer, ucsprof_read_ticks());
    } else if (!ucsprof_try_count_untimed(slot, check)) {
        record_request(word, site, param32, address, stack_pointer, 0);
    }
}
