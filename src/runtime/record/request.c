/* The fast path of requests under an exact clock: the request is the primary entry of its bucket.
 * A step that returns false has changed nothing that counts. */
#include "runtime/record/request.h"

#include "runtime/record/request_totals.h"
#include "runtime/record/steps.h"
#include "runtime/record/variant.h"

/* `is_log_accum` is a constant, which spares the default variant the tests of the mode. */
UCSPROF_HOT bool has_entries(bool is_log_accum, const ucsprof_thread_context_t *context)
{
    return is_log_accum || context->tracks_requests;
}

/* A ring's rotation runs the periodic tasks too, so only a FREE, which adds to the history, needs
 * the test of the deadline then. */
UCSPROF_HOT bool try_get_time(bool is_log_accum, ucsprof_thread_context_t *context,
                              ucsprof_record_t *record)
{
    if (is_log_accum && context->ring.log == nullptr) {
        unreachable();
    }
    /* The monotonic clock has been read already. */
    if (record->time != 0) {
        return ucsprof_context_is_prepared(context, record->time, 0);
    }
    if (!is_log_accum || record->op == UCSPROF_OP_REQUEST_FREE) {
        return ucsprof_step_get_time(true, context, 0, &record->time);
    }
    if (UNLIKELY(!ucsprof_ring_has_space(&context->ring, 0))) {
        return false;
    }
    record->time = ucsprof_read_cycles();
    return LIKELY(record->time - context->live.last < context->clock.max_gap);
}

/* `finished` is the entry of a request that the record has freed, or nullptr. */
UCSPROF_HOT void exit_context(ucsprof_thread_context_t *context, ucsprof_inflight_entry_t *finished)
{
    if (finished != nullptr) {
        ucsprof_request_finish_and_exit(context, finished);
    } else {
        ucsprof_context_exit(context);
    }
}

[[gnu::noinline]] static void count_uncached_and_exit(ucsprof_thread_context_t *context,
                                                      ucsprof_inflight_entry_t *finished,
                                                      uint32_t site)
{
    ucsprof_accumulator_t *accumulator =
        ucsprof_context_get_accumulator(context, ucsprof_make_site_key(site));

    if (accumulator != nullptr) {
        accumulator->count++;
        if (ucsprof_call_tree_get_cache_entry(&context->tree, site)->site == 0) {
            ucsprof_call_tree_cache_site(&context->tree, site);
        }
    }
    exit_context(context, finished);
}

UCSPROF_HOT void put_and_exit(bool is_log_accum, ucsprof_thread_context_t *context,
                              const ucsprof_record_t *record, ucsprof_inflight_entry_t *finished)
{
    const ucsprof_node_cache_entry_t *cached;

    if (is_log_accum && context->ring.log == nullptr) {
        unreachable();
    }
    ucsprof_context_put(context, record);
    if (is_log_accum || context->has_accumulators) {
        cached = ucsprof_call_tree_get_cache_entry(&context->tree, record->site);
        if (UNLIKELY(cached->site != record->site)) {
            count_uncached_and_exit(context, finished, record->site);
            return;
        }
        cached->accumulator->count++;
    }
    exit_context(context, finished);
}

UCSPROF_HOT void resume_slow(ucsprof_thread_context_t *context, const ucsprof_record_t *record)
{
    ucsprof_request_resume_slow(record->site, record->op, record->param32, context,
                                record->param64);
}

UCSPROF_HOT bool try_start(bool is_log_accum, ucsprof_thread_context_t *context,
                           ucsprof_record_t *record)
{
    ucsprof_inflight_client_t *client = &context->inflight;
    ucsprof_inflight_bucket_t *bucket =
        ucsprof_inflight_get_bucket(client->buckets, record->param64);
    ucsprof_inflight_entry_t *entry;

    if (UNLIKELY(!client->has_started) ||
        (has_entries(is_log_accum, context) &&
         (UNLIKELY(client->free_list == nullptr) || UNLIKELY(LOAD(bucket->overflow) != 0))) ||
        !try_get_time(is_log_accum, context, record)) {
        return false;
    }
    if (!has_entries(is_log_accum, context)) {
        ucsprof_inflight_set_latest(client, bucket, record->param64);
        return true;
    }
    entry = ucsprof_inflight_pop(client);
    STORE(entry->weight, 1);
    ucsprof_inflight_start(entry, context->live.tid, record);
    if (UNLIKELY(!ucsprof_inflight_replace_primary(bucket, nullptr, entry))) {
        ucsprof_inflight_push(client, entry);
        return false;
    }
    client->open_count++;
    return true;
}

/* `entry` is the request's, and the primary one of `bucket`. Unless the constant `may_repeat` is
 * true, the stage is new. */
