/* Formats numbers. Each format_ function writes to `output`, which must have NUMBER_BUFFER_SIZE
 * bytes, and returns the end of the text. It adds no terminator. */
#ifndef UCSPROF_TEXT_NUMBER_FORMAT_H
#define UCSPROF_TEXT_NUMBER_FORMAT_H

#include <stdint.h>

constexpr int NUMBER_BUFFER_SIZE = 48;

char *format_integer(char *output, uint64_t value);
char *format_signed(char *output, int64_t value);
char *format_hex(char *output, uint64_t value);    /* 0x1f */
char *format_count(char *output, uint64_t value);  /* 1,234,567 */
char *format_duration(char *output, uint64_t ns);  /* 18 ns, 1.23 us, 45.6 ms, 789 s */
char *format_timestamp(char *output, uint64_t ns); /* 1.234567890 s */
char *format_bytes(char *output, uint64_t bytes);  /* 512 B, 1.50 KiB */
char *format_percent(char *output, double share);  /* 12.3% */
char *format_double(char *output, double value);   /* 15 to 17 digits: enough to round-trip */
char *format_float(char *output, float value);     /* the same for single precision */

/* Writes value / 10^decimals with that many decimals. `decimals` is at most 9. */
char *format_fixed(char *output, uint64_t value, unsigned decimals);

/* Terminated strings for use in messages. Each is valid until the end of the enclosing block. */
#define COUNT_TEXT(value)   NUMBER_TEXT(format_count, value)
#define DURATION_TEXT(ns)   NUMBER_TEXT(format_duration, ns)
#define TIMESTAMP_TEXT(ns)  NUMBER_TEXT(format_timestamp, ns)
#define BYTES_TEXT(bytes)   NUMBER_TEXT(format_bytes, bytes)
#define PERCENT_TEXT(share) format_percent_text((char[NUMBER_BUFFER_SIZE]){}, share)

#define NUMBER_TEXT(format, value) format_number_text((char[NUMBER_BUFFER_SIZE]){}, format, value)

const char *format_number_text(char *buffer, char *(*format)(char *, uint64_t), uint64_t value);
const char *format_percent_text(char *buffer, double share);

static inline const char *get_plural_suffix(uint64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
