/* The output's name: templates, suffixes, and what happens to a file that already has the name. */
#include "common/clock.h"
#include "format/fields.h"
#include "runtime/base/path.h"
#include "runtime/output/naming_rules.h"
#include "runtime/output/path_template.h"
#include "unit.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

constexpr uint64_t LOAD_TIME = 1000 * UCSPROF_SECOND;

static const ucsprof_process_info_t info = {.launch.rank_plus_1 = 8,
                                            .host = "node",
                                            .program = "app",
                                            .user = "ada",
                                            .start_time = "2027-01-31",
                                            .directory = "/no/such/100%p"};

static void check_expansion(const char *path_template, const char *expected)
{
    char path[PATH_MAX];

    ck_assert_int_eq(ucsprof_expand_output_path(path, path_template, &info), 0);
    ck_assert_str_eq(path, expected);
}

START_TEST(codes_expand_only_in_the_template)
{
    char expected[PATH_MAX];

    check_expansion("%e_%h_%u_%t_%r_%%p", "/no/such/100%p/app_node_ada_2027-01-31_7_%p");
    snprintf(expected, sizeof(expected), "/no/%d.%u", getpid(), geteuid());
    check_expansion("/no/%p.%i", expected);
}
END_TEST

START_TEST(directory_gets_the_default_name)
{
    char expected[PATH_MAX];

    snprintf(expected, sizeof(expected), "/no/such/100%%p/app_node_%d.prof", getpid());
    check_expansion("", expected);
    snprintf(expected, sizeof(expected), "/dev/app_node_%d.prof", getpid());
    check_expansion("/dev", expected);
    check_expansion("/dev/", expected);
}
END_TEST

START_TEST(long_path_is_an_error)
{
    char long_path[PATH_MAX] = "/";
    char path[PATH_MAX];

    memset(long_path + 1, 'x', PATH_MAX - 2);
    ck_assert_int_eq(ucsprof_expand_output_path(path, long_path, &info), 0);
    ck_assert_int_eq(ucsprof_expand_output_path(path, long_path + 1, &info), -ENAMETOOLONG);
    ck_assert_int_eq(ucsprof_path_add_suffix(path, long_path, ".1"), -ENAMETOOLONG);
}
END_TEST

START_TEST(suffix_precedes_only_a_final_prof)
{
    static const char *const examples[][2] = {{"/a/run.prof", "/a/run.7.prof"},
                                              {"/a/run", "/a/run.7"},
                                              {"/a.prof/run.csv", "/a.prof/run.csv.7"},
                                              {"/a.prof/run", "/a.prof/run.7"}};
    char path[PATH_MAX];

    ck_assert_int_eq(ucsprof_path_add_suffix(path, examples[_i][0], ".%d", 7), 0);
    ck_assert_str_eq(path, examples[_i][1]);
}
END_TEST

START_TEST(numbered_suffix_must_be_exact)
{
    static const char *const refused[] = {
        "",         ".died",    ".died-", ".died-0",          ".died-01",
        ".died--1", ".diedx-1", "died-1", ".died-4294967297", ".trigger-1"};
    uint32_t number = 0;

    for (size_t i = 0; i < sizeof(refused) / sizeof(refused[0]); i++) {
        ck_assert_msg(!ucsprof_parse_numbered_suffix(refused[i], "died", &number), "%s",
                      refused[i]);
    }
    ck_assert_uint_eq(number, 0);
    ck_assert_str_eq(ucsprof_parse_numbered_suffix(".died-120.prof", "died", &number), ".prof");
    ck_assert_uint_eq(number, 120);
}
END_TEST

START_TEST(first_and_latest_four_runs_are_kept)
{
    for (uint32_t number = 3; number <= 20; number++) {
        ck_assert_int_eq(ucsprof_is_run_kept(number, 3, 20), number == 3 || number >= 17);
    }
}
END_TEST

static ucsprof_entry_t make_process(uint64_t pid, uint64_t parent, uint64_t birth,
                                    const char *boot_id)
{
    return (ucsprof_entry_t){
        .numbers = {[UCSPROF_PROCESS_PID] = pid,
                    [UCSPROF_PROCESS_PARENT] = parent,
                    [UCSPROF_PROCESS_BIRTH] = birth},
        .strings = {[UCSPROF_PROCESS_BOOT] = ucsprof_text_from_string(boot_id)}};
}

/* The file of pid 100, a child of pid 50, which died a second before the caller started. */
static ucsprof_existing_file_t make_crash_profile(void)
{
    return (ucsprof_existing_file_t){.has_process = true,
                                     .process = make_process(100, 50, 7, "boot"),
                                     .is_unfinished = true,
                                     .has_live_file = true,
                                     .mtime_ns = LOAD_TIME - UCSPROF_SECOND};
}

