/* The model that the reader makes of valid files: sites, times and totals. */
#include "common/text.h"
#include "format/histogram.h"
#include "model/totals.h"
#include "profile_files.h"
#include "unit.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static ucsprof_writer_t *start_file(const char *path, file_process_t process)
{
    ucsprof_writer_t *file = file_create(path);

    file_write_process(file, process);
    file_write_site(file, 2, UCS_PROFILE_TYPE_SCOPE, "work");
    file_write_context(file, 1, 0);
    return file;
}

static void end_file(ucsprof_writer_t *file)
{
    file_write_end(file, FIRST_TICK + 1000);
    file_close(file);
}

static void write_profile(const char *path, file_process_t process, uint64_t count)
{
    ucsprof_writer_t *file = start_file(path, process);

    FILE_ENTRY(file, ACCUMULATOR, 1,
               .numbers = {UCSPROF_ACCUMULATOR_OF_SITE, 2, [UCSPROF_ACCUMULATOR_COUNT] = count});
    file_write_end(file, FIRST_TICK + count);
    file_close(file);
}

static void add_count(const accumulator_t *accumulator, void *sum)
{
    *(uint64_t *)sum += accumulator->count;
}

static uint64_t count_calls(const profile_t *profile)
{
    uint64_t sum = 0;

    for (size_t i = 0; i < profile->context_count; i++) {
        context_visit_accumulators(profile->contexts[i], add_count, &sum);
    }
    return sum;
}

START_TEST(sites_are_interned_validated_and_get_attributes_by_name)
{
    ucsprof_writer_t *file = start_file("one", (file_process_t){.run = 1});
    g_autoptr(profile_t) profile = nullptr;
    const site_t *work;

    file_write_site(file, UCSPROF_SITE_MASK, UCS_PROFILE_TYPE_SAMPLE, "bad \xff byte");
    end_file(file);
    file = start_file("two", (file_process_t){.run = 2});
    file_write_site(file, 3, UCS_PROFILE_TYPE_SAMPLE, "bad \xff byte");
    FILE_ENTRY(file, SITES, 0, .numbers = {4, UCS_PROFILE_TYPE_COLOR, 0xff8000},
               .strings = {ucsprof_text_from_string("work")});
    FILE_ENTRY(file, SITES, 0, .numbers = {5, UCS_PROFILE_TYPE_LABEL, (uint64_t)-3},
               .strings = {ucsprof_text_from_string("work"),
                           [UCSPROF_SITE_FUNCTION] = ucsprof_text_from_string("idle")});
    end_file(file);

    profile = OPEN_FILES("two", "one");
    ck_assert_uint_eq(profile->site_count, 4);
    ck_assert_str_eq(profile->sites[2]->name, "bad \xef\xbf\xbd byte");
    ck_assert_int_eq(profile->sites[2]->color, -1);
    work = profile->sites[3];
    ck_assert_int_eq(work->color, 0xff8000);
    ck_assert_int_eq(g_array_index(work->labels, site_label_t, 0).value, -3);
    ck_assert_str_eq(g_array_index(work->labels, site_label_t, 0).text, "idle");
}
END_TEST

START_TEST(one_boot_aligns_exactly_and_others_by_real_time)
{
    g_autoptr(profile_t) host = nullptr;
    g_autoptr(profile_t) cluster = nullptr;

    /* The real-time clock of the first host steps between its two processes. */
    write_profile("a", (file_process_t){.run = 1, .monotonic = 500, .realtime = 70000}, 1);
    write_profile("b", (file_process_t){.run = 2, .monotonic = 800, .realtime = 10}, 1);
    write_profile("c", (file_process_t){.run = 3, .boot = "far", .realtime = 69000}, 1);
    host = OPEN_FILES("b", "a");
    ck_assert(!host->by_real_time);
    ck_assert_uint_eq(host->processes[0]->start, 0);
    ck_assert_uint_eq(host->processes[1]->start, 300);
    cluster = OPEN_FILES("a", "b", "c");
    ck_assert(cluster->by_real_time);
    ck_assert_int_eq(cluster->real_time, 69000);
    ck_assert_uint_eq(cluster->processes[0]->start, 1000);
    ck_assert_uint_eq(cluster->processes[1]->start, 1300);
    ck_assert_uint_eq(cluster->processes[2]->start, 0);
}
END_TEST

