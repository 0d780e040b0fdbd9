/* The table of entry points that the macros call, and the plain functions that dispatch through it.
 */
#include "runtime/record/instant.h"
#include "runtime/record/request.h"
#include "runtime/record/scope_slow.h"
#include "runtime/record/site_word.h"
#include "runtime/record/variant.h"
#include "runtime/site/registry.h"
#include "runtime/thread/thread.h"

alignas(64) ucsprof_abi_t UCSPROF_ABI_ = {
    .site_key = &ucsprof_closed_site_key,
    .begin = ucsprof_cycles_begin_scope,
    .end = ucsprof_cycles_end_scope,
    .record = {[UCS_PROFILE_TYPE_SAMPLE] = ucsprof_record_sample,
               [UCS_PROFILE_TYPE_SCOPE_BEGIN] = ucsprof_cycles_begin_unnamed,
               [UCS_PROFILE_TYPE_SCOPE_END] = ucsprof_cycles_end_unnamed,
               [UCS_PROFILE_TYPE_REQUEST_NEW] = ucsprof_request_new,
               [UCS_PROFILE_TYPE_REQUEST_EVENT] = ucsprof_request_event,
               [UCS_PROFILE_TYPE_REQUEST_FREE] = ucsprof_request_free,
               [UCS_PROFILE_TYPE_PHASE] = ucsprof_cycles_record_phase,
               [UCS_PROFILE_TYPE_MARKER] = ucsprof_record_marker,
               [UCS_PROFILE_TYPE_FRAME] = ucsprof_record_frame},
    .refresh = ucsprof_refresh_word,
    .refresh_volume = ucsprof_refresh_volume,
    .refresh_location = ucsprof_refresh_location};

/* A copy for the plain functions. UCSPROF_ABI_ may lie in the executable, behind one more load. */
static ucsprof_variant_t variant = UCSPROF_VARIANT(cycles);

#define REQUEST_VARIANT(prefix) {prefix##_new, prefix##_event, prefix##_free}

void ucsprof_select_variant(void)
{
    constexpr unsigned LOG_ACCUM = UCSPROF_MODE_LOG | UCSPROF_MODE_ACCUM;
    static const ucsprof_variant_t variants[] = {
        UCSPROF_VARIANT(cycles), UCSPROF_VARIANT(log_accum), UCSPROF_VARIANT(monotonic),
        UCSPROF_VARIANT(sampled)};
    constexpr int REQUEST_KIND_COUNT = 3;
    static ucsprof_record_function_t *const request_variants[][REQUEST_KIND_COUNT] = {
        REQUEST_VARIANT(ucsprof_request), REQUEST_VARIANT(ucsprof_log_accum_request),
        REQUEST_VARIANT(ucsprof_monotonic_request), REQUEST_VARIANT(ucsprof_request)};
    bool is_log_accum = (ucsprof_config.mode & LOG_ACCUM) == LOG_ACCUM;
    const ucsprof_variant_t *selected = ucsprof_hot.clock == UCSPROF_CLOCK_SAMPLED ? &variants[3]
                                        : !ucsprof_hot.cycles ? &variants[2]
                                                              : &variants[is_log_accum];

    STORE(variant.begin, selected->begin);
    STORE(variant.end, selected->end);
    STORE(variant.enter, selected->enter);
    STORE(variant.leave, selected->leave);
    STORE(UCSPROF_ABI_.begin, selected->begin);
    STORE(UCSPROF_ABI_.end, selected->end);
    STORE(UCSPROF_ABI_.record[UCS_PROFILE_TYPE_SCOPE_BEGIN], selected->unnamed_begin);
    STORE(UCSPROF_ABI_.record[UCS_PROFILE_TYPE_SCOPE_END], selected->unnamed_end);
    STORE(UCSPROF_ABI_.record[UCS_PROFILE_TYPE_PHASE], selected->phase);
    for (int i = 0; i < REQUEST_KIND_COUNT; i++) {
        STORE(UCSPROF_ABI_.record[UCS_PROFILE_TYPE_REQUEST_NEW + i],
              request_variants[selected - variants][i]);
    }
}

ucsprof_scope_t ucsprof_scope_open(ucsprof_site_t *site, ucsprof_scope_t *token)
{
    uint64_t check = ucsprof_site_get_check(site);

    return UNLIKELY(ucsprof_check_is_disabled(check))
               ? 0
               : LOAD(variant.begin)(check, nullptr, site, token);
}

/* The scope takes this frame's stack pointer for the program's. Stale frames are found by the
 * address of the token instead. */
void ucsprof_scope_begin(ucsprof_site_t *site, ucsprof_scope_t *token)
{
    *token = ucsprof_scope_open(site, token);
}

void ucsprof_scope_end(ucsprof_scope_t *token)
{
    if (*token != 0) {
        LOAD(variant.end)(token);
    }
}

void ucsprof_enter(ucsprof_site_t *site)
{
    LOAD(variant.enter)(site);
}

void ucsprof_leave(ucsprof_site_t *site)
{
    LOAD(variant.leave)(site);
}

/* A record of such a kind ends nothing, so it needs no work while it is disabled. */
static bool is_instant(unsigned kind)
{
    return kind == UCS_PROFILE_TYPE_SAMPLE || kind == UCS_PROFILE_TYPE_MARKER ||
           kind == UCS_PROFILE_TYPE_FRAME;
}

void ucsprof_record(ucsprof_site_t *site, uint32_t param32, uint64_t param64)
{
    ucsprof_record_function_t *record =
        site->kind <= UCS_PROFILE_TYPE_FRAME ? LOAD(UCSPROF_ABI_.record[site->kind]) : nullptr;
    uint64_t check = ucsprof_site_get_check(site);

    if (LIKELY(record != nullptr) &&
        (LIKELY(!ucsprof_check_is_disabled(check)) || !is_instant(site->kind))) {
        record(check, nullptr, site, param32, param64);
    }
}

/* During a pause, a name is needed only to finish what began before it. */
[[gnu::noinline]] static bool is_name_needed_in_pause(ucsprof_kind_t kind)
{
    const ucsprof_thread_context_t *context;

    if (kind != UCS_PROFILE_TYPE_SCOPE_END) {
        return kind == UCS_PROFILE_TYPE_REQUEST_EVENT || kind == UCS_PROFILE_TYPE_REQUEST_FREE;
    }
    context = ucsprof_find_context();
    return context == nullptr || context->stack.innermost_unnamed != nullptr ||
           ucsprof_shadow_stack_get_top(context) != UCSPROF_SHADOW_FRAMED;
}

ucsprof_site_t *ucsprof_site_named(ucsprof_site_t *location, ucsprof_kind_t kind, const char *name)
{
    return UNLIKELY(ucsprof_is_paused()) && !is_name_needed_in_pause(kind)
               ? ucsprof_registry_get_disabled(kind)
               : ucsprof_registry_get_named(location, kind, name);
}