#define CHECK_STATUS(file, own_process, expected)                                  \
    do {                                                                           \
        ucsprof_entry_t own = own_process;                                         \
        ck_assert_int_eq(ucsprof_classify_existing_file(&(file), &own, LOAD_TIME), \
                         UCSPROF_NAME_##expected);                                 \
    } while (0)

#define RESTARTED make_process(200, 50, 9, "boot")

START_TEST(only_a_finished_or_empty_profile_is_replaced)
{
    ucsprof_existing_file_t file = make_crash_profile();

    CHECK_STATUS(file, RESTARTED, OF_DEAD_PROCESS);
    file.is_unfinished = false;
    CHECK_STATUS(file, RESTARTED, REPLACEABLE);
    file.is_read_only = true;
    CHECK_STATUS(file, RESTARTED, OF_PROTECTED_FILE);
    file = (ucsprof_existing_file_t){};
    CHECK_STATUS(file, RESTARTED, REPLACEABLE);
    file.is_foreign = true;
    CHECK_STATUS(file, RESTARTED, OF_FOREIGN_FILE);
}
END_TEST

START_TEST(concurrent_process_keeps_its_name)
{
    ucsprof_existing_file_t file = make_crash_profile();

    file.is_running = true;
    CHECK_STATUS(file, RESTARTED, OF_OTHER_PROCESS);
    file.is_running = file.is_unfinished = false;
    file.mtime_ns = LOAD_TIME + 1;
    CHECK_STATUS(file, RESTARTED, OF_OTHER_PROCESS);
}
END_TEST

START_TEST(repeated_pid_is_not_the_same_process)
{
    ucsprof_existing_file_t file = make_crash_profile();

    CHECK_STATUS(file, make_process(100, 50, 7, "boot"), OF_PREDECESSOR);
    CHECK_STATUS(file, make_process(100, 50, 8, "boot"), OF_DEAD_PROCESS);
    CHECK_STATUS(file, make_process(100, 50, 7, "next boot"), OF_DEAD_PROCESS);
    file.is_running = true;
    CHECK_STATUS(file, make_process(100, 50, 7, "boot"), OF_OTHER_COPY);
    file.process.numbers[UCSPROF_PROCESS_PID_NAMESPACE] = 1;
    CHECK_STATUS(file, make_process(100, 50, 7, "boot"), OF_OTHER_PROCESS);
}
END_TEST

START_TEST(daemon_is_told_from_a_restart)
{
    ucsprof_existing_file_t file = make_crash_profile();

    file.process.numbers[UCSPROF_PROCESS_LAST_FORK] = LOAD_TIME - UCSPROF_SECOND;
    CHECK_STATUS(file, make_process(101, 1, 9, "boot"), OF_PREDECESSOR);
    CHECK_STATUS(file, RESTARTED, OF_DEAD_PROCESS);
    file.process.numbers[UCSPROF_PROCESS_LAST_FORK] = LOAD_TIME - 6 * UCSPROF_SECOND;
    CHECK_STATUS(file, make_process(101, 1, 9, "boot"), OF_DEAD_PROCESS);
}
END_TEST

START_TEST(process_on_another_host_runs_until_its_snapshots_stop)
{
    ucsprof_existing_file_t file = make_crash_profile();

    file.has_live_file = false;
    file.process.numbers[UCSPROF_PROCESS_ENDED] = UCSPROF_ENDED_SNAPSHOT;
    file.mtime_ns = LOAD_TIME - 61 * UCSPROF_SECOND;
    CHECK_STATUS(file, make_process(200, 50, 9, "other"), OF_OTHER_PROCESS);
    file.mtime_ns = LOAD_TIME - 200 * UCSPROF_SECOND;
    CHECK_STATUS(file, make_process(200, 50, 9, "other"), OF_DEAD_PROCESS);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, codes_expand_only_in_the_template);
    tcase_add_test(tests, directory_gets_the_default_name);
    tcase_add_test(tests, long_path_is_an_error);
    tcase_add_loop_test(tests, suffix_precedes_only_a_final_prof, 0, 4);
    tcase_add_test(tests, numbered_suffix_must_be_exact);
    tcase_add_test(tests, first_and_latest_four_runs_are_kept);
    tcase_add_test(tests, only_a_finished_or_empty_profile_is_replaced);
    tcase_add_test(tests, concurrent_process_keeps_its_name);
    tcase_add_test(tests, repeated_pid_is_not_the_same_process);
    tcase_add_test(tests, daemon_is_told_from_a_restart);
    tcase_add_test(tests, process_on_another_host_runs_until_its_snapshots_stop);
}
