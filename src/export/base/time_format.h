/* Formats the times of consecutive events, whose leading digits rarely change. */
#ifndef UCSPROF_EXPORT_BASE_TIME_FORMAT_H
#define UCSPROF_EXPORT_BASE_TIME_FORMAT_H

#include "text/number_format.h"

#include <glib.h>
#include <string.h>

/* The digits of the latest time's whole milliseconds. Starts as all zero. */
typedef struct {
    uint64_t milliseconds;
    size_t size;
    char digits[NUMBER_BUFFER_SIZE];
} time_cache_t;

static inline char *format_three_digits(char *at, uint32_t value)
{
    at[0] = (char)('0' + value / 100);
    at[1] = (char)('0' + value / 10 % 10);
    at[2] = (char)('0' + value % 10);
    return at + 3;
}

/* Writes `ns` as an integer, or as microseconds with three decimals, and returns the end. `at` must
 * have NUMBER_BUFFER_SIZE bytes. */
static inline char *format_cached_time(time_cache_t *cache, char *at, uint64_t ns,
                                       bool as_microseconds)
{
    constexpr size_t max_digits = 16; /* of 2^64 ns in milliseconds, rounded up */
    uint64_t milliseconds = ns / 1'000'000;
    uint32_t remainder = (uint32_t)(ns % 1'000'000);

    if (G_UNLIKELY(milliseconds == 0)) {
        return as_microseconds ? format_fixed(at, ns, 3) : format_integer(at, ns);
    }
    if (G_UNLIKELY(milliseconds != cache->milliseconds)) {
        cache->milliseconds = milliseconds;
        cache->size = (size_t)(format_integer(cache->digits, milliseconds) - cache->digits);
    }
    memcpy(at, cache->digits, max_digits);
    at = format_three_digits(at + cache->size, remainder / 1000);
    *at = '.';
    return format_three_digits(at + as_microseconds, remainder % 1000);
}

#endif
