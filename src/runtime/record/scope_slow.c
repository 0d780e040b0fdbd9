/* Finds the frame that a begin or an end concerns, in the cases that the fast path leaves. */
#include "runtime/record/scope_slow.h"

#include "runtime/record/filtered.h"
#include "runtime/record/site_word.h"
#include "runtime/stack/sampler.h"
#include "runtime/stack/stack.h"
#include "runtime/stack/stale_frames.h"
#include "runtime/stack/token.h"
#include "runtime/thread/thread.h"

#include <sys/param.h>

static const ucsprof_record_t short_end = {.op = UCSPROF_OP_END};

/* An end that has no token cannot tell that its begin recorded nothing, so such a begin leaves a
 * count in the open frame. A signal handler's counts cancel out, so they need no entered context.
 */
typedef enum {
    SKIPPED_ENTER,
    SKIPPED_BEGIN
} skip_kind_t;

static void add_skip(ucsprof_frame_t *frame, skip_kind_t kind)
{
    if (kind == SKIPPED_ENTER) {
        frame->live.flags += UCSPROF_FRAME_SKIPPED_ENTER;
    } else {
        frame->live.flags |= UCSPROF_FRAME_HAS_EXTRA;
        frame->extra.skipped_begins++;
    }
}

static bool has_skip(const ucsprof_frame_t *frame, skip_kind_t kind)
{
    return kind == SKIPPED_ENTER ? frame->live.flags >= UCSPROF_FRAME_SKIPPED_ENTER
                                 : frame->extra.skipped_begins > 0;
}

static void remove_skip(ucsprof_frame_t *frame, skip_kind_t kind)
{
    if (kind == SKIPPED_ENTER) {
        frame->live.flags -= UCSPROF_FRAME_SKIPPED_ENTER;
    } else {
        frame->extra.skipped_begins--;
    }
}

/* Returns the frame of the innermost open scope without entering the context, or nullptr. */
static ucsprof_frame_t *find_top_frame(void)
{
    const ucsprof_thread_context_t *context = ucsprof_find_context();

    return context != nullptr && ucsprof_shadow_stack_get_top(context) == UCSPROF_SHADOW_FRAMED
               ? context->stack.top
               : nullptr;
}

static bool try_remove_skip(skip_kind_t kind)
{
    ucsprof_frame_t *top = find_top_frame();

    if (top == nullptr || !has_skip(top, kind)) {
        return false;
    }
    remove_skip(top, kind);
    return true;
}

static ucsprof_thread_context_t *acquire_to_begin(const ucsprof_begin_t *begin)
{
    ucsprof_thread_context_t *context =
        ucsprof_is_open() ? ucsprof_acquire_context(begin->stack_pointer) : nullptr;

    if (context != nullptr) {
        ucsprof_stack_pop_stale(context, begin->stack_pointer, begin->token_address);
    }
    return context;
}

/* As ucsprof_stack_begin(). */
static ucsprof_frame_t *begin_frame(ucsprof_thread_context_t *context, const ucsprof_begin_t *begin,
                                    uint64_t now)
{
    if (!(begin->state & UCSPROF_STATE_DISABLED)) {
        ucsprof_note_open(UCSPROF_OPEN_SCOPES);
    }
    return ucsprof_stack_begin(context, begin, now);
}

static void begin_or_skip(const ucsprof_begin_t *begin, skip_kind_t kind)
{
    bool is_disabled = begin->state == 0 || ucsprof_is_paused();
    ucsprof_frame_t *top = is_disabled ? find_top_frame() : nullptr;
    ucsprof_thread_context_t *context;

    if (top != nullptr) {
        add_skip(top, kind);
    } else if ((context = acquire_to_begin(begin)) != nullptr) {
        if (is_disabled || begin_frame(context, begin, 0) == nullptr) {
            add_skip(context->stack.top, kind);
        }
        ucsprof_release_context(context);
    }
}

/* Reads the clock first, so that finding the context is not part of the scope. */
static ucsprof_thread_context_t *acquire_to_end(uintptr_t stack_pointer, uint64_t *now)
{
    uint64_t reading = ucsprof_read_ticks();
    ucsprof_thread_context_t *context =
        ucsprof_is_open() ? ucsprof_acquire_context(stack_pointer) : nullptr;

    if (context != nullptr) {
        *now = ucsprof_context_prepare(context, ucsprof_sampler_get_end_time(context, reading), 0);
    }
    return context;
}

/* For an end without a token. Consumes a skip and returns nullptr, or else returns the innermost
 * frame that is not a phase. */
