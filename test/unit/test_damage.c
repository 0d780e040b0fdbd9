/* Damaged and foreign files: each is detected, reported, and read as far as possible. */
#include "model/replay.h"
#include "model/totals.h"
#include "profile_files.h"
#include "reader/input/ucx_layout.h"
#include "unit.h"

#include <fcntl.h>
#include <unistd.h>

enum {
    CALLS = 77,
    CHUNKS = 3
};

static void write_section(ucsprof_writer_t *file, uint64_t run)
{
    file_write_process(file, (file_process_t){.run = run, .mode = UCSPROF_MODE_LOG});
    file_write_site(file, 2, UCS_PROFILE_TYPE_SAMPLE, "tick");
    file_write_context(file, 1, CHUNKS);
    FILE_ENTRY(file, ACCUMULATOR, 1,
               .numbers = {UCSPROF_ACCUMULATOR_OF_SITE, 2, [UCSPROF_ACCUMULATOR_COUNT] = CALLS});
    for (uint64_t i = 0; i < CHUNKS; i++) {
        FILE_LOG(file, LOG, 1, ((ucsprof_log_t){.sequence = i, .time = FIRST_TICK, .first = i}),
                 {.time = FIRST_TICK + i, .site = 2, .param64 = i});
    }
    file_write_end(file, FIRST_TICK + 1000);
}

static GByteArray *read_file(const char *path)
{
    char *bytes;
    gsize size;

    ck_assert(g_file_get_contents(path, &bytes, &size, nullptr));
    return g_byte_array_new_take((guint8 *)bytes, size);
}

/* The bytes of a plain file, or of a merged one with two processes. */
static GByteArray *create_valid_file(bool merged)
{
    ucsprof_writer_t *file = file_create("valid");

    for (uint64_t run = 1; run <= 1U + merged; run++) {
        write_section(file, run);
    }
    file_close(file);
    if (merged) {
        g_autoptr(profile_t) profile = OPEN_FILES("valid");

        files_merge("merged", profile);
    }
    return read_file(merged ? "merged" : "valid");
}

static profile_t *open_bytes(const void *bytes, size_t size, GError **error)
{
    int fd = open("f", O_WRONLY | O_CREAT, 0600);

    ck_assert(write(fd, bytes, size) == (ssize_t)size && ftruncate(fd, (off_t)size) == 0);
    close(fd);
    return profile_open((const char *[]){"f", nullptr}, nullptr, error);
}

static void count_accumulator(const accumulator_t *accumulator, void *count)
{
    ck_assert_uint_eq(accumulator->count, CALLS);
    ++*(int *)count;
}

/* Counts the accumulators and samples of `profile`, and checks that each was written. */
static int count_recovered(const profile_t *profile)
{
    g_autoptr(replay_t) replay = replay_merged(profile->contexts, profile->context_count, nullptr);
    int count = 0;

    for (size_t i = 0; i < profile->context_count; i++) {
        context_visit_accumulators(profile->contexts[i], count_accumulator, &count);
    }
    for (const event_t *event; (event = replay_next(replay)) != nullptr;) {
        ck_assert(event->kind == EVENT_GAP || (event->kind == EVENT_SAMPLE && event->param64 < 3));
        count += event->kind == EVENT_SAMPLE;
    }
    return count;
}

START_TEST(truncation_at_any_byte_is_detected_and_earlier_data_is_recovered)
{
    g_autoptr(GByteArray) file = create_valid_file(_i);
    int recovered_count = 0;

    for (size_t size = 1; size < file->len; size++) {
        g_autoptr(GError) error = nullptr;
        g_autoptr(profile_t) profile = open_bytes(file->data, size, &error);

        if (profile == nullptr) {
            ck_assert_msg(strstr(error->message, "cut short"), "%s", error->message);
            ck_assert_int_eq(recovered_count, 0);
        } else {
            assert_message(profile->problems, "cut short");
            ck_assert_int_ge(count_recovered(profile), recovered_count);
            recovered_count = count_recovered(profile);
        }
    }
    ck_assert_int_eq(recovered_count, (1 + _i) * (1 + CHUNKS));
}
END_TEST

