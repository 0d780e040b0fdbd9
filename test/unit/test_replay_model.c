/* Replays random logs, and compares every event with a slow and simple model of the program. */
#include "model/replay.h"
#include "profile_files.h"
#include "unit.h"

enum {
    SITE_BEGIN = 2,
    SITE_SAMPLE,
    FIRST_SCOPE_SITE,
    SCOPE_SITES = 5,
    NONE = -1,
    MAX_RECORDS = 60000
};

typedef struct {
    int parent;
    int begin; /* a step index */
    int end;   /* a step index, or step_count if it stays open */
    uint32_t site;
    uint32_t end_op; /* or 0 if it stays open */
    uint64_t children;
} scope_t;

typedef struct {
    ucsprof_record_t record;
    int scope;        /* the index of the scope that it begins or ends */
    int enclosing;    /* the innermost scope that is open before the step */
    uint64_t running; /* the thread context's time less its time suspended */
    bool starts_chunk;
} step_t;

static GRand *rng;
static step_t steps[MAX_RECORDS + 1]; /* one more, for the end of the process */
static scope_t scopes[MAX_RECORDS];
static int step_count;
static int scope_count;

static int get_random(int limit)
{
    return g_rand_int_range(rng, 0, limit);
}

static void add_begin(step_t *step)
{
    uint32_t site = FIRST_SCOPE_SITE + get_random(SCOPE_SITES);

    step->record.op = UCSPROF_OP_BEGIN;
    step->record.site = get_random(2) ? site : SITE_BEGIN;
    step->scope = scope_count++;
    scopes[step->scope] = (scope_t){.parent = step->enclosing,
                                    .begin = (int)(step - steps),
                                    .end = step_count,
                                    .site = step->record.site};
}

static void add_end(step_t *step)
{
    scope_t *scope = &scopes[step->enclosing];
    bool is_unnamed = scope->site == SITE_BEGIN;

    step->scope = step->enclosing;
    scope->end = (int)(step - steps);
    scope->end_op = get_random(20) == 0                ? UCSPROF_OP_ABANDON
                    : is_unnamed && get_random(5) == 0 ? UCSPROF_OP_DISCARD
                                                       : UCSPROF_OP_END;
    step->record.op = scope->end_op;
    if (is_unnamed && scope->end_op == UCSPROF_OP_END) {
        scope->site = step->record.site = FIRST_SCOPE_SITE + get_random(SCOPE_SITES);
    }
}

/* The depth drifts towards a target that changes occasionally, so some scopes last very long. */
static void generate_program(int count, int max_depth)
{
    step_t next = {.record.time = FIRST_TICK, .enclosing = NONE};
    int chunk_length = 1 + get_random(get_random(2) ? 20 : 2000);
    int depth = 0;
    int target_depth = 0;

    step_count = count;
    scope_count = 0;
    for (int i = 0; i <= count; i++) {
        bool suspended = i > 0 && steps[i - 1].record.op == UCSPROF_OP_SUSPEND;
        uint64_t delta = get_random(50) ? get_random(30) : get_random(100000);
        step_t *step = &steps[i];

        next.record.time += delta;
        next.running += suspended ? 0 : delta;
        next.starts_chunk = i == 0 || get_random(chunk_length) == 0;
        target_depth = get_random(count / 8 + 1) ? target_depth : get_random(max_depth);
        *step = next;
        if (suspended || get_random(30) == 0) {
            step->record.op = suspended ? UCSPROF_OP_RESUME : UCSPROF_OP_SUSPEND;
        } else if (i == count || get_random(8) == 0) {
            step->record.site = SITE_SAMPLE;
            step->record.param64 = (uint64_t)i;
        } else if (depth == 0 ||
                   (depth < max_depth && get_random(10) < (depth < target_depth ? 9 : 2))) {
            add_begin(step);
            next.enclosing = step->scope;
            depth++;
        } else {
            add_end(step);
            next.enclosing = scopes[step->scope].parent;
            depth--;
        }
    }
}

static uint64_t get_suspended_time(int step)
{
    return steps[step].record.time - steps[step].running;
}