static ucsprof_frame_t *find_frame_to_end(ucsprof_thread_context_t *context, skip_kind_t kind,
                                          uintptr_t stack_pointer, uint64_t *now)
{
    ucsprof_frame_t *frame;

    ucsprof_stack_pop_stale(context, stack_pointer, 0);
    *now = MAX(*now, context->live.last);
    frame = context->stack.top;
    if (!has_skip(frame, kind) && frame->live.flags & UCSPROF_FRAME_PHASE) {
        frame = frame->outer;
    }
    if (!has_skip(frame, kind)) {
        return frame;
    }
    ucsprof_stack_unwind(context, frame, *now);
    remove_skip(frame, kind);
    return nullptr;
}

/* True if an end that has no frame may belong to a scope from before a fork or a restart. */
static bool may_be_inherited(const ucsprof_thread_context_t *context)
{
    const ucsprof_frame_t *top = context->stack.top;

    /* The child may have begun a phase in that scope. */
    return (ucsprof_process.has_restarted ||
            (ucsprof_process.is_child && context->live.tid == (uint32_t)ucsprof_process.pid)) &&
           top->depth == (top->live.flags & UCSPROF_FRAME_PHASE ? 1 : 0);
}

static void count_unmatched_end(ucsprof_thread_context_t *context, uint64_t state, uint64_t now)
{
    if (!(state & UCSPROF_STATE_DISABLED) && !may_be_inherited(context) && !ucsprof_is_paused()) {
        ucsprof_stack_count_unmatched_end(context, UCSPROF_STATE_ID(state), now);
    }
}

/* --- Scopes with a token --- */

/* Releases `context`, and returns the token's value. */
static ucsprof_scope_t begin_with_token(ucsprof_thread_context_t *context, uint64_t state,
                                        ucsprof_site_t *site, const ucsprof_scope_t *token,
                                        uintptr_t stack_pointer)
{
    ucsprof_begin_t begin = {.site = site,
                             .state = state,
                             .owner = (uintptr_t)token,
                             .token_address = (uintptr_t)token,
                             .stack_pointer = stack_pointer};
    uint32_t id = UCSPROF_STATE_ID(state);
    const ucsprof_frame_t *frame;
    ucsprof_scope_t value = 0;

    ucsprof_stack_pop_stale(context, stack_pointer, begin.token_address);
    if (context->is_sampled) {
        ucsprof_stack_pop_stale_untimed(context, id, begin.token_address);
    }
    if (state & UCSPROF_STATE_OUT_OF_ORDER) {
        ucsprof_stack_pop_suspended(context, id);
    }
    frame = begin_frame(context, &begin, 0);
    if (frame != nullptr) {
        value = frame->live.flags & UCSPROF_FRAME_PLACEHOLDER ? UCSPROF_TOKEN_PLACEHOLDER
                : frame->live.flags & UCSPROF_FRAME_UNTIMED
                    ? id
                    : ucsprof_make_token(id, frame->live.begin);
    }
    ucsprof_release_context(context);
    return value;
}

[[gnu::noinline]] static ucsprof_scope_t begin_scope(uintptr_t stack_pointer, uint64_t *word,
                                                     ucsprof_site_t *site,
                                                     const ucsprof_scope_t *token)
{
    uint64_t state = ucsprof_refresh_scope_site(word, site);
    ucsprof_thread_context_t *context = UCSPROF_STATE_ID(state) != 0 && ucsprof_is_open()
                                            ? ucsprof_acquire_context(stack_pointer)
                                            : nullptr;

    return context ? begin_with_token(context, state, site, token, stack_pointer) : 0;
}

ucsprof_scope_t ucsprof_scope_begin_slow(uintptr_t stack_pointer, uint64_t *word,
                                         ucsprof_site_t *site, const ucsprof_scope_t *token)
{
    return ucsprof_try_begin_placeholder(site, token, stack_pointer)
               ? UCSPROF_TOKEN_PLACEHOLDER
               : begin_scope(stack_pointer, word, site, token);
}

ucsprof_scope_t ucsprof_scope_resume_begin(uint32_t site, ucsprof_thread_context_t *context,
                                           const ucsprof_scope_t *token)
{
    return begin_with_token(context, site, nullptr, token, context->reentrancy_guard);
}

[[gnu::noinline]] static void end_top_frame(ucsprof_thread_context_t *context, uint64_t now)
{
    if (ucsprof_context_is_outdated(context)) {
        ucsprof_thread_run(context->thread, context);
    }
    ucsprof_stack_end(context, ucsprof_context_prepare(context, now ?: ucsprof_read_ticks(), 0),
                      &short_end);
    ucsprof_context_exit(context);
}

void ucsprof_scope_end_top(ucsprof_thread_context_t *context, uint64_t now)
{
    if (ucsprof_try_pop_placeholder_frame(&context->stack)) {
        ucsprof_context_exit(context);
    } else {
        end_top_frame(context, now);
    }
}