START_TEST(any_flipped_bit_is_detected_and_loses_at_most_one_chunk)
{
    g_autoptr(GByteArray) file = create_valid_file(_i);

    for (size_t bit = 0; bit < 8 * file->len; bit++) {
        g_autoptr(profile_t) profile = nullptr;

        file->data[bit / 8] ^= 1 << bit % 8;
        profile = open_bytes(file->data, file->len, nullptr);
        file->data[bit / 8] ^= 1 << bit % 8;
        ck_assert_msg(profile && profile->problems->len > 0, "byte %zu", bit / 8);
        ck_assert_msg(profile->process_count == 1U + _i &&
                          count_recovered(profile) >= (1 + _i) * (1 + CHUNKS) - 1,
                      "byte %zu", bit / 8);
    }
}
END_TEST

START_TEST(the_message_says_what_is_lost_and_a_merged_copy_stays_damaged)
{
    g_autoptr(GByteArray) file = create_valid_file(false);
    g_autoptr(profile_t) profile = nullptr;
    g_autoptr(profile_t) merged = nullptr;

    *(char *)memmem(file->data, file->len, "tick", 4) = 'T';
    profile = open_bytes(file->data, file->len, nullptr);
    assert_message(profile->problems, "lost: names of sites");
    files_merge("merged", profile);
    merged = OPEN_FILES("merged");
    assert_message(merged->problems, "merged: process 1: 1 part of its data is damaged");
    ck_assert_int_eq(count_recovered(merged), 1 + CHUNKS);
}
END_TEST

static void assert_rejected(const void *bytes, size_t size, const char *fragment)
{
    g_autoptr(GError) error = nullptr;

    ck_assert_ptr_null(open_bytes(bytes, size, &error));
    ck_assert_msg(g_str_has_prefix(error->message, "f: ") && strstr(error->message, fragment), "%s",
                  error->message);
}

