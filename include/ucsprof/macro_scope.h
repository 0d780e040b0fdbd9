/* The expansions of the scope macros. Not for direct use.
 *
 * Most take `declare`, which is UCSPROF_TIMED_ or UCSPROF_UNTIMED_, so that one expansion serves
 * with and without UCS_PROFILE_DISABLE. */
#ifndef UCSPROF_MACRO_SCOPE_H
#define UCSPROF_MACRO_SCOPE_H

#include <ucsprof/macro_site.h>

#pragma GCC system_header

#ifdef __cplusplus
extern "C++" {
#endif

UCSPROF_INLINE_ void ucsprof_emit_fence_(void)
{
    __asm__ __volatile__("" ::: "memory");
}

/* Keeps the compiler from moving the timed code's memory accesses out of the scope. Returns 1. */
UCSPROF_INLINE_ UCSPROF_CONSTEXPR_ ucsprof_scope_t ucsprof_fence_(void)
{
    if (!UCSPROF_IS_COMPILE_TIME_()) {
        ucsprof_emit_fence_();
    }
    return 1;
}

UCSPROF_INLINE_ UCSPROF_CONSTEXPR_ void ucsprof_close_scope_(ucsprof_scope_t *token)
{
    ucsprof_fence_();
    if (__builtin_expect(*token != 0, 0)) {
        ucsprof_scope_end_(token);
    }
}

#if defined(__cplusplus) && __cplusplus >= 202002L
/* Closes a scope when destroyed. The argument makes it another class where there are USDT probes.
 */
template <bool uses_fast_path> struct ucsprof_scope_guard_ {
#ifdef UCS_PROFILE_USDT
    ucsprof_scope_t token_probed;
#endif
    ucsprof_scope_t token;

    UCSPROF_INLINE_ constexpr ~ucsprof_scope_guard_()
    {
        ucsprof_close_scope_(&token);
#ifdef UCS_PROFILE_USDT
        ucsprof_close_probe_(&token_probed);
#endif
    }
};
#endif

#ifdef __cplusplus
}
#endif

#ifdef UCS_PROFILE_USDT
#define UCSPROF_IF_USDT_(...)            __VA_ARGS__
#define UCSPROF_OPEN_SCOPE_(token, site) ucsprof_open_probed_scope_(site, &token, &token##_probed)
#else
#define UCSPROF_IF_USDT_(...)
#define UCSPROF_OPEN_SCOPE_(token, site) ucsprof_scope_open_(site, &token)
#endif

/* Begins the scope. The value is for the lvalue `token`. */
#define UCSPROF_BEGIN_SCOPE_(id, token, flags, name)                                              \
    __extension__({                                                                               \
        UCSPROF_DECLARE_SITE_(id, UCS_PROFILE_TYPE_SCOPE, flags, name)                            \
        uint64_t id##_check = UCSPROF_CHECK_(UCSPROF_WORD_(id));                                  \
        if (UCSPROF_UNLIKELY_(id##_check != 0)) {                                                 \
            UCSPROF_REFRESH_IF_NAMED_(id, UCS_PROFILE_TYPE_SCOPE, 1);                             \
            id##_check = UCSPROF_IS_FAST_(id)                                                     \
                             ? ucsprof_scope_begin_(id##_check, UCSPROF_WORD_(id),                \
                                                    UCSPROF_SITE_(id), &token)                    \
                             : UCSPROF_OPEN_SCOPE_(token, UCSPROF_RESOLVE_SITE_(                  \
                                                              id, UCS_PROFILE_TYPE_SCOPE, name)); \
        }                                                                                         \
        id##_check;                                                                               \
    })

/* GCC's C compiler lets goto and switch jump past the token's initializer, and the cleanup would
 * then read garbage. It rejects a jump past a variably modified type, and prints this declarator's
 * name. */
#if defined(__cplusplus) || defined(__clang__)
#define UCSPROF_FORBID_JUMP_(id)
#else
#define UCSPROF_FORBID_JUMP_(id) \
    , (*id##_cannot_be_jumped_past_so_put_it_in_braces)[id##_once] __attribute__((unused))
#endif

/* One declaration, so that it can begin a for loop: `id`, whose lifetime is the scope, and
 * id##_once, which is true. A constexpr function can have no destructor before C++20, and g++
 * crashes on a cleanup attribute in a template that it imports from a module. */
#if defined(__cplusplus) && __cplusplus >= 202002L
#define UCSPROF_TIMED_(id, flags, name)                                                            \
    ucsprof_scope_guard_<UCSPROF_USES_FAST_PATH_> id = {UCSPROF_IF_USDT_(0, )                      \
                                                            UCSPROF_BEGIN_SCOPE_(id, (&id)->token, \
                                                                                 flags, name)},    \
                                                  *id##_once __attribute__((unused)) =             \
                                                      ((void)ucsprof_fence_(), &id)
#else
#define UCSPROF_TIMED_(id, flags, name)                                                           \
    ucsprof_scope_t UCSPROF_IF_USDT_(id##_probed __attribute__((cleanup(ucsprof_close_probe_))) = \
                                         0, ) id                                                  \
        __attribute__((cleanup(ucsprof_close_scope_))) =                                          \
            UCSPROF_BEGIN_SCOPE_(id, id, flags, name),                                            \
        id##_once __attribute__((unused)) = ucsprof_fence_() UCSPROF_FORBID_JUMP_(id)
#endif

/* Compiles `name` without evaluating it, so that its variables count as used. */
#define UCSPROF_IGNORE_(name) (0 ? (void)(name) : (void)0)

#define UCSPROF_UNTIMED_(id, flags, name) \
    ucsprof_scope_t id##_once __attribute__((unused)) = (UCSPROF_IGNORE_(name), 1U)

/* The indirection expands `id` before it is pasted. */
#define UCSPROF_APPLY_(macro, ...) macro(__VA_ARGS__)
#define UCSPROF_SCOPE_(declare, flags, name) \
    UCSPROF_APPLY_(declare, UCSPROF_UNIQUE_(ucsprof_scope_), flags, name)

#define UCSPROF_LOOP_AS_(declare, id, flags, name)                                 \
    for (declare(id, flags, name); UCSPROF_USE_UNUSED_(UCSPROF_PASTE_(id, _once)); \
         UCSPROF_USE_UNUSED_(UCSPROF_PASTE_(id, _once)) = UCSPROF_ZERO_)
#define UCSPROF_LOOP_(declare, flags, name, ...) \
    UCSPROF_LOOP_AS_(declare, UCSPROF_UNIQUE_(ucsprof_scope_), flags, name)

/* A statement expression, not a loop, so that `break` reaches the caller's loop. */
#define UCSPROF_BLOCK_(declare, flags, name, ...) \
    __extension__({                               \
        UCSPROF_SCOPE_(declare, flags, name);     \
        __VA_ARGS__;                              \
        (void)0;                                  \
    })

#define UCSPROF_CODE_(declare, flags, name, ...) \
    UCSPROF_FIRST_(__VA_OPT__(UCSPROF_BLOCK_, ) UCSPROF_LOOP_, )(declare, flags, name, __VA_ARGS__)

/* macro_call.hpp has the C++ expansion. */
#ifndef __cplusplus
#define UCSPROF_TIMED_CALL_(name, ...)           \
    __extension__({                              \
        UCSPROF_SCOPE_(UCSPROF_TIMED_, 0, name); \
        __VA_ARGS__;                             \
    })
#endif
#define UCSPROF_UNTIMED_CALL_(name, ...) (UCSPROF_IGNORE_(name), __VA_ARGS__)

#endif
