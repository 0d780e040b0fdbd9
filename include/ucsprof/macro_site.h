/* Declares the static descriptor and state word of a site. Not for direct use.
 *
 * UCSPROF_DECLARE_SITE_(id, kind, flags, name) expands to declarations whose names begin with `id`.
 * After it, UCSPROF_SITE_(id) and UCSPROF_WORD_(id) are the two addresses, and
 * UCSPROF_IS_STATIC_(id) is true if the descriptor has the name and the kind. The parser decides
 * that: the optimizer could answer differently in the descriptor's initializer and at the call, and
 * the name would be lost. */
#ifndef UCSPROF_MACRO_SITE_H
#define UCSPROF_MACRO_SITE_H

#include <ucsprof/fast_path.h>
#include <ucsprof/internal/domain.h>
#include <ucsprof/macro_names.h>
#ifdef UCS_PROFILE_USDT
#include <ucsprof/macro_usdt.h>
#endif

#pragma GCC system_header

/* With USDT probes, every record goes through the functions of macro_usdt.h instead of the fast
 * path. */
#ifdef UCS_PROFILE_USDT
#define UCSPROF_USES_FAST_PATH_ 0
#define UCSPROF_CHECK_(word)    ((void)(word), ucsprof_is_probed_())
#define UCSPROF_IS_ENABLED_()   ucsprof_is_probed_()
#else
#define UCSPROF_USES_FAST_PATH_ 1
#define UCSPROF_CHECK_(word)    ucsprof_check_at_run_time_(word)
#define UCSPROF_IS_ENABLED_()   ucsprof_is_enabled_at_run_time_()
#endif

#define UCSPROF_DESCRIPTOR_(kind, flags, name, function, domain) \
    {0, UCSPROF_NULL_, name, __FILE__, function, domain, __LINE__, kind, flags}
#define UCSPROF_CONSTANT_KIND_(kind) \
    (UCSPROF_IS_CONSTANT_(kind) ? UCSPROF_CAST_(uint16_t, kind) : UCSPROF_CAST_(uint16_t, 0))

#ifdef __cplusplus
extern "C++" {

/* The variables of the site that the local class Tag describes. A static local variable would not
 * do: a constexpr function may not have one before C++23, and g++ makes that of an inline function
 * a unique symbol, which prevents dlclose(). */
template <class Tag> struct UCSPROF_HIDDEN_ ucsprof_storage_ {
    static ucsprof_site_t site;
    static uint64_t word;

    UCSPROF_INLINE_ static constexpr ucsprof_site_t *get_site() noexcept
    {
        return &site;
    }

    UCSPROF_INLINE_ static constexpr uint64_t *get_word() noexcept
    {
        return &word;
    }
};
template <class Tag> ucsprof_site_t ucsprof_storage_<Tag>::site = Tag::get_descriptor();
template <class Tag> uint64_t ucsprof_storage_<Tag>::word;
#endif

UCSPROF_INLINE_ UCSPROF_CONSTEXPR_ uint64_t ucsprof_check_at_run_time_(uint64_t *word)
{
    return UCSPROF_IS_COMPILE_TIME_() ? 0 : ucsprof_site_check_(word);
}

UCSPROF_INLINE_ UCSPROF_CONSTEXPR_ int ucsprof_is_enabled_at_run_time_(void)
{
    return UCSPROF_IS_COMPILE_TIME_() ? 0 : ucsprof_is_enabled_();
}

#ifdef __cplusplus
}

/* The line is part of the symbols, in case translation units compile different sites of one inline
 * function. */
#define UCSPROF_TAG_ UCSPROF_PASTE_(ucsprof_line_, __LINE__)
#define UCSPROF_DEFINE_TAG_(kind, flags, name, function, domain)             \
    struct UCSPROF_TAG_ {                                                    \
        static constexpr ucsprof_site_t get_descriptor()                     \
        {                                                                    \
            return UCSPROF_DESCRIPTOR_(kind, flags, name, function, domain); \
        }                                                                    \
    }

#define UCSPROF_DEFINE_SITE_(id, kind, flags, name)                                     \
    constexpr const char *id##_name = (flags) & UCSPROF_SITE_SIGNATURE                  \
                                          ? ucsprof_get_literal_(__PRETTY_FUNCTION__)   \
                                          : UCSPROF_LITERAL_(name);                     \
    constexpr const char *id##_function = __func__;                                     \
    constexpr const char *id##_domain = UCSPROF_DOMAIN_;                                \
    constexpr uint16_t id##_kind = UCSPROF_CONSTANT_KIND_(kind);                        \
    constexpr bool id##_is_static = id##_name != nullptr && UCSPROF_IS_CONSTANT_(kind); \
    UCSPROF_DEFINE_TAG_(id##_kind, flags, id##_name, id##_function, id##_domain);       \
    typedef ucsprof_storage_<UCSPROF_TAG_> id##_storage
#define UCSPROF_SITE_(id) id##_storage::get_site()
#define UCSPROF_WORD_(id) id##_storage::get_word()

/* The flags of UCS_PROFILE_FUNCTION(). */
#define UCSPROF_FUNCTION_FLAGS_ UCSPROF_SITE_SIGNATURE

#else

#define UCSPROF_DEFINE_SITE_(id, kind, flags, name)                                              \
    enum {                                                                                       \
        id##_is_static = UCSPROF_IS_CONSTANT_(name) && UCSPROF_IS_CONSTANT_(kind)                \
    };                                                                                           \
    static ucsprof_site_t id##_site = UCSPROF_DESCRIPTOR_(                                       \
        UCSPROF_CONSTANT_KIND_(kind), flags, UCSPROF_LITERAL_(name), __func__, UCSPROF_DOMAIN_); \
    static uint64_t id##_word
#define UCSPROF_SITE_(id)       (&id##_site)
#define UCSPROF_WORD_(id)       (&id##_word)
#define UCSPROF_FUNCTION_FLAGS_ 0

#endif

#define UCSPROF_DECLARE_SITE_(...)                                \
    UCSPROF_BEGIN_NO_WARNINGS_ UCSPROF_DEFINE_SITE_(__VA_ARGS__); \
    UCSPROF_END_NO_WARNINGS_

/* A descriptor with this name is named after its function. */
#define UCSPROF_NO_NAME_ UCSPROF_CAST_(const char *, UCSPROF_NULL_)

#define UCSPROF_IS_STATIC_(id) id##_is_static
#define UCSPROF_IS_FAST_(id)   (UCSPROF_USES_FAST_PATH_ && UCSPROF_IS_STATIC_(id))

/* With a run-time `kind` the descriptor says too little, and the word stays stale. */
#define UCSPROF_REFRESH_IF_NAMED_(id, kind, begins_scope)                              \
    (!UCSPROF_IS_STATIC_(id) && UCSPROF_IS_CONSTANT_(kind)                             \
         ? ucsprof_refresh_location_(id##_check, UCSPROF_WORD_(id), UCSPROF_SITE_(id), \
                                     begins_scope)                                     \
         : (void)0)

/* The site to pass to a public function. */
#define UCSPROF_RESOLVE_SITE_(id, kind, name)   \
    (UCSPROF_IS_STATIC_(id) ? UCSPROF_SITE_(id) \
                            : UCSPROF_FIND_SITE_(UCSPROF_SITE_(id), kind, UCSPROF_NAME_(name)))

#endif
