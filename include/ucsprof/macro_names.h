/* Passes the macros' name arguments to the library. In C++ a name may be a std::string, a
 * std::string_view or a class like them. Not for direct use. */
#ifndef UCSPROF_MACRO_NAMES_H
#define UCSPROF_MACRO_NAMES_H

#include <ucsprof/api.h>
#include <ucsprof/internal/compiler.h>

#pragma GCC system_header

#ifdef __cplusplus
extern "C++" {

/* Refers to the text of a name argument, until the end of the full expression. */
struct ucsprof_name_ {
    const char *data;
    size_t size; /* 0 if data is NULL or NUL-terminated */

    UCSPROF_INLINE_ constexpr ucsprof_name_(const char *string) noexcept : data(string), size(0)
    {
    }

    template <class T, class = decltype(static_cast<const T *>(nullptr)->c_str())>
    UCSPROF_INLINE_ ucsprof_name_(const T &string, int = 0) : data(string.c_str()), size(0)
    {
    }

    template <class T, class = decltype(static_cast<T *>(nullptr)->remove_suffix(0))>
    UCSPROF_INLINE_ ucsprof_name_(const T &view, long = 0)
        : data(view.size() != 0 ? view.data() : ""), size(view.size())
    {
    }
};

/* A NUL-terminated copy of a ucsprof_name_, in the current stack frame so that it is safe in a
 * signal handler. One byte more than the library's limit is copied, so that it marks the
 * truncation. */
#define UCSPROF_COPY_SIZE_(name) ((name).size <= 8192 ? (name).size : 8193)
#define UCSPROF_TERMINATE_(name)    \
    ((name).size == 0 ? (name).data \
                      : ucsprof_copy_name_(__builtin_alloca(UCSPROF_COPY_SIZE_(name) + 1), name))

UCSPROF_INLINE_ const char *ucsprof_copy_name_(void *buffer, ucsprof_name_ name) noexcept
{
    static_cast<char *>(buffer)[UCSPROF_COPY_SIZE_(name)] = '\0';
    return static_cast<char *>(__builtin_memcpy(buffer, name.data, UCSPROF_COPY_SIZE_(name)));
}

typedef ucsprof_site_t *ucsprof_site_lookup_t_(ucsprof_site_t *, ucsprof_kind_t, const char *);

UCSPROF_OUT_OF_LINE_ ucsprof_site_t *ucsprof_find_site_of_view_(ucsprof_site_lookup_t_ *lookup,
                                                                ucsprof_site_t *location,
                                                                ucsprof_kind_t kind,
                                                                ucsprof_name_ name) noexcept
{
    return lookup(location, kind, UCSPROF_TERMINATE_(name));
}

UCSPROF_INLINE_ ucsprof_site_t *ucsprof_find_site_(ucsprof_site_lookup_t_ *lookup,
                                                   ucsprof_site_t *location, ucsprof_kind_t kind,
                                                   ucsprof_name_ name) noexcept
{
    return name.size == 0 ? lookup(location, kind, name.data)
                          : ucsprof_find_site_of_view_(lookup, location, kind, name);
}

UCSPROF_OUT_OF_LINE_ void ucsprof_set_thread_name_(ucsprof_name_ name) noexcept
{
    ucsprof_thread_name(UCSPROF_TERMINATE_(name));
}

UCSPROF_OUT_OF_LINE_ void ucsprof_describe_(ucsprof_kind_t what, ucsprof_name_ name, int64_t value,
                                            ucsprof_name_ text) noexcept
{
    const char *terminated_name = UCSPROF_TERMINATE_(name);
    const char *terminated_text = UCSPROF_TERMINATE_(text);

    ucsprof_describe(what, terminated_name, value, terminated_text);
}

/* A name argument as a ucsprof_name_. The second overload takes other classes that convert to a
 * string. */
UCSPROF_INLINE_ constexpr ucsprof_name_ ucsprof_get_name_(const char *name, int) noexcept
{
    return name;
}

UCSPROF_INLINE_ constexpr ucsprof_name_ ucsprof_get_name_(ucsprof_name_ name, long) noexcept
{
    return name;
}

/* A name as a descriptor holds it. A class is always treated as a run-time name. */
UCSPROF_INLINE_ constexpr const char *ucsprof_get_literal_(const char *name) noexcept
{
    return name;
}

template <class T> UCSPROF_INLINE_ constexpr const char *ucsprof_get_literal_(const T &) noexcept
{
    return nullptr;
}

UCSPROF_INLINE_ constexpr const char *ucsprof_get_literal_(char *name) noexcept
{
    return name;
}

template <bool condition> struct ucsprof_bool_ {
    static constexpr bool value = condition;
};
}

#define UCSPROF_IS_CONSTANT_(x) (ucsprof_bool_<__builtin_constant_p(x) != 0>::value)
#define UCSPROF_LITERAL_(name)  (UCSPROF_IS_CONSTANT_(name) ? ucsprof_get_literal_(name) : nullptr)
#define UCSPROF_NAME_(name)     ucsprof_get_name_(name, 0)
#define UCSPROF_FIND_SITE_(location, kind, name) \
    ucsprof_find_site_(ucsprof_site_named, location, static_cast<ucsprof_kind_t>(kind), name)

#else

#define UCSPROF_IS_CONSTANT_(x) __builtin_choose_expr(__builtin_constant_p(x), 1, 0)
#define UCSPROF_LITERAL_(name)  __builtin_choose_expr(__builtin_constant_p(name), name, (void *)0)
#define UCSPROF_NAME_(name)     (name)
#define UCSPROF_FIND_SITE_(location, kind, name) \
    ucsprof_site_named(location, (ucsprof_kind_t)(kind), name)

#define ucsprof_set_thread_name_ ucsprof_thread_name
#define ucsprof_describe_        ucsprof_describe

#endif
#endif