UCSPROF_HOT void end_stage(bool is_log_accum, bool may_repeat, ucsprof_thread_context_t *context,
                           ucsprof_record_t record, ucsprof_inflight_bucket_t *bucket,
                           ucsprof_inflight_entry_t *entry)
{
    bool is_free = record.op == UCSPROF_OP_REQUEST_FREE;
    size_t index = may_repeat ? ucsprof_entry_find_stage(entry, record.site) : entry->stage_count;
    uint64_t ticks;

    /* Two threads' clocks, or their records, can be out of order. */
    if (UNLIKELY(index >= UCSPROF_STAGES_PER_ENTRY) ||
        !try_get_time(is_log_accum, context, &record) ||
        UNLIKELY(__builtin_sub_overflow(record.time, entry->stage_time, &ticks)) ||
        (is_free && UNLIKELY(!ucsprof_inflight_replace_primary(bucket, entry, nullptr)))) {
        resume_slow(context, &record);
        return;
    }
    if (may_repeat) {
        ucsprof_entry_add_to_stage(entry, index, record.site, ticks);
    } else {
        ucsprof_entry_append_stage(entry, index, record.site, ticks);
    }
    entry->stage = record.site;
    entry->stage_time = record.time;
    context->inflight.open_count -= is_free;
    put_and_exit(is_log_accum, context, &record, is_free ? entry : nullptr);
}

[[gnu::noinline]] static void end_repeated_stage(uint32_t site, ucsprof_op_t op,
                                                 ucsprof_inflight_entry_t *entry, uint32_t param32,
                                                 uint64_t address,
                                                 ucsprof_thread_context_t *context)
{
    end_stage(false, true, context,
              (ucsprof_record_t){.op = op, .site = site, .param32 = param32, .param64 = address},
              ucsprof_inflight_get_bucket(context->inflight.buckets, address), entry);
}

/* Exits `context`. */
UCSPROF_HOT void record_in_context(bool is_log_accum, ucsprof_thread_context_t *context,
                                   ucsprof_record_t record)
{
    ucsprof_inflight_bucket_t *bucket =
        ucsprof_inflight_get_bucket(context->inflight.buckets, record.param64);
    ucsprof_inflight_entry_t *entry;

    if (record.op == UCSPROF_OP_REQUEST_NEW) {
        if (LIKELY(try_start(is_log_accum, context, &record))) {
            put_and_exit(is_log_accum, context, &record, nullptr);
            return;
        }
    } else if (!has_entries(is_log_accum, context)) {
        if (LIKELY(try_get_time(is_log_accum, context, &record))) {
            if (record.op == UCSPROF_OP_REQUEST_FREE) {
                ucsprof_inflight_clear_latest(&context->inflight, bucket, record.param64);
            }
            put_and_exit(is_log_accum, context, &record, nullptr);
            return;
        }
    } else if (LIKELY((entry = ucsprof_inflight_find_primary(bucket, record.param64)) != nullptr)) {
        if (record.time != 0) {
            end_stage(false, true, context, record, bucket, entry);
        } else if (ucsprof_entry_may_have_stage(entry, record.site)) {
            end_repeated_stage(record.site, record.op, entry, record.param32, record.param64,
                               context);
        } else {
            end_stage(is_log_accum, false, context, record, bucket, entry);
        }
        return;
    }
    resume_slow(context, &record);
}

UCSPROF_HOT void record_request(bool is_log_accum, bool is_monotonic, ucsprof_op_t op,
                                uint64_t check, uint64_t *word, ucsprof_site_t *site,
                                uint32_t param32, uint64_t address, uintptr_t stack_pointer)
{
    ucsprof_record_t record = {.op = op, .site = (uint32_t)check, .param64 = address};
    ucsprof_thread_context_t *context =
        LIKELY(ucsprof_check_is_plain(check) && address != 0) ? ucsprof_cache_find() : nullptr;

    /* The macro gives a FREE no param32. */
    if (UNLIKELY(context == nullptr) || UNLIKELY(context->inflight.buckets == nullptr) ||
        (op == UCSPROF_OP_REQUEST_FREE && UNLIKELY(param32 != 0))) {
        ucsprof_request_slow(check, word, site, param32, address, stack_pointer);
        return;
    }
    ucsprof_context_enter(context, stack_pointer);
    record.time = is_monotonic ? ucsprof_read_monotonic_early() : 0;
    /* Each copy encodes a record of constant size. */
    if (is_log_accum && param32 == 0) {
        record_in_context(is_log_accum, context, record);
    } else {
        record.param32 = param32;
        record_in_context(is_log_accum, context, record);
    }
}

#define DEFINE_FUNCTION(name, is_log_accum, is_monotonic, op)                               \
    UCSPROF_ENTRY_POINT void name(uint64_t check, uint64_t *word, ucsprof_site_t *site,     \
                                  uint32_t param32, uint64_t param64)                       \
    {                                                                                       \
        record_request(is_log_accum, is_monotonic, op, check, word, site, param32, param64, \
                       UCSPROF_CALLER_STACK());                                             \
    }

#define DEFINE_VARIANT(prefix, ...)                                        \
    DEFINE_FUNCTION(prefix##_new, __VA_ARGS__, UCSPROF_OP_REQUEST_NEW)     \
    DEFINE_FUNCTION(prefix##_event, __VA_ARGS__, UCSPROF_OP_REQUEST_EVENT) \
    DEFINE_FUNCTION(prefix##_free, __VA_ARGS__, UCSPROF_OP_REQUEST_FREE)

DEFINE_VARIANT(ucsprof_request, false, false)
DEFINE_VARIANT(ucsprof_log_accum_request, true, false)
DEFINE_VARIANT(ucsprof_monotonic_request, false, true)
