/* The macros in the contexts that C and C++ share. Each site is hit once. */
#include "check.h"

UCS_PROFILE_DOMAIN("first_file");

inline int add_one(int value)
{
    UCS_PROFILE_FUNCTION();
    return value + 1;
}
#ifndef __cplusplus
extern int add_one(int value);
#endif

/* In a unity build, a second file begins here. */
UCS_PROFILE_DOMAIN("second_file");

static UCS_PROFILE_FUNC_VOID(check_own_name, ())
{
    static const char *const stored = __func__;

    CHECK(strcmp(stored, "check_own_name") == 0 && strcmp(__FUNCTION__, stored) == 0);
    CHECK(sizeof(__func__) == sizeof("check_own_name"));
}

static int constructor_count;

__attribute__((constructor)) static UCS_PROFILE_FUNC_VOID(construct, ())
{
    constructor_count++;
}

__attribute__((noreturn)) static UCS_PROFILE_FUNC_VOID(leave, (status), int status)
{
    exit(status);
}

#ifdef __x86_64__
#include <immintrin.h>
#define NEEDS_TARGET(value) (int)_mm_crc32_u8(0, value)
#define TARGET              __attribute__((target("sse4.2")))
#else
#define NEEDS_TARGET(value) (value)
#define TARGET
#endif

static UCS_PROFILE_FUNC(TARGET int, attribute_in_type, (value), unsigned char value)
{
    return NEEDS_TARGET(value);
}

#if !defined(__clang__) && !defined(__cplusplus)
TARGET static UCS_PROFILE_FUNC(int, attribute_before, (value), unsigned char value)
{
#else
TARGET static int attribute_before(unsigned char value)
{
    UCS_PROFILE_FUNCTION();
#endif
    return NEEDS_TARGET(value);
}

static int sum_with_pragmas(void)
{
    int sum = 0;

    // clang-format off
    UCS_PROFILE_CODE("pragma_in_code", _Pragma("GCC unroll 2") for (int i = 0; i < 4; i++) sum++);
    // clang-format on
#ifdef _OPENMP
#pragma omp parallel for default(none) reduction(+ : sum) num_threads(2)
#endif
    for (int i = 0; i < 1; i++) {
        UCS_PROFILE_SCOPE("in_parallel_loop");
        UCS_PROFILE_SAMPLE("parallel_sample");
        UCS_PROFILE_ARG("index", i);
        UCS_PROFILE_VOLUME(1);
        sum += UCS_PROFILE_NAMED_CALL("parallel_call", abs, -1);
    }
#ifdef _OPENMP
#pragma omp parallel default(none) shared(sum) num_threads(1)
#endif
    UCS_PROFILE_CODE ("parallel_block") {
        sum++;
    }
    return sum;
}

static int jump_over_block(int skip)
{
    if (skip) {
        goto out;
    }
    UCS_PROFILE_CODE ("not_skipped") {
    }
out:
    return skip;
}

int main(int argc, char **argv)
{
    (void)argv;
    if (argc > 1) {
        leave(1);
    }
    CHECK(add_one(1) == 2 && constructor_count == 1);
    check_own_name();
    CHECK(strcmp(__func__, "main") == 0 && sizeof(__func__) == sizeof("main"));
    CHECK(attribute_in_type(0) == 0 && attribute_before(0) == 0);
    CHECK(sum_with_pragmas() == 6);
    CHECK(jump_over_block(0) + jump_over_block(1) == 1);
    return 0;
}
