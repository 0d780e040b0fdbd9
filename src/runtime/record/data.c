/* Arguments and counters. */
#include "runtime/buffers/counter.h"
#include "runtime/record/scope_data.h"
#include "runtime/record/untimed.h"

#include <sys/param.h>

/* --- Arguments --- */

[[gnu::noinline]] static void record_argument_slow(ucsprof_site_t *site, uint32_t type,
                                                   uint64_t param64, const void *bytes,
                                                   uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context;
    uint64_t state;

    if (site->kind == UCS_PROFILE_TYPE_ARG &&
        (context = ucsprof_acquire_for_site(nullptr, site, stack_pointer, &state)) != nullptr) {
        ucsprof_put_argument(
            false, context,
            &(ucsprof_record_t){.op = UCSPROF_OP_ARG,
                                .site = UCSPROF_STATE_ID(state),
                                .param32 = type,
                                .param64 = param64,
                                .bytes = bytes,
                                .size = bytes ? (uint32_t)MIN(param64, UCSPROF_DATA_MAX) : 0});
        ucsprof_release_context(context);
    }
}

/* Apart from record_argument_slow(), so that an untimed argument saves no registers. */
[[gnu::noinline]] static void skip_or_record_argument(ucsprof_site_t *site, uint32_t type,
                                                      uint64_t param64, const void *bytes,
                                                      uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();

    if (LIKELY(ucsprof_is_in_unlogged_scope(context))) {
        ucsprof_context_count_untimed_call(context);
    } else {
        record_argument_slow(site, type, param64, bytes, stack_pointer);
    }
}

/* With `bytes`, `param64` is their size. */
UCSPROF_HOT void record_argument(ucsprof_site_t *site, ucsprof_type_t type, uint64_t param64,
                                 const void *bytes, uintptr_t stack_pointer)
{
    uint64_t check = ucsprof_site_get_check(site);
    ucsprof_thread_context_t *context = LIKELY(site->kind == UCS_PROFILE_TYPE_ARG)
                                            ? ucsprof_try_enter_for_data(check, stack_pointer)
                                            : nullptr;
    ucsprof_record_t record = {.op = UCSPROF_OP_ARG,
                               .site = (uint32_t)check,
                               .param32 = type,
                               .param64 = param64,
                               .bytes = bytes,
                               .size = bytes ? (uint32_t)MIN(param64, UCSPROF_DATA_MAX) : 0};

    if (context == nullptr ||
        !ucsprof_exit_fast(context, ucsprof_put_argument(true, context, &record))) {
        skip_or_record_argument(site, type, param64, bytes, stack_pointer);
    }
}

[[gnu::noinline]] static void record_any_data(ucsprof_site_t *site, ucsprof_type_t type,
                                              size_t size, const void *bytes,
                                              uintptr_t stack_pointer)
{
    record_argument(site, type, size, bytes, stack_pointer);
}

/* Short data needs no call of memcpy(), and so no saved registers. */
UCSPROF_HOT void record_data(ucsprof_site_t *site, ucsprof_type_t type, size_t size,
                             const void *bytes, uintptr_t stack_pointer)
{
    if (LIKELY(size - 1 < UCSPROF_SHORT_DATA_MAX)) {
        record_argument(site, type, size, bytes, stack_pointer);
    } else {
        record_any_data(site, type, size, bytes, stack_pointer);
    }
}

void ucsprof_string(ucsprof_site_t *site, const char *value)
{
    if (UNLIKELY(value == nullptr)) {
        ucsprof_pointer(site, nullptr);
    } else if (LIKELY(!ucsprof_check_is_disabled(ucsprof_site_get_check(site)))) {
        record_data(site, UCSPROF_STRING, strlen(value), value, UCSPROF_CALLER_STACK());
    }
}

void ucsprof_array(ucsprof_site_t *site, ucsprof_type_t type, const void *data, size_t count)
{
    size_t element_size = ucsprof_get_element_size(type);

    if (UNLIKELY(element_size == 0 || count >= SIZE_MAX / sizeof(uint64_t))) {
        return;
    }
    if (LIKELY(data != nullptr)) {
        record_data(site, type, count * element_size, data, UCSPROF_CALLER_STACK());
    } else {
        record_any_data(site, type, 0, "", UCSPROF_CALLER_STACK());
    }
}

/* --- Counters --- */

/* `type` is UCSPROF_INT64, UCSPROF_UINT64 or UCSPROF_DOUBLE. */
UCSPROF_HOT unsigned get_accumulator_kind(ucsprof_type_t type)
{
    return type == UCSPROF_INT64    ? UCSPROF_ACCUMULATOR_OF_INTEGER
           : type == UCSPROF_DOUBLE ? UCSPROF_ACCUMULATOR_OF_DOUBLE
                                    : UCSPROF_ACCUMULATOR_OF_UNSIGNED;
}

