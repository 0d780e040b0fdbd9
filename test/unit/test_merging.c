/* Several files of one process: all of their data counts, and nothing counts twice. */
#include "model/replay.h"
#include "model/totals.h"
#include "profile_files.h"
#include "unit.h"

enum {
    RECORDS_PER_CHUNK = 4,
    RING_CHUNKS = 3,
    MAX_SNAPSHOTS = 8,
    RECORD_COUNT = 200
};

/* A snapshot of a process whose record number i is a sample with param64 i, at i + 1 ns. It holds
 * the totals of the records from `reset` up to `end`, and a ring with the last of them. */
typedef struct {
    int reset;
    int end;
} snapshot_t;

/* Returns the number of the oldest record in the ring. */
static int get_ring_start(snapshot_t snapshot)
{
    int last_chunk = (snapshot.end - snapshot.reset - 1) / RECORDS_PER_CHUNK;

    return snapshot.reset + MAX(last_chunk + 1 - RING_CHUNKS, 0) * RECORDS_PER_CHUNK;
}

static void write_ring(ucsprof_writer_t *file, snapshot_t snapshot, uint32_t site)
{
    for (int first = get_ring_start(snapshot); first < snapshot.end; first += RECORDS_PER_CHUNK) {
        ucsprof_log_t log = {.sequence = (uint64_t)(first - snapshot.reset) / RECORDS_PER_CHUNK,
                             .time = FIRST_TICK + (uint64_t)first,
                             .first = (uint64_t)(first - snapshot.reset)};
        size_t count = (size_t)MIN(RECORDS_PER_CHUNK, snapshot.end - first);
        ucsprof_record_t records[RECORDS_PER_CHUNK];

        for (size_t i = 0; i < count; i++) {
            records[i] = (ucsprof_record_t){
                .time = log.time + i + 1, .site = site, .param64 = (uint64_t)first + i};
        }
        file_write_log(file, UCSPROF_CHUNK_LOG, 1, log, records, count);
    }
}

static void write_snapshot(const char *path, snapshot_t snapshot)
{
    ucsprof_writer_t *file = file_create(path);
    uint64_t count = (uint64_t)(snapshot.end - snapshot.reset);
    /* A reset may give the id of one name to another. */
    uint32_t site = 2 + (uint32_t)snapshot.reset % 2;

    file_write_process(file, (file_process_t){.mode = UCSPROF_MODE_LOG | UCSPROF_MODE_ACCUM,
                                              .start = FIRST_TICK + (uint64_t)snapshot.reset});
    file_write_site(file, site, UCS_PROFILE_TYPE_SAMPLE, "tick");
    file_write_site(file, 5 - site, UCS_PROFILE_TYPE_SAMPLE, "unused");
    file_write_context(file, 1, count);
    FILE_ENTRY(file, ACCUMULATOR, 1,
               .numbers = {UCSPROF_ACCUMULATOR_OF_SITE, site, [UCSPROF_ACCUMULATOR_COUNT] = count});
    write_ring(file, snapshot, site);
    file_write_end(file, FIRST_TICK + (uint64_t)snapshot.end);
    file_close(file);
}

static void add_tick_count(const accumulator_t *accumulator, void *sum)
{
    ck_assert_str_eq(accumulator->site->name, "tick");
    *(uint64_t *)sum += accumulator->count;
}

/* By record number: whether any snapshot has it in its totals, and in its ring. */
typedef struct {
    bool is_counted[RECORD_COUNT];
    bool is_logged[RECORD_COUNT];
} expected_t;

static void assert_log(const thread_context_t *context, const expected_t *expected)
{
    g_autoptr(replay_t) replay = replay_context(context, nullptr);
    bool is_replayed[RECORD_COUNT] = {};
    uint64_t next_number = 0;
    bool is_after_gap = true;

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        if (event->kind == EVENT_SAMPLE) {
            ck_assert_str_eq(event->site->name, "tick");
            ck_assert_uint_eq(event->time, event->param64 + 1);
            ck_assert(is_after_gap ? event->param64 >= next_number : event->param64 == next_number);
            is_replayed[event->param64] = true;
            next_number = event->param64 + 1;
        }
        is_after_gap = event->kind == EVENT_GAP;
    }
    ck_assert_mem_eq(is_replayed, expected->is_logged, sizeof(is_replayed));
}

