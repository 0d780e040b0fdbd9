/* Scopes that are left without their end, and ends without a begin. */
#include "cases.h"

#include <setjmp.h>

static jmp_buf jump_target;

static NOINLINE void jump_out(void)
{
    UCS_PROFILE_SCOPE("left");
    longjmp(jump_target, 1);
}

static NOINLINE void jump_through(void)
{
    UCS_PROFILE_SCOPE("passed");
    jump_out();
}

static NOINLINE void jump(void)
{
    if (setjmp(jump_target) == 0) {
        jump_through();
    }
}

/* The scopes that it leaves are far down the stack. */
static NOINLINE void far_jump(void)
{
    volatile char buffer[8192];

    buffer[0] = 0;
    jump();
    buffer[1] = buffer[0];
}

static void stray_end(void)
{
    UCS_PROFILE_SCOPE_END("stray");
}

static void unmatched_begin(void)
{
    UCS_PROFILE_SCOPE_BEGIN();
}

/* The mismatch happens parse_argument(1) times inside "outer", which must still be right. */
CASE(inside)
{
    void (*mismatch)(void) = argument_is(0, "longjmp") ? jump
                             : argument_is(0, "end")   ? stray_end
                                                       : unmatched_begin;

    OUTER(
        "outer", UCS_PROFILE_CODE ("outer") {
            spin(2 * MS);
            REPEAT(parse_argument(1), mismatch());
            spin(3 * MS);
        });
    OUTER("after", UCS_PROFILE_CODE ("after", spin(MS)));
}

CASE(jump_inside_pair)
{
    OUTER("outer", {
        UCS_PROFILE_SCOPE_BEGIN();
        argument_is(0, "far") ? far_jump() : jump();
        spin(MS);
        UCS_PROFILE_SCOPE_END("outer");
    });
}

CASE(jump_then_work)
{
    UCS_PROFILE_SCOPE("outer");
    argument_is(0, "far") ? far_jump() : jump();
    record_scopes("later", 3);
}

/* An interpreter's error handling: no enclosing scope ever ends. */
CASE(jump_forever)
{
    REPEAT(parse_argument(0), jump());
    report_value("memory", read_status_bytes("VmHWM"));
}

/* With gcc, a goto past UCS_PROFILE_SCOPE ends the scope with an uninitialized token. */
CASE(end_with_any_token)
{
    ucsprof_scope_t token = 1;

    UCS_PROFILE_SCOPE("outer");
    for (int i = 0; i < 1000; i++) {
        token = token * 6364136223846793005U + 1;
        ucsprof_scope_end(&token);
    }
}

CASE(end_first)
{
    stray_end();
    record_scopes("after", 1);
}

static pthread_barrier_t entered;

static void *end_in_scope(void *unused)
{
    record_scopes("finished", 3);
    UCS_PROFILE_SCOPE("left");
    pthread_barrier_wait(&entered);
    if (argument_is(0, "exit")) {
        pthread_exit(nullptr);
    }
    pause();
    return unused;
}

CASE(thread_ends)
{
    pthread_barrier_init(&entered, nullptr, 2);
    OUTER(
        "outer", UCS_PROFILE_CODE ("outer") {
            pthread_t thread = start_thread(end_in_scope, 0);

            pthread_barrier_wait(&entered);
            if (argument_is(0, "cancel")) {
                pthread_cancel(thread);
            }
            join_thread(thread);
            spin(MS);
        });
}

/* No record is a cancellation point, not even the one that creates the file. */
static void *record_while_cancelled(void *unused)
{
    pthread_cancel(pthread_self());
    record_scopes("cancelled", 100000);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, nullptr);
    return unused;
}

CASE(cancel_pending)
{
    join_thread(start_thread(record_while_cancelled, 0));
    record_scopes("after", 1);
}

/* GCC runs no cleanup on a computed goto, and Clang rejects the jump. */
#ifndef __clang__
CASE(computed_goto)
{
    for (int i = 0; i < 10; i++) {
        void *volatile target = &&next;
        {
            UCS_PROFILE_SCOPE("left");
            if (i % 2 == 0) {
                goto *target;
            }
        }
    next:
    }
}
#endif
