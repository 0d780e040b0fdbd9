/* Coroutines on virtual tracks, interleaved and moving between threads. */
#include "cases.h"

#include <ucontext.h>

enum {
    COROUTINES = 3,
    STEPS = 4
};

typedef struct {
    const char *name;
    ucsprof_track_t *track;
    ucontext_t context;
    ucontext_t scheduler;
    char stack[1 << 17];
} coroutine_t;

static coroutine_t coroutines[COROUTINES] = {{.name = "red"}, {.name = "tan"}, {.name = "blue"}};

/* Coroutine `index` runs for index + 1 ms in each step, half before it yields and half after. */
static void run_coroutine(int index)
{
    coroutine_t *self = &coroutines[index];

    UCS_PROFILE_SCOPE(self->name);
    for (int step = 0; step < STEPS; step++) {
        UCS_PROFILE_SCOPE("step");
        spin((index + 1) * MS / 2);
        swapcontext(&self->context, &self->scheduler);
        spin((index + 1) * MS / 2);
    }
}

static void *schedule(void *unused)
{
    UCS_PROFILE_SCOPE("scheduler");
    for (coroutine_t *each = coroutines; each < coroutines + COROUTINES; each++) {
        OUTER(each->name, {
            REQUIRE(ucsprof_track_switch(each->track) == 0);
            swapcontext(&each->scheduler, &each->context);
            REQUIRE(ucsprof_track_switch(nullptr) == 0);
        });
    }
    return unused;
}

static void init_coroutine(coroutine_t *each)
{
    each->track = ucsprof_track_create("fibers", each->name);
    getcontext(&each->context);
    each->context.uc_stack = (stack_t){.ss_sp = each->stack, .ss_size = sizeof(each->stack)};
    each->context.uc_link = &each->scheduler;
    makecontext(&each->context, (void (*)(void))run_coroutine, 1, (int)(each - coroutines));
}

/* Each round is on a new thread. */
CASE(interleaved)
{
    for (int i = 0; i < COROUTINES; i++) {
        init_coroutine(&coroutines[i]);
    }
    OUTER("wall", REPEAT(STEPS + 1, join_thread(start_thread(schedule, 0))));
    for (int i = 0; i < COROUTINES; i++) {
        REQUIRE(ucsprof_track_destroy(coroutines[i].track) == 0);
    }
}

static void *expect_busy_track(void *track)
{
    REQUIRE(ucsprof_track_switch(track) == -EBUSY);
    REQUIRE(ucsprof_track_destroy(track) == -EBUSY);
    record_scopes("refused", 1);
    return nullptr;
}

static void *end_on_track(void *track)
{
    REQUIRE(ucsprof_track_switch(track) == 0);
    record_scopes("on_track", 1);
    return nullptr;
}

CASE(one_thread_at_a_time)
{
    ucsprof_track_t *track = ucsprof_track_create("group", "track");

    join_thread(start_thread(end_on_track, (uintptr_t)track));
    end_on_track(track);
    join_thread(start_thread(expect_busy_track, (uintptr_t)track));
    REQUIRE(ucsprof_track_destroy(track) == 0);
    record_scopes("back", 1);
}

static ucsprof_track_t *shared_track;

static void *compete_for_track(void *unused)
{
    for (int switch_count = 0; switch_count < 2000;) {
        if (ucsprof_track_switch(shared_track) == 0) {
            record_scopes("on_shared_track", 1);
            ucsprof_track_switch(nullptr);
            switch_count++;
        }
    }
    return unused;
}

CASE(contended)
{
    shared_track = ucsprof_track_create("group", "track");
    run_threads(compete_for_track, 2);
}

CASE(short_tracks)
{
    for (uint64_t i = 0; i < parse_argument(0); i++) {
        ucsprof_track_t *track = ucsprof_track_create("jobs", "job");

        end_on_track(track);
        REQUIRE(ucsprof_track_destroy(track) == 0);
    }
    report_value("memory", read_status_bytes("VmHWM"));
}

/* Only the rounds after the reset count, and not those during the pause. */
CASE(rapid_switches)
{
    ucsprof_track_t *tracks[] = {ucsprof_track_create("group", "red"),
                                 ucsprof_track_create("group", "blue"), nullptr};
    const char *names[] = {"on_red", "on_blue", "on_thread"};

    for (unsigned round = 0; round < 4000; round++) {
        if (round == 1000) {
            REQUIRE(ucsprof_reset() == 0);
        }
        if (round % 1000 == 0) {
            round == 2000 ? ucsprof_pause() : ucsprof_resume();
        }
        for (unsigned i = 0; i < 3; i++) {
            REQUIRE(ucsprof_track_switch(tracks[i]) == 0 && ucsprof_track_current() == tracks[i]);
            UCS_PROFILE_SAMPLE(names[i]);
        }
    }
    REQUIRE(ucsprof_track_destroy(tracks[0]) == 0 && ucsprof_track_destroy(tracks[1]) == 0);
}
