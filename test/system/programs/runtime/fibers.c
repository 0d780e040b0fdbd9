/* Scopes that end out of order or on another thread, with no tracks. */
#include "cases.h"

#include <ucontext.h>

#define FIBER_COUNT 8
#define STACK_SIZE  262144

static ucontext_t scheduler;
static ucontext_t fibers[FIBER_COUNT];
static unsigned current;
static uint64_t total_ns;

static void run_fiber(void)
{
    for (uint64_t round = 0; round < parse_argument(0); round++) {
        UCS_PROFILE_SCOPE("handle");
        uint64_t begin = now_ns();

        record_call(0);
        swapcontext(&fibers[current], &scheduler);
        total_ns += now_ns() - begin;
    }
}

static void *resume_each_fiber(void *unused)
{
    for (current = 0; current < FIBER_COUNT; current++) {
        swapcontext(&scheduler, &fibers[current]);
    }
    return unused;
}

/* Each fiber yields inside its scope, in each of parse_argument(0) rounds. With "threads", every
 * round runs on a new thread. */
CASE(yield_in_scope)
{
    static char stacks[FIBER_COUNT][STACK_SIZE];
    uint64_t begin = now_ns();

    for (unsigned i = 0; i < FIBER_COUNT; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_SIZE};
        fibers[i].uc_link = &scheduler;
        makecontext(&fibers[i], run_fiber, 0);
    }
    UCS_PROFILE_CODE ("event_loop") {
        for (uint64_t round = 0; round <= parse_argument(0); round++) {
            if (argument_is(1, "threads")) {
                join_thread(start_thread(resume_each_fiber, 0));
            } else {
                resume_each_fiber(nullptr);
            }
        }
    }
    report_value("inner", total_ns);
    report_value("outer", FIBER_COUNT * (now_ns() - begin));
}
