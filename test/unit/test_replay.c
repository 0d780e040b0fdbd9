/* What a replay makes of each kind of record, of pinned chunks, and of several thread contexts. */
#include "model/replay.h"
#include "profile_files.h"
#include "unit.h"

enum {
    A = 2,
    B,
    UNNAMED,
    PHASE
};

#define AT(ns, operation, ...) \
    {.time = FIRST_TICK + (ns), .op = UCSPROF_OP_##operation, __VA_ARGS__}
#define CHUNK(number, ns, ...) \
    ((ucsprof_log_t){.sequence = (number), .time = FIRST_TICK + (ns), __VA_ARGS__})

static ucsprof_writer_t *start_file(const char *path, file_process_t process)
{
    ucsprof_writer_t *file = file_create(path);

    file_write_process(file, process);
    file_write_site(file, A, UCS_PROFILE_TYPE_SCOPE, "a");
    file_write_site(file, B, UCS_PROFILE_TYPE_SCOPE, "b");
    file_write_site(file, UNNAMED, UCS_PROFILE_TYPE_SCOPE_BEGIN, "?");
    file_write_site(file, PHASE, UCS_PROFILE_TYPE_PHASE, "phase");
    return file;
}

static void end_file(ucsprof_writer_t *file, uint64_t records)
{
    file_write_context(file, 1, records);
    file_write_end(file, FIRST_TICK + 1000);
    file_close(file);
}

static void describe_event(GString *text, const event_t *event)
{
    static const char *const kinds[EVENT_KINDS] = {
        "begin",  "end",     "sample",   "new",   "event",  "free",    "span",
        "arg",    "counter", "marker",   "frame", "volume", "suspend", "resume",
        "switch", "stray",   "lost-end", "gap",   "message"};
    const struct {
        const char *name;
        uint64_t value;
    } fields[] = {{"depth", event->depth},      {"for", event->duration}, {"self", event->self},
                  {"volume", event->volume},    {"p32", event->param32},  {"p64", event->param64},
                  {"cpu+1", event->cpu + 1ULL}, {"flags", event->flags}};

    g_string_append_printf(text, "%d %s", (int)event->time, kinds[event->kind]);
    if (event->site->index != SITE_OTHER) {
        g_string_append_printf(text, " %s", event->site->name);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        if (fields[i].value != 0) {
            g_string_append_printf(text, " %s=%d", fields[i].name, (int)fields[i].value);
        }
    }
    if (event->bytes != nullptr) {
        g_string_append_printf(text, " '%.*s'", (int)event->size, (const char *)event->bytes);
    }
    g_string_append(text, "; ");
}

static void assert_replay(const profile_t *profile, replay_options_t options, const char *expected)
{
    g_autoptr(replay_t) replay = replay_merged(profile->contexts, profile->context_count, &options);
    g_autoptr(GString) text = g_string_new(nullptr);

    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        describe_event(text, event);
    }
    ck_assert_str_eq(text->str, expected);
    ck_assert_uint_eq(profile->problems->len, 0);
}

START_TEST(data_records_keep_their_values)
{
    ucsprof_span_data_t span = {FIRST_TICK + 3, FIRST_TICK + 28, 512};
    ucsprof_writer_t *file = start_file("f", (file_process_t){});
    g_autoptr(profile_t) profile = nullptr;

    FILE_LOG(
        file, LOG, 1, CHUNK(0, 0), AT(1, BEGIN, .site = A), AT(2, BEGIN, .site = PHASE),
        AT(2, VOLUME, .param64 = 64), AT(5, END),
        AT(5, ARG, .site = B, .param32 = UCSPROF_STRING, .param64 = 2, .bytes = "hi", .size = 2),
        AT(10, END), AT(10, CPU, .param32 = 3),
        AT(30, SPAN, .site = B, .bytes = &span, .size = sizeof(span)),
        AT(40, FRAME, .site = A, .param32 = 1, .param64 = 16), {.op = 23},
        AT(50, STRAY, .site = B));
    end_file(file, 10);
    profile = OPEN_FILES("f");
    assert_replay(profile, (replay_options_t){},
                  "1 begin a; 2 begin phase depth=1; 2 volume depth=2 volume=64; "
                  "5 end phase depth=1 for=3 self=3 volume=64; 5 arg b depth=1 p32=11 p64=2 'hi'; "
                  "10 end a for=9 self=6 volume=64; 30 span b for=25 volume=512 cpu+1=4; "
                  "40 frame a for=16 p32=1 cpu+1=4; 50 stray b cpu+1=4; ");
    assert_replay(profile, (replay_options_t){.kinds = EVENT_BIT(EVENT_END)},
                  "5 end phase depth=1 for=3 self=3 volume=64; 10 end a for=9 self=6 volume=64; ");
}
END_TEST

