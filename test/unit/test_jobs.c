/* The identity of processes: jobs, duplicate ranks and equal pids. */
#include "profile_files.h"
#include "text/display_names.h"
#include "unit.h"

constexpr uint64_t MS = 1'000'000;

/* Each process runs for 10 ms. */
static void write_process(const char *path, file_process_t process, uint64_t start)
{
    static uint64_t run;
    ucsprof_writer_t *file = file_create(path);

    process.run = ++run;
    process.monotonic = process.realtime = start;
    file_write_process(file, process);
    file_write_end(file, FIRST_TICK + 10 * MS);
    file_close(file);
}

/* Writes PREFIX0.prof and so on. Each rank starts `stagger` ns after the previous one. */
static void write_job(const char *prefix, file_process_t process, uint64_t rank_count,
                      uint64_t start, uint64_t stagger)
{
    for (uint64_t rank = 0; rank < rank_count; rank++) {
        g_autofree char *path = g_strdup_printf("%s%ju.prof", prefix, (uintmax_t)rank);

        process.rank_plus_1 = rank + 1;
        write_process(path, process, start + rank * stagger);
    }
}

START_TEST(the_remains_of_an_overwritten_job_are_skipped)
{
    /* The launcher may give an id, a size, or both. */
    const file_process_t jobs[][2] = {{{.job = "a", .job_size = 8}, {.job = "b", .job_size = 4}},
                                      {{.job = "a"}, {.job = "b"}},
                                      {{.job_size = 8}, {.job_size = 4}}};
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(profile_t) remains = nullptr;

    write_job("", jobs[_i][0], 8, 0, 0);
    write_job("", jobs[_i][1], 4, 20 * MS, 0);
    profile = OPEN_FILES(".");
    ck_assert(profile->process_count == 4 && profile->job_count == 1);
    ck_assert_uint_eq(profile->end, 10 * MS);
    assert_message(profile->notes, "4.prof: skipped ranks 4 to 7");
    remains = OPEN_FILES("4.prof", "7.prof");
    ck_assert(remains->process_count == 2 && remains->notes->len == 0);
}
END_TEST

START_TEST(an_overwrite_without_job_ids_is_reported)
{
    g_autoptr(profile_t) profile = nullptr;

    write_job("", (file_process_t){}, 8, 0, 0);
    write_job("", (file_process_t){}, 4, 20 * MS, 0);
    profile = OPEN_FILES(".");
    ck_assert(profile->process_count == 8 && profile->job_count == 2);
    ck_assert(profile->processes[3]->job_index == 1 && profile->processes[4]->job_index == 0);
    assert_message(profile->notes, "appear to come from 2 different jobs");
}
END_TEST

START_TEST(complete_jobs_are_all_read_and_reported)
{
    g_autoptr(profile_t) profile = nullptr;

    write_job("new", (file_process_t){.job = "b", .job_size = 2}, 2, 20 * MS, 0);
    write_job("old", (file_process_t){.job = "a", .job_size = 2}, 2, 0, 0);
    profile = OPEN_FILES(".");
    ck_assert(profile->process_count == 4 && profile->job_count == 2);
    for (size_t i = 0; i < profile->process_count; i++) {
        ck_assert_str_eq(profile->processes[i]->job, profile->processes[i]->job_index ? "b" : "a");
    }
    assert_message(profile->notes, "2 different jobs, which are added up: ranks 0 to 1 of job a");
}
END_TEST

START_TEST(one_job_gets_no_note_even_if_its_ranks_run_one_after_another)
{
    g_autoptr(profile_t) profile = nullptr;

    write_job("", (file_process_t){.job = _i & 1 ? "a" : ""}, 6, 0, _i & 2 ? 2000 * MS : 0);
    write_process("launcher.prof", (file_process_t){}, 0);
    profile = OPEN_FILES(".");
    ck_assert(profile->process_count == 7 && profile->job_count == 1);
    ck_assert_uint_eq(profile->notes->len, 0);
}
END_TEST

static void assert_titles(const profile_t *profile, const char *expected)
{
    g_autoptr(GString) titles = g_string_new(nullptr);

    for (size_t i = 0; i < profile->process_count; i++) {
        g_autofree char *title = process_format_title(profile->processes[i]);

        g_string_append_printf(titles, "%s; ", title);
    }
    ck_assert_str_eq(titles->str, expected);
}

START_TEST(a_duplicate_rank_is_reported_and_numbered)
{
    g_autoptr(profile_t) profile = nullptr;

    write_job("", (file_process_t){.job = "a"}, 2, 0, 0);
    write_process("extra.prof", (file_process_t){.job = "a", .rank_plus_1 = 2}, 0);
    profile = OPEN_FILES(".");
    assert_message(profile->notes, "extra.prof: duplicate rank 1");
    assert_titles(profile, "rank 0; rank 1 #1 on host; rank 1 #2 on host; ");
}
END_TEST

START_TEST(equal_pids_get_distinct_titles_and_ids)
{
    g_autoptr(profile_t) profile = nullptr;

    write_process("a", (file_process_t){.pid = 1}, 0);
    write_process("b", (file_process_t){.pid = 1}, MS);
    /* The first candidate for a substitute pid. */
    write_process("c", (file_process_t){.pid = 10'000'000}, 0);
    profile = OPEN_FILES(".");
    assert_titles(profile, "pid 1 #1 on host; pid 1 #2 on host; pid 10000000; ");
    ck_assert_uint_eq(profile->processes[0]->unique_pid, 1);
    ck_assert_uint_eq(profile->processes[1]->unique_pid, 10'000'001);
    ck_assert_uint_eq(profile->processes[2]->unique_pid, 10'000'000);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, files_setup, files_teardown);
    tcase_add_loop_test(tests, the_remains_of_an_overwritten_job_are_skipped, 0, 3);
    tcase_add_test(tests, an_overwrite_without_job_ids_is_reported);
    tcase_add_test(tests, complete_jobs_are_all_read_and_reported);
    tcase_add_loop_test(tests, one_job_gets_no_note_even_if_its_ranks_run_one_after_another, 0, 4);
    tcase_add_test(tests, a_duplicate_rank_is_reported_and_numbered);
    tcase_add_test(tests, equal_pids_get_distinct_titles_and_ids);
}