static void write_chunk(ucsprof_writer_t *file, uint64_t sequence, int from, int to)
{
    g_autoptr(GArray) records = g_array_new(FALSE, FALSE, sizeof(ucsprof_record_t));
    uint64_t suspended[256];
    ucsprof_log_t log = {sequence, steps[from].record.time, .first = (uint64_t)from};

    for (int open = steps[from].enclosing; open != NONE; open = scopes[open].parent) {
        const ucsprof_record_t *begin = &steps[scopes[open].begin].record;
        ucsprof_record_t record = {.op = UCSPROF_OP_OPEN,
                                   .site = begin->site,
                                   .param64 = begin->time,
                                   .bytes = &suspended[log.depth],
                                   .size = sizeof(uint64_t)};

        suspended[log.depth++] = get_suspended_time(from) - get_suspended_time(scopes[open].begin);
        g_array_prepend_val(records, record);
    }
    g_array_set_size(records, MIN(records->len, 64));
    for (int i = from; i < to; i++) {
        g_array_append_val(records, steps[i].record);
    }
    file_write_log(file, UCSPROF_CHUNK_LOG, 1, log, (void *)records->data, records->len);
}

/* Omits the chunks before the record `first`, and one in `gap_interval` of the rest. */
static profile_t *write_program(int first, int gap_interval)
{
    ucsprof_writer_t *file = file_create("random.prof");
    uint64_t sequence = 0;

    file_write_process(file, (file_process_t){.mode = UCSPROF_MODE_LOG});
    for (int id = SITE_BEGIN; id < FIRST_SCOPE_SITE + SCOPE_SITES; id++) {
        file_write_site(file, (uint64_t)id,
                        id == SITE_BEGIN ? UCS_PROFILE_TYPE_SCOPE_BEGIN : UCS_PROFILE_TYPE_SCOPE,
                        (char[]){(char)('0' + id), '\0'});
    }
    file_write_context(file, 1, (uint64_t)step_count);
    for (int from = 0, to = 1; to <= step_count; to++) {
        if (to == step_count || steps[to].starts_chunk) {
            if (from == first ||
                (from > first && (gap_interval == 0 || get_random(gap_interval) != 0))) {
                write_chunk(file, sequence, from, to);
            }
            sequence++;
            from = to;
        }
    }
    file_write_end(file, steps[step_count].record.time);
    file_close(file);
    return OPEN_FILES("random.prof");
}

static uint64_t get_step_time(int step)
{
    g_assert(step >= 0);
    return steps[step].record.time - FIRST_TICK;
}

/* `time` lies between the time of `step` and that of the step before. */
static uint64_t get_running_time(int step, uint64_t time)
{
    bool suspended = step > 0 && steps[step - 1].record.op == UCSPROF_OP_SUSPEND;

    return steps[step].running - (suspended ? 0 : get_step_time(step) - time);
}

typedef struct {
    replay_t *replay;
    bool durations;
    int first;              /* step */
    uint64_t first_running; /* where the replay starts */
    uint32_t depth;
} comparison_t;

/* check's own assertions write to a pipe each time that they pass. */
#define ASSERT_EQUAL(field, expected)               \
    do {                                            \
        if ((field) != (expected)) {                \
            ck_assert_uint_eq((field), (expected)); \
        }                                           \
    } while (0)

static const event_t *expect_event(comparison_t *state, event_kind_t kind, uint64_t time)
{
    const event_t *event = replay_next(state->replay);

    ASSERT_EQUAL(event != nullptr, true);
    ASSERT_EQUAL(event->kind, kind);
    ASSERT_EQUAL(event->time, time);
    ASSERT_EQUAL(event->depth, state->depth);
    return event;
}

static uint32_t get_end_flags(const scope_t *scope)
{
    return scope->end_op == 0                    ? EVENT_OPEN
           : scope->end_op == UCSPROF_OP_ABANDON ? EVENT_ABANDONED
                                                 : 0;
}