static void assert_profile(const profile_t *profile, const expected_t *expected)
{
    const process_t *process = profile->processes[0];
    uint64_t counted = 0;
    uint64_t logged = 0;
    uint64_t total = 0;

    for (int i = 0; i < RECORD_COUNT; i++) {
        counted += expected->is_counted[i];
        logged += expected->is_logged[i];
    }
    ck_assert(profile->process_count == 1 && process->threads == 1 && !process->damaged);
    context_visit_accumulators(process->contexts[0], add_tick_count, &total);
    ck_assert_uint_eq(total, counted);
    ck_assert_uint_eq(process->records, counted);
    ck_assert_uint_eq(process->logged, logged);
    ck_assert_uint_eq(process->overwritten, counted - logged);
    assert_log(process->contexts[0], expected);
}

START_TEST(random_snapshots_and_resets_give_the_union_of_their_data)
{
    g_autoptr(GRand) rng = g_rand_new_with_seed((guint32)_i);
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(profile_t) merged = nullptr;
    g_autoptr(profile_t) with_copies = nullptr;
    snapshot_t snapshot = {};
    expected_t expected = {};

    for (int remaining = g_rand_int_range(rng, 1, MAX_SNAPSHOTS + 1); remaining > 0; remaining--) {
        /* The names put the files in a random order. */
        g_autofree char *path = g_strdup_printf("%u-%d", g_rand_int(rng), remaining);

        if (g_rand_int_range(rng, 0, 3) == 0) {
            snapshot.end += g_rand_int_range(rng, 0, 3);
            snapshot.reset = snapshot.end;
        }
        snapshot.end += g_rand_int_range(rng, 1, 20);
        write_snapshot(path, snapshot);
        for (int i = snapshot.reset; i < snapshot.end; i++) {
            expected.is_counted[i] = true;
            expected.is_logged[i] |= i >= get_ring_start(snapshot);
        }
    }
    profile = OPEN_FILES(".");
    assert_profile(profile, &expected);
    files_merge("merged", profile);
    merged = OPEN_FILES("merged");
    assert_profile(merged, &expected);
    ck_assert_uint_eq(merged->notes->len, 0);
    with_copies = OPEN_FILES(".");
    assert_profile(with_copies, &expected);
}
END_TEST

START_TEST(log_complete_from_is_the_end_of_the_last_gap)
{
    g_autoptr(profile_t) profile = nullptr;

    write_snapshot("early", (snapshot_t){0, 8});
    write_snapshot("late", (snapshot_t){0, 40});
    profile = OPEN_FILES("early", "late");
    ck_assert_uint_eq(profile->processes[0]->file_count, 2);
    ck_assert_uint_eq(profile->contexts[0]->log_start, 0);
    ck_assert_uint_eq(profile->contexts[0]->log_complete_from, 28);
    ck_assert_uint_eq(profile->notes->len, 0);
}
END_TEST

/* The epoch from `start` has the path NAME;inner, a slowest call, an open scope and a request. */
static void write_epoch(const char *name, uint64_t start)
{
    ucsprof_writer_t *file = file_create(name);

    file_write_process(file, (file_process_t){.start = FIRST_TICK + start});
    file_write_site(file, 2, UCS_PROFILE_TYPE_SCOPE, name);
    file_write_site(file, 3, UCS_PROFILE_TYPE_SCOPE, "inner");
    file_write_context(file, 1, 0);
    FILE_ENTRY(file, NODES, 1, .numbers = {1, 0, 2, 1});
    FILE_ENTRY(file, NODES, 1, .numbers = {2, 1, 3, 1});
    FILE_ENTRY(file, SLOWEST_CALL, 1, .numbers = {3, FIRST_TICK + start, 10, 2});
    FILE_ENTRY(file, OPEN, 1, .numbers = {2, FIRST_TICK + start});
    FILE_ENTRY(file, INFLIGHT, 0, .numbers = {2, FIRST_TICK + start});
    file_write_end(file, FIRST_TICK + start + 50);
    file_close(file);
}

