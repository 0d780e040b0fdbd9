/* Formats numbers. A log has many millions, so integers and times avoid printf. */
#include "text/number_format.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static const uint32_t powers_of_ten[] = {1,      10,        100,        1000,        10000,
                                         100000, 1'000'000, 10'000'000, 100'000'000, 1'000'000'000};

/* Returns the eight digits of `value`, which is below 10^8, one per byte and the most significant
 * in the lowest. Each step splits all digit groups in the word in parallel. */
static inline uint64_t split_into_digits(uint32_t value)
{
    uint64_t fours = value / 10000 | (uint64_t)(value % 10000) << 32;
    uint64_t hundreds = (fours * 10486 >> 20) & 0x0000007f0000007fU;
    uint64_t twos = hundreds | (fours - 100 * hundreds) << 16;
    uint64_t tens = (twos * 103 >> 10) & 0x000f000f000f000fU;

    return tens | (twos - 10 * tens) << 8;
}

static inline char *put_digits(char *output, uint64_t digits, unsigned skip_count)
{
    uint64_t text = GUINT64_TO_LE((digits | 0x3030303030303030U) >> 8 * skip_count);

    memcpy(output, &text, sizeof(text));
    return output + 8 - skip_count;
}

static inline char *put_unpadded(char *output, uint32_t value)
{
    uint64_t digits;

    if (value < 10) {
        *output = (char)('0' + value);
        return output + 1;
    }
    digits = split_into_digits(value);
    return put_digits(output, digits, (unsigned)__builtin_ctzll(digits) / 8);
}

/* Writes exactly `count` digits, with leading zeros. `count` is from 1 to 9. */
static inline char *put_padded(char *output, uint32_t value, unsigned count)
{
    if (count > 8) {
        *output++ = (char)('0' + value / powers_of_ten[8]);
        return put_digits(output, split_into_digits(value % powers_of_ten[8]), 0);
    }
    return put_digits(output, split_into_digits(value), 8 - count);
}

char *format_integer(char *output, uint64_t value)
{
    uint64_t high = value / 100'000'000;

    if (high == 0) {
        return put_unpadded(output, (uint32_t)value);
    }
    output =
        high < 100'000'000 ? put_unpadded(output, (uint32_t)high) : format_integer(output, high);
    return put_digits(output, split_into_digits((uint32_t)(value - high * 100'000'000)), 0);
}

char *format_signed(char *output, int64_t value)
{
    *output = '-';
    return format_integer(output + (value < 0), value < 0 ? -(uint64_t)value : (uint64_t)value);
}

char *format_hex(char *output, uint64_t value)
{
    *output++ = '0';
    *output++ = 'x';
    for (int shift = (63 ^ __builtin_clzll(value | 1)) & ~3; shift >= 0; shift -= 4) {
        *output++ = "0123456789abcdef"[value >> shift & 15];
    }
    return output;
}

char *format_count(char *output, uint64_t value)
{
    if (value < 1000) {
        return put_unpadded(output, (uint32_t)value);
    }
    output = format_count(output, value / 1000);
    *output++ = ',';
    return put_padded(output, (uint32_t)(value % 1000), 3);
}

static inline char *put_fixed(char *output, uint64_t value, unsigned decimals)
{
    output = format_integer(output, value / powers_of_ten[decimals]);
    if (decimals == 0) {
        return output;
    }
    *output++ = '.';
    return put_padded(output, (uint32_t)(value % powers_of_ten[decimals]), decimals);
}

char *format_fixed(char *output, uint64_t value, unsigned decimals)
{
    return put_fixed(output, value, decimals);
}

char *format_duration(char *output, uint64_t ns)
{
    unsigned dropped_digits = 1; /* to leave three significant ones */

    if (ns < 1000) {
        return mempcpy(put_unpadded(output, (uint32_t)ns), " ns", 3);
    }
    while (dropped_digits < 9 && ns >= 1000 * (uint64_t)powers_of_ten[dropped_digits] -
                                           powers_of_ten[dropped_digits] / 2) {
        dropped_digits++;
    }
    output = put_fixed(output, (ns / (powers_of_ten[dropped_digits] / 2) + 1) / 2,
                       2 - (dropped_digits - 1) % 3);
    return dropped_digits > 6 ? mempcpy(output, " s", 2)
                              : mempcpy(output, dropped_digits > 3 ? " ms" : " us", 3);
}

char *format_timestamp(char *output, uint64_t ns)
{
    return mempcpy(put_fixed(output, ns, 9), " s", 2);
}

char *format_bytes(char *output, uint64_t bytes)
{
    static const char *const units[] = {" KiB", " MiB", " GiB", " TiB", " PiB", " EiB"};
    double value = (double)bytes / 1024;
    unsigned unit = 0;
    unsigned decimals;

    if (bytes < 1024) {
        return mempcpy(format_integer(output, bytes), " B", 2);
    }
    for (; value >= 1023.5; unit++) {
        value /= 1024;
    }
    decimals = (value < 9.995) + (value < 99.95);
    return mempcpy(put_fixed(output, llround(value * powers_of_ten[decimals]), decimals),
                   units[unit], 4);
}

char *format_percent(char *output, double share)
{
    double percent = fmin(fabs(share) * 100, 1e15);
    unsigned decimals = percent < 99.95;

    *output = '-';
    output += share <= -0.0005;
    return mempcpy(put_fixed(output, llround(percent * powers_of_ten[decimals]), decimals), "%", 1);
}

char *format_double(char *output, double value)
{
    static const char *const formats[] = {"%.15g", "%.16g", "%.17g"};

    /* Whole numbers are common, and need neither printf nor the round trip. */
    if (value != 0 && fabs(value) < 1e15 && value == trunc(value)) {
        return format_signed(output, (int64_t)value);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(formats); i++) {
        g_ascii_formatd(output, NUMBER_BUFFER_SIZE, formats[i], value);
        if (i + 1 == G_N_ELEMENTS(formats) || g_ascii_strtod(output, nullptr) == value) {
            break;
        }
    }
    return output + strlen(output);
}

/* format_double() would show 0.1f as 0.10000000149011612. */
char *format_float(char *output, float value)
{
    g_ascii_formatd(output, NUMBER_BUFFER_SIZE, "%.7g", value);
    if ((float)g_ascii_strtod(output, nullptr) != value) {
        g_ascii_formatd(output, NUMBER_BUFFER_SIZE, "%.9g", value);
    }
    return output + strlen(output);
}

const char *format_number_text(char *buffer, char *(*format)(char *, uint64_t), uint64_t value)
{
    *format(buffer, value) = '\0';
    return buffer;
}

const char *format_percent_text(char *buffer, double share)
{
    *format_percent(buffer, share) = '\0';
    return buffer;
}
