/* ucsprof::span: a movable span that stops when it is destroyed. <ucsprof/profile.h> includes it.
 */
#ifndef UCSPROF_SPAN_HPP
#define UCSPROF_SPAN_HPP

#include <ucsprof/macro_call.hpp>

#pragma GCC system_header

/* auto span = UCS_PROFILE_SPAN("upload"); an optional second argument is the start position. */
#define UCS_PROFILE_SPAN(...) UCSPROF_SPAN_(__VA_ARGS__, 0, )

#ifdef UCS_PROFILE_DISABLE
#define UCSPROF_SPAN_(name, position, ...) \
    (UCSPROF_IGNORE_(name), UCSPROF_IGNORE_(position), ::ucsprof::span())
#else
#define UCSPROF_SPAN_(name, position, ...)                                            \
    (__builtin_expect(ucsprof_is_enabled_(), 0)                                       \
         ? ucsprof_start_span_(UCSPROF_EXPRESSION_SITE_(UCS_PROFILE_TYPE_SPAN, name), \
                               UCSPROF_NAME_(name), static_cast<uint64_t>(position))  \
         : ::ucsprof::span())
#endif

extern "C++" {
namespace ucsprof
{
/* Files that differ in UCS_PROFILE_DISABLE may share this class, so it does not depend on that
 * macro. It calls the library through stop_, which a file with the macros compiled out never sets.
 */
class span
{
  public:
    span() noexcept = default;

    span(ucsprof_site_t *site, uint64_t position) noexcept
        : position_(position), stop_(ucsprof_span_stop)
    {
        ucsprof_span_start(site, &span_, position);
    }

    span(span &&other) noexcept
    {
        *this = static_cast<span &&>(other);
    }

    span &operator=(span &&other) noexcept
    {
        if (this != &other) {
            stop();
            span_ = other.span_;
            position_ = other.position_;
            stop_ = other.stop_;
            other.span_ = ucsprof_span_t();
            other.stop_ = nullptr;
        }
        return *this;
    }

    span(const span &) = delete;
    span &operator=(const span &) = delete;

    ~span()
    {
        stop();
    }

    void stop() noexcept
    {
        stop(position_);
    }

    /* The span's volume is `position` minus the start position. */
    void stop(uint64_t position) noexcept
    {
        if (stop_ != nullptr) {
            stop_(&span_, position);
            stop_ = nullptr;
        }
    }

    /* For UCS_PROFILE_SPAN_ARG. */
    const ucsprof_span_t *get() const noexcept
    {
        return &span_;
    }

  private:
    ucsprof_span_t span_ = {};
    uint64_t position_ = 0;
    void (*stop_)(ucsprof_span_t *, uint64_t) = nullptr;
};
} // namespace ucsprof

UCSPROF_INLINE_ ucsprof::span ucsprof_start_span_(ucsprof_expression_site_ site, ucsprof_name_ name,
                                                  uint64_t position) noexcept
{
    uint64_t check = ucsprof_site_check_(site.word);

    if (check == 0) {
        return ucsprof::span();
    }
    ucsprof_site_t *descriptor = site.complete_descriptor();

    if (site.literal != nullptr) {
        ucsprof_refresh_(check, site.word, descriptor);
    } else {
        ucsprof_refresh_location_(check, site.word, descriptor, 0);
        descriptor =
            ucsprof_find_site_(ucsprof_site_named, descriptor, UCS_PROFILE_TYPE_SPAN, name);
    }
    return ucsprof::span(descriptor, position);
}

UCSPROF_INLINE_ const ucsprof_span_t *ucsprof_get_span_(const ucsprof_span_t *span) noexcept
{
    return span;
}

UCSPROF_INLINE_ const ucsprof_span_t *ucsprof_get_span_(const ucsprof::span *span) noexcept
{
    return span->get();
}
}

#endif