static void expect_begin(comparison_t *state, scope_t *scope, uint64_t time)
{
    uint32_t flags = scope->begin < state->first ? EVENT_EARLIER : 0;
    const event_t *event;

    scope->children = 0;
    if (scope->end_op == UCSPROF_OP_DISCARD) {
        return;
    }
    event = expect_event(state, EVENT_BEGIN, time);
    ASSERT_EQUAL((uint32_t)event->site->name[0], '0' + scope->site);
    ASSERT_EQUAL(event->begin, get_step_time(scope->begin));
    ASSERT_EQUAL(event->flags,
                 flags |
                     (state->durations || scope->site == SITE_BEGIN ? get_end_flags(scope) : 0));
    if (state->durations) {
        ASSERT_EQUAL(event->duration, steps[scope->end].running - steps[scope->begin].running);
        ASSERT_EQUAL(event->suspended,
                     get_suspended_time(scope->end) - get_suspended_time(scope->begin));
    }
    state->depth++;
}

static void expect_end(comparison_t *state, const scope_t *scope, uint64_t time, uint64_t running,
                       uint32_t flags)
{
    bool earlier = scope->begin < state->first;
    uint64_t visible = running - (earlier ? state->first_running : steps[scope->begin].running);
    const event_t *event;

    if (scope->parent != NONE) {
        scopes[scope->parent].children +=
            scope->end_op == UCSPROF_OP_DISCARD || flags == EVENT_ABANDONED ? scope->children
                                                                            : visible;
    }
    if (scope->end_op == UCSPROF_OP_DISCARD) {
        return;
    }
    state->depth--;
    event = expect_event(state, EVENT_END, time);
    ASSERT_EQUAL((uint32_t)event->site->name[0], '0' + scope->site);
    ASSERT_EQUAL(event->begin, get_step_time(scope->begin));
    ASSERT_EQUAL(event->duration, running - steps[scope->begin].running);
    ASSERT_EQUAL(event->suspended, time - event->begin - event->duration);
    ASSERT_EQUAL(event->self, visible - scope->children);
    ASSERT_EQUAL(event->flags, flags | (earlier ? EVENT_EARLIER | EVENT_PARTIAL : 0));
}

static void expect_earlier(comparison_t *state, int scope, uint64_t time)
{
    if (scope != NONE) {
        expect_earlier(state, scopes[scope].parent, time);
        expect_begin(state, &scopes[scope], time);
    }
}

static void expect_step(comparison_t *state, int i)
{
    scope_t *scope = &scopes[steps[i].scope];

    switch (steps[i].record.op) {
    case UCSPROF_OP_BEGIN:
        expect_begin(state, scope, get_step_time(i));
        break;
    case UCSPROF_OP_SAMPLE: {
        const event_t *event = expect_event(state, EVENT_SAMPLE, get_step_time(i));

        ASSERT_EQUAL(event->param64, (uint64_t)i);
        break;
    }
    case UCSPROF_OP_SUSPEND:
    case UCSPROF_OP_RESUME:
        break;
    default:
        expect_end(state, scope, get_step_time(i), steps[i].running, get_end_flags(scope));
    }
}

/* The replay should start at the step `first`, or at `time` before it. */
static void compare_with_model(const profile_t *profile, replay_options_t options, int first,
                               uint64_t time)
{
    g_autoptr(replay_t) replay = nullptr;
    uint64_t end = MIN(options.to ?: UINT64_MAX, get_step_time(step_count));
    comparison_t state = {nullptr, get_random(2), first, get_running_time(first, time), 0};
    int i = first;

    options.durations = state.durations;
    options.kinds = EVENTS_OF_SCOPES | EVENT_BIT(EVENT_SAMPLE);
    state.replay = replay = replay_context(profile->contexts[0], &options);
    expect_earlier(&state, steps[first].enclosing, time);
    for (; i < step_count && get_step_time(i) <= end; i++) {
        expect_step(&state, i);
    }
    for (int open = steps[i].enclosing; open != NONE; open = scopes[open].parent) {
        expect_end(&state, &scopes[open], end, get_running_time(i, end),
                   end < get_step_time(step_count) ? EVENT_LATER : EVENT_OPEN);
    }
    ck_assert_ptr_null(replay_next(replay));
}

static void generate_from_seed(int seed, int max_depth)
{
    rng = g_rand_new_with_seed((guint32)seed);
    generate_program(seed % 4 == 0 ? MAX_RECORDS : 2 + get_random(3000), max_depth);
}

