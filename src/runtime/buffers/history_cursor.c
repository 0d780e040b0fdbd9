/* Opens, closes and flushes the intervals of a thread context's accumulators. */
#include "runtime/buffers/history_cursor.h"

#include "runtime/base/private_stack.h"
#include "runtime/buffers/counter.h"
#include "runtime/buffers/histogram.h"
#include "runtime/history/compaction.h"
#include "runtime/history/journal.h"
#include "runtime/history/name_resets.h"
#include "runtime/state/clock.h"

#include <sys/param.h>

/* Per thread context. A further accumulator has one interval, from its first record on. */
constexpr unsigned MAX_CURSORS = 16384;

static unsigned get_checkpoint_index(const ucsprof_cursor_t *cursor)
{
    return (unsigned)(cursor->checkpoint - cursor->live.checkpoints);
}

/* --- Flushing. Signals are blocked. --- */

/* Returns the flushed group with `index` at *link, which it inserts if needed, or nullptr. */
static ucsprof_flushed_group_t *get_flushed_group(ucsprof_items_t *items,
                                                  const ucsprof_cursor_t *cursor,
                                                  ucsprof_flushed_group_t **link, unsigned index)
{
    uint64_t key = ucsprof_make_key(UCSPROF_ITEM_FLUSHED_GROUP, 0, cursor->ref, index);
    ucsprof_flushed_group_t *group = *link;

    if ((group == nullptr || group->key != key) &&
        (group = ucsprof_items_add(items, key, sizeof(*group), nullptr)) != nullptr) {
        group->next = *link;
        *link = group;
    }
    return group;
}

/* Copies the accumulator's histogram, with its pending duration, to the flushed groups of the
 * checkpoint that is not valid. Returns false if there is no space. */
static bool copy_histogram(ucsprof_items_t *items, ucsprof_cursor_t *cursor)
{
    const ucsprof_accumulator_t *accumulator = cursor->accumulator;
    unsigned last_bucket = accumulator->last != UCSPROF_NO_VALUE
                               ? ucsprof_get_bucket(accumulator->last)
                               : UCSPROF_BUCKETS;
    unsigned target = !get_checkpoint_index(cursor);
    ucsprof_flushed_group_t **link = &cursor->groups;

    for (unsigned index = 0; index < UCSPROF_GROUPS; index++) {
        const ucsprof_group_t *source = accumulator->groups[index];
        bool has_last = index == last_bucket / UCSPROF_GROUP_BUCKETS;
        ucsprof_flushed_group_t *group;

        if (ucsprof_group_is_empty(source) && !has_last &&
            (*link == nullptr || UCSPROF_KEY_OTHER((*link)->key) != index)) {
            continue;
        }
        if ((group = get_flushed_group(items, cursor, link, index)) == nullptr) {
            return false;
        }
        for (unsigned i = 0; i < UCSPROF_GROUP_BUCKETS; i++) {
            uint64_t count = (source ? source->counts[i] : 0) +
                             (index * UCSPROF_GROUP_BUCKETS + i == last_bucket);

            group->counts[target][i] = MAX(count, group->counts[!target][i]);
        }
        link = &group->next;
    }
    return true;
}

/* Encodes what copy_histogram() has added. Returns its size. `bytes` may be nullptr. */
static size_t encode_histogram(const ucsprof_cursor_t *cursor, uint8_t *bytes)
{
    ucsprof_bucket_writer_t writer = {.bytes = bytes};
    unsigned valid = get_checkpoint_index(cursor);

    for (const ucsprof_flushed_group_t *group = cursor->groups; group; group = group->next) {
        for (unsigned i = 0; i < UCSPROF_GROUP_BUCKETS; i++) {
            ucsprof_bucket_writer_put(&writer,
                                      UCSPROF_KEY_OTHER(group->key) * UCSPROF_GROUP_BUCKETS + i,
                                      group->counts[!valid][i] - group->counts[valid][i]);
        }
    }
    return writer.size;
}

/* Appends `entry`, with the histogram of `cursor`, to the journal. Returns the record's ticket, or
 * 0 if there is no space. */
static uint64_t append_entry(const ucsprof_history_t *history, const ucsprof_cursor_t *cursor,
                             ucsprof_history_entry_t *entry)
{
    ucsprof_journal_record_t *record;
    uint8_t *histogram;

    entry->numbers[UCSPROF_HISTORY_RESET_COUNT] =
        ucsprof_name_resets_get_count(UCSPROF_KEY_SITE(cursor->accumulator->key));
    entry->histogram_size = encode_histogram(cursor, nullptr);
    /* Tested after the count was read: data from before a reset must not get its count. */
    if (LOAD(cursor->accumulator->reset_state) == UCSPROF_RESET_PENDING ||
        (histogram = ucsprof_journal_reserve(&ucsprof_journal, entry, &record)) == nullptr) {
        return 0;
    }
    encode_histogram(cursor, histogram);
    return ucsprof_journal_publish(record, history->serial, history->live->epoch);
}

