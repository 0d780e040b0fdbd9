/* Records the extremes of each integer type as an argument and as a counter, and prints them. */
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <ucsprof/profile.h>

#define RECORD(name, expected, value)     \
    do {                                  \
        UCS_PROFILE_ARG(name, value);     \
        UCS_PROFILE_COUNTER(name, value); \
        puts(name " " #expected);         \
    } while (0)

enum large : unsigned long long {
    LARGEST = ULLONG_MAX
};
enum small : signed char {
    SMALLEST = SCHAR_MIN
};

int main(void)
{
    struct {
        int narrow : 3;
        unsigned full : 32;
        long long wide : 40;
        unsigned long long widest : 63;
    } fields = {-4, UINT_MAX, -(1LL << 39), LLONG_MAX};
    enum large large = LARGEST;
    enum small small = SMALLEST;
    UCS_PROFILE_FUNCTION();

    RECORD("bool", 1, true);
    RECORD("char", 65, (char)'A');
    RECORD("signed_char", -128, (signed char)SCHAR_MIN);
    RECORD("unsigned_char", 255, (unsigned char)UCHAR_MAX);
    RECORD("short", -32768, (short)SHRT_MIN);
    RECORD("unsigned", 4294967295, UINT_MAX);
    RECORD("long_long", -9223372036854775808, LLONG_MIN);
    RECORD("above_double", 9007199254740993, (1LL << 53) + 1);
    RECORD("unsigned_long_long", 18446744073709551615, ULLONG_MAX);
    RECORD("large_enum", 18446744073709551615, large);
    RECORD("small_enum", -128, small);
    RECORD("narrow_field", -4, fields.narrow);
    RECORD("full_field", 4294967295, fields.full);
    RECORD("wide_field", -549755813888, fields.wide);
    RECORD("widest_field", 9223372036854775807, fields.widest);
    RECORD("int128_low", -9223372036854775807, (__int128)LLONG_MIN + 1);
    RECORD("int128_high", 18446744073709551615, (__int128)ULLONG_MAX);
    RECORD("uint128", 18446744073709551614, (unsigned __int128)ULLONG_MAX - 1);
    RECORD("int128_as_double", -1267650600228229401496703205376, -((__int128)1 << 100));
#if !defined(__cplusplus) && defined(__BITINT_MAXWIDTH__)
    RECORD("bit_int", -4, (_BitInt(3)) - 4);
    RECORD("wide_bit_int", 18446744073709551615, (unsigned _BitInt(64))ULLONG_MAX);
#endif
    return 0;
}