static void append_slowest_call(const slowest_call_t *call, void *calls)
{
    g_array_append_vals(calls, call, 1);
}

START_TEST(times_interpolate_and_durations_use_the_mean_rate)
{
    /* 2 ticks to a nanosecond in the first second, and 4 in the next. */
    ucsprof_writer_t *file = start_file("f", (file_process_t){.ticks_per_second = 2'000'000'000});
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(GArray) calls = g_array_new(FALSE, FALSE, sizeof(slowest_call_t));

    FILE_ENTRY(file, CLOCK, 0,
               .numbers = {FIRST_TICK + 6'000'000'000, 2'000'000'000, 2'000'000'000});
    FILE_ENTRY(file, SLOWEST_CALL, 1, .numbers = {2, FIRST_TICK + 1'000'000'000, 3000});
    FILE_ENTRY(file, SLOWEST_CALL, 1, .numbers = {2, FIRST_TICK + 4'000'000'000, 3000});
    end_file(file);
    profile = OPEN_FILES("f");
    context_visit_slowest_calls(profile->contexts[0], append_slowest_call, calls);
    ck_assert_uint_eq(g_array_index(calls, slowest_call_t, 0).begin, 500'000'000);
    ck_assert_uint_eq(g_array_index(calls, slowest_call_t, 1).begin, 1'500'000'000);
    ck_assert_uint_eq(g_array_index(calls, slowest_call_t, 1).duration, 1000);
    ck_assert_uint_eq(g_array_index(calls, slowest_call_t, 0).end, 500'001'500);
    ck_assert_uint_eq(g_array_index(calls, slowest_call_t, 1).end, 1'500'000'750);
}
END_TEST

START_TEST(processes_of_one_counter_agree_on_every_tick)
{
    g_autoptr(profile_t) profile = nullptr;

    /* Only the first process sees the counter run slow, and then fast. The third's counter was
     * reset. */
    for (uint64_t run = 1; run <= 3; run++) {
        ucsprof_writer_t *file =
            start_file((char[]){(char)('0' + run), '\0'},
                       (file_process_t){.run = run,
                                        .clock = UCSPROF_CLOCK_CYCLES,
                                        .monotonic = run == 3 ? 9'000'000'000 : 0,
                                        .ticks_per_second = run == 3 ? 500'000'000 : 0});

        if (run == 1) {
            FILE_ENTRY(file, CLOCK, 0, .numbers = {FIRST_TICK + 2'000'000'000, 2'000'050'000});
        }
        FILE_ENTRY(file, CLOCK, 0, .numbers = {FIRST_TICK + 3'000'000'000, 3'000'000'000});
        file_write_end(file, FIRST_TICK + 2'000'000'000);
        file_close(file);
    }
    profile = OPEN_FILES("1", "2");
    ck_assert_uint_eq(profile->processes[0]->end, 2'000'050'000);
    ck_assert_uint_eq(profile->processes[1]->end, 2'000'050'000);
    profile_free(profile);
    profile = OPEN_FILES("2", "3");
    ck_assert_uint_eq(profile->processes[0]->end, 2'000'000'000);
    ck_assert_uint_eq(profile->processes[1]->end, 13'000'000'000);
}
END_TEST

static int compare_values(const void *left, const void *right)
{
    return ORDER(*(const uint64_t *)left, *(const uint64_t *)right);
}

/* Writes an accumulator whose histogram counts `weight` for each of the sorted `ticks`. */
static void write_histogram(ucsprof_writer_t *file, uint64_t kind, const uint64_t *ticks,
                            size_t count, uint64_t weight)
{
    g_autofree uint8_t *pairs = g_malloc(count * 2 * UCSPROF_VARINT_MAX);
    uint8_t *at = pairs;
    unsigned previous_bucket = 0;

    for (size_t i = 0; i < count;) {
        unsigned bucket = ucsprof_get_bucket(ticks[i]);
        size_t first = i;

        while (i < count && ucsprof_get_bucket(ticks[i]) == bucket) {
            i++;
        }
        at = ucsprof_varint_put(at, bucket - previous_bucket);
        at = ucsprof_varint_put(at, weight * (i - first));
        previous_bucket = bucket;
    }
    FILE_ENTRY(file, ACCUMULATOR, 1,
               .numbers = {kind, 2, [UCSPROF_ACCUMULATOR_MIN] = ticks[0], ticks[count - 1]},
               .strings = {{(const char *)pairs, (size_t)(at - pairs)}});
}

static void add_histogram(const accumulator_t *accumulator, void *by_kind)
{
    accumulator_add_histogram(accumulator, (histogram_t *)by_kind +
                                               (accumulator->kind == UCSPROF_ACCUMULATOR_OF_TAIL));
}

START_TEST(percentiles_are_within_4_percent_and_tails_share_their_grid)
{
    enum {
        COUNT = 2000
    };
    static const double shares[] = {0, 0.5, 0.99, 0.999, 1};
    static const int ranks[] = {0, 999, 1979, 1997, 1999};
    g_autoptr(GRand) rng = g_rand_new_with_seed((guint32)_i);
    double per_ns = g_rand_double_range(rng, 0.025, 5);
    ucsprof_writer_t *file =
        start_file("f", (file_process_t){.ticks_per_second = (uint64_t)(per_ns * 1e9)});
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(GArray) bins = nullptr;
    histogram_t histograms[2] = {};
    uint64_t values[G_N_ELEMENTS(shares)];
    uint64_t ticks[COUNT];

    for (int i = 0; i < COUNT; i++) {
        ticks[i] = (uint64_t)exp(g_rand_double_range(rng, 7, 8 + _i));
    }
    qsort(ticks, COUNT, sizeof(*ticks), compare_values);
    write_histogram(file, UCSPROF_ACCUMULATOR_OF_LIFETIME, ticks, COUNT, 1);
    write_histogram(file, UCSPROF_ACCUMULATOR_OF_TAIL, ticks, COUNT, 1'000'000);
    end_file(file);
    profile = OPEN_FILES("f");
    context_visit_accumulators(profile->contexts[0], add_histogram, histograms);

    histogram_get_percentiles(histograms, shares, G_N_ELEMENTS(shares), values);
    for (size_t i = 0; i < G_N_ELEMENTS(shares); i++) {
        ck_assert_double_eq_tol(values[i] * per_ns / ticks[ranks[i]], 1, 0.04);
    }
    bins = histogram_get_bins(histograms);
    for (guint i = 0; i < bins->len; i++) {
        const histogram_bin_t *bin = &g_array_index(bins, histogram_bin_t, i);

        ck_assert_double_eq_tol(histogram_get_weight(&histograms[1], bin->bucket) * per_ns /
                                    bin->weight,
                                1'000'000, 10);
    }
    histogram_clear(&histograms[0]);
    histogram_clear(&histograms[1]);
}
END_TEST

START_TEST(histograms_merge_and_rank_exactly)
{
    static const double shares[] = {0.01, 0.5, 0.99, 0.999};
    g_auto(histogram_t) odd = {};
    g_auto(histogram_t) even = {};
    uint64_t values[G_N_ELEMENTS(shares)];

    for (uint64_t ns = 1; ns <= 100; ns++) {
        histogram_add(ns % 2 ? &odd : &even, ns, 1);
    }
    histogram_merge(&even, &odd);
    histogram_get_percentiles(&even, shares, G_N_ELEMENTS(shares), values);
    ck_assert(values[0] == 1 && values[1] == 50 && values[2] == 99 && values[3] == 100);
    ck_assert(even.weight == 100 && even.min == 1 && even.max == 100);
    ck_assert_uint_ge(histogram_get_bucket_value(histogram_get_bucket(UINT64_MAX)),
                      UINT64_MAX / 256 * 255);
}
END_TEST

START_TEST(nodes_with_lost_parents_become_children_of_unknown)
{
    ucsprof_writer_t *file = start_file("f", (file_process_t){});
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(GArray) nodes = nullptr;
    const path_node_t *node;

    FILE_ENTRY(file, NODES, 1, .numbers = {1, 0, 2, 10});
    FILE_ENTRY(file, NODES, 1, .numbers = {UINT64_C(1) << 60, 500, 2, 20});
    end_file(file);
    profile = OPEN_FILES("f");
    nodes = context_read_nodes(profile->contexts[0]);
    node = &g_array_index(nodes, path_node_t, nodes_find_index(nodes, UINT64_C(1) << 60));
    ck_assert_uint_eq(node->count, 20);
    ck_assert_str_eq(g_array_index(nodes, path_node_t, node->parent).site->name, "(unknown)");
}
END_TEST

START_TEST(only_the_latest_totals_of_an_epoch_count)
{
    g_autoptr(profile_t) profile = nullptr;

    write_profile("early", (file_process_t){}, 5);
    write_profile("late", (file_process_t){}, 9);
    profile = _i ? OPEN_FILES("early", "late") : OPEN_FILES("late", "early", "late");
    ck_assert_uint_eq(count_calls(profile), 9);
    assert_message(profile->notes, "early: process 1 is also in late and counts once");
}
END_TEST

START_TEST(a_directory_yields_its_profiles_and_a_note_on_other_files)
{
    g_autoptr(profile_t) profile = nullptr;

    ck_assert_int_eq(mkdir("d", 0700) | mkdir("d/sub", 0700) | mkfifo("d/pipe.prof", 0600), 0);
    ck_assert(g_file_set_contents("d/job.log", "text", -1, nullptr));
    write_profile("d/r10.prof", (file_process_t){.run = 1, .rank_plus_1 = 11}, 1);
    write_profile("d/r9", (file_process_t){.run = 2, .rank_plus_1 = 10}, 2);
    profile = OPEN_FILES("d");
    ck_assert_uint_eq(count_calls(profile), 3);
    ck_assert_int_eq(profile->processes[0]->rank, 9);
    ck_assert_str_eq(profile->inputs->pdata[0], "d/r9");
    ck_assert_uint_eq(profile->problems->len, 0);
    assert_message(profile->notes, "d: skipped job.log and 2 more that are not profiles");
}
END_TEST

START_TEST(more_files_than_descriptors_are_read)
{
    g_autoptr(profile_t) profile = nullptr;

    for (uint64_t run = 1; run <= 200; run++) {
        g_autofree char *path = g_strdup_printf("%d.prof", (int)run);

        write_profile(path, (file_process_t){.run = run}, run);
    }
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32}), 0);
    profile = OPEN_FILES(".");
    ck_assert_uint_eq(count_calls(profile), 200 * 201 / 2);
    ck_assert_uint_eq(profile->problems->len, 0);

    write_profile("100.prof", (file_process_t){.run = 100}, 1);
    ck_assert_uint_eq(count_calls(profile), 200 * 201 / 2 - 100);
    assert_message(profile->problems, "100.prof: process 100: the file changed");
}
END_TEST

static GBytes *merge_to_bytes(const char *output, profile_t *profile)
{
    char *bytes;
    gsize size;

    files_merge(output, profile);
    profile_free(profile);
    ck_assert(g_file_get_contents(output, &bytes, &size, nullptr));
    return g_bytes_new_take(bytes, size);
}

START_TEST(any_grouping_merges_to_the_same_bytes)
{
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(GBytes) flat = nullptr;
    g_autoptr(GBytes) grouped = nullptr;

    write_profile("a", (file_process_t){.run = 3, .realtime = 5}, 1);
    write_profile("b", (file_process_t){.run = 2, .boot = "far"}, 10);
    write_profile("c", (file_process_t){.run = 1, .monotonic = 7}, 100);
    flat = merge_to_bytes("abc", OPEN_FILES("a", "b", "c"));
    g_bytes_unref(merge_to_bytes("ca", OPEN_FILES("c", "a")));
    g_bytes_unref(merge_to_bytes("bc", OPEN_FILES("b", "c")));
    grouped = merge_to_bytes("ca+bc", OPEN_FILES("ca", "bc"));
    ck_assert(g_bytes_equal(flat, grouped));
    profile = OPEN_FILES("ca+bc");
    ck_assert_uint_eq(count_calls(profile), 111);
    ck_assert_uint_eq(profile->problems->len + profile->notes->len, 0);
}
END_TEST

START_TEST(a_snapshot_without_its_live_file_gets_a_note)
{
    g_autoptr(profile_t) profile = nullptr;

    write_profile("f", (file_process_t){.live_path = "gone"}, 4);
    profile = OPEN_FILES("f");
    ck_assert_uint_eq(count_calls(profile), 4);
    assert_message(profile->notes, "latest periodic snapshot");
}
END_TEST

START_TEST(a_live_file_that_holds_another_profile_is_reported_as_overwritten)
{
    g_autoptr(profile_t) profile = nullptr;

    write_profile("other", (file_process_t){.run = 2}, 1);
    write_profile("f", (file_process_t){.live_path = "other"}, 4);
    profile = OPEN_FILES("f");
    ck_assert_uint_eq(count_calls(profile), 4);
    assert_message(profile->problems, "truncated or overwritten");
}
END_TEST

static void check_progress(const char *, uint64_t done, uint64_t total, void *data)
{
    double *share = data;

    ck_assert_double_ge((double)done / (double)total, *share);
    *share = (double)done / (double)total;
}

START_TEST(progress_increases_over_all_files)
{
    double share = 0;

    write_profile("a", (file_process_t){.run = 1}, 1);
    write_profile("b", (file_process_t){.run = 2}, 1);
    profile_free(profile_open(
        (const char *[]){"a", "b", nullptr},
        &(profile_options_t){.progress = check_progress, .progress_data = &share}, nullptr));
    ck_assert(share > 0.5 && share <= 1);
}
END_TEST

START_TEST(a_site_without_a_name_is_named_by_its_location)
{
    ucsprof_writer_t *file = start_file("f", (file_process_t){});
    g_autoptr(profile_t) profile = nullptr;

    FILE_ENTRY(file, SITES, 0, .numbers = {3, UCS_PROFILE_TYPE_SAMPLE, 12},
               .strings = {[UCSPROF_SITE_FILE] = ucsprof_text_from_string("src/a.c")});
    file_write_site(file, 4, UCS_PROFILE_TYPE_SCOPE_BEGIN, "");
    end_file(file);
    profile = OPEN_FILES("f");
    ck_assert_str_eq(profile->sites[2]->name, "");
    ck_assert_str_eq(profile->sites[3]->name, "a.c:12");
}
END_TEST

START_TEST(metadata_is_split_into_keys_and_values)
{
    static const char *const cases[][2] = {
        {"", ""},
        {"commit=1a2b,config=tuned", "[commit|1a2b][config|tuned]"},
        {" a = 1 ;; b=x y\n", "[a|1][b|x y]"},
        {"tls=rc,ud,n=2", "[tls|rc,ud][n|2]"},
        {"flags=-DA=1,empty=", "[flags|-DA=1][empty|]"},
        {"a=1,b=2,a=3", "[a|3][b|2]"},
        {"nightly,arm", "[nightly|][arm|]"},
    };

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GString) text = g_string_new(nullptr);
        g_autoptr(profile_t) profile = nullptr;

        write_profile("f", (file_process_t){.metadata = cases[i][0]}, 1);
        profile = OPEN_FILES("f");
        for (size_t k = 0; k < profile->processes[0]->metadata_count; k++) {
            const metadata_entry_t *entry = &profile->processes[0]->metadata[k];

            g_string_append_printf(text, "[%s|%s]", entry->key, entry->value);
        }
        ck_assert_str_eq(text->str, cases[i][1]);
    }
}
END_TEST

START_TEST(pauses_are_clipped_to_the_run)
{
    ucsprof_writer_t *file =
        start_file("f", (file_process_t){.start = FIRST_TICK + 100, .pause_count = 5});
    g_autoptr(profile_t) profile = nullptr;
    const pause_interval_t expected[] = {{100, 200}, {300, 400}, {900, 1000}};

    FILE_ENTRY(file, PAUSES, 0, .numbers = {FIRST_TICK + 50, FIRST_TICK + 200});
    FILE_ENTRY(file, PAUSES, 0, .numbers = {FIRST_TICK + 300, FIRST_TICK + 400});
    FILE_ENTRY(file, PAUSES, 0, .numbers = {FIRST_TICK + 900, 0});
    end_file(file);
    profile = OPEN_FILES("f");
    ck_assert_uint_eq(profile->processes[0]->pause_count, G_N_ELEMENTS(expected));
    ck_assert_mem_eq(profile->processes[0]->pauses, expected, sizeof(expected));
    ck_assert_uint_eq(profile->processes[0]->omitted_pause_count, 2);
}
END_TEST

START_TEST(a_time_namespace_does_not_shift_a_process)
{
    const int64_t offset = _i ? 86'400'000'000'000 : -4000;
    g_autoptr(profile_t) profile = nullptr;

    write_profile("a", (file_process_t){.run = 1, .monotonic = 5000}, 1);
    write_profile("b",
                  (file_process_t){
                      .run = 2, .monotonic = (uint64_t)(5300 + offset), .monotonic_offset = offset},
                  1);
    profile = OPEN_FILES("a", "b");
    ck_assert(!profile->by_real_time);
    ck_assert_uint_eq(profile->processes[0]->start, 0);
    ck_assert_uint_eq(profile->processes[1]->start, 300);
}
END_TEST

START_TEST(an_excluded_file_is_skipped_under_any_name)
{
    g_autoptr(GPtrArray) excluded = g_ptr_array_new();
    profile_options_t options = {.excluded_paths = excluded};
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(GError) error = nullptr;

    write_profile("base", (file_process_t){.run = 1}, 1);
    write_profile("new", (file_process_t){.run = 2}, 10);
    ck_assert_int_eq(symlink("base", "link"), 0);
    g_ptr_array_add(excluded, (char[]){"base"});
    profile = profile_open((const char *[]){".", nullptr}, &options, nullptr);
    ck_assert_uint_eq(count_calls(profile), 10);
    ck_assert_ptr_null(profile_open((const char *[]){"link", nullptr}, &options, &error));
    ck_assert_int_eq(error->code, PROFILE_ERROR_ALL_EXCLUDED);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, files_setup, files_teardown);
    tcase_add_test(tests, a_site_without_a_name_is_named_by_its_location);
    tcase_add_test(tests, metadata_is_split_into_keys_and_values);
    tcase_add_test(tests, pauses_are_clipped_to_the_run);
    tcase_add_loop_test(tests, a_time_namespace_does_not_shift_a_process, 0, 2);
    tcase_add_test(tests, an_excluded_file_is_skipped_under_any_name);
    tcase_add_test(tests, sites_are_interned_validated_and_get_attributes_by_name);
    tcase_add_test(tests, one_boot_aligns_exactly_and_others_by_real_time);
    tcase_add_test(tests, times_interpolate_and_durations_use_the_mean_rate);
    tcase_add_test(tests, processes_of_one_counter_agree_on_every_tick);
    tcase_add_loop_test(tests, percentiles_are_within_4_percent_and_tails_share_their_grid, 0, 20);
    tcase_add_test(tests, histograms_merge_and_rank_exactly);
    tcase_add_test(tests, nodes_with_lost_parents_become_children_of_unknown);
    tcase_add_loop_test(tests, only_the_latest_totals_of_an_epoch_count, 0, 2);
    tcase_add_test(tests, a_directory_yields_its_profiles_and_a_note_on_other_files);
    tcase_add_test(tests, more_files_than_descriptors_are_read);
    tcase_add_test(tests, any_grouping_merges_to_the_same_bytes);
    tcase_add_test(tests, a_snapshot_without_its_live_file_gets_a_note);
    tcase_add_test(tests, a_live_file_that_holds_another_profile_is_reported_as_overwritten);
    tcase_add_test(tests, progress_increases_over_all_files);
}
