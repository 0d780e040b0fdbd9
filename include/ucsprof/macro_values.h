/* Converts the value of an argument or counter to a ucsprof_value_t_, according to its C or C++
 * type. Not for direct use. */
#ifndef UCSPROF_MACRO_VALUES_H
#define UCSPROF_MACRO_VALUES_H

#include <ucsprof/macro_site.h>

#ifdef __cplusplus
extern "C++" {
#include <type_traits>
}
#endif

#pragma GCC system_header

#ifdef __cplusplus
extern "C++" {
#endif

#ifdef __SIZEOF_INT128__
typedef __int128 ucsprof_widest_int_t_;
typedef unsigned __int128 ucsprof_widest_uint_t_;
#else
typedef long long ucsprof_widest_int_t_;
typedef unsigned long long ucsprof_widest_uint_t_;
#endif

typedef enum {
    UCSPROF_FORM_NUMBER_, /* in `bits` */
    UCSPROF_FORM_STRING_, /* NUL-terminated, at `data` */
    UCSPROF_FORM_ARRAY_   /* `bits` elements at `data` */
} ucsprof_form_t_;

/* `form` and `type` are constants once the functions are inlined. */
typedef struct {
    ucsprof_form_t_ form;
    ucsprof_type_t type;
    uint64_t bits;
    const void *data;
} ucsprof_value_t_;

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_make_value_(ucsprof_form_t_ form, ucsprof_type_t type,
                                                     uint64_t bits, const void *data)
{
    ucsprof_value_t_ value = {form, type, bits, data};

    return value;
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_from_int_(int64_t number)
{
    return ucsprof_make_value_(UCSPROF_FORM_NUMBER_, UCSPROF_INT64, (uint64_t)number, 0);
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_from_uint_(uint64_t number)
{
    return ucsprof_make_value_(UCSPROF_FORM_NUMBER_, UCSPROF_UINT64, number, 0);
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_from_double_(double number)
{
    uint64_t bits;

    __builtin_memcpy(&bits, &number, sizeof(bits));
    return ucsprof_make_value_(UCSPROF_FORM_NUMBER_, UCSPROF_DOUBLE, bits, 0);
}

#ifndef __cplusplus
UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_from_float_(float number)
{
    return ucsprof_from_double_((double)number);
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_from_long_double_(long double number)
{
    return ucsprof_from_double_((double)number);
}
#endif

/* A number that fits neither int64_t nor uint64_t becomes the nearest double. */
UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_from_widest_uint_(ucsprof_widest_uint_t_ number)
{
    return number == (uint64_t)number ? ucsprof_from_uint_((uint64_t)number)
                                      : ucsprof_from_double_((double)number);
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_from_widest_int_(ucsprof_widest_int_t_ number)
{
    return number == (int64_t)number    ? ucsprof_from_int_((int64_t)number)
           : number == (uint64_t)number ? ucsprof_from_uint_((uint64_t)number)
                                        : ucsprof_from_double_((double)number);
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_from_pointer_(const volatile void *pointer)
{
    return ucsprof_make_value_(UCSPROF_FORM_NUMBER_, UCSPROF_POINTER, (uintptr_t)pointer, 0);
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_from_string_(const char *string)
{
    return ucsprof_make_value_(UCSPROF_FORM_STRING_, UCSPROF_STRING, 0, string);
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_from_array_(ucsprof_type_t type, const void *data,
                                                     size_t count)
{
    return ucsprof_make_value_(UCSPROF_FORM_ARRAY_, type, count, data);
}

/* The integer types are numbered by size, signed before unsigned. */
#define UCSPROF_ELEMENT_TYPE_(size, is_floating, is_unsigned)                   \
    ((is_floating) ? ((size) == sizeof(float) ? UCSPROF_FLOAT : UCSPROF_DOUBLE) \
                   : (ucsprof_type_t)(2 * __builtin_ctz((unsigned)(size)) + (is_unsigned)))

#ifdef __cplusplus

template <bool condition>
using ucsprof_value_if_ = typename std::enable_if<condition, ucsprof_value_t_>::type;

/* Before GCC 16, std::is_integral excludes the 128-bit types in the ISO dialects. */
template <class T>
UCSPROF_INLINE_ ucsprof_value_if_<std::is_integral<T>::value && sizeof(T) <= sizeof(int64_t)>
ucsprof_get_value_(T number)
{
    return std::is_signed<T>::value ? ucsprof_from_int_(static_cast<int64_t>(number))
                                    : ucsprof_from_uint_(static_cast<uint64_t>(number));
}

template <class T>
UCSPROF_INLINE_ ucsprof_value_if_<(std::is_same<T, ucsprof_widest_int_t_>::value ||
                                   std::is_same<T, ucsprof_widest_uint_t_>::value) &&
                                  (sizeof(T) > sizeof(int64_t))>
ucsprof_get_value_(T number)
{
    return std::is_same<T, ucsprof_widest_int_t_>::value
               ? ucsprof_from_widest_int_(static_cast<ucsprof_widest_int_t_>(number))
               : ucsprof_from_widest_uint_(static_cast<ucsprof_widest_uint_t_>(number));
}

template <class T>
UCSPROF_INLINE_ ucsprof_value_if_<std::is_enum<T>::value> ucsprof_get_value_(T enumerator)
{
    return ucsprof_get_value_(static_cast<typename std::underlying_type<T>::type>(enumerator));
}

template <class T>
UCSPROF_INLINE_ ucsprof_value_if_<std::is_floating_point<T>::value> ucsprof_get_value_(T number)
{
    return ucsprof_from_double_(static_cast<double>(number));
}

/* std::string, std::string_view and similar classes. */
template <class T>
UCSPROF_INLINE_ ucsprof_value_if_<sizeof(typename T::traits_type::char_type) == 1>
ucsprof_get_value_(const T &string)
{
    return ucsprof_from_array_(UCSPROF_STRING, string.data(), string.size());
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_get_value_(const char *string)
{
    return ucsprof_from_string_(string);
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_get_value_(const volatile void *pointer)
{
    return ucsprof_from_pointer_(pointer);
}

UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_get_value_(decltype(nullptr))
{
    return ucsprof_from_pointer_(nullptr);
}

/* std::atomic. */
template <class T>
UCSPROF_INLINE_ auto ucsprof_get_value_(const T &atomic)
    -> decltype(void(atomic.is_lock_free()), ucsprof_value_t_())
{
    return ucsprof_get_value_(atomic.load());
}

template <class T>
UCSPROF_INLINE_ ucsprof_value_t_ ucsprof_get_array_(const T *numbers, size_t count)
{
    static_assert(std::is_arithmetic<T>::value && sizeof(T) <= 8,
                  "UCS_PROFILE_ARRAY expects integers, floats or doubles of at most 8 bytes");
    return ucsprof_from_array_(UCSPROF_ELEMENT_TYPE_(sizeof(T), std::is_floating_point<T>::value,
                                                     std::is_unsigned<T>::value),
                               numbers, count);
}
}

#define UCSPROF_VALUE_(x)              ::ucsprof_get_value_(x)
#define UCSPROF_ARRAY_(numbers, count) ::ucsprof_get_array_(numbers, count)

#else

/* Promotes small integers and bit-fields, and converts an array to a pointer. */
#define UCSPROF_PROMOTE_(x) (1 ? (x) : 0)

/* A float is replaced, because passing it would give a -Wdouble-promotion. */
#define UCSPROF_CLASSIFY_(x) \
    __builtin_classify_type(_Generic(UCSPROF_PROMOTE_(x), float: 0.0, default: UCSPROF_PROMOTE_(x)))

/* The remaining types are told apart by __builtin_classify_type: 5 is a pointer, and 8 is floating.
 * The rest are integers: GCC's unnamed types of wide bit-fields, _BitInt and __int128. */
// clang-format off
#define UCSPROF_VALUE_(x)                                                                          \
    _Generic(UCSPROF_PROMOTE_(x),                                                                  \
        int: ucsprof_from_int_, long: ucsprof_from_int_, long long: ucsprof_from_int_,             \
        unsigned: ucsprof_from_uint_, unsigned long: ucsprof_from_uint_,                           \
        unsigned long long: ucsprof_from_uint_,                                                    \
        float: ucsprof_from_float_, long double: ucsprof_from_long_double_,                        \
        char *: ucsprof_from_string_, const char *: ucsprof_from_string_,                          \
        default: __builtin_choose_expr(UCSPROF_CLASSIFY_(x) == 5,          \
                                       ucsprof_from_pointer_,                                      \
                 __builtin_choose_expr(UCSPROF_CLASSIFY_(x) == 8,          \
                                       ucsprof_from_double_,                                       \
                 _Generic(UCSPROF_PROMOTE_(x), ucsprof_widest_uint_t_: ucsprof_from_widest_uint_,  \
                                               default: ucsprof_from_widest_int_))))(x)

#define UCSPROF_ARRAY_(numbers, count)                                                             \
    ucsprof_from_array_(                                                                           \
        UCSPROF_ELEMENT_TYPE_(sizeof(*(numbers)),                                                  \
            _Generic(*(numbers) * 1, float: 1, double: 1, int: 0, unsigned: 0, long: 0,            \
                     unsigned long: 0, long long: 0, unsigned long long: 0),                       \
            (__typeof__(*(numbers)))-1 > 0),                                                       \
        numbers, count)
// clang-format on

#endif
#endif
