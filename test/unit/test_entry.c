/* Varints and entries, against bytes worked out from docs/format.md. */
#include "format/entry.h"
#include "unit.h"

#include <string.h>

static uint8_t buffer[1024];

START_TEST(varints_are_leb128)
{
    uint64_t value;

    ck_assert_ptr_eq(ucsprof_varint_put(buffer, 624485), buffer + 3);
    ck_assert_mem_eq(buffer, "\xe5\x8e\x26", 3);
    for (unsigned bits = 1; bits <= 64; bits++) {
        uint8_t *end = ucsprof_varint_put(buffer, UINT64_MAX >> (64 - bits));

        ck_assert_int_eq(end - buffer, (bits + 6) / 7);
        ck_assert_ptr_eq(ucsprof_varint_get(buffer, end, &value), end);
        ck_assert_uint_eq(value, UINT64_MAX >> (64 - bits));
        ck_assert_ptr_null(ucsprof_varint_get(buffer, end - 1, &value));
    }
    memset(buffer, 0x80, 11);
    ck_assert_ptr_null(ucsprof_varint_get(buffer, buffer + 12, &value));
}
END_TEST

START_TEST(entry_omits_trailing_defaults_and_is_rejected_when_truncated)
{
    static const uint8_t bytes[] = {3, 5, 0, 0xac, 2, 2, 0, 3, 'a', 0, 'b'};
    ucsprof_entry_t entry = {.numbers = {5, 0, 300}, .strings[1] = {"a\0b", 3}};

    ck_assert_ptr_eq(ucsprof_entry_put(buffer, &entry), buffer + sizeof(bytes));
    ck_assert_mem_eq(buffer, bytes, sizeof(bytes));
    for (size_t size = 0; size < sizeof(bytes); size++) {
        ck_assert_ptr_null(ucsprof_entry_get(bytes, bytes + size, &entry));
    }
    memset(&entry, 0xff, sizeof(entry));
    ck_assert_ptr_eq(ucsprof_entry_get(bytes, bytes + sizeof(bytes), &entry), bytes + 11);
    ck_assert(entry.numbers[2] == 300 && entry.numbers[3] == 0 && entry.strings[2].size == 0);
    ck_assert(entry.strings[1].data == (const char *)bytes + 8 && entry.strings[1].size == 3);
}
END_TEST

START_TEST(fields_of_a_later_version_are_skipped)
{
    ucsprof_entry_t entry;

    memset(buffer, 1, sizeof(buffer));
    buffer[0] = 100;
    buffer[101] = 50;
    ck_assert_ptr_eq(ucsprof_entry_get(buffer, buffer + sizeof(buffer), &entry), buffer + 202);
    ck_assert_uint_eq(entry.numbers[UCSPROF_ENTRY_NUMBERS - 1], 1);
}
END_TEST

START_TEST(max_size_covers_the_largest_entry)
{
    ucsprof_entry_t entry;

    memset(entry.numbers, 0xff, sizeof(entry.numbers));
    for (int i = 0; i < UCSPROF_ENTRY_STRINGS; i++) {
        entry.strings[i] = (ucsprof_text_t){"some text", 9};
    }
    ck_assert_uint_le(ucsprof_entry_put(buffer, &entry) - buffer,
                      ucsprof_entry_get_max_size(&entry));
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, varints_are_leb128);
    tcase_add_test(tests, entry_omits_trailing_defaults_and_is_rejected_when_truncated);
    tcase_add_test(tests, fields_of_a_later_version_are_skipped);
    tcase_add_test(tests, max_size_covers_the_largest_entry);
}