static bool is_from_parent(const ucsprof_thread_context_t *context, ucsprof_scope_t token,
                           uint64_t now)
{
    if (ucsprof_token_is_untimed(token)) {
        return may_be_inherited(context);
    }
    return ucsprof_has_inherited_scopes() &&
           ucsprof_token_get_age(token, now) > now - ucsprof_process.control->start;
}

static void end_without_frame(ucsprof_thread_context_t *context, ucsprof_scope_t token,
                              uint64_t now)
{
    bool is_valid =
        ucsprof_site_id_is_assigned(ucsprof_token_get_site(token)) &&
        (ucsprof_token_is_untimed(token)
             ? context->is_sampled
             : (token & (UCSPROF_TOKEN_TIMED | UCSPROF_TOKEN_PLACEHOLDER)) == UCSPROF_TOKEN_TIMED);

    if (token == UCSPROF_TOKEN_PLACEHOLDER || is_from_parent(context, token, now)) {
        return;
    }
    if (!is_valid) {
        ucsprof_stack_count_unmatched_end(context, 0, now);
    } else {
        ucsprof_stack_end_out_of_order(context, token, now);
    }
}

[[gnu::noinline]] static void end_scope(const ucsprof_scope_t *token, uintptr_t stack_pointer)
{
    uintptr_t owner = ucsprof_token_is_untimed(*token)
                          ? ucsprof_make_untimed_owner((uint32_t)*token)
                          : (uintptr_t)token;
    ucsprof_thread_context_t *context;
    ucsprof_frame_t *frame;
    uint64_t now;

    if (*token == 0 || (context = acquire_to_end(stack_pointer, &now)) == nullptr) {
        return;
    }
    for (frame = context->stack.top; frame->depth > 0 && frame->owner != owner;) {
        frame = frame->outer;
    }
    if (frame->depth > 0) {
        ucsprof_stack_unwind(context, frame, now);
        ucsprof_stack_end(context, now, &short_end);
    } else {
        end_without_frame(context, *token, now);
    }
    ucsprof_release_context(context);
}

void ucsprof_scope_end_slow(const ucsprof_scope_t *token, uintptr_t stack_pointer)
{
    if (*token != UCSPROF_TOKEN_PLACEHOLDER || !ucsprof_try_end_placeholder(token, stack_pointer)) {
        end_scope(token, stack_pointer);
    }
}

/* --- Enter and leave --- */

void ucsprof_enter_slow(ucsprof_site_t *site, uintptr_t stack_pointer)
{
    uint64_t state = ucsprof_check_is_disabled(ucsprof_site_get_check(site))
                         ? 0
                         : ucsprof_refresh_scope_site(nullptr, site);

    begin_or_skip(&(ucsprof_begin_t){.site = site,
                                     .state = state,
                                     .owner = ucsprof_make_entered_owner(UCSPROF_STATE_ID(state)),
                                     .stack_pointer = stack_pointer},
                  SKIPPED_ENTER);
}

void ucsprof_leave_slow(ucsprof_site_t *site, uintptr_t stack_pointer)
{
    ucsprof_thread_context_t *context;
    ucsprof_frame_t *frame;
    uint64_t state;
    uint64_t now;

    if (!ucsprof_is_open() || try_remove_skip(SKIPPED_ENTER) ||
        (context = acquire_to_end(stack_pointer, &now)) == nullptr) {
        return;
    }
    state = site ? ucsprof_site_get_state(site) : 0;
    frame = find_frame_to_end(context, SKIPPED_ENTER, stack_pointer, &now);
    while (frame != nullptr && site != nullptr && frame->depth > 0 &&
           !ucsprof_frame_was_entered(frame, UCSPROF_STATE_ID(state))) {
        frame = frame->outer;
    }
    if (frame != nullptr && ucsprof_frame_was_entered(frame, UCSPROF_STATE_ID(state))) {
        ucsprof_stack_unwind(context, frame, now);
        ucsprof_stack_end(context, now, &short_end);
    } else if (frame != nullptr) {
        count_unmatched_end(context, state, now);
    }
    ucsprof_release_context(context);
}

/* --- Scopes that are named by their end, and phases --- */

void ucsprof_unnamed_begin_slow(uintptr_t stack_pointer, uint64_t *word, ucsprof_site_t *site,
                                uint32_t param32, uint64_t param64)
{
    uint64_t state = ucsprof_refresh_site(word, site);

    if (state == 0) {
        return;
    }
    ucsprof_note_open(UCSPROF_OPEN_UNNAMED_SCOPES);
    begin_or_skip(&(ucsprof_begin_t){.site = site,
                                     .state = state,
                                     .owner = UCSPROF_OWNER_UNNAMED,
                                     .stack_pointer = stack_pointer,
                                     .flags = UCSPROF_FRAME_UNNAMED,
                                     .param32 = param32,
                                     .param64 = param64},
                  SKIPPED_BEGIN);
}