START_TEST(a_filtered_scope_is_omitted_with_its_arguments)
{
    ucsprof_writer_t *file = start_file("f", (file_process_t){});
    g_autoptr(profile_t) profile = nullptr;

    FILE_LOG(file, LOG, 1, CHUNK(0, 0), AT(1, BEGIN, .site = UNNAMED), AT(2, ARG, .site = B),
             AT(3, BEGIN, .site = A), AT(4, ARG, .site = B));
    FILE_LOG(file, LOG, 1, CHUNK(1, 4, .first = 4, .depth = 2), AT(5, END), AT(6, DISCARD));
    end_file(file, 6);
    profile = OPEN_FILES("f");
    assert_replay(profile, (replay_options_t){},
                  "3 begin a; 4 arg b depth=1; 5 end a for=2 self=2; ");
}
END_TEST

START_TEST(pinned_chunks_come_only_on_request)
{
    ucsprof_writer_t *file = start_file("f", (file_process_t){.mode = UCSPROF_MODE_LOG});
    g_autoptr(profile_t) profile = nullptr;

    FILE_LOG(file, LOG, 1, CHUNK(9, 500, .first = 100, .depth = 1),
             AT(500, OPEN, .site = A, .param64 = FIRST_TICK + 1), AT(600, END));
    FILE_LOG(file, PINNED, 1, CHUNK(0, 0), AT(1, BEGIN, .site = A), AT(2, BEGIN, .site = B),
             AT(7, SAMPLE, .site = B));
    FILE_LOG(file, PINNED, 1, CHUNK(9, 500, .first = 100), AT(600, SAMPLE, .site = B));
    end_file(file, 101);
    profile = OPEN_FILES("f");
    ck_assert_uint_eq(profile->contexts[0]->logged, 1);
    ck_assert_uint_eq(profile->contexts[0]->pinned, 3);
    ck_assert_uint_eq(profile->contexts[0]->overwritten, 100);
    ck_assert_uint_eq(profile->contexts[0]->log_start, 500);
    assert_replay(profile, (replay_options_t){},
                  "500 gap p64=100; 500 begin a flags=1; 600 end a for=599 self=100 flags=33; ");
    assert_replay(profile, (replay_options_t){.pinned = true},
                  "1 begin a; 2 begin b depth=1; 7 sample b depth=2; "
                  "7 end b depth=1 for=5 self=5 flags=8; 500 gap depth=1 p64=97; "
                  "600 end a for=599 self=101 flags=32; ");
}
END_TEST

START_TEST(ends_without_begins_keep_their_depth_up_to_the_limit)
{
    ucsprof_writer_t *file = start_file("f", (file_process_t){});
    g_autoptr(profile_t) profile = nullptr;

    FILE_LOG(file, LOG, 1, CHUNK(0, 0, .depth = UINT32_MAX), AT(1, END, .site = B),
             AT(2, BEGIN, .site = UNNAMED), AT(3, END, .site = A));
    end_file(file, 3);
    profile = OPEN_FILES("f");
    assert_replay(profile, (replay_options_t){},
                  "1 lost-end b depth=1048575; 2 begin a depth=1048575; "
                  "3 end a depth=1048575 for=1 self=1; ");
}
END_TEST

START_TEST(a_chunk_corrects_the_stack_of_its_predecessor)
{
    ucsprof_writer_t *file = start_file("f", (file_process_t){});
    g_autoptr(profile_t) profile = nullptr;

    FILE_LOG(file, LOG, 1, CHUNK(0, 0), AT(1, BEGIN, .site = A), AT(2, BEGIN, .site = B));
    FILE_LOG(file, LOG, 1, CHUNK(1, 3, .first = 2, .depth = 1),
             AT(3, OPEN, .site = A, .param64 = FIRST_TICK + 1), AT(9, END));
    end_file(file, 3);
    profile = OPEN_FILES("f");
    assert_replay(profile, (replay_options_t){},
                  "1 begin a; 2 begin b depth=1; 2 end b depth=1 flags=4; 9 end a for=8 self=8; ");
}
END_TEST