START_TEST(whole_logs_and_their_ranges_match_the_model)
{
    g_autoptr(profile_t) profile = nullptr;

    generate_from_seed(_i, _i % 3 ? 8 : 200);
    profile = write_program(0, 0);
    compare_with_model(profile, (replay_options_t){}, 0, get_step_time(0));
    for (int round = 0; round < 8; round++) {
        uint64_t from =
            get_step_time(get_random(step_count)) + (uint64_t)get_random(2) * get_random(50);
        uint64_t to =
            from + 1 + (uint64_t)get_random(round % 2 ? 200 : (int)get_step_time(step_count) + 1);
        int first = 0;

        from = MIN(from, get_step_time(step_count));
        while (get_step_time(first) < from) {
            first++;
        }
        compare_with_model(profile, (replay_options_t){.from = from, .to = to}, first, from);
    }
    g_rand_free(rng);
}
END_TEST

START_TEST(the_last_records_match_the_model)
{
    g_autoptr(profile_t) profile = nullptr;

    generate_from_seed(_i, _i % 3 ? 8 : 200);
    profile = write_program(0, 0);
    for (int round = 0; round < 8; round++) {
        int first = 1 + get_random(step_count - 1);

        /* Scopes that are open there show from the record before. */
        compare_with_model(profile, (replay_options_t){.last = (uint64_t)(step_count - first)},
                           first, get_step_time(first - 1));
    }
    g_rand_free(rng);
}
END_TEST

START_TEST(a_wrapped_ring_matches_the_model)
{
    g_autoptr(profile_t) profile = nullptr;
    int first;

    generate_from_seed(_i, 60);
    for (first = get_random(step_count); !steps[first].starts_chunk; first--) {
    }
    profile = write_program(first, 0);
    ck_assert_uint_eq(profile->contexts[0]->overwritten, first);
    compare_with_model(profile, (replay_options_t){}, first, get_step_time(first));
    g_rand_free(rng);
}
END_TEST

static bool model_has_scope(const event_t *end)
{
    for (int i = 0; i < scope_count; i++) {
        if (get_step_time(scopes[i].begin) == end->begin &&
            get_step_time(scopes[i].end) == end->time &&
            steps[scopes[i].end].running - steps[scopes[i].begin].running == end->duration &&
            (uint32_t)end->site->name[0] == '0' + scopes[i].site) {
            return true;
        }
    }
    return false;
}

START_TEST(gaps_are_counted_and_every_finished_scope_is_real)
{
    g_autoptr(GArray) open = g_array_new(FALSE, FALSE, sizeof(event_t));
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(replay_t) replay = nullptr;
    uint64_t missing = 0;

    generate_from_seed(4 * _i + 1, _i % 2 ? 8 : 200);
    profile = write_program(0, 3);
    replay = replay_context(profile->contexts[0], &(replay_options_t){.durations = true});
    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        missing += event->kind == EVENT_GAP ? event->param64 : 0;
        if (event->kind == EVENT_BEGIN) {
            g_array_append_val(open, *event);
        } else if (event->kind == EVENT_END) {
            const event_t *begin = &g_array_index(open, event_t, open->len - 1);

            ck_assert(begin->site == event->site && begin->depth == event->depth &&
                      begin->duration == event->duration && event->self <= event->duration);
            ck_assert((event->flags & EVENT_UNFINISHED) || model_has_scope(event));
            g_array_set_size(open, open->len - 1);
        }
    }
    ck_assert_uint_eq(open->len, 0);
    ck_assert_uint_eq(missing, profile->contexts[0]->overwritten);
    g_rand_free(rng);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, files_setup, files_teardown);
    tcase_add_loop_test(tests, whole_logs_and_their_ranges_match_the_model, 0, 60);
    tcase_add_loop_test(tests, the_last_records_match_the_model, 0, 30);
    tcase_add_loop_test(tests, a_wrapped_ring_matches_the_model, 0, 30);
    tcase_add_loop_test(tests, gaps_are_counted_and_every_finished_scope_is_real, 0, 40);
}