static void append_call(const slowest_call_t *call, void *calls)
{
    g_array_append_vals(calls, call, 1);
}

static void append_name(const inflight_entry_t *entry, void *names)
{
    g_string_append(names, entry->site->name);
}

START_TEST(each_epoch_keeps_its_paths_and_only_the_last_has_open_calls)
{
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(slowest_call_t));
    g_autoptr(GString) inflight_names = g_string_new(nullptr);
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(GArray) nodes = nullptr;
    g_autoptr(GArray) open = nullptr;

    write_epoch("first", 0);
    write_epoch("second", 100);
    profile = OPEN_FILES("second", "first");
    ck_assert(profile->processes[0]->start == 0 && profile->processes[0]->end == 150);
    nodes = context_read_nodes(profile->contexts[0]);
    context_visit_slowest_calls(profile->contexts[0], append_call, calls);
    ck_assert_uint_eq(calls->len, 2);
    for (guint i = 0; i < calls->len; i++) {
        const slowest_call_t *call = &g_array_index(calls, slowest_call_t, i);
        const path_node_t *all = (const path_node_t *)(void *)nodes->data;
        uint32_t parent = all[nodes_find_index(nodes, call->node_id)].parent;

        ck_assert_str_eq(all[parent].site->name, call->begin == 0 ? "first" : "second");
    }
    open = context_read_open_scopes(profile->contexts[0]);
    ck_assert_uint_eq(open->len, 1);
    ck_assert_str_eq(g_array_index(open, open_scope_t, 0).site->name, "second");
    process_visit_inflight(profile->processes[0], append_name, inflight_names);
    ck_assert_str_eq(inflight_names->str, "second");
}
END_TEST

START_TEST(a_thread_that_is_retired_later_counts_once)
{
    const uint64_t start = FIRST_TICK + (_i ? 100 : 0); /* with and without a reset */
    const uint64_t records = _i ? 7 : 4 + 7;
    g_autoptr(profile_t) profile = nullptr;
    ucsprof_writer_t *file;

    write_snapshot("early", (snapshot_t){0, 4});
    file = file_create("late");
    file_write_process(file, (file_process_t){.mode = UCSPROF_MODE_LOG, .start = start});
    FILE_ENTRY(file, CONTEXT, 9,
               .numbers = {UCSPROF_CONTEXT_IS_RETIRED, [UCSPROF_CONTEXT_RECORDS] = records,
                           [UCSPROF_CONTEXT_THREADS] = 3});
    file_write_end(file, FIRST_TICK + 500);
    file_close(file);
    profile = OPEN_FILES("early", "late");
    ck_assert_uint_eq(profile->processes[0]->threads, 3);
    ck_assert_uint_eq(profile->processes[0]->records, 4 + 7);
    ck_assert(profile->contexts[0]->finished && profile->contexts[0]->logged == 4);
}
END_TEST

START_TEST(a_chunk_that_is_pinned_later_stays_in_the_log)
{
    g_autoptr(profile_t) profile = nullptr;
    ucsprof_writer_t *file = file_create("late");

    write_snapshot("trigger", (snapshot_t){0, 1});
    file_write_process(file, (file_process_t){.mode = UCSPROF_MODE_LOG});
    file_write_context(file, 1, 90);
    FILE_LOG(file, PINNED, 1, ((ucsprof_log_t){.time = FIRST_TICK}), {.time = FIRST_TICK + 1},
             {.time = FIRST_TICK + 2});
    file_write_end(file, FIRST_TICK + 500);
    file_close(file);
    profile = OPEN_FILES("trigger", "late");
    ck_assert(profile->processes[0]->logged == 2 && profile->processes[0]->pinned == 0);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, files_setup, files_teardown);
    tcase_add_loop_test(tests, random_snapshots_and_resets_give_the_union_of_their_data, 0, 100);
    tcase_add_test(tests, log_complete_from_is_the_end_of_the_last_gap);
    tcase_add_test(tests, each_epoch_keeps_its_paths_and_only_the_last_has_open_calls);
    tcase_add_loop_test(tests, a_thread_that_is_retired_later_counts_once, 0, 2);
    tcase_add_test(tests, a_chunk_that_is_pinned_later_stays_in_the_log);
}