/* Moves the closed interval of `cursor` to the journal, and opens the one of `second`. Returns
 * false, and changes nothing that counts, if there is no space. */
static bool flush_interval(const ucsprof_history_t *history, ucsprof_cursor_t *cursor,
                           uint32_t second)
{
    const ucsprof_checkpoint_t *closed = cursor->checkpoint;
    ucsprof_checkpoint_t *next = &cursor->live.checkpoints[!get_checkpoint_index(cursor)];
    ucsprof_history_entry_t entry = {.numbers = {
                                         [UCSPROF_HISTORY_BEGIN] = closed->begin,
                                         [UCSPROF_HISTORY_WIDTH] = closed->end - closed->begin,
                                         [UCSPROF_HISTORY_MAX] = closed->max,
                                     }};
    uint64_t key = cursor->accumulator->key;
    uint64_t ticket;

    if (!ucsprof_key_is_counter(key) && !copy_histogram(history->items, cursor)) {
        return false;
    }
    /* The ticket stays below that of `closed` until the rest is written. */
    *next = (ucsprof_checkpoint_t){.ticket = next->ticket,
                                   .flushed = closed->flushed,
                                   .begin = second,
                                   .end = second + 1,
                                   .state = UCSPROF_INTERVAL_OPEN};
    ucsprof_history_subtract(key, &closed->closed, &next->flushed, &entry);
    ucsprof_journal_enter(&ucsprof_journal);
    ticket = append_entry(history, cursor, &entry);
    if (ticket != 0) {
        RELEASE(next->ticket, ticket);
        RELEASE(history->live->history_ticket, ticket);
        cursor->checkpoint = next;
    }
    ucsprof_journal_exit(&ucsprof_journal);
    return ticket != 0;
}

/* Without space, the closed interval is opened again, and extended to `second`. */
static void flush_or_extend(const ucsprof_history_t *history, ucsprof_cursor_t *cursor,
                            uint32_t second)
{
    ucsprof_accumulator_t *accumulator = cursor->accumulator;
    ucsprof_checkpoint_t *closed = cursor->checkpoint;

    ucsprof_period_calls_start(&cursor->period_calls, history->items, accumulator, closed->begin,
                               second);
    if (flush_interval(history, cursor, second)) {
        ucsprof_compaction_run(history->live->history_second);
        return;
    }
    if (ucsprof_key_is_counter(accumulator->key)) {
        unsigned kind = UCSPROF_KEY_KIND(accumulator->key);

        ucsprof_counter_extend_interval(accumulator, kind, closed->closed.min);
        ucsprof_counter_extend_interval(accumulator, kind, closed->closed.max);
    }
    closed->end = second + 1;
    RELEASE(closed->state, UCSPROF_INTERVAL_OPEN);
}

/* --- Closing. Signals are blocked. --- */

/* Includes the untimed calls. */
static ucsprof_history_values_t get_values(const ucsprof_history_t *history,
                                           const ucsprof_cursor_t *cursor)
{
    const ucsprof_live_sampler_t *sampler = cursor->sampler;
    uint32_t site = sampler ? UCSPROF_KEY_OTHER(sampler->key) : UINT32_MAX;
    ucsprof_accumulator_t copy;

    if (site >= history->countdowns->limit) {
        return ucsprof_history_get_values(cursor->accumulator);
    }
    copy = *cursor->accumulator;
    ucsprof_sampler_add_untimed(
        sampler, ucsprof_countdown_table_get_call_count(history->countdowns->table, site), 0,
        sampler->count_ref == copy.ref ? &copy : nullptr,
        sampler->total_ref == copy.ref ? &copy : nullptr, nullptr);
    return ucsprof_history_get_values(&copy);
}

/* `second` is the one that has ended. */
static void close_interval(const ucsprof_history_t *history, ucsprof_cursor_t *cursor,
                           uint32_t second)
{
    ucsprof_history_values_t values = get_values(history, cursor);

    /* Untimed calls do not take the slow path, and they can be all that a second has. */
    if (cursor->checkpoint->state == UCSPROF_INTERVAL_CLOSED &&
        values.count > cursor->checkpoint->closed.count) {
        flush_or_extend(history, cursor, second);
    }
    if (cursor->checkpoint->state == UCSPROF_INTERVAL_OPEN) {
        cursor->checkpoint->closed = values;
        RELEASE(cursor->checkpoint->state, UCSPROF_INTERVAL_CLOSED);
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        if (ucsprof_key_is_counter(cursor->accumulator->key)) {
            ucsprof_counter_clear_interval(cursor->accumulator);
        } else {
            cursor->accumulator->threshold = 0;
        }
    }
}

