/* The codec of log records. */
#include "format/record.h"
#include "unit.h"

static uint8_t buffer[64];

START_TEST(scope_takes_eight_bytes_laid_out_as_documented)
{
    ucsprof_record_t begin = {.op = UCSPROF_OP_BEGIN, .site = 0x123456};
    ucsprof_record_t end = {.op = UCSPROF_OP_END};
    const struct [[gnu::packed]] {
        uint16_t begin;
        uint32_t site;
        uint16_t end;
    } expected = {0x8007, 0x01123456, 0x7fff};

    ck_assert_uint_eq(ucsprof_record_put(buffer, 7, &begin), 6);
    ck_assert_uint_eq(ucsprof_record_put(buffer + 6, 0x7fff, &end), 2);
    ck_assert_mem_eq(buffer, &expected, 8);
}
END_TEST

/* _i picks the op and which of the three optional parts are there. */
START_TEST(record_round_trips_and_is_rejected_when_truncated)
{
    static const uint32_t ops[] = {UCSPROF_OP_SAMPLE, UCSPROF_OP_END, UCSPROF_OP_CONTEXT_SWITCH};
    ucsprof_record_t in = {.op = ops[_i / 8],
                           .site = UCSPROF_SITE_MASK,
                           .param32 = _i & 1 ? UINT32_MAX : 0,
                           .param64 = _i & 2 ? UINT64_MAX - 1 : 0,
                           .bytes = _i & 4 ? "abc" : nullptr,
                           .size = _i & 4 ? 3 : 0};
    ucsprof_record_t out = {.time = 1000, .param32 = 1, .param64 = 1, .size = 1};
    uint32_t size = ucsprof_record_put(buffer, 25, &in);

    ck_assert_uint_eq(size, 6 + (_i & 1 ? 4 : 0) + (_i & 2 ? 8 : 0) + (_i & 4 ? 5 : 0));
    ck_assert_ptr_eq(ucsprof_record_get(buffer, buffer + size, &out), buffer + size);
    ck_assert(out.time == 1025 && out.op == in.op && out.site == in.site);
    ck_assert(out.param32 == in.param32 && out.param64 == in.param64 && out.size == in.size);
    ck_assert(in.bytes == nullptr ? out.bytes == nullptr : memcmp(out.bytes, "abc", 3) == 0);
    while (size-- > 0) {
        ck_assert_ptr_null(ucsprof_record_get(buffer, buffer + size, &out));
    }
}
END_TEST

START_TEST(data_of_any_size_is_copied_exactly)
{
    for (uint32_t size = 0; size <= 2 * UCSPROF_SHORT_DATA_MAX; size++) {
        uint8_t source[2 * UCSPROF_SHORT_DATA_MAX];
        uint8_t destination[sizeof(source) + 2] = {};

        for (size_t i = 0; i < sizeof(source); i++) {
            source[i] = (uint8_t)(i + 1);
        }
        ucsprof_copy_record_data(destination + 1, source, size);
        ck_assert(memcmp(destination + 1, source, size) == 0);
        ck_assert(destination[0] == 0 && destination[size + 1] == 0);
    }
}
END_TEST

START_TEST(advance_moves_time_by_all_its_parts)
{
    ucsprof_record_t record = {.op = UCSPROF_OP_ADVANCE, .site = 3, .param64 = 5'000'000'000'000};
    uint32_t size = ucsprof_record_put(buffer, 9, &record);

    record.time = 100;
    ck_assert_ptr_nonnull(ucsprof_record_get(buffer, buffer + size, &record));
    ck_assert_uint_eq(record.time, 100 + 9 + 3 * 32768 + 5'000'000'000'000);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, scope_takes_eight_bytes_laid_out_as_documented);
    tcase_add_loop_test(tests, record_round_trips_and_is_rejected_when_truncated, 0, 24);
    tcase_add_test(tests, data_of_any_size_is_copied_exactly);
    tcase_add_test(tests, advance_moves_time_by_all_its_parts);
}
