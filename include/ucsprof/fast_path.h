/* The code that the macros compile into a program to reach the library. All of it is ABI. Not for
 * direct use.
 *
 * Each static site has a descriptor, `site`, and a zero-initialized state word, `word`. A macro
 * calls ucsprof_site_check_(word) and, unless the result is 0, passes it as `check` to one of the
 * other functions. None of them is called during constant evaluation. */
#ifndef UCSPROF_FAST_PATH_H
#define UCSPROF_FAST_PATH_H

#include <ucsprof/untimed.h>

#pragma GCC system_header

#ifdef __cplusplus
extern "C++" {
#endif

/* Sites share these indirect jumps, and the branches of an untimed scope: repeated at 1,000 sites,
 * they overflow the branch predictor. The library is not built with the program's indirect call
 * checks, and would fail them. */
#ifdef __clang__
#define UCSPROF_TRAMPOLINE_ \
    UCSPROF_OUT_OF_LINE_ __attribute__((no_sanitize("function", "cfi-icall")))
#else
#define UCSPROF_TRAMPOLINE_ UCSPROF_OUT_OF_LINE_
#endif

UCSPROF_TRAMPOLINE_ ucsprof_scope_t ucsprof_call_begin_(uint64_t check, uint64_t *word,
                                                        ucsprof_site_t *site,
                                                        ucsprof_scope_t *token) UCSPROF_NOEXCEPT_
{
    ucsprof_thread_pointers_t thread;

    if (ucsprof_get_thread_(check, &thread) &&
        ucsprof_push_untimed_(thread.table, check, (uint32_t)check)) {
        return check;
    }
    ucsprof_copy_offsets_();
    return UCSPROF_ABI_.begin(check, word, site, token);
}

UCSPROF_TRAMPOLINE_ void ucsprof_call_end_(ucsprof_scope_t *token) UCSPROF_NOEXCEPT_
{
    ucsprof_scope_t value = *token;
    ucsprof_thread_pointers_t thread;

    if (!ucsprof_get_thread_(value, &thread) ||
        !ucsprof_pop_untimed_(thread.table, (uint32_t)value)) {
        UCSPROF_ABI_.end(token);
    }
}

UCSPROF_TRAMPOLINE_ void ucsprof_call_refresh_(uint64_t *word,
                                               ucsprof_site_t *site) UCSPROF_NOEXCEPT_
{
    UCSPROF_ABI_.refresh(word, site);
}

UCSPROF_TRAMPOLINE_ void ucsprof_call_refresh_location_(uint64_t *word,
                                                        const ucsprof_site_t *location,
                                                        int begins_scope) UCSPROF_NOEXCEPT_
{
    UCSPROF_ABI_.refresh_location(word, location, begins_scope);
}

/* The kinds that ucsprof_record() takes. */
#define UCSPROF_FOR_EACH_RECORD_KIND_(apply)                                                  \
    apply(SAMPLE) apply(SCOPE_BEGIN) apply(SCOPE_END) apply(REQUEST_NEW) apply(REQUEST_EVENT) \
        apply(REQUEST_FREE) apply(PHASE) apply(MARKER) apply(FRAME)

#define UCSPROF_DEFINE_TRAMPOLINE_(kind)                                                    \
    UCSPROF_TRAMPOLINE_ void ucsprof_call_##kind##_(uint64_t check, uint64_t *word,         \
                                                    ucsprof_site_t *site, uint32_t param32, \
                                                    uint64_t param64) UCSPROF_NOEXCEPT_     \
    {                                                                                       \
        ucsprof_copy_offsets_();                                                            \
        UCSPROF_ABI_.record[UCS_PROFILE_TYPE_##kind](check, word, site, param32, param64);  \
    }
UCSPROF_FOR_EACH_RECORD_KIND_(UCSPROF_DEFINE_TRAMPOLINE_)

/* False once profiling is known to be off. For the macros that have no site. */
UCSPROF_INLINE_ int ucsprof_is_enabled_(void)
{
    return UCSPROF_LOAD_(ucsprof_enabled) != 0;
}

/* Returns 0 if the site records nothing: profiling is off or paused, or the site is filtered out.
 * ThreadSanitizer would report the load of the key as a race with the thread that mapped it. */
#ifdef UCSPROF_HAS_TSAN_
UCSPROF_OUT_OF_LINE_ __attribute__((no_sanitize("thread")))
#else
UCSPROF_INLINE_
#endif
uint64_t ucsprof_site_check_(uint64_t *word)
{
    uint64_t check =
        UCSPROF_READ_(uint64_t, *UCSPROF_READ_(const uint64_t *, UCSPROF_ABI_.site_key)) ^ *word;

    /* Or the compiler would both compare the operands and XOR them. */
    __asm__("" : "+r"(check));
    return check;
}

/* The caller stores the result in *token. An untimed call's token is its site's id. */
UCSPROF_INLINE_ ucsprof_scope_t ucsprof_scope_begin_(uint64_t check, uint64_t *word,
                                                     ucsprof_site_t *site, ucsprof_scope_t *token)
{
    return ucsprof_call_begin_(check, word, site, token);
}

UCSPROF_OUT_OF_LINE_ ucsprof_scope_t ucsprof_call_open_(ucsprof_site_t *site,
                                                        ucsprof_scope_t *token) UCSPROF_NOEXCEPT_
{
    uint64_t check = ucsprof_site_check_(&site->state);

    return check - 1 < UCSPROF_CHECK_LIMIT_ - 1
               ? ucsprof_call_begin_(check, UCSPROF_NULL_, site, token)
               : ucsprof_scope_open(site, token);
}

/* As ucsprof_scope_open(), for the site of a run-time name. */
UCSPROF_INLINE_ ucsprof_scope_t ucsprof_scope_open_(ucsprof_site_t *site, ucsprof_scope_t *token)
{
    return ucsprof_call_open_(site, token);
}

/* Called if *token is not 0, also for a token from ucsprof_scope_open(). */
UCSPROF_INLINE_ void ucsprof_scope_end_(ucsprof_scope_t *token)
{
    ucsprof_call_end_(token);
}

/* As ucsprof_record(). `kind` is a constant, equal to site->kind. */
UCSPROF_INLINE_ void ucsprof_record_(unsigned kind, uint64_t check, uint64_t *word,
                                     ucsprof_site_t *site, uint32_t param32, uint64_t param64)
{
    int is_request = kind >= UCS_PROFILE_TYPE_REQUEST_NEW && kind <= UCS_PROFILE_TYPE_REQUEST_FREE;
    int is_instant = kind == UCS_PROFILE_TYPE_SAMPLE || kind == UCS_PROFILE_TYPE_FRAME ||
                     (kind == UCS_PROFILE_TYPE_MARKER && param32 != UCS_PROFILE_REACH_LASTING);
    ucsprof_thread_pointers_t thread;

    if ((is_request || is_instant) && ucsprof_get_thread_(check, &thread) &&
        (is_instant || !ucsprof_is_watched_(thread.slot, param64)) &&
        ucsprof_count_down_(thread.table, check)) {
        return;
    }
#define UCSPROF_CALL_IF_KIND_(name)                                  \
    if (kind == UCS_PROFILE_TYPE_##name) {                           \
        ucsprof_call_##name##_(check, word, site, param32, param64); \
    }
    UCSPROF_FOR_EACH_RECORD_KIND_(UCSPROF_CALL_IF_KIND_)
}

/* The other records call the public functions, which do not know the state word. */
UCSPROF_INLINE_ void ucsprof_refresh_(uint64_t check, uint64_t *word, ucsprof_site_t *site)
{
    if (__builtin_expect(check >= UCSPROF_CHECK_LIMIT_, 0)) {
        ucsprof_call_refresh_(word, site);
    }
}

/* A macro with a run-time name uses its word only to skip the library if no name is recorded. */
UCSPROF_INLINE_ void ucsprof_refresh_location_(uint64_t check, uint64_t *word,
                                               const ucsprof_site_t *location, int begins_scope)
{
    if (__builtin_expect(check >= UCSPROF_CHECK_LIMIT_, 0)) {
        ucsprof_call_refresh_location_(word, location, begins_scope);
    }
}

/* `kind` is the constant ARG or COUNTER. `type` is INT64, UINT64, DOUBLE or POINTER, and is a
 * constant except for 128-bit integers. */
UCSPROF_INLINE_ void ucsprof_number_(unsigned kind, uint64_t check, uint64_t *word,
                                     ucsprof_site_t *site, ucsprof_type_t type, uint64_t bits)
{
    double real;

    (void)kind;
    ucsprof_refresh_(check, word, site);
    if (type == UCSPROF_INT64) {
        ucsprof_int(site, (int64_t)bits);
    } else if (type == UCSPROF_UINT64) {
        ucsprof_uint(site, bits);
    } else if (type == UCSPROF_DOUBLE) {
        __builtin_memcpy(&real, &bits, sizeof(real));
        ucsprof_double(site, real);
    } else {
        ucsprof_pointer(site, (const void *)(uintptr_t)bits);
    }
}

UCSPROF_INLINE_ void ucsprof_string_(uint64_t check, uint64_t *word, ucsprof_site_t *site,
                                     const char *value)
{
    ucsprof_refresh_(check, word, site);
    ucsprof_string(site, value);
}

UCSPROF_INLINE_ void ucsprof_array_(uint64_t check, uint64_t *word, ucsprof_site_t *site,
                                    ucsprof_type_t type, const void *data, size_t count)
{
    ucsprof_refresh_(check, word, site);
    ucsprof_array(site, type, data, count);
}

UCSPROF_TRAMPOLINE_ void
ucsprof_call_refresh_volume_(uint64_t *word, const ucsprof_site_t *location) UCSPROF_NOEXCEPT_
{
    UCSPROF_ABI_.refresh_volume(word, location);
}

/* The descriptor of UCS_PROFILE_VOLUME only gives its location. */
UCSPROF_INLINE_ void ucsprof_volume_(uint64_t check, uint64_t *word, const ucsprof_site_t *location,
                                     uint64_t bytes)
{
    if (__builtin_expect(check >= UCSPROF_CHECK_LIMIT_, 0)) {
        ucsprof_call_refresh_volume_(word, location);
    }
    ucsprof_volume(bytes);
}

UCSPROF_INLINE_ void ucsprof_span_start_(uint64_t check, uint64_t *word, ucsprof_site_t *site,
                                         ucsprof_span_t *span, uint64_t position)
{
    ucsprof_refresh_(check, word, site);
    ucsprof_span_start(site, span, position);
}

/* Called if ucsprof_is_enabled_(): a span that is open at a pause still ends. */
UCSPROF_INLINE_ void ucsprof_span_stop_(ucsprof_span_t *span, uint64_t position)
{
    if (span->opaque[0] != 0) {
        ucsprof_span_stop(span, position);
    }
}

UCSPROF_INLINE_ void ucsprof_span_submit_(uint64_t check, uint64_t *word, ucsprof_site_t *site,
                                          uint64_t begin_ns, uint64_t end_ns, uint64_t volume)
{
    ucsprof_refresh_(check, word, site);
    ucsprof_span_submit(site, begin_ns, end_ns, volume);
}

#ifdef __cplusplus
}
#endif

#endif
