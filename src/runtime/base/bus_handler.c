/* Installs the SIGBUS handler, and chains to the host's. */
#include "runtime/base/bus_handler.h"

#include "runtime/base/atomics.h"
#include "runtime/base/host_libc.h"
#include "runtime/base/signal_guard.h"

#include <string.h>
#include <ucontext.h>
#include <unistd.h>

/* A host's handler that has replaced ours may chain to it. So each action that we replace gets an
 * entry point of its own, or the two would call each other forever. */
constexpr unsigned MAX_LEVELS = 8;

static struct sigaction replaced_actions[MAX_LEVELS];
static unsigned level_count;
static ucsprof_fault_function_t *fault_function;

static thread_local enum : char {
    MASK_UNCHANGED,
    MASK_UNBLOCKED, /* the host had blocked SIGBUS in this thread */
    MASK_RESTORED   /* and has since been sent one, which it may wait for */
} mask_state;

static bool has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* True if the interrupted instruction raises the signal again when the handler returns. */
static bool is_synchronous(const siginfo_t *info)
{
    return info->si_code > 0 && info->si_code != BUS_MCEERR_AO;
}

/* Open MPI installs one handler, which prints a stack trace, for each fatal signal that has none.
 * Finding ours, it skips SIGBUS. Returns true if it has installed that handler as *action. */
static bool find_open_mpi_action(struct sigaction *action)
{
    return sigaction(SIGSEGV, nullptr, action) == 0 && has_handler(action) &&
           (unsigned)action->sa_flags & SA_RESETHAND &&
           strstr(ucsprof_get_module_path((void *)action->sa_handler), "open-pal") != nullptr;
}

static void forward_signal(const struct sigaction *action, siginfo_t *info, ucontext_t *context)
{
    const struct sigaction default_action = {.sa_handler = SIG_DFL};
    struct sigaction open_mpi_action;

    if (mask_state != MASK_UNBLOCKED && !has_handler(action) &&
        find_open_mpi_action(&open_mpi_action)) {
        action = &open_mpi_action;
    }
    if (mask_state == MASK_UNBLOCKED) {
        mask_state = MASK_RESTORED;
        sigaddset(&context->uc_sigmask, SIGBUS);
        if (!is_synchronous(info)) {
            pthread_sigmask(SIG_BLOCK, &context->uc_sigmask, nullptr);
            kill(getpid(), SIGBUS);
        }
    } else if (has_handler(action)) {
        if ((unsigned)action->sa_flags & SA_RESETHAND) {
            sigaction(SIGBUS, &default_action, nullptr);
        }
        if (action->sa_flags & SA_SIGINFO) {
            action->sa_sigaction(SIGBUS, info, context);
        } else {
            action->sa_handler(SIGBUS);
        }
    } else if (is_synchronous(info)) {
        sigaction(SIGBUS, &default_action, nullptr);
    } else if (action->sa_handler == SIG_DFL) {
        sigaction(SIGBUS, &default_action, nullptr);
        (void)raise(SIGBUS);
    }
}

static void handle_signal(unsigned level, siginfo_t *info, ucontext_t *context)
{
    if (info->si_code != BUS_ADRERR || !fault_function(info->si_addr)) {
        forward_signal(&replaced_actions[level], info, context);
    }
}

#define FOR_EACH_LEVEL(apply) \
    apply(0) apply(1) apply(2) apply(3) apply(4) apply(5) apply(6) apply(7)

#define DEFINE_ENTRY_POINT(level)                                         \
    static void handle_level_##level(int, siginfo_t *info, void *context) \
    {                                                                     \
        handle_signal(level, info, context);                              \
    }
FOR_EACH_LEVEL(DEFINE_ENTRY_POINT)

#define LIST_ENTRY_POINT(level) handle_level_##level,
static void (*const entry_points[MAX_LEVELS])(int, siginfo_t *,
                                              void *) = {FOR_EACH_LEVEL(LIST_ENTRY_POINT)};

/* Stores the current action in *action. Returns the level for replacing it, or MAX_LEVELS if it is
 * ours or no level is left. */
static unsigned find_level(struct sigaction *action)
{
    unsigned count = ACQUIRE(level_count);
    unsigned level = count;

    if (sigaction(SIGBUS, nullptr, action) != 0) {
        return MAX_LEVELS;
    }
    for (unsigned i = 0; i < count; i++) {
        if (action->sa_sigaction == entry_points[i]) {
            return MAX_LEVELS;
        }
        if (action->sa_handler == replaced_actions[i].sa_handler) {
            level = i;
        }
    }
    return level;
}

bool ucsprof_bus_handler_is_installed(void)
{
    struct sigaction action;

    return find_level(&action) == MAX_LEVELS;
}

void ucsprof_bus_handler_install(ucsprof_fault_function_t *handle_fault)
{
    struct sigaction action;
    unsigned level = find_level(&action);

    if (level == MAX_LEVELS) {
        return;
    }
    if (level == level_count) {
        fault_function = handle_fault;
        replaced_actions[level] = action;
        RELEASE(level_count, level + 1);
    }
    /* The host's handler runs with the mask and on the stack that it asked for. */
    action.sa_flags = has_handler(&action)
                          ? action.sa_flags & (SA_ONSTACK | SA_RESTART | SA_NODEFER)
                          : SA_ONSTACK | SA_RESTART;
    action.sa_flags |= SA_SIGINFO;
    action.sa_sigaction = entry_points[level];
    sigaction(SIGBUS, &action, nullptr);
}

void ucsprof_bus_handler_unblock(void)
{
    if (mask_state != MASK_RESTORED && ucsprof_signal_guard_unblock(SIGBUS)) {
        mask_state = MASK_UNBLOCKED;
    }
}
