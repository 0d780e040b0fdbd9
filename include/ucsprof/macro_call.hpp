/* The C++ expansion of UCS_PROFILE_CALL, and sites within expressions. A statement expression would
 * copy a returned reference, and is not allowed outside functions. Not for direct use. */
#ifndef UCSPROF_MACRO_CALL_HPP
#define UCSPROF_MACRO_CALL_HPP

#include <ucsprof/macro_scope.h>

extern "C++" {
#include <type_traits>
}

#pragma GCC system_header

extern "C++" {

/* Threads that race here store the same values. `function` is stored last, and marks the rest
 * valid. */
UCSPROF_OUT_OF_LINE_ __attribute__((cold)) void
ucsprof_fill_descriptor_(ucsprof_site_t *site, const char *name, const char *file,
                         const char *function, const char *domain, uint64_t kind_and_line) noexcept
{
    __atomic_store_n(&site->name, name, __ATOMIC_RELAXED);
    __atomic_store_n(&site->file, file, __ATOMIC_RELAXED);
    __atomic_store_n(&site->domain, domain, __ATOMIC_RELAXED);
    __atomic_store_n(&site->line, static_cast<uint32_t>(kind_and_line), __ATOMIC_RELAXED);
    __atomic_store_n(&site->kind, static_cast<uint16_t>(kind_and_line >> 32), __ATOMIC_RELAXED);
    __atomic_store_n(&site->function, function, __ATOMIC_RELEASE);
}

/* A site within an expression, where nothing can be declared. Its descriptor starts as zeros, and
 * the first hit fills it. */
struct ucsprof_expression_site_ {
    uint64_t *word;
    ucsprof_site_t *site;
    const char *literal; /* the name, or NULL for a run-time name */
    const char *file;
    const char *function;
    const char *domain;
    uint64_t kind_and_line;

    UCSPROF_INLINE_ ucsprof_site_t *complete_descriptor() const noexcept
    {
        if (__builtin_expect(__atomic_load_n(&site->function, __ATOMIC_ACQUIRE) == nullptr, 0)) {
            ucsprof_fill_descriptor_(site, literal, file, function, domain, kind_and_line);
        }
        return site;
    }
};

/* The Tag of such a site. Each expansion has a Lambda type of its own. */
template <class Lambda, uint32_t line> struct ucsprof_expression_tag_ {
    static constexpr ucsprof_site_t get_descriptor()
    {
        return ucsprof_site_t();
    }
};

template <ucsprof_kind_t kind, uint32_t line, class Lambda>
UCSPROF_INLINE_ ucsprof_expression_site_ ucsprof_get_expression_site_(Lambda get_domain,
                                                                      const char *literal,
                                                                      const char *file,
                                                                      const char *function) noexcept
{
    typedef ucsprof_storage_<ucsprof_expression_tag_<Lambda, line>> storage;

    return {&storage::word,
            &storage::site,
            literal,
            file,
            function,
            get_domain(),
            static_cast<uint64_t>(kind) << 32 | line};
}

#define UCSPROF_EXPRESSION_SITE_(kind, name)                                          \
    ucsprof_get_expression_site_<kind, __LINE__>(                                     \
        []() __attribute__((always_inline, no_instrument_function)) -> const char * { \
            constexpr const char *ucsprof_domain_ = UCSPROF_DOMAIN_;                  \
            return ucsprof_domain_;                                                   \
        },                                                                            \
        UCSPROF_LITERAL_(name), __FILE__,                                             \
        UCSPROF_BEGIN_NO_WARNINGS_(__FUNCTION__) UCSPROF_END_NO_WARNINGS_)

/* Evaluates a run-time `name` only while profiling is on. */
#define UCSPROF_LAZY_NAME_(name)                                                    \
    (!UCSPROF_IS_CONSTANT_(name) && !UCSPROF_IS_ENABLED_() ? ucsprof_name_(nullptr) \
                                                           : UCSPROF_NAME_(name))

/* The address of a call's token, or 0 during constant evaluation. It is not a class: in a
 * range-based for of C++23, g++ would initialize that temporary as if the call were evaluated at
 * compile time. */
enum class ucsprof_call_token_ : uintptr_t {
};

UCSPROF_INLINE_ int ucsprof_end_call_(ucsprof_call_token_ address) noexcept
{
    ucsprof_scope_t *token = reinterpret_cast<ucsprof_scope_t *>(address);

    ucsprof_close_scope_(token);
    *token = 0;
    return 0;
}

/* Ends the scope as soon as the call returns, and passes on its result: an lvalue by reference, an
 * rvalue by moving it. A result that is void or cannot be moved gets the built-in operator instead,
 * and the destructor of ucsprof_call_scope_ ends the scope. */
template <class T, class = typename std::enable_if<std::is_convertible<T &&, T>::value>::type>
UCSPROF_INLINE_ constexpr T operator,(ucsprof_call_token_ token, T &&result)
{
    return (void)(token != ucsprof_call_token_() ? ucsprof_end_call_(token) : 0),
           static_cast<T &&>(result);
}

/* The argument makes it another class where there are USDT probes. */
template <bool uses_fast_path> struct ucsprof_call_scope_ {
    ucsprof_scope_t token;
    UCSPROF_IF_USDT_(ucsprof_scope_t token_probed = 0;)

    UCSPROF_INLINE_ ucsprof_call_scope_(ucsprof_expression_site_ site, ucsprof_name_ name) noexcept
    {
        uint64_t check = UCSPROF_CHECK_(site.word);

        if (UCSPROF_UNLIKELY_(check != 0)) {
            ucsprof_site_t *descriptor = site.complete_descriptor();

            if (site.literal == nullptr) {
                ucsprof_refresh_location_(check, site.word, descriptor, 1);
                descriptor = UCSPROF_FIND_SITE_(descriptor, UCS_PROFILE_TYPE_SCOPE, name);
            }
            check = uses_fast_path && site.literal != nullptr
                        ? ucsprof_scope_begin_(check, site.word, descriptor, &token)
                        : UCSPROF_OPEN_SCOPE_(token, descriptor);
        }
        token = check;
        ucsprof_fence_();
    }

    /* No fence precedes the test, so that it is optimized away after ucsprof_end_call_(). */
    UCSPROF_INLINE_ ~ucsprof_call_scope_()
    {
        if (__builtin_expect(token != 0, 0)) {
            ucsprof_scope_end_(&token);
        }
        UCSPROF_IF_USDT_(ucsprof_close_probe_(&token_probed));
    }

    UCSPROF_INLINE_ ucsprof_call_token_ get_token() noexcept
    {
        return static_cast<ucsprof_call_token_>(reinterpret_cast<uintptr_t>(&token));
    }
};

UCSPROF_INLINE_ constexpr bool ucsprof_is_compile_time_() noexcept
{
    return UCSPROF_IS_COMPILE_TIME_();
}
}

#define UCSPROF_TIMED_CALL_(name, ...)                                                           \
    (ucsprof_is_compile_time_()                                                                  \
         ? ucsprof_call_token_()                                                                 \
         : ucsprof_call_scope_<UCSPROF_USES_FAST_PATH_>(                                         \
               UCSPROF_EXPRESSION_SITE_(UCS_PROFILE_TYPE_SCOPE, name), UCSPROF_LAZY_NAME_(name)) \
               .get_token(),                                                                     \
     __VA_ARGS__)

#endif
