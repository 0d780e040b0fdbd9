/* Blocks asynchronous signals and cancellation. */
#include "runtime/base/signal_guard.h"

#include "runtime/base/fp_guard.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>

/* The fields after `depth` are the host's state at the outermost guard. */
typedef struct {
    unsigned depth;
    int saved_errno;
    int cancel_state;
    unsigned char signal_mask[_NSIG / 8]; /* the part of a sigset_t that the kernel uses */
    ucsprof_fp_guard_t fp_guard;
} guard_state_t;

static thread_local guard_state_t guard_state;

[[gnu::noinline]] static void block_signals(guard_state_t *state)
{
    /* If one of these is raised while blocked, the kernel kills the process and skips its handler.
     */
    static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS};
    sigset_t blocked;
    sigset_t previous;

    sigfillset(&blocked);
    for (size_t i = 0; i < sizeof(fault_signals) / sizeof(fault_signals[0]); i++) {
        sigdelset(&blocked, fault_signals[i]);
    }
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    memcpy(state->signal_mask, &previous, sizeof(state->signal_mask));
}

[[gnu::noinline]] static void restore_host_state(const guard_state_t *state)
{
    sigset_t previous = {};

    memcpy(&previous, state->signal_mask, sizeof(state->signal_mask));
    ucsprof_fp_guard_exit(&state->fp_guard);
    /* Cancellation first: a pending signal's handler runs at once, and may not return. */
    pthread_setcancelstate(state->cancel_state, nullptr);
    pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

void ucsprof_signal_guard_enter(ucsprof_signal_guard_t *guard)
{
    guard_state_t *state = &guard_state;

    guard->saved_errno = errno;
    if (state->depth == 0) {
        block_signals(state);
        state->saved_errno = guard->saved_errno;
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state->cancel_state);
        ucsprof_fp_guard_enter(&state->fp_guard);
    }
    state->depth++;
}

void ucsprof_signal_guard_exit(const ucsprof_signal_guard_t *guard)
{
    errno = guard->saved_errno;
    if (--guard_state.depth == 0) {
        restore_host_state(&guard_state);
    }
}

void ucsprof_signal_guard_exit_all(void)
{
    if (guard_state.depth > 0) {
        guard_state.depth = 1;
        ucsprof_signal_guard_exit(&(ucsprof_signal_guard_t){guard_state.saved_errno});
    }
}

bool ucsprof_signal_guard_unblock(int signal_number)
{
    sigset_t mask = {};
    bool was_blocked;

    memcpy(&mask, guard_state.signal_mask, sizeof(guard_state.signal_mask));
    was_blocked = sigismember(&mask, signal_number);
    sigdelset(&mask, signal_number);
    memcpy(guard_state.signal_mask, &mask, sizeof(guard_state.signal_mask));
    return was_blocked;
}
