/* UCS_PROFILE_DOMAIN, and UCSPROF_DOMAIN_: the argument of the last UCS_PROFILE_DOMAIN so far in
 * the translation unit, or "". A unity build has several. Not for direct use. */
#ifndef UCSPROF_INTERNAL_DOMAIN_H
#define UCSPROF_INTERNAL_DOMAIN_H

#include <ucsprof/internal/compiler.h>

#pragma GCC system_header

#define UCSPROF_DOMAIN_SIZE_ERROR_ "the name of UCS_PROFILE_DOMAIN is longer than 127 bytes"

#ifdef __cplusplus

/* Each UCS_PROFILE_DOMAIN declares an overload whose parameter is one class more derived than that
 * of the overload before, so overload resolution finds the last. */
extern "C++" {
template <int index> struct ucsprof_rank_ : ucsprof_rank_<index - 1> {
    typedef ucsprof_rank_<index + 1> next;
};
template <> struct ucsprof_rank_<0> {
    typedef ucsprof_rank_<1> next;
};
ucsprof_rank_<0> ucsprof_get_domain_rank_(ucsprof_rank_<0> *);
constexpr const char *ucsprof_get_domain_(ucsprof_rank_<0> *)
{
    return "";
}
}

#define UCSPROF_LAST_RANK_ static_cast<ucsprof_rank_<256> *>(nullptr)
#define UCSPROF_NEXT_RANK_ \
    decltype(UCSPROF_USE_UNUSED_(ucsprof_get_domain_rank_(UCSPROF_LAST_RANK_)))::next
#define UCSPROF_DOMAIN_ UCSPROF_USE_UNUSED_(ucsprof_get_domain_(UCSPROF_LAST_RANK_))
#define UCSPROF_SET_DOMAIN_(name)                                                                  \
    static constexpr __attribute__((unused)) const char *ucsprof_get_domain_(UCSPROF_NEXT_RANK_ *) \
    {                                                                                              \
        return name;                                                                               \
    }                                                                                              \
    static __attribute__((unused)) UCSPROF_NEXT_RANK_ ucsprof_get_domain_rank_(                    \
        UCSPROF_NEXT_RANK_ *rank)                                                                  \
    {                                                                                              \
        return *rank;                                                                              \
    }                                                                                              \
    static_assert(sizeof(name) <= 128, UCSPROF_DOMAIN_SIZE_ERROR_)

#else

/* C cannot declare a name again with another value, so each UCS_PROFILE_DOMAIN defines a new array.
 * Two hexadecimal digits number the arrays. The preprocessor's macro stack holds their 256 values,
 * and each UCS_PROFILE_DOMAIN pops the next. Clang's precompiled headers lose
 * the stack: the pop then fails, and the definition completes ucsprof_domain_none. */
#define UCSPROF_HIGH_DIGIT_ 0
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ 1
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ 2
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ 3
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ 4
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ 5
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ 6
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ 7
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ 8
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ 9
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ a
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ b
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ c
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ d
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ e
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ f
#include <ucsprof/internal/domain_digits.h>
#define UCSPROF_HIGH_DIGIT_ no
#define UCSPROF_LOW_DIGIT_  ne

static const char ucsprof_domain_none[128] __attribute__((unused));

#define UCSPROF_DOMAIN_ \
    UCSPROF_PASTE_(UCSPROF_PASTE_(ucsprof_domain_, UCSPROF_HIGH_DIGIT_), UCSPROF_LOW_DIGIT_)
// clang-format off
#define UCSPROF_SET_DOMAIN_(name)                                             \
    UCSPROF_BEGIN_NO_WARNINGS_                                                \
    _Pragma("pop_macro(\"UCSPROF_HIGH_DIGIT_\")")                             \
    _Pragma("pop_macro(\"UCSPROF_LOW_DIGIT_\")")                              \
    UCSPROF_END_NO_WARNINGS_                                                  \
    static const char UCSPROF_DOMAIN_[128] __attribute__((unused)) = {name};  \
    _Static_assert(sizeof(name) <= 128, UCSPROF_DOMAIN_SIZE_ERROR_)
// clang-format on

#endif
#endif
