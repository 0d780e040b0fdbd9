/* The expansion of UCS_PROFILE_FUNC. Not for direct use.
 *
 * A macro cannot add to the braces that follow it. So it defines `name` as a wrapper, and the
 * braces become the static function ucsprof_body_`name`, which has the extra parameter
 * ucsprof_body_tag_.
 *
 * From the first UCS_PROFILE_FUNC of a translation unit on, __func__ and __FUNCTION__ are macros.
 * They give `name` in such a body, and their usual value everywhere else. */
#ifndef UCSPROF_MACRO_FUNCTION_H
#define UCSPROF_MACRO_FUNCTION_H

#include <ucsprof/macro_scope.h>

#pragma GCC system_header

#define UCSPROF_BODY_PREFIX_ "ucsprof_body_"

#define UCSPROF_PARAMETERS_(arguments, ...) UCSPROF_FIRST_(__VA_OPT__((__VA_ARGS__), )(void), )

/* The parenthesized `list` with `last` appended, or (last) if `arguments` is (). */
#define UCSPROF_APPEND_(arguments, list, last) (UCSPROF_CHOOSE_LIST_ arguments list last)
#define UCSPROF_CHOOSE_LIST_(...) UCSPROF_FIRST_(__VA_OPT__(UCSPROF_KEEP_, ) UCSPROF_DROP_, )
#define UCSPROF_KEEP_(...)        __VA_ARGS__,
#define UCSPROF_DROP_(...)

#if !defined(__func__) && !defined(__FUNCTION__)
#define __func__     UCSPROF_SOURCE_NAME_(__func__)
#define __FUNCTION__ UCSPROF_SOURCE_NAME_(__FUNCTION__)
#pragma push_macro("__func__")
#pragma push_macro("__FUNCTION__")
#undef __func__
#undef __FUNCTION__
// clang-format off
#define UCSPROF_DEFINE_FUNC_MACROS_                                               \
    UCSPROF_BEGIN_NO_WARNINGS_                                                    \
    _Pragma("pop_macro(\"__func__\")") _Pragma("push_macro(\"__func__\")")        \
    _Pragma("pop_macro(\"__FUNCTION__\")") _Pragma("push_macro(\"__FUNCTION__\")") \
    UCSPROF_END_NO_WARNINGS_
// clang-format on
#else
#define UCSPROF_DEFINE_FUNC_MACROS_
#endif

#ifdef __cplusplus
extern "C++" {

/* Outside a body, ucsprof_body_tag_ names this. */
extern const int ucsprof_body_tag_;

constexpr bool ucsprof_has_prefix_(const char *string, const char *prefix)
{
    return *prefix == '\0' || (*string == *prefix && ucsprof_has_prefix_(string + 1, prefix + 1));
}

/* In a lambda within a body, the tag is visible but is_body is false. */
template <bool is_body, class Tag> struct ucsprof_source_name_ {
    template <class T> UCSPROF_INLINE_ static constexpr const T &get(const T &function)
    {
        return function;
    }
};

template <class Tag> struct ucsprof_source_name_<true, Tag> {
    UCSPROF_INLINE_ static constexpr auto get(const char *) -> decltype(Tag::get_name())
    {
        return Tag::get_name();
    }
};

/* Selects one function's overload of ucsprof_dispatch_. */
template <int id> struct ucsprof_function_id_ {
};

/* This is instantiated at the end of the translation unit. `id` is of a class local to the wrapper,
 * so argument-dependent lookup then finds the ucsprof_dispatch_ that follows the wrapper. */
template <class Result, class Id, class... Arguments>
UCSPROF_INLINE_ Result ucsprof_call_body_(Id id, Arguments &&...arguments)
{
    return ucsprof_dispatch_(id, static_cast<Arguments &&>(arguments)...);
}
}

#define UCSPROF_SOURCE_NAME_(function)                                             \
    (::ucsprof_source_name_<::ucsprof_has_prefix_(function, UCSPROF_BODY_PREFIX_), \
                            UCSPROF_BEGIN_NO_WARNINGS_ decltype(ucsprof_body_tag_) \
                                UCSPROF_END_NO_WARNINGS_>::get(function))

#define UCSPROF_COMMA_LIST_(...) __VA_OPT__(, ) __VA_ARGS__

/* The wrapper comes first, to take the caller's specifiers. It has no prototype, which would repeat
 * default arguments. */
