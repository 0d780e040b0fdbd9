/* Compiler and language differences, for the other headers. Not for direct use. */
#ifndef UCSPROF_INTERNAL_COMPILER_H
#define UCSPROF_INTERNAL_COMPILER_H

/* The headers use GNU extensions, and are compiled with their users' warning options. As system
 * headers they add no warning; a macro's arguments are user code and are still checked. Each header
 * places the pragma after its includes, so that -MMD lists them. */
#pragma GCC system_header

/* Clang warns about the expansion of a system header's macro too. The code between these is exempt.
 */
#ifdef __clang__
// clang-format off
#define UCSPROF_BEGIN_NO_WARNINGS_ \
    _Pragma("clang diagnostic push") _Pragma("clang diagnostic ignored \"-Weverything\"")
#define UCSPROF_END_NO_WARNINGS_ _Pragma("clang diagnostic pop")
// clang-format on

/* __COUNTER__ is reported while macro arguments are expanded, before any _Pragma takes effect. */
#if __has_warning("-Wc2y-extensions")
#pragma clang diagnostic ignored "-Wc2y-extensions"
#endif
#else
#define UCSPROF_BEGIN_NO_WARNINGS_
#define UCSPROF_END_NO_WARNINGS_
#endif

/* Names a variable that has the `unused` attribute. */
#define UCSPROF_USE_UNUSED_(variable) UCSPROF_BEGIN_NO_WARNINGS_(variable) UCSPROF_END_NO_WARNINGS_

#define UCSPROF_PASTE_EXPANDED_(left, right) left##right
#define UCSPROF_PASTE_(left, right)          UCSPROF_PASTE_EXPANDED_(left, right)
#define UCSPROF_FIRST_(first, ...)           first
#define UCSPROF_LOAD_(variable)              __atomic_load_n(&(variable), __ATOMIC_RELAXED)
#define UCSPROF_UNIQUE_(prefix)              UCSPROF_PASTE_(prefix, __COUNTER__)

/* A load that the compiler neither repeats nor omits. Unlike an atomic one, it can be an operand.
 */
#define UCSPROF_READ_(type, variable) (*(type const volatile *)&(variable))

#if defined(__SANITIZE_THREAD__)
#define UCSPROF_HAS_TSAN_
#elif defined(__has_feature)
#if __has_feature(thread_sanitizer)
#define UCSPROF_HAS_TSAN_
#endif
#endif

/* What a macro calls has external linkage, because neither a C inline function nor what a C++
 * module exports may name a static function. No shared library exports any of it. */
#ifdef __cplusplus
#define UCSPROF_HIDDEN_   __attribute__((visibility("hidden")))
#define UCSPROF_FUNCTION_ inline UCSPROF_HIDDEN_ __attribute__((no_instrument_function))
#define UCSPROF_INLINE_   UCSPROF_FUNCTION_ __attribute__((always_inline))
#define UCSPROF_NOEXCEPT_ noexcept
#define UCSPROF_NULL_     nullptr
#define UCSPROF_ZERO_ \
    {                 \
    }
#define UCSPROF_CAST_(type, x) (static_cast<type>(x))
#else
#define UCSPROF_FUNCTION_ static inline __attribute__((no_instrument_function, unused))
#define UCSPROF_INLINE_ \
    extern inline __attribute__((gnu_inline, always_inline, no_instrument_function))
#define UCSPROF_NOEXCEPT_
#define UCSPROF_NULL_          ((void *)0)
#define UCSPROF_ZERO_          0
#define UCSPROF_CAST_(type, x) ((type)(x))
#endif

/* A function that is never inlined, and is emitted only if it is used. */
#define UCSPROF_OUT_OF_LINE_ UCSPROF_FUNCTION_ __attribute__((noinline))

/* True while the compiler evaluates a constexpr function. The macros then record nothing. */
#if defined(__cplusplus) && (defined(__clang__) || __GNUC__ >= 9)
#define UCSPROF_IS_COMPILE_TIME_() __builtin_is_constant_evaluated()
#else
#define UCSPROF_IS_COMPILE_TIME_() 0
#endif

/* constexpr, for a function that has statements. */
#if defined(__cplusplus) && __cplusplus >= 201402L
#define UCSPROF_CONSTEXPR_ constexpr
#else
#define UCSPROF_CONSTEXPR_
#endif

/* Moves the branch to the end of its function. At the probability of __builtin_expect, GCC would
 * also duplicate the code after it; a cold section would take more branch predictor entries. */
#if defined(__clang__) || __GNUC__ < 9
#define UCSPROF_UNLIKELY_(condition) __builtin_expect(condition, 0)
#else
#define UCSPROF_UNLIKELY_(condition) __builtin_expect_with_probability(condition, 1, 0.25)
#endif

/* One statement. Under a constant false `condition`, `statement` is still compiled, so that its
 * variables count as used. */
#define UCSPROF_IF_(condition, statement) \
    do {                                  \
        if (condition) {                  \
            statement;                    \
        }                                 \
    } while (0)

#endif
