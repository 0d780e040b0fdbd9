/* The expansions of the statement macros that are not scopes. Not for direct use.
 *
 * Most take `at`, which is UCSPROF_AT_SITE_ or UCSPROF_AT_NO_SITE_, so that one expansion serves
 * with and without UCS_PROFILE_DISABLE. */
#ifndef UCSPROF_MACRO_RECORDS_H
#define UCSPROF_MACRO_RECORDS_H

#include <ucsprof/macro_scope.h>
#include <ucsprof/macro_values.h>

#pragma GCC system_header

/* Declares a site and, unless it records nothing, runs put(is_fast, kind, check, word, site, ...).
 * If is_fast is false, `site` is for the public functions. */
#define UCSPROF_AT_SITE_AS_(id, put, kind, flags, name, ...)                                       \
    do {                                                                                           \
        UCSPROF_DECLARE_SITE_(id, kind, flags, name)                                               \
        uint64_t id##_check = UCSPROF_CHECK_(UCSPROF_WORD_(id));                                   \
        if (__builtin_expect(id##_check != 0, 0)) {                                                \
            UCSPROF_REFRESH_IF_NAMED_(id, kind, 0);                                                \
            put(UCSPROF_IS_FAST_(id), UCSPROF_CONSTANT_KIND_(kind), id##_check, UCSPROF_WORD_(id), \
                UCSPROF_RESOLVE_SITE_(id, kind, name), __VA_ARGS__);                               \
        }                                                                                          \
    } while (0)
#define UCSPROF_AT_SITE_(...) UCSPROF_APPLY_TO_SITE_(UCSPROF_UNIQUE_(ucsprof_site_), __VA_ARGS__)
#define UCSPROF_APPLY_TO_SITE_(...) UCSPROF_AT_SITE_AS_(__VA_ARGS__)

#define UCSPROF_AT_NO_SITE_(put, kind, flags, name, ...) \
    UCSPROF_IF_(0, ((void)(kind), (void)(name), put(1, 0, 0, 0, 0, __VA_ARGS__)))

/* The functions that `put` may name. */
#ifdef __cplusplus
extern "C++" {
#ifdef UCS_PROFILE_USDT
inline namespace ucsprof_usdt_
{
#endif
#endif

/* Records `value` at a static site. */
UCSPROF_INLINE_ void ucsprof_put_static_value_(unsigned kind, uint64_t check, uint64_t *word,
                                               ucsprof_site_t *site, ucsprof_value_t_ value)
{
    if (value.form == UCSPROF_FORM_NUMBER_) {
        ucsprof_number_(kind, check, word, site, value.type, value.bits);
    } else if (value.form == UCSPROF_FORM_STRING_) {
        ucsprof_string_(check, word, site, (const char *)value.data);
    } else {
        ucsprof_array_(check, word, site, value.type, value.data, (size_t)value.bits);
    }
}

/* Records `value` through the public functions. */
UCSPROF_INLINE_ void ucsprof_put_value_(ucsprof_site_t *site, ucsprof_value_t_ value)
{
    double number;

    if (value.form == UCSPROF_FORM_STRING_) {
        ucsprof_string(site, (const char *)value.data);
    } else if (value.form == UCSPROF_FORM_ARRAY_) {
        ucsprof_array(site, value.type, value.data, (size_t)value.bits);
    } else if (value.type == UCSPROF_INT64) {
        ucsprof_int(site, (int64_t)value.bits);
    } else if (value.type == UCSPROF_UINT64) {
        ucsprof_uint(site, value.bits);
    } else if (value.type == UCSPROF_DOUBLE) {
        __builtin_memcpy(&number, &value.bits, sizeof(number));
        ucsprof_double(site, number);
    } else {
        ucsprof_pointer(site, (const void *)(uintptr_t)value.bits);
    }
}

UCSPROF_INLINE_ void ucsprof_put_span_value_(const ucsprof_span_t *span, ucsprof_site_t *site,
                                             ucsprof_value_t_ value)
{
    if (value.form == UCSPROF_FORM_NUMBER_) {
        ucsprof_span_number(span, site, value.type, value.bits);
    } else if (value.form == UCSPROF_FORM_ARRAY_) {
        ucsprof_span_array(span, site, value.type, value.data, (size_t)value.bits);
    } else if (value.data == 0) {
        ucsprof_span_number(span, site, UCSPROF_POINTER, 0);
    } else {
        ucsprof_span_array(span, site, UCSPROF_STRING, value.data,
                           __builtin_strlen((const char *)value.data));
    }
}

UCSPROF_INLINE_ void ucsprof_put_record_(int is_fast, unsigned kind, uint64_t check, uint64_t *word,
                                         ucsprof_site_t *site, uint32_t param32, uint64_t param64)
{
    if (is_fast) {
        ucsprof_record_(kind, check, word, site, param32, param64);
    } else {
        ucsprof_record(site, param32, param64);
    }
}

UCSPROF_INLINE_ void ucsprof_put_data_(int is_fast, unsigned kind, uint64_t check, uint64_t *word,
                                       ucsprof_site_t *site, ucsprof_value_t_ value)
{
    if (is_fast) {
        ucsprof_put_static_value_(kind, check, word, site, value);
    } else {
        ucsprof_put_value_(site, value);
    }
}

UCSPROF_INLINE_ void ucsprof_put_span_start_(int is_fast, unsigned kind, uint64_t check,
                                             uint64_t *word, ucsprof_site_t *site,
                                             ucsprof_span_t *span, uint64_t position)
{
    (void)kind;
    if (is_fast) {
        ucsprof_span_start_(check, word, site, span, position);
    } else {
        ucsprof_span_start(site, span, position);
    }
}

UCSPROF_INLINE_ void ucsprof_put_span_submit_(int is_fast, unsigned kind, uint64_t check,
                                              uint64_t *word, ucsprof_site_t *site,
                                              uint64_t begin_ns, uint64_t end_ns, uint64_t volume)
{
    (void)kind;
    if (is_fast) {
        ucsprof_span_submit_(check, word, site, begin_ns, end_ns, volume);
    } else {
        ucsprof_span_submit(site, begin_ns, end_ns, volume);
    }
}

UCSPROF_INLINE_ void ucsprof_put_span_arg_(int is_fast, unsigned kind, uint64_t check,
                                           uint64_t *word, ucsprof_site_t *site,
                                           const ucsprof_span_t *span, ucsprof_value_t_ value)
{
    (void)kind;
    if (is_fast) {
        ucsprof_refresh_(check, word, site);
    }
    ucsprof_put_span_value_(span, site, value);
}

#ifdef __cplusplus
#ifdef UCS_PROFILE_USDT
}
#endif
}
#endif

#ifndef __cplusplus
#define ucsprof_get_span_(span) (span) /* span.hpp has the C++ overloads */
#endif

#define UCSPROF_RECORD_(at, kind, flags, name, param32, param64) \
    at(ucsprof_put_record_, kind, flags, name, (uint32_t)(param32), (uint64_t)(param64))

#define UCSPROF_VOLUME_AS_(id, bytes)                                                             \
    do {                                                                                          \
        UCSPROF_DECLARE_SITE_(id, UCS_PROFILE_TYPE_ARG, 0, "volume")                              \
        uint64_t id##_check = ucsprof_check_at_run_time_(UCSPROF_WORD_(id));                      \
        if (__builtin_expect(id##_check != 0, 0)) {                                               \
            ucsprof_volume_(id##_check, UCSPROF_WORD_(id), UCSPROF_SITE_(id), (uint64_t)(bytes)); \
        }                                                                                         \
    } while (0)
#define UCSPROF_VOLUME_(bytes) \
    UCSPROF_APPLY_(UCSPROF_VOLUME_AS_, UCSPROF_UNIQUE_(ucsprof_site_), bytes)

/* The span is cleared first, so that stopping it does nothing if it was not started. */
#define UCSPROF_SPAN_START_AS_(at, id, span, name, position)                                   \
    do {                                                                                       \
        ucsprof_span_t *id = (span);                                                           \
        id->opaque[0] = 0;                                                                     \
        at(ucsprof_put_span_start_, UCS_PROFILE_TYPE_SPAN, 0, name, id, (uint64_t)(position)); \
    } while (0)
#define UCSPROF_SPAN_START_(at, span, name, position) \
    UCSPROF_SPAN_START_AS_(at, UCSPROF_UNIQUE_(ucsprof_span_), span, name, position)

#endif
