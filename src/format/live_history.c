/* What both a flush and a snapshot need to make an entry of an accumulator's open interval. */
#include "format/live_history.h"

#include "format/counter_value.h"

ucsprof_history_values_t ucsprof_history_get_values(const ucsprof_accumulator_t *accumulator)
{
    ucsprof_history_values_t values = {.count = accumulator->count, .total = accumulator->total};
    unsigned kind = UCSPROF_KEY_KIND(accumulator->key);

    if (!ucsprof_key_is_counter(accumulator->key)) {
        values.self = accumulator->self;
        values.weight_excess = accumulator->weight_excess;
        return values;
    }
    values.min = values.max = values.last = accumulator->last;
    if (accumulator->interval_min <= accumulator->interval_max) {
        values.min =
            (uint64_t)ucsprof_counter_get_sort_key(kind, (uint64_t)accumulator->interval_min);
        values.max =
            (uint64_t)ucsprof_counter_get_sort_key(kind, (uint64_t)accumulator->interval_max);
    }
    return values;
}

/* An estimate can decrease, and one of self time can be negative. *flushed then stays. */
static uint64_t advance_sum(uint64_t *flushed, uint64_t current)
{
    uint64_t difference = (int64_t)(current - *flushed) > 0 ? current - *flushed : 0;

    *flushed += difference;
    return difference;
}

void ucsprof_history_subtract(uint64_t key, const ucsprof_history_values_t *current,
                              ucsprof_history_values_t *flushed, ucsprof_history_entry_t *entry)
{
    uint64_t *numbers = entry->numbers;

    numbers[UCSPROF_HISTORY_KIND] = UCSPROF_KEY_KIND(key);
    numbers[UCSPROF_HISTORY_SITE] = UCSPROF_KEY_SITE(key);
    numbers[UCSPROF_HISTORY_STAGE] = UCSPROF_KEY_OTHER(key);
    numbers[UCSPROF_HISTORY_CLASS] = UCSPROF_KEY_CLASS(key);
    numbers[UCSPROF_HISTORY_COUNT] = advance_sum(&flushed->count, current->count);
    if (ucsprof_key_is_counter(key)) {
        numbers[UCSPROF_HISTORY_TOTAL] = current->total;
        numbers[UCSPROF_HISTORY_MIN] = current->min;
        numbers[UCSPROF_HISTORY_MAX] = current->max;
        numbers[UCSPROF_HISTORY_LAST] = current->last;
    } else {
        numbers[UCSPROF_HISTORY_TOTAL] = advance_sum(&flushed->total, current->total);
        numbers[UCSPROF_HISTORY_SELF] = advance_sum(&flushed->self, current->self);
        numbers[UCSPROF_HISTORY_WEIGHT_EXCESS] =
            advance_sum(&flushed->weight_excess, current->weight_excess);
    }
}

const ucsprof_journal_record_t *ucsprof_journal_next_record(const ucsprof_history_block_t *block,
                                                            size_t *offset)
{
    const ucsprof_journal_record_t *record = (const void *)(block->bytes + *offset);

    if (*offset + sizeof(*record) > sizeof(block->bytes) || record->size == 0 ||
        ucsprof_journal_get_span(record->size) > sizeof(block->bytes) - *offset) {
        return nullptr;
    }
    *offset += ucsprof_journal_get_span(record->size);
    return record;
}
