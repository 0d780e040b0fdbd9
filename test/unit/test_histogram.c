/* Histogram buckets: in order, without gaps, and narrow enough for percentiles within 4%. */
#include "format/histogram.h"
#include "unit.h"

START_TEST(small_values_are_exact)
{
    for (unsigned value = 0; value < 32; value++) {
        ck_assert_uint_eq(ucsprof_get_bucket(value), value);
        ck_assert_uint_eq(ucsprof_get_bucket_midpoint(value), value);
    }
}
END_TEST

START_TEST(each_bucket_is_within_its_error_at_both_edges)
{
    unsigned bucket = 32;

    for (unsigned shift = 1; shift < 60; shift++) {
        for (uint64_t step = 16; step < 32; step++, bucket++) {
            uint64_t lowest = step << shift;
            uint64_t highest = lowest + ((UINT64_C(1) << shift) - 1);
            double midpoint = (double)ucsprof_get_bucket_midpoint(bucket);

            ck_assert(ucsprof_get_bucket(lowest) == bucket &&
                      ucsprof_get_bucket(highest) == bucket);
            ck_assert(midpoint <= 1.032 * (double)lowest && midpoint >= 0.968 * (double)highest);
        }
    }
    ck_assert_uint_eq(bucket, UCSPROF_BUCKETS);
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, small_values_are_exact);
    tcase_add_test(tests, each_bucket_is_within_its_error_at_both_edges);
}
