/* Attaches threads to contexts, and recovers a context that a signal handler has jumped out of. */
#include "runtime/thread/thread.h"

#include "runtime/base/host_libc.h"
#include "runtime/buffers/thread_slots.h"
#include "runtime/stack/stale_frames.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"

#include <sys/auxv.h>
#include <unistd.h>

/* The kernel pushes more than this many bytes before it calls a signal handler. */
constexpr int MIN_SIGNAL_FRAME_SIZE = 512;

static pthread_key_t exit_key;
static thread_local ucsprof_thread_t self;

int ucsprof_threads_set_destructor(void (*destructor)(void *))
{
    return ucsprof_host_libc.key_create(&exit_key, destructor);
}

ucsprof_thread_t *ucsprof_thread_get_self(void)
{
    uint32_t first_generation = ucsprof_process.first_generation;

    if (UNLIKELY(self.first_generation != first_generation)) {
        self = (ucsprof_thread_t){.first_generation = first_generation, .tid = (uint32_t)gettid()};
    }
    return &self;
}

/* The kernel puts the program's name at the top of the main thread's stack, and libc puts a
 * thread's control block at the top of any other. */
static uintptr_t get_stack_top(uint32_t tid)
{
    uintptr_t main_top = getauxval(AT_EXECFN);
    uintptr_t position = (uintptr_t)__builtin_frame_address(0);

    /* The main thread of a forked child can be any thread of its parent. */
    return main_top - position < UCSPROF_MAX_STACK_SIZE ||
                   (tid == (uint32_t)ucsprof_process.pid && !ucsprof_process.is_child)
               ? main_top
               : ucsprof_get_thread_pointer();
}

static ucsprof_thread_context_t *create_own_context(ucsprof_thread_t *thread)
{
    ucsprof_thread_context_t *context = nullptr;
    ucsprof_signal_guard_t guard;

    ucsprof_lock(&guard);
    if (thread->finished_serial != 0) {
        context = ucsprof_contexts_revive(&ucsprof_contexts, thread->finished_serial);
    }
    context =
        context
            ?: ucsprof_contexts_create(&ucsprof_contexts, UCSPROF_CONTEXT_IS_THREAD, thread->tid);
    if (context != nullptr) {
        context->thread = thread;
        context->stack_top = get_stack_top(thread->tid);
        context->is_exiting = thread->finished_serial != 0;
        /* The destructor that would free the slot may not run again. */
        if (context->is_sampled && !context->is_exiting) {
            thread->slot = ucsprof_slot_attach();
        }
        thread->watch = context->is_exiting ? nullptr : ucsprof_watch_attach(context);
    }
    ucsprof_unlock(&guard);
    return context;
}

static void attach_thread(ucsprof_thread_t *thread)
{
    ucsprof_thread_context_t *context;
    ucsprof_signal_guard_t guard;

    ucsprof_signal_guard_enter(&guard);
    /* A signal handler may have attached it before the guard. */
    if (thread->own == nullptr) {
        thread->is_attaching = true;
        context = create_own_context(thread);
        if (context != nullptr) {
            ucsprof_host_libc.setspecific(exit_key, thread);
            ucsprof_context_refresh_thread(context);
            ucsprof_context_switches_start(&context->switches);
            ucsprof_context_exit(context);
        }
        thread->own = thread->current = context;
        thread->is_attaching = false;
    }
    ucsprof_signal_guard_exit(&guard);
}

/* True if the record that entered at `entry_stack_pointer` will never continue, because a signal
 * handler has jumped out of it. A handler that still runs is deeper on the stack, or on another. */
static bool is_abandoned(uintptr_t entry_stack_pointer, uintptr_t stack_pointer)
{
    return stack_pointer == UCSPROF_AT_THREAD_EXIT ||
           (stack_pointer > entry_stack_pointer - MIN_SIGNAL_FRAME_SIZE &&
            !ucsprof_is_on_signal_stack());
}

static void recover_context(ucsprof_thread_context_t *context)
{
    ucsprof_signal_guard_t guard;

    ucsprof_signal_guard_enter(&guard);
    ucsprof_context_count_drop(context);
    ucsprof_inflight_unlock(&context->inflight);
    ucsprof_stack_repair(context);
    ucsprof_signal_guard_exit(&guard);
}

ucsprof_thread_context_t *ucsprof_find_context_slow(void)
{
    ucsprof_thread_context_t *context =
        ucsprof_is_open() ? ucsprof_thread_get_self()->current : nullptr;

    return context != nullptr && LOAD(context->reentrancy_guard) == ucsprof_get_thread_pointer()
               ? context
               : nullptr;
}

ucsprof_thread_context_t *ucsprof_acquire_context_slow(uintptr_t stack_pointer, bool counts_drop)
{
    ucsprof_thread_t *thread = ucsprof_thread_get_self();
    ucsprof_thread_context_t *context;
    uintptr_t guard;

    ucsprof_live_file_verify(&ucsprof_allocator.live_file);
    if (thread->current == nullptr && !thread->is_attaching &&
        !ucsprof_allocator_is_exhausted(&ucsprof_allocator)) {
        attach_thread(thread);
    }
    context = thread->current;
    if (context == nullptr) {
        ADD(ucsprof_process.control->dropped, counts_drop);
        return nullptr;
    }
    guard = LOAD(context->reentrancy_guard);
    if (guard != ucsprof_get_thread_pointer() && !is_abandoned(guard, stack_pointer)) {
        ADD(context->live.dropped, counts_drop);
        return nullptr;
    }
    ucsprof_context_enter(context, stack_pointer);
    if (guard != ucsprof_get_thread_pointer()) {
        recover_context(context);
    }
    ucsprof_thread_run(thread, context);
    return context;
}