START_TEST(a_stream_counts_missing_records_as_dropped)
{
    ucsprof_writer_t *file =
        start_file("f", (file_process_t){.mode = UCSPROF_MODE_LOG | UCSPROF_MODE_STREAM});
    g_autoptr(profile_t) profile = nullptr;

    FILE_LOG(file, LOG, 1, CHUNK(0, 0), AT(1, BEGIN, .site = A));
    end_file(file, 50);
    profile = OPEN_FILES("f");
    ck_assert_uint_eq(profile->processes[0]->dropped, 49);
    ck_assert_uint_eq(profile->processes[0]->overwritten, 0);
    assert_replay(profile, (replay_options_t){}, "1 begin a; 1 end a flags=8; 1000 gap p64=49; ");
}
END_TEST

START_TEST(a_reset_drops_earlier_chunks)
{
    ucsprof_writer_t *file = start_file("f", (file_process_t){.start = FIRST_TICK + 100});
    g_autoptr(profile_t) profile = nullptr;

    FILE_LOG(file, LOG, 1, CHUNK(0, 0), AT(1, SAMPLE, .site = A));
    FILE_LOG(file, LOG, 1, CHUNK(1, 100), AT(101, SAMPLE, .site = B));
    end_file(file, 1);
    profile = OPEN_FILES("f");
    assert_replay(profile, (replay_options_t){}, "101 sample b; ");
}
END_TEST

START_TEST(contexts_of_many_processes_merge_by_time)
{
    enum {
        PROCESSES = 7,
        RECORDS = 1000
    };
    ucsprof_record_t records[RECORDS];
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(replay_t) replay = nullptr;
    uint64_t count = 0;

    /* Process p starts p ns late and records every PROCESSES ns, so the merged times are
     * consecutive. */
    for (uint64_t p = 0; p < PROCESSES; p++) {
        ucsprof_writer_t *file = start_file((char[]){(char)('a' + p), '\0'},
                                            (file_process_t){.run = 99 - p, .monotonic = 5 + p});

        for (uint64_t i = 0; i < RECORDS; i++) {
            records[i] = (ucsprof_record_t)AT(i * PROCESSES, SAMPLE, .param64 = i * PROCESSES + p);
        }
        file_write_log(file, UCSPROF_CHUNK_LOG, 1, CHUNK(0, 0), records, RECORDS);
        end_file(file, RECORDS);
    }
    profile = OPEN_FILES(".");
    replay = replay_merged(profile->contexts, profile->context_count, nullptr);
    for (const event_t *event; (event = replay_next(replay)) != nullptr; count++) {
        ck_assert(event->time == count && event->param64 == count &&
                  event->context->process->pid == 99 - count % PROCESSES);
    }
    ck_assert_uint_eq(count, PROCESSES * RECORDS);
}
END_TEST

START_TEST(a_span_at_a_scope_site_ends_at_its_interpolated_time)
{
    /* A tick is 1 ns in the first second, and 0.5 ns over the whole run. */
    ucsprof_span_data_t span = {FIRST_TICK + 10, FIRST_TICK + 110, 0};
    ucsprof_writer_t *file = start_file("f", (file_process_t){});
    g_autoptr(profile_t) profile = nullptr;

    FILE_ENTRY(file, CLOCK, 0, .numbers = {FIRST_TICK + 4'000'000'000, 2'000'000'000});
    file_write_site(file, PHASE + 1, UCS_PROFILE_TYPE_SPAN, "s");
    FILE_LOG(file, LOG, 1, CHUNK(0, 0),
             AT(110, SPAN, .site = A, .bytes = &span, .size = sizeof(span)),
             AT(110, SPAN, .site = PHASE + 1, .bytes = &span, .size = sizeof(span)));
    end_file(file, 2);
    profile = OPEN_FILES("f");
    assert_replay(profile, (replay_options_t){}, "110 span a for=100; 110 span s for=50; ");
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, files_setup, files_teardown);
    tcase_add_test(tests, a_span_at_a_scope_site_ends_at_its_interpolated_time);
    tcase_add_test(tests, data_records_keep_their_values);
    tcase_add_test(tests, a_filtered_scope_is_omitted_with_its_arguments);
    tcase_add_test(tests, pinned_chunks_come_only_on_request);
    tcase_add_test(tests, ends_without_begins_keep_their_depth_up_to_the_limit);
    tcase_add_test(tests, a_chunk_corrects_the_stack_of_its_predecessor);
    tcase_add_test(tests, a_stream_counts_missing_records_as_dropped);
    tcase_add_test(tests, a_reset_drops_earlier_chunks);
    tcase_add_test(tests, contexts_of_many_processes_merge_by_time);
}