/* `argument` is the ucsprof_history_t. */
static void close_intervals(void *argument)
{
    ucsprof_history_t *history = argument;

    for (ucsprof_cursor_t **link = &history->active; *link != nullptr;) {
        ucsprof_cursor_t *cursor = *link;

        close_interval(history, cursor, history->live->history_second);
        cursor->is_active = cursor->sampler != nullptr && history->countdowns->table != nullptr;
        if (cursor->is_active) {
            link = &cursor->next;
        } else {
            *link = cursor->next;
        }
    }
}

uint64_t ucsprof_history_advance(ucsprof_history_t *history, uint64_t now)
{
    uint64_t deadline;
    uint32_t second;

    if (history->live == nullptr) {
        return UINT64_MAX;
    }
    second = ucsprof_timebase_get_second(&ucsprof_timebase, now, &deadline);
    if (second > history->live->history_second) {
        if (history->active != nullptr) {
            ucsprof_call_on_private_stack(close_intervals, history);
        }
        RELEASE(history->live->history_second, second);
    }
    return deadline;
}

/* --- Opening --- */

/* A repeated call after siglongjmp() does not add the cursor twice. */
static void activate_cursor(ucsprof_history_t *history, ucsprof_cursor_t *cursor)
{
    if (!cursor->is_active) {
        cursor->next = history->active == cursor ? cursor->next : history->active;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        history->active = cursor;
        __atomic_signal_fence(__ATOMIC_SEQ_CST);
        cursor->is_active = true;
    }
}

/* The cursor takes over the interval of the accumulator's tag, if it has one. */
static ucsprof_cursor_t *create_cursor(ucsprof_history_t *history,
                                       ucsprof_accumulator_t *accumulator)
{
    uint64_t tag = accumulator->history_word;
    uint32_t second = history->live->history_second;
    uint32_t ref;
    ucsprof_cursor_t *cursor = ucsprof_items_add(
        history->items, ucsprof_make_key(UCSPROF_ITEM_CURSOR, 0, sizeof(*cursor), 0),
        sizeof(*cursor), &ref);

    if (cursor == nullptr) {
        return nullptr;
    }
    history->cursor_count++;
    cursor->accumulator = accumulator;
    cursor->ref = ref;
    cursor->checkpoint = cursor->live.checkpoints;
    if (tag != 0) {
        uint32_t end = MIN(UCSPROF_TAG_BEGIN(tag) + (uint64_t)UCSPROF_TAG_WIDTH(tag), second + 1);

        cursor->checkpoint->closed = ucsprof_history_get_values(accumulator);
        cursor->checkpoint->max = accumulator->max;
        cursor->checkpoint->begin = UCSPROF_TAG_BEGIN(tag);
        cursor->checkpoint->end = end;
        cursor->checkpoint->state = end > second ? UCSPROF_INTERVAL_OPEN : UCSPROF_INTERVAL_CLOSED;
    }
    RELEASE(cursor->live.accumulator_ref, accumulator->ref);
    activate_cursor(history, cursor);
    RELEASE(accumulator->history, cursor);
    return cursor;
}

/* A site that runs once needs only a tag. A counter's second value may take the fast path. */
static ucsprof_cursor_t *get_cursor(ucsprof_history_t *history, ucsprof_accumulator_t *accumulator)
{
    uint64_t tag = accumulator->history_word;
    uint32_t second = history->live->history_second;
    ucsprof_cursor_t *cursor = ucsprof_accumulator_get_cursor(accumulator);

    if (cursor == nullptr && tag == 0 && !ucsprof_key_is_counter(accumulator->key)) {
        STORE(accumulator->history_word, ucsprof_history_make_tag(second, 1));
    } else if (cursor == nullptr && (history->cursor_count >= MAX_CURSORS ||
                                     (cursor = create_cursor(history, accumulator)) == nullptr)) {
        STORE(accumulator->history_word,
              ucsprof_history_make_tag(tag ? UCSPROF_TAG_BEGIN(tag) : second,
                                       UCSPROF_UNBOUNDED_WIDTH));
    }
    return cursor;
}

typedef struct {
    const ucsprof_history_t *history;
    ucsprof_cursor_t *cursor;
} flush_request_t;

static void run_flush(void *argument)
{
    const flush_request_t *request = argument;

    flush_or_extend(request->history, request->cursor, request->history->live->history_second);
}