[[gnu::noinline]] static void end_unnamed(uintptr_t stack_pointer, uint64_t *word,
                                          ucsprof_site_t *site, uint32_t param32, uint64_t param64)
{
    ucsprof_thread_context_t *context;
    ucsprof_frame_t *frame;
    uint64_t state;
    uint64_t now;

    /* A child's first record may be the end of its parent's scope. */
    if (!ucsprof_is_open() && ucsprof_is_child()) {
        return;
    }
    state = ucsprof_refresh_site(word, site);
    if (try_remove_skip(SKIPPED_BEGIN) || state == 0 ||
        (context = acquire_to_end(stack_pointer, &now)) == nullptr) {
        return;
    }
    frame = find_frame_to_end(context, SKIPPED_BEGIN, stack_pointer, &now);
    if (frame != nullptr && frame->owner == UCSPROF_OWNER_UNNAMED) {
        ucsprof_stack_unwind(context, frame, now);
        /* A trigger knows the name, but the begin decides if a call is timed. */
        if (state & UCSPROF_STATE_ALWAYS_TIMED &&
            !(frame->live.flags & UCSPROF_FRAME_PLACEHOLDER) && frame->sampler != nullptr) {
            frame->sampler->is_always_timed = true;
        }
        if (state & UCSPROF_STATE_DISABLED) {
            ucsprof_stack_discard(context, now, UCSPROF_OP_DISCARD);
        } else {
            ucsprof_stack_end(context, now,
                              &(ucsprof_record_t){.op = UCSPROF_OP_END,
                                                  .site = UCSPROF_STATE_ID(state),
                                                  .param32 = param32,
                                                  .param64 = param64});
        }
    } else if (frame != nullptr && !ucsprof_has_skipped(UCSPROF_OPEN_UNNAMED_SCOPES)) {
        count_unmatched_end(context, state, now);
    }
    ucsprof_release_context(context);
}

void ucsprof_unnamed_end_slow(uintptr_t stack_pointer, uint64_t *word, ucsprof_site_t *site,
                              uint32_t param32, uint64_t param64)
{
    if (!ucsprof_try_discard_unnamed(site, stack_pointer)) {
        end_unnamed(stack_pointer, word, site, param32, param64);
    }
}

/* A phase that is paused or filtered out still ends the previous one. */
[[gnu::noinline]] static void record_phase(uintptr_t stack_pointer, uint64_t *word,
                                           ucsprof_site_t *site, uint32_t param32, uint64_t param64,
                                           uint64_t end_time)
{
    ucsprof_begin_t begin = {.site = site,
                             .state = ucsprof_refresh_site(word, site),
                             .stack_pointer = stack_pointer,
                             .flags = UCSPROF_FRAME_PHASE,
                             .param32 = param32,
                             .param64 = param64};
    bool is_disabled =
        ucsprof_is_paused() || (begin.state & UCSPROF_STATE_FLAGS) == UCSPROF_STATE_DISABLED;
    ucsprof_frame_t *top = is_disabled ? find_top_frame() : nullptr;
    ucsprof_thread_context_t *context;

    if (begin.state == 0 || (top != nullptr && !(top->live.flags & UCSPROF_FRAME_PHASE)) ||
        (context = acquire_to_begin(&begin)) == nullptr) {
        return;
    }
    if (context->stack.top->live.flags & UCSPROF_FRAME_PHASE) {
        end_time = ucsprof_context_prepare(
            context, ucsprof_sampler_get_end_time(context, ucsprof_read_ticks()), 0);
        ucsprof_stack_end_phase(context, end_time);
    }
    top = context->stack.top;
    if (top->live.flags & UCSPROF_FRAME_PLACEHOLDER && !(begin.state & UCSPROF_STATE_FORCED)) {
        ucsprof_frame_note_data(top);
    } else if (!is_disabled) {
        ucsprof_note_open(UCSPROF_OPEN_PHASES);
        /* A sample must not contain the work that precedes it. */
        begin_frame(context, &begin,
                    end_time == context->live.last && !context->is_sampled ? end_time : 0);
    }
    ucsprof_release_context(context);
}

void ucsprof_phase_slow(uintptr_t stack_pointer, uint64_t *word, ucsprof_site_t *site,
                        uint32_t param32, uint64_t param64, uint64_t end_time)
{
    if (!ucsprof_can_skip_phase(site)) {
        record_phase(stack_pointer, word, site, param32, param64, end_time);
    }
}