START_TEST(foreign_files_are_rejected_with_the_cause)
{
    ucx_header_unversioned_t old = {"./app -n 3", "node1", 4242, UCX_MODE_LOG, 0, 0, 2'400'000'000};
    ucx_header_3_t later = {.version = 4, .process.library = "/usr/lib/libucs.so.0"};
    ucx_header_2_t swapped = {GUINT32_SWAP_LE_BE(2), .process.library = "/usr/lib/libucs.so.0"};
    static const char zeros[4096];

    assert_rejected("", 0, "the file is empty");
    assert_rejected("hello\n", 6, "not a profile");
    assert_rejected("\x1f\x8b\x08", 3, "gzip");
    assert_rejected(zeros, sizeof(zeros), "not a profile");
    assert_rejected(&old, sizeof(old), "unversioned format of UCX 1.2 to 1.6");
    assert_rejected(&later, sizeof(later), "UCX profile of format 4");
    assert_rejected(&swapped, sizeof(swapped), "other byte order");
}
END_TEST

START_TEST(a_later_version_is_read_unless_it_sets_a_feature)
{
    g_autoptr(GByteArray) file = create_valid_file(false);
    ucsprof_header_t *header = (void *)file->data;
    g_autoptr(profile_t) profile = nullptr;

    header->version = 2;
    header->checksum = ucsprof_checksum(header, offsetof(ucsprof_header_t, checksum));
    profile = open_bytes(file->data, file->len, nullptr);
    assert_message(profile->notes, "later ucsprof (format version 2)");
    ck_assert_int_eq(count_recovered(profile), 1 + CHUNKS);

    header->features = 1 << 20;
    header->checksum = ucsprof_checksum(header, offsetof(ucsprof_header_t, checksum));
    assert_rejected(file->data, file->len, "later ucsprof (format version 2, features 0x100000)");
    header->byte_order = GUINT32_SWAP_LE_BE(header->byte_order);
    assert_rejected(file->data, file->len, "other byte order");
}
END_TEST

START_TEST(a_missing_file_is_named_as_text_and_the_rest_is_read)
{
    g_autoptr(profile_t) profile = nullptr;

    g_byte_array_unref(create_valid_file(false));
    profile = OPEN_FILES("no\033[2J\nsuch", "valid");
    assert_message(profile->problems, "no\xef\xbf\xbd[2J\xef\xbf\xbdsuch: No such file");
    ck_assert_int_eq(count_recovered(profile), 1 + CHUNKS);
}
END_TEST

/* A ring of CHUNKS blocks, each with one record. It has overwritten 100 000 records. */
static GByteArray *create_wrapped_ring(void)
{
    const uint64_t overwritten = 100'000;
    ucsprof_writer_t *file = file_create("ring");

    file_write_process(file,
                       (file_process_t){.mode = UCSPROF_MODE_LOG, .log_size = CHUNKS * 16384});
    file_write_context(file, 1, overwritten + CHUNKS);
    /* Newest first, as the runtime writes them. */
    for (uint64_t i = CHUNKS; i-- > 0;) {
        FILE_LOG(
            file, LOG, 1,
            ((ucsprof_log_t){.sequence = 50 + i, .time = FIRST_TICK, .first = overwritten + i}),
            {.time = FIRST_TICK + i});
    }
    file_write_end(file, FIRST_TICK + 1000);
    file_close(file);
    return read_file("ring");
}

START_TEST(a_wrapped_ring_has_lost_nothing_but_a_truncated_one_has)
{
    g_autoptr(GByteArray) file = create_wrapped_ring();
    g_autoptr(profile_t) complete = open_bytes(file->data, file->len, nullptr);
    const process_t *process = complete->processes[0];
    g_autoptr(profile_t) truncated = nullptr;

    ck_assert(!process->damaged && !process->is_truncated);
    ck_assert(process->overwritten == 100'000 && process->lost == 0);

    /* The END chunk has 32 bytes, so this ends inside the oldest LOG chunk. */
    truncated = open_bytes(file->data, file->len - 40, nullptr);
    process = truncated->processes[0];
    assert_message(truncated->problems, "(LOG chunk); lost: log records");
    ck_assert(process->damaged && process->is_truncated);
    ck_assert_uint_eq(process->logged, CHUNKS - 1);
    /* One absent block holds at most this many records of 2 bytes. */
    ck_assert_uint_eq(process->lost, 16384 / 2);
    ck_assert_uint_eq(process->overwritten + process->lost + process->logged, process->records);
}
END_TEST

START_TEST(a_truncated_ring_that_never_wrapped_has_overwritten_nothing)
{
    g_autoptr(GByteArray) file = create_valid_file(false);
    g_autoptr(profile_t) profile = open_bytes(file->data, file->len - 40, nullptr);

    ck_assert_uint_eq(profile->contexts[0]->lost, 1);
    ck_assert_uint_eq(profile->contexts[0]->overwritten, 0);
}
END_TEST

START_TEST(a_malformed_entry_is_reported_with_its_chunk_and_offset)
{
    static const uint8_t payload[] = {5, 1}; /* announces 5 numbers */
    ucsprof_chunk_t chunk =
        ucsprof_chunk_create(UCSPROF_CHUNK_ACCUMULATOR, 1, 3, payload, sizeof(payload));
    ucsprof_writer_t *file = file_create("f");
    g_autoptr(profile_t) profile = nullptr;
    g_autofree char *expected = nullptr;

    file_write_process(file, (file_process_t){});
    ucsprof_writer_put_chunk(file, &chunk, payload);
    expected =
        g_strdup_printf("malformed entry in ACCUMULATOR chunk at byte %ju (thread context 3)",
                        (uintmax_t)(file->written - ucsprof_chunk_get_span(&chunk)));
    file_write_end(file, FIRST_TICK);
    file_close(file);
    profile = OPEN_FILES("f");
    ck_assert_int_eq(count_recovered(profile), 0);
    assert_message(profile->problems, expected);
    ck_assert(profile->processes[0]->damaged);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_checked_fixture(tests, files_setup, files_teardown);
    tcase_add_test(tests, a_wrapped_ring_has_lost_nothing_but_a_truncated_one_has);
    tcase_add_test(tests, a_truncated_ring_that_never_wrapped_has_overwritten_nothing);
    tcase_add_test(tests, a_malformed_entry_is_reported_with_its_chunk_and_offset);
    tcase_add_loop_test(tests, truncation_at_any_byte_is_detected_and_earlier_data_is_recovered, 0,
                        2);
    tcase_add_loop_test(tests, any_flipped_bit_is_detected_and_loses_at_most_one_chunk, 0, 2);
    tcase_add_test(tests, the_message_says_what_is_lost_and_a_merged_copy_stays_damaged);
    tcase_add_test(tests, foreign_files_are_rejected_with_the_cause);
    tcase_add_test(tests, a_later_version_is_read_unless_it_sets_a_feature);
    tcase_add_test(tests, a_missing_file_is_named_as_text_and_the_rest_is_read);
}