#define UCSPROF_FUNC_WITH_ID_(id, tag, type, name, arguments, parameters)                         \
    type name parameters UCSPROF_BEGIN_NO_WARNINGS_                                               \
    {                                                                                             \
        UCSPROF_SCOPE_(UCSPROF_TIMED_, 0, #name);                                                 \
        struct ucsprof_id_ : ::ucsprof_function_id_<id> {                                         \
        };                                                                                        \
        return ::ucsprof_call_body_<decltype(name arguments)>(ucsprof_id_()                       \
                                                                  UCSPROF_COMMA_LIST_ arguments); \
    }                                                                                             \
    UCSPROF_END_NO_WARNINGS_                                                                      \
    extern "C++" {                                                                                \
    struct tag {                                                                                  \
        UCSPROF_INLINE_ static constexpr auto get_name() -> decltype(#name)                       \
        {                                                                                         \
            return #name;                                                                         \
        }                                                                                         \
    };                                                                                            \
    template <class... Arguments>                                                                 \
    static inline __attribute__((no_instrument_function)) type                                    \
    ucsprof_dispatch_(::ucsprof_function_id_<id>, Arguments &&...ucsprof_arguments_)              \
    {                                                                                             \
        return ucsprof_body_##name(static_cast<Arguments &&>(ucsprof_arguments_)..., tag());      \
    }                                                                                             \
    }                                                                                             \
    UCSPROF_DEFINE_FUNC_MACROS_                                                                   \
    static inline type ucsprof_body_##name UCSPROF_APPEND_(                                       \
        arguments, parameters, tag ucsprof_body_tag_ __attribute__((unused)) = tag())

#define UCSPROF_FUNC_AS_(id, type, name, arguments, parameters)                                 \
    UCSPROF_FUNC_WITH_ID_(id, UCSPROF_PASTE_(ucsprof_tag_##name##_, id), type, name, arguments, \
                          parameters)
#define UCSPROF_TIMED_FUNC_(type, result, name, arguments, parameters) \
    UCSPROF_FUNC_AS_(__COUNTER__, type, name, arguments, parameters)

#else

/* sizeof(*ucsprof_body_tag_) is one more than the length of the prefix of __func__. */
extern const char (*const ucsprof_body_tag_)[1];

#define UCSPROF_PREFIX_LENGTH_ (sizeof(*UCSPROF_USE_UNUSED_(ucsprof_body_tag_)) - 1)
#define UCSPROF_SOURCE_NAME_(function)                                                  \
    __builtin_choose_expr(UCSPROF_PREFIX_LENGTH_ == 0, function,                        \
                          *(const char (*)[sizeof(function) - UCSPROF_PREFIX_LENGTH_])( \
                              function + UCSPROF_PREFIX_LENGTH_))

/* GCC can give the body the wrapper's attributes, such as `target`. A constructor's body must not
 * become a constructor too. */
#if !defined(__clang__) && __GNUC__ >= 9
void ucsprof_without_attributes_(void);
#define UCSPROF_COPY_ATTRIBUTES_(name)                                                       \
    __attribute__((copy(__builtin_choose_expr(__builtin_has_attribute(name, constructor) ||  \
                                                  __builtin_has_attribute(name, destructor), \
                                              ucsprof_without_attributes_, name))))

/* A prototype that -Wredundant-decls ignores. It follows the caller's specifiers, and there GCC
 * accepts a pragma only in a parameter list: here that of an attribute that copies nothing. */
// clang-format off
#define UCSPROF_PROTOTYPE_(declaration)                                              \
    __attribute__((copy((void (*)(_Pragma("GCC diagnostic push")                     \
        _Pragma("GCC diagnostic ignored \"-Wredundant-decls\"") int))0)))            \
    declaration; _Pragma("GCC diagnostic pop")
// clang-format on
#else
#define UCSPROF_COPY_ATTRIBUTES_(name)
#define UCSPROF_PROTOTYPE_(declaration) declaration;
#endif

#define UCSPROF_DECLARE_BODY_(type, name, arguments, parameters) \
    static inline type ucsprof_body_##name UCSPROF_APPEND_(      \
        arguments, parameters,                                   \
        const char (*ucsprof_body_tag_)[sizeof(UCSPROF_BODY_PREFIX_)] __attribute__((unused)))

/* The prototype comes first, to take the caller's specifiers. */
#define UCSPROF_TIMED_FUNC_(type, result, name, arguments, parameters)                       \
    UCSPROF_PROTOTYPE_(type name parameters)                                                 \
    UCSPROF_COPY_ATTRIBUTES_(name) UCSPROF_DECLARE_BODY_(type, name, arguments, parameters); \
    type name parameters UCSPROF_BEGIN_NO_WARNINGS_                                          \
    {                                                                                        \
        UCSPROF_SCOPE_(UCSPROF_TIMED_, 0, #name);                                            \
        result ucsprof_body_##name UCSPROF_APPEND_(arguments, arguments, 0);                 \
    }                                                                                        \
    UCSPROF_END_NO_WARNINGS_                                                                 \
    UCSPROF_DEFINE_FUNC_MACROS_ UCSPROF_DECLARE_BODY_(type, name, arguments, parameters)

#endif

#define UCSPROF_UNTIMED_FUNC_(type, result, name, arguments, parameters) type name parameters

#endif
