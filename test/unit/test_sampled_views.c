/* How views present a process that timed only a sample of its calls. */
#include "profile_files.h"
#include "report/views/views.h"
#include "report/writers/writers.h"
#include "unit.h"

enum {
    SCOPE = 2,
    NEW,
    FREE
};

/* 10,000 calls and requests of 10 ns, of which 1,000 were timed and one is in the log. */
static void write_sampled_profile(const char *path)
{
    static const char histogram[] = {10, (char)0x90, 0x4e};
    static const char tail[] = {10, (char)0xa0, (char)0x8d, 0x06};
    ucsprof_writer_t *file = file_create(path);

    file_write_process(file, (file_process_t){.mode = UCSPROF_MODE_ACCUM | UCSPROF_MODE_LOG,
                                              .clock = UCSPROF_CLOCK_SAMPLED});
    file_write_site(file, SCOPE, UCS_PROFILE_TYPE_SCOPE, "poll");
    file_write_site(file, NEW, UCS_PROFILE_TYPE_REQUEST_NEW, "send");
    file_write_site(file, FREE, UCS_PROFILE_TYPE_REQUEST_FREE, "free");
    file_write_context(file, 1, 4);
    for (uint64_t kind = UCSPROF_ACCUMULATOR_OF_SITE; kind < UCSPROF_ACCUMULATOR_OF_TAIL; kind++) {
        FILE_ENTRY(file, ACCUMULATOR, 1,
                   .numbers = {kind, kind == UCSPROF_ACCUMULATOR_OF_SITE ? SCOPE : NEW, FREE,
                               [UCSPROF_ACCUMULATOR_COUNT] = 10000, 100000, 100000, 10, 10,
                               [UCSPROF_ACCUMULATOR_ERROR] = 700, 1000},
                   .strings = {{histogram, sizeof(histogram)}});
    }
    FILE_ENTRY(file, ACCUMULATOR, 1, .numbers = {UCSPROF_ACCUMULATOR_OF_TAIL, NEW, FREE},
               .strings = {{tail, sizeof(tail)}});
    FILE_ENTRY(file, NODES, 1, .numbers = {1, 0, SCOPE, 10000, 100000, 100000});
    FILE_LOG(file, LOG, 1, (ucsprof_log_t){.time = FIRST_TICK},
             {.op = UCSPROF_OP_BEGIN, .site = SCOPE, .time = FIRST_TICK + 100},
             {.op = UCSPROF_OP_REQUEST_NEW, .site = NEW, .param64 = 8},
             {.op = UCSPROF_OP_REQUEST_FREE, .site = FREE, .param64 = 8, .time = FIRST_TICK + 110},
             {.op = UCSPROF_OP_END});
    file_write_end(file, FIRST_TICK + 200000);
    file_close(file);
}

typedef struct {
    view_writer_t *view; /* nullptr for --trace */
    uint64_t from;
    table_format_t format;
    const char *pattern;
} expectation_t;

static const expectation_t expectations[] = {
    {view_summary, 0, FORMAT_TABLE, "\npoll +10,000 +~100 us +700 ns "},
    {view_tree, 0, FORMAT_TABLE, "\npoll +~10,000 +~100 us +70[01] ns "},
    {view_requests, 0, FORMAT_TABLE, "\nsend +~10,000 +~100 us +700 ns +~10 ns "},
    {view_stages, 0, FORMAT_TABLE, "\n  free +~10,000 +~100 us +700 ns +~10 ns "},
    {view_stages, 0, FORMAT_CSV, "total_ns,error_ns,.*\nsend,free,10000,100000,700,"},
    {view_tail, 0, FORMAT_TABLE, "\n  free +~10 ns +~10 ns +\\d+ ns "},
    {view_summary, 1, FORMAT_TABLE, "\npoll +scope +>=1 +>=10 ns +~10 ns (.*\n)+.*lower bound"},
    {view_summary, 1, FORMAT_JSON, "\"name\":\"poll\".*\"self_ns\":null.*\"at_least\":true"},
    {view_tree, 1, FORMAT_TABLE, "\npoll +>=1 +>=10 ns +~10 ns\n(.*\n)+.*lower bound"},
    {view_requests, 1, FORMAT_TABLE, "\nsend +>=1 +>=10 ns (.*\n)+.*lower bound"},
    {view_requests, 1, FORMAT_JSON, "\"at_least\":true(.*\n)+.*lower bound"},
    {view_log, 0, FORMAT_TABLE, " 10 ns  poll\n(.*\n)+.*logged only the sampled calls"},
    {view_slowest, 0, FORMAT_TABLE, "A slower request, .* may be missing"},
    {view_requests, 0, FORMAT_TABLE, "A rare stall of another one is missing"},
    {view_tail, 0, FORMAT_TABLE, "A rare stall of another one is missing"},
    {view_inflight, 0, FORMAT_TABLE, "All open scopes are listed, but unsampled requests and"},
    {nullptr, 1, FORMAT_TABLE,
     "<== slowest(.*\n)+.*may be missing(.*\n)+.*logged only the sampled"},
};

START_TEST(each_view_marks_estimates_and_says_what_sampling_omits)
{
    const expectation_t *expected = &expectations[_i];
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(analysis_t) analysis = nullptr;
    g_autofree char *text = nullptr;
    size_t size;
    FILE *out = open_memstream(&text, &size);
    table_t *table = table_new(table_writer_new(expected->format, out, out, &(text_style_t){}));

    write_sampled_profile("f");
    profile = OPEN_FILES("f");
    analysis = analysis_new(profile, &(selection_t){.from = expected->from}, nullptr);
    if (expected->view != nullptr) {
        expected->view(analysis, &(view_options_t){}, table);
    } else {
        ck_assert(view_trace(analysis, "poll", table, nullptr));
    }
    ck_assert(table_close(table));
    fclose(out);
    ck_assert_msg(
        g_regex_match_simple(expected->pattern, text, G_REGEX_DEFAULT, G_REGEX_MATCH_DEFAULT), "%s",
        text);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, files_setup, files_teardown);
    tcase_add_loop_test(tests, each_view_marks_estimates_and_says_what_sampling_omits, 0,
                        G_N_ELEMENTS(expectations));
}
