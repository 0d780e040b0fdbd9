/* Which rule of a filter applies to a site. */
#include "common/filter.h"
#include "unit.h"

#include <string.h>

/* For the site "poll_queue" in the domain "net". */
static const struct {
    const char *patterns;
    ucsprof_filter_action_t action;
} examples[] = {
    {"", UCSPROF_FILTER_ON},
    {"-other", UCSPROF_FILTER_ON},
    {"+other", UCSPROF_FILTER_ON},
    {"other", UCSPROF_FILTER_OFF},
    {"other, NET", UCSPROF_FILTER_ON},
    {"poll", UCSPROF_FILTER_OFF},
    {" - Poll* ", UCSPROF_FILTER_OFF},
    {"!net", UCSPROF_FILTER_OFF},
    {"other; poll*", UCSPROF_FILTER_ON},
    {"^other", UCSPROF_FILTER_ON},
    {"^poll*", UCSPROF_FILTER_OFF},
    {"^other,more", UCSPROF_FILTER_ON},
    {"^other,net", UCSPROF_FILTER_OFF},
    {"net,^other", UCSPROF_FILTER_ON},
    {"^net,+poll*", UCSPROF_FILTER_ON},
    {"net = Off_Tree", UCSPROF_FILTER_OFF_TREE},
    {"-*,net=alone", UCSPROF_FILTER_ALONE},
    {"-net,p*=force", UCSPROF_FILTER_FORCE},
    {"-poll*,+poll_q*", UCSPROF_FILTER_ON},
    {"+poll_q*,-poll*", UCSPROF_FILTER_ON},
    {"-poll_queue*,poll_queue=on", UCSPROF_FILTER_ON},
    {"-poll_queue,+poll_queue", UCSPROF_FILTER_OFF},
    {"+poll_queue,-poll_queue", UCSPROF_FILTER_OFF},
};

START_TEST(the_best_matching_rule_applies)
{
    ck_assert(ucsprof_filter_is_valid(examples[_i].patterns));
    ck_assert_int_eq(ucsprof_filter_get_action(examples[_i].patterns, "poll_queue", "net", false),
                     examples[_i].action);
}
END_TEST

/* For a site in the domain "net". */
static const struct {
    const char *patterns;
    bool is_default_off;
    bool disables_all;
} name_independent_examples[] = {
    {"-*", false, true},      {"-poll,-**", false, true}, {"^n?t,poll", false, true},
    {"", true, true},         {"-poll", true, true},      {"", false, false},
    {"-poll*", false, false}, {"-?*", false, true},       {"other", false, false},
    {"+poll", true, false},   {"-*,+poll", false, false}, {"-*,poll=off-tree", false, false},
};

START_TEST(only_rules_that_switch_off_can_disable_all_names)
{
    ck_assert_int_eq(
        ucsprof_filter_disables_all_names(name_independent_examples[_i].patterns, "net",
                                          name_independent_examples[_i].is_default_off),
        name_independent_examples[_i].disables_all);
}
END_TEST

START_TEST(invalid_filters_are_rejected)
{
    static char large[UCSPROF_FILTER_MAX + 1];

    ck_assert(!ucsprof_filter_is_valid("a,b=maybe"));
    ck_assert(!ucsprof_filter_is_valid("a="));
    ck_assert(!ucsprof_filter_is_valid("=off"));
    ck_assert(!ucsprof_filter_is_valid("a,-"));
    ck_assert(!ucsprof_filter_is_valid("^"));
    memset(large, 'a', UCSPROF_FILTER_MAX);
    ck_assert(!ucsprof_filter_is_valid(large));
    ck_assert(ucsprof_filter_is_valid(large + 1));
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, the_best_matching_rule_applies, 0,
                        sizeof(examples) / sizeof(*examples));
    tcase_add_loop_test(tests, only_rules_that_switch_off_can_disable_all_names, 0,
                        sizeof(name_independent_examples) / sizeof(*name_independent_examples));
    tcase_add_test(tests, invalid_filters_are_rejected);
}
