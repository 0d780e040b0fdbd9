/* Finds and pops the frames of scopes that a jump has left. */
#include "runtime/stack/stale_frames.h"

#include "runtime/stack/sampler.h"
#include "runtime/stack/stack.h"
#include "runtime/stack/unnamed.h"

#include <signal.h>

constexpr int MAX_SEARCH_DEPTH = 64;

/* The library's own calls overwrite this many bytes below the program's stack pointer. */
constexpr unsigned LIBRARY_STACK_SIZE = 2048;

bool ucsprof_is_on_signal_stack(void)
{
    stack_t alternate = {};

    return sigaltstack(nullptr, &alternate) != 0 || alternate.ss_flags & SS_ONSTACK;
}

/* A token below `stack_pointer` is stale if both are on one stack. It may be valid if it is on the
 * heap, or if the caller runs on a signal stack or a fiber's. */
static bool is_stale(const ucsprof_thread_context_t *context, const ucsprof_frame_t *frame,
                     uintptr_t stack_pointer)
{
    uintptr_t distance = stack_pointer - frame->token_address;

    if (distance < LIBRARY_STACK_SIZE) {
        return true;
    }
    return distance < UCSPROF_MAX_STACK_SIZE && ucsprof_frame_has_local_token(frame) &&
           ucsprof_context_owns_stack(context, stack_pointer) && !ucsprof_is_on_signal_stack();
}

static const ucsprof_frame_t *find_outermost_stale(const ucsprof_thread_context_t *context,
                                                   uintptr_t stack_pointer, uintptr_t token_address)
{
    const ucsprof_frame_t *frame = context->stack.top;
    const ucsprof_frame_t *stale = nullptr;

    for (int i = 0; i < MAX_SEARCH_DEPTH && frame->depth > 0; i++, frame = frame->outer) {
        if (frame->token_address == token_address || is_stale(context, frame, stack_pointer)) {
            stale = frame;
        }
    }
    return stale;
}

/* Displaces `frame` and the frames inside it. */
static void displace_frames(ucsprof_thread_context_t *context, const ucsprof_frame_t *frame)
{
    uint64_t now = ucsprof_context_prepare(context, ucsprof_read_ticks(), 0);

    while (context->stack.top != frame->outer) {
        ucsprof_stack_displace(context, now);
    }
}

void ucsprof_stack_pop_stale(ucsprof_thread_context_t *context, uintptr_t stack_pointer,
                             uintptr_t token_address)
{
    const ucsprof_frame_t *top = context->stack.top;
    const ucsprof_frame_t *stale;

    /* Before the stack grows, it also looks for scopes that were left within the same function. */
    if (!ucsprof_frame_may_be_stale(top, stack_pointer, token_address) &&
        (top->inner != nullptr || token_address == 0)) {
        return;
    }
    while ((stale = find_outermost_stale(context, stack_pointer, token_address)) != nullptr) {
        displace_frames(context, stale);
    }
}

void ucsprof_stack_pop_stale_untimed(ucsprof_thread_context_t *context, uint32_t site,
                                     uintptr_t token_address)
{
    ucsprof_sampler_t *sampler = ucsprof_sampler_find(context, site);
    const ucsprof_frame_t *frame = &context->stack.root;

    if (sampler == nullptr || sampler->is_recursive) {
        return;
    }
    while (frame != context->stack.top && frame->depth < UCSPROF_SHADOW_DEPTH_ &&
           frame->live.site != site) {
        frame = frame->inner;
    }
    if (frame->live.site != site) {
        sampler->outermost_token = token_address;
        sampler->outermost_depth = context->stack.top->depth + 1;
    } else if (frame->live.flags & UCSPROF_FRAME_UNTIMED &&
               frame->depth == sampler->outermost_depth &&
               token_address == sampler->outermost_token) {
        displace_frames(context, frame);
    } else {
        sampler->is_recursive = true;
    }
}

void ucsprof_stack_pop_suspended(ucsprof_thread_context_t *context, uint32_t site)
{
    const ucsprof_frame_t *frame = context->stack.top;

    for (int i = 0; i < MAX_SEARCH_DEPTH && frame->depth > 0; i++, frame = frame->outer) {
        if (frame->live.site == site) {
            displace_frames(context, frame);
            return;
        }
    }
}

/* Derives the stack's counts and its list of unnamed frames from the frames. */
static void recount_frames(ucsprof_stack_t *stack)
{
    stack->placeholder_count = stack->untimed_count = 0;
    stack->innermost_unnamed = nullptr;
    for (ucsprof_frame_t *frame = &stack->root; frame != stack->top;) {
        frame = frame->inner;
        stack->placeholder_count += (frame->live.flags & UCSPROF_FRAME_PLACEHOLDER) != 0;
        stack->untimed_count += (frame->live.flags & UCSPROF_FRAME_UNTIMED) != 0;
        if (frame->owner == UCSPROF_OWNER_UNNAMED &&
            !(frame->live.flags & UCSPROF_FRAME_PLACEHOLDER)) {
            ucsprof_stack_link_unnamed(stack, frame);
        }
    }
}

void ucsprof_stack_repair(ucsprof_thread_context_t *context)
{
    ucsprof_stack_t *stack = &context->stack;
    ucsprof_frame_t *unused;

    context->sampling.library_time.return_time = context->sampling.library_time.baseline = nullptr;
    recount_frames(stack);
    if (context->ring.log != nullptr) {
        uint32_t depth = ucsprof_ring_recover(&context->ring);

        /* The interrupted scope may be in only one of the two. */
        if (depth > ucsprof_stack_get_logged_depth(stack)) {
            ucsprof_ring_write(
                &context->ring, context->live.last,
                &(ucsprof_record_t){.op = UCSPROF_OP_ABANDON, .site = UCSPROF_SITE_OTHER});
        } else if (depth < ucsprof_stack_get_logged_depth(stack)) {
            stack->top = stack->top->outer;
            recount_frames(stack);
        }
    }
    unused = stack->top->inner;
    if (unused != nullptr) {
        unused->live = (ucsprof_live_frame_t){.key = unused->live.key};
        memset(&unused->extra, 0, sizeof(unused->extra));
    }
    ucsprof_unnamed_clear(stack, &context->items);
    if (context->countdowns.table != nullptr) {
        ucsprof_countdowns_reset_stack(context->countdowns.table, stack->top->depth);
    }
}
