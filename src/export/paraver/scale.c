/* Chooses the power of ten by which an event type's numbers become integers. */
#include "export/paraver/scale.h"

#include <math.h>

constexpr int SIGNIFICANT_DIGITS = 9;
constexpr int MAX_DIGITS = 18; /* that always fit an int64_t */

/* To within SIGNIFICANT_DIGITS. */
static bool is_nearly_integer(long double number)
{
    return fabsl(number - rintl(number)) <= fabsl(number) * 1e-9L;
}

void scale_add_number(scale_t *scale, scalar_t number)
{
    double value = (double)scalar_to_long_double(number);

    scale->max_magnitude = MAX(scale->max_magnitude, fabs(value));
    if (!scalar_is_floating(number)) {
        return;
    }
    if (!scale->has_floating) {
        scale->has_floating = true;
        scale->decimal_factor = 1;
    }
    while (!is_nearly_integer(value * scale->decimal_factor)) {
        scale->decimal_count++;
        scale->decimal_factor *= 10;
    }
}

int scale_get_exponent(const scale_t *scale)
{
    int digits = scale->max_magnitude > 0 ? (int)floor(log10(scale->max_magnitude)) + 1 : 0;

    if (!scale->has_floating) {
        return 0;
    }
    if (digits > MAX_DIGITS) {
        return MAX_DIGITS - digits;
    }
    return MIN(scale->decimal_count, MAX(SIGNIFICANT_DIGITS - digits, 0));
}

int64_t scale_convert(scale_t *scale, scalar_t number, bool *is_exact)
{
    if (!scale->has_floating) {
        *is_exact = number.kind == SCALAR_SIGNED || number.bits <= INT64_MAX;
        return *is_exact ? number.integer : INT64_MAX;
    }
    if (scale->factor == 0) {
        scale->factor = powl(10, scale_get_exponent(scale));
    }
    *is_exact = scalar_is_floating(number) || scale->factor >= 1;
    return llrintl(scalar_to_long_double(number) * scale->factor);
}
