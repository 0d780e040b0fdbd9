/* Numbers as text, against printf and against examples at each change of unit. */
#include "unit.h"

#include "text/number_format.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static void check_integer(uint64_t value)
{
    g_autofree char *decimal = g_strdup_printf("%" PRIu64, value);
    g_autofree char *hex = g_strdup_printf("0x%" PRIx64, value);
    g_autofree char *moment = g_strdup_printf("%" PRIu64 ".%09" PRIu64 " s", value / 1'000'000'000,
                                              value % 1'000'000'000);

    ck_assert_str_eq(NUMBER_TEXT(format_integer, value), decimal);
    ck_assert_str_eq(NUMBER_TEXT(format_hex, value), hex);
    ck_assert_str_eq(TIMESTAMP_TEXT(value), moment);
}

START_TEST(integers_equal_printf)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (uint64_t power = 1, digits = 0; digits < 20; power *= 10, digits++) {
        check_integer(power - 1);
        check_integer(power);
    }
    check_integer(UINT64_MAX);
    for (int i = 0; i < 20000; i++) {
        check_integer(((uint64_t)g_rand_int(random) << 32 | g_rand_int(random)) >> i % 64);
    }
}
END_TEST

START_TEST(durations_have_three_digits_and_round_into_the_next_unit)
{
    static const struct {
        uint64_t ns;
        const char *text;
    } cases[] = {{0, "0 ns"},
                 {999, "999 ns"},
                 {1000, "1.00 us"},
                 {1235, "1.24 us"},
                 {9994, "9.99 us"},
                 {9995, "10.0 us"},
                 {999499, "999 us"},
                 {999500, "1.00 ms"},
                 {45'649'999, "45.6 ms"},
                 {999'500'000, "1.00 s"},
                 {86400000000000, "86400 s"},
                 {UINT64_MAX, "18446744074 s"}};

    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        ck_assert_str_eq(DURATION_TEXT(cases[i].ns), cases[i].text);
    }
}
END_TEST

START_TEST(counts_bytes_and_shares)
{
    ck_assert_str_eq(COUNT_TEXT(999), "999");
    ck_assert_str_eq(COUNT_TEXT(1'002'003), "1,002,003");
    ck_assert_str_eq(COUNT_TEXT(UINT64_MAX), "18,446,744,073,709,551,615");
    ck_assert_str_eq(BYTES_TEXT(1023), "1023 B");
    ck_assert_str_eq(BYTES_TEXT(1536), "1.50 KiB");
    ck_assert_str_eq(BYTES_TEXT((1 << 20) - 1), "1.00 MiB");
    ck_assert_str_eq(BYTES_TEXT(UINT64_MAX), "16.0 EiB");
    ck_assert_str_eq(PERCENT_TEXT(-0.1234), "-12.3%");
    ck_assert_str_eq(PERCENT_TEXT(-0.00001), "0.0%");
    ck_assert_str_eq(PERCENT_TEXT(0.99999), "100%");
}
END_TEST

START_TEST(the_extremes_of_signed_and_real_numbers_read_back)
{
    char text[NUMBER_BUFFER_SIZE];

    *format_signed(text, INT64_MIN) = '\0';
    ck_assert_str_eq(text, "-9223372036854775808");
    *format_double(text, 0.1) = '\0';
    ck_assert_str_eq(text, "0.1");
    *format_double(text, 0.1 + 0.2) = '\0';
    ck_assert_str_eq(text, "0.30000000000000004");
}
END_TEST

static void check_real(double value)
{
    char expected[NUMBER_BUFFER_SIZE] = "nan";
    char text[NUMBER_BUFFER_SIZE];

    for (int digits = 15; strtod(expected, nullptr) != value; digits++) {
        g_snprintf(expected, sizeof(expected), "%.*g", digits, value);
    }
    *format_double(text, value) = '\0';
    if (strcmp(text, expected) != 0) {
        ck_abort_msg("%s for %s", text, expected);
    }
}

START_TEST(reals_equal_the_shortest_printf_that_reads_back)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);

    for (int power = -1074; power <= 1023; power++) {
        double edges[] = {ldexp(1, power), pow(10, power)};

        for (size_t i = 0; i < G_N_ELEMENTS(edges); i++) {
            check_real(edges[i]);
            check_real(nextafter(edges[i], 0));
            check_real(nextafter(edges[i], INFINITY));
        }
    }
    check_real(-0.0);
    for (int i = 0; i < 30000; i++) {
        check_real(g_rand_double_range(random, -1, 1) * pow(10, i % 22 - 5));
        check_real(g_rand_int(random) / pow(10, i % 14));
        check_real(ldexp(g_rand_double_range(random, -1, 1), i % 2098 - 1074));
        check_real(g_rand_int(random) * pow(10, i % 600 - 310));
        check_real(ldexp(g_rand_int_range(random, 1, 1 << 24), i % 120 - 60));
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, integers_equal_printf);
    tcase_add_test(tests, durations_have_three_digits_and_round_into_the_next_unit);
    tcase_add_test(tests, counts_bytes_and_shares);
    tcase_add_test(tests, reals_equal_the_shortest_printf_that_reads_back);
    tcase_add_test(tests, the_extremes_of_signed_and_real_numbers_read_back);
}
