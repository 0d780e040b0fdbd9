/* Lists, words, patterns and quantities in settings. */
#include "common/text.h"
#include "unit.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#define REJECTED UINT64_MAX

typedef struct {
    const char *text;
    uint64_t value;
} example_t;

static void check_examples(bool (*parse)(ucsprof_text_t, uint64_t *), const example_t *example)
{
    for (; example->text != nullptr; example++) {
        uint64_t value = 0;

        value = parse(ucsprof_text_from_string(example->text), &value) ? value : REJECTED;
        ck_assert_msg(value == example->value, "'%s' gave %ju", example->text, (uintmax_t)value);
    }
}

static bool text_equals(ucsprof_text_t text, const char *string)
{
    return text.size == strlen(string) && memcmp(text.data, string, text.size) == 0;
}

START_TEST(sizes_accept_any_spelling_of_a_unit)
{
    static const example_t examples[] = {{"65536", 65536},
                                         {"4m", 4'194'304},
                                         {"4M", 4'194'304},
                                         {"4mb", 4'194'304},
                                         {" 4 MiB\n", 4'194'304},
                                         {"1.5GB", 1'610'612'736},
                                         {".5k", 512},
                                         {"2T", 2'199'023'255'552},
                                         {"100 bytes", 100},
                                         {"", REJECTED},
                                         {"m", REJECTED},
                                         {"-1", REJECTED},
                                         {"4 m b", REJECTED},
                                         {"1.2.3", REJECTED},
                                         {"4mx", REJECTED},
                                         {"99999999t", REJECTED},
                                         {"1e6", REJECTED},
                                         {"1,000", REJECTED},
                                         {nullptr, 0}};

    check_examples(ucsprof_text_to_bytes, examples);
}
END_TEST

START_TEST(durations_need_a_unit)
{
    static const example_t examples[] = {{"5ms", 5'000'000},
                                         {"250 US", 250000},
                                         {"250\302\265s", 250000},
                                         {"1.5s", 1'500'000'000},
                                         {"7 nsec", 7},
                                         {"0.29 msec", 290000},
                                         {"2min", 120'000'000'000},
                                         {"1h", 3'600'000'000'000},
                                         {"1 second", 1'000'000'000},
                                         {"3 microseconds", 3000},
                                         {"5", REJECTED},
                                         {"ms", REJECTED},
                                         {"5 parsecs", REJECTED},
                                         {nullptr, 0}};

    check_examples(ucsprof_text_to_ns, examples);
}
END_TEST

START_TEST(lists_skip_spaces_and_empty_items)
{
    ucsprof_text_t list = ucsprof_text_from_string(" ,one two ,,\tthree;, ");
    ucsprof_text_t item;
    ucsprof_text_t right;

    ck_assert(ucsprof_text_next(&list, ",;", &item) && text_equals(item, "one two"));
    ck_assert(ucsprof_text_next(&list, ",;", &item) && text_equals(item, "three"));
    ck_assert(!ucsprof_text_next(&list, ",;", &item));
    ck_assert(ucsprof_text_split(ucsprof_text_from_string("a->b > 5"), '>', &item, &right));
    ck_assert(text_equals(item, "a->b") && text_equals(right, "5"));
    ck_assert(!ucsprof_text_split(ucsprof_text_from_string(nullptr), '>', &item, &right));
}
END_TEST

START_TEST(words_match_whole_in_any_case)
{
    static const char *const words[] = {"off", "off-tree", nullptr};

    ck_assert_int_eq(ucsprof_text_find(ucsprof_text_from_string("OFF"), words), 0);
    ck_assert_int_eq(ucsprof_text_find(ucsprof_text_from_string("Off_Tree"), words), 1);
    ck_assert_int_eq(ucsprof_text_find(ucsprof_text_from_string("of"), words), -1);
    ck_assert_int_eq(ucsprof_text_find(ucsprof_text_from_string("offs"), words), -1);
}
END_TEST

static void generate_text(char text[8], const char *letters, unsigned *seed)
{
    memset(text, 0, 8);
    for (int size = rand_r(seed) % 8; size > 0; size--) {
        *text++ = letters[(size_t)rand_r(seed) % strlen(letters)];
    }
}

START_TEST(patterns_agree_with_fnmatch)
{
    unsigned seed = 1;
    char pattern[8];
    char name[8];

    for (int i = 0; i < 200000; i++) {
        generate_text(pattern, "aAb**?", &seed);
        generate_text(name, "aaBb*", &seed);
        if (ucsprof_text_matches(ucsprof_text_from_string(pattern), name) !=
            (fnmatch(pattern, name, FNM_CASEFOLD) == 0)) {
            ck_abort_msg("'%s' against '%s'", pattern, name);
        }
    }
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_test(tests, sizes_accept_any_spelling_of_a_unit);
    tcase_add_test(tests, durations_need_a_unit);
    tcase_add_test(tests, lists_skip_spaces_and_empty_items);
    tcase_add_test(tests, words_match_whole_in_any_case);
    tcase_add_test(tests, patterns_agree_with_fnmatch);
}