UCSPROF_HOT bool put_counter(bool is_fast, ucsprof_thread_context_t *context, uint64_t state,
                             ucsprof_type_t type, uint64_t bits)
{
    unsigned kind = get_accumulator_kind(type);
    ucsprof_record_t record = {.op = UCSPROF_OP_COUNTER,
                               .site = UCSPROF_STATE_ID(state),
                               .param32 = type,
                               .param64 = bits};
    ucsprof_accumulator_t *accumulator;

    if (ucsprof_is_suppressed(context, state)) {
        return true;
    }
    if (!ucsprof_step_get_accumulator(is_fast, context, ucsprof_make_key(kind, 0, record.site, 0),
                                      &accumulator)) {
        return false;
    }
    if (!is_fast && accumulator != nullptr && accumulator->count > 0 &&
        ucsprof_sampler_take_call(context, ucsprof_get_site_sampler(context, state), accumulator) ==
            0) {
        ucsprof_history_open(&context->history, accumulator);
        ucsprof_counter_set_value(accumulator, kind, bits, context->live.last);
        return true;
    }
    if (!ucsprof_step_get_time(is_fast, context, 0, &record.time)) {
        return false;
    }
    if (accumulator != nullptr) {
        if (!is_fast) {
            ucsprof_history_open(&context->history, accumulator);
        } else if (!ucsprof_counter_has_interval(accumulator)) {
            return false;
        }
        ucsprof_counter_set_value(accumulator, kind, bits, record.time);
        accumulator->count++;
    }
    ucsprof_context_put(context, &record);
    return true;
}

/* An untimed value is not logged, but it is part of the range, at the time of the previous record.
 */
UCSPROF_HOT bool try_set_untimed(uint64_t check, ucsprof_type_t type, uint64_t bits,
                                 uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context = ucsprof_cache_find();
    ucsprof_thread_slot_t *slot = ucsprof_find_slot(context, check);
    unsigned kind = get_accumulator_kind(type);
    ucsprof_accumulator_t *accumulator;

    if (slot == nullptr) {
        return false;
    }
    ucsprof_context_enter(context, stack_pointer);
    accumulator =
        ucsprof_items_find(&context->items, ucsprof_make_key(kind, 0, (uint32_t)check, 0));
    if (accumulator == nullptr || !ucsprof_counter_has_interval(accumulator) ||
        !ucsprof_try_count_untimed(slot, check)) {
        return ucsprof_exit_fast(context, false);
    }
    ucsprof_counter_set_value(accumulator, kind, bits, context->live.last);
    return ucsprof_exit_fast(context, true);
}

[[gnu::noinline]] static void record_counter_slow(ucsprof_site_t *site, ucsprof_type_t type,
                                                  uint64_t bits, uintptr_t stack_pointer)
{
    uint64_t state;
    ucsprof_thread_context_t *context =
        ucsprof_acquire_for_site(nullptr, site, stack_pointer, &state);

    if (context != nullptr) {
        put_counter(false, context, state, type, bits);
        ucsprof_release_context(context);
    }
}

UCSPROF_HOT void record_counter(ucsprof_site_t *site, ucsprof_type_t type, uint64_t bits,
                                uintptr_t stack_pointer)
{
    uint64_t check = ucsprof_site_get_check(site);
    ucsprof_thread_context_t *context = ucsprof_try_enter_fast(check, stack_pointer);

    if (context ? !ucsprof_exit_fast(context, put_counter(true, context, check, type, bits))
                : !try_set_untimed(check, type, bits, stack_pointer)) {
        record_counter_slow(site, type, bits, stack_pointer);
    }
}

UCSPROF_HOT void record_number(ucsprof_site_t *site, ucsprof_type_t type, uint64_t bits,
                               uintptr_t stack_pointer)
{
    if (site->kind != UCS_PROFILE_TYPE_COUNTER) {
        record_argument(site, type, bits, nullptr, stack_pointer);
    } else if (type == UCSPROF_DOUBLE) {
        record_counter(site, UCSPROF_DOUBLE, bits, stack_pointer);
    } else if (type == UCSPROF_INT64 || LIKELY(bits <= INT64_MAX)) {
        record_counter(site, UCSPROF_INT64, bits, stack_pointer);
    } else {
        record_counter_slow(site, UCSPROF_UINT64, bits, stack_pointer);
    }
}

void ucsprof_int(ucsprof_site_t *site, int64_t value)
{
    record_number(site, UCSPROF_INT64, (uint64_t)value, UCSPROF_CALLER_STACK());
}

void ucsprof_uint(ucsprof_site_t *site, uint64_t value)
{
    record_number(site, UCSPROF_UINT64, value, UCSPROF_CALLER_STACK());
}

void ucsprof_double(ucsprof_site_t *site, double value)
{
    uint64_t bits;

    memcpy(&bits, &value, sizeof(bits));
    record_number(site, UCSPROF_DOUBLE, bits, UCSPROF_CALLER_STACK());
}

void ucsprof_pointer(ucsprof_site_t *site, const volatile void *value)
{
    record_number(site, UCSPROF_POINTER, (uintptr_t)value, UCSPROF_CALLER_STACK());
}