void ucsprof_history_open_slow(ucsprof_history_t *history, ucsprof_accumulator_t *accumulator)
{
    ucsprof_cursor_t *cursor = history->live ? get_cursor(history, accumulator) : nullptr;

    if (cursor == nullptr) {
        return;
    }
    activate_cursor(history, cursor);
    if (cursor->checkpoint->state == UCSPROF_INTERVAL_NONE) {
        cursor->checkpoint->begin = history->live->history_second;
        cursor->checkpoint->end = history->live->history_second + 1;
        RELEASE(cursor->checkpoint->state, UCSPROF_INTERVAL_OPEN);
    } else if (cursor->checkpoint->state == UCSPROF_INTERVAL_CLOSED) {
        ucsprof_call_on_private_stack(run_flush, &(flush_request_t){history, cursor});
    }
}

/* --- Retiring and clearing --- */

/* A flush that succeeds leaves an empty open interval. */
static bool flush_accumulator(ucsprof_history_t *history, ucsprof_accumulator_t *accumulator)
{
    uint32_t second = history->live->history_second;
    ucsprof_cursor_t *cursor =
        ucsprof_accumulator_get_cursor(accumulator) ?: create_cursor(history, accumulator);

    if (cursor == nullptr) {
        return false;
    }
    if (cursor->checkpoint->state == UCSPROF_INTERVAL_NONE ||
        accumulator->reset_state == UCSPROF_RESET_PENDING ||
        accumulator->count <= cursor->checkpoint->flushed.count) {
        return true;
    }
    close_interval(history, cursor, second);
    if (!flush_interval(history, cursor, second)) {
        return false;
    }
    ucsprof_compaction_run(second);
    return true;
}

bool ucsprof_history_flush_all(ucsprof_history_t *history)
{
    ucsprof_item_iterator_t iterator = {};
    ucsprof_accumulator_t *accumulator;

    if (history->live == nullptr) {
        return true;
    }
    iterator.block = history->items->first_block;
    while ((accumulator = ucsprof_items_next(&iterator)) != nullptr) {
        if (ucsprof_key_is_accumulator(accumulator->key) && accumulator->history_word != 0 &&
            !flush_accumulator(history, accumulator)) {
            return false;
        }
    }
    return true;
}

void ucsprof_history_retire_calls(ucsprof_history_t *history, ucsprof_accumulator_t *accumulator,
                                  const ucsprof_accumulator_t *source, uint32_t second)
{
    ucsprof_cursor_t *cursor = ucsprof_accumulator_get_cursor(accumulator);

    if (history->live == nullptr || source->slowest_calls[0] == nullptr ||
        accumulator->slowest_calls[0] == nullptr ||
        (cursor == nullptr && (history->cursor_count >= MAX_CURSORS ||
                               (cursor = create_cursor(history, accumulator)) == nullptr))) {
        return;
    }
    ucsprof_period_calls_start(&cursor->period_calls, history->items, accumulator, second, second);
    for (unsigned i = 0; i < UCSPROF_SLOWEST_CALL_COUNT; i++) {
        if (source->slowest_calls[i] != nullptr && source->slowest_calls[i]->is_valid) {
            ucsprof_slowest_call_t call = *source->slowest_calls[i];

            call.node = 0;
            ucsprof_period_calls_offer(cursor->period_calls, history->items,
                                       UCSPROF_KEY_SITE(source->key), &call);
        }
    }
}

void ucsprof_history_deactivate_all(ucsprof_history_t *history)
{
    for (; history->active != nullptr; history->active = history->active->next) {
        history->active->is_active = false;
    }
}

void ucsprof_history_clear(ucsprof_accumulator_t *accumulator)
{
    ucsprof_cursor_t *cursor = ucsprof_accumulator_get_cursor(accumulator);

    if (cursor == nullptr) {
        accumulator->history_word = 0;
        return;
    }
    memset(cursor->live.checkpoints, 0, sizeof(cursor->live.checkpoints));
    cursor->checkpoint = cursor->live.checkpoints;
    for (ucsprof_flushed_group_t *group = cursor->groups; group; group = group->next) {
        memset(group->counts, 0, sizeof(group->counts));
    }
    ucsprof_period_calls_clear(cursor->period_calls);
}

[[gnu::no_sanitize("thread")]] void
ucsprof_history_discard_calls(const ucsprof_accumulator_t *accumulator)
{
    const ucsprof_cursor_t *cursor =
        UCSPROF_IS_TAG(LOAD(accumulator->history_word)) ? nullptr : ACQUIRE(accumulator->history);

    ucsprof_period_calls_clear(cursor ? cursor->period_calls : nullptr);
}
