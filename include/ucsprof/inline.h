/* Inline forms of functions in <ucsprof/api.h> and <ucsprof/message.h>, for adapters whose calls
 * lie on a program's critical path. Under PROFILE_CLOCK=fast, an untimed call does not enter the
 * library. */
#ifndef UCSPROF_INLINE_H
#define UCSPROF_INLINE_H

#include <ucsprof/fast_path.h>

#pragma GCC system_header

#ifdef __cplusplus
extern "C++" {
#endif

/* False if the functions below always call the library or fail, as with an exact clock. */
UCSPROF_INLINE_ int ucsprof_is_sampling(void)
{
    return UCSPROF_READ_(intptr_t, UCSPROF_ABI_.offsets.pointers) != 0;
}

/* As ucsprof_enter(). */
UCSPROF_INLINE_ void ucsprof_enter_inline(ucsprof_site_t *site)
{
    uint64_t check = ucsprof_site_check_(&site->state);
    ucsprof_thread_pointers_t thread;

    if (!ucsprof_get_thread_(check, &thread) ||
        !ucsprof_push_untimed_(thread.table, check, (uint32_t)check | UCSPROF_SHADOW_ENTERED_)) {
        ucsprof_copy_offsets_();
        ucsprof_enter(site);
    }
}

/* As ucsprof_leave(), but `site` must not be NULL. */
UCSPROF_INLINE_ void ucsprof_leave_inline(ucsprof_site_t *site)
{
    uint64_t check = ucsprof_site_check_(&site->state);
    ucsprof_thread_pointers_t thread;

    if (!ucsprof_get_thread_(check, &thread) ||
        !ucsprof_pop_untimed_(thread.table, (uint32_t)check | UCSPROF_SHADOW_ENTERED_)) {
        ucsprof_leave(site);
    }
}

/* As ucsprof_path_enter() and ucsprof_path_leave(). */
UCSPROF_INLINE_ void ucsprof_path_enter_inline(ucsprof_path_t *path)
{
    if (path != UCSPROF_NULL_) {
        ucsprof_enter_inline((ucsprof_site_t *)(void *)path);
    }
}

UCSPROF_INLINE_ void ucsprof_path_leave_inline(ucsprof_path_t *path)
{
    if (path != UCSPROF_NULL_) {
        ucsprof_leave_inline((ucsprof_site_t *)(void *)path);
    }
}

/* As ucsprof_message_open() if the call is untimed. Otherwise returns 0, and the caller must call
 * that function. */
UCSPROF_INLINE_ ucsprof_scope_t ucsprof_message_try_open(ucsprof_site_t *site, int32_t peer,
                                                         int32_t tag)
{
    uint64_t check = ucsprof_site_check_(&site->state);
    ucsprof_thread_pointers_t thread;
    volatile ucsprof_envelope_t *envelope;

    if (!ucsprof_get_thread_(check, &thread) ||
        (envelope = UCSPROF_READ_(ucsprof_envelope_t *, thread.slot->envelope)) == UCSPROF_NULL_ ||
        !ucsprof_push_untimed_(thread.table, check, (uint32_t)check)) {
        ucsprof_copy_offsets_();
        return 0;
    }
    envelope->peer = peer;
    envelope->tag = tag;
    envelope->site = (uint32_t)check;
    return check;
}

#ifdef __cplusplus
}
#endif

#endif
