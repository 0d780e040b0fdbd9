/* A chain of scopes in the domain "net", for filters that are set before and while it runs. */
#include "cases.h"

UCS_PROFILE_DOMAIN("net");

void plugin_run(void);

static const char *filter_in_leaf;

static void leaf(void)
{
    UCS_PROFILE_SCOPE("leaf");
    UCS_PROFILE_SAMPLE("sample");
    if (filter_in_leaf != nullptr) {
        REQUIRE(ucsprof_filter(filter_in_leaf) == 0);
    }
}

static void record_chain(void)
{
    UCS_PROFILE_SCOPE("top");
    UCS_PROFILE_CODE ("middle", leaf())
        ;
    plugin_run();
}

static void record_paired_chain(void)
{
    UCS_PROFILE_SCOPE_BEGIN();
    UCS_PROFILE_SCOPE_BEGIN();
    leaf();
    UCS_PROFILE_SCOPE_END("middle");
    plugin_run();
    UCS_PROFILE_SCOPE_END("top");
}

CASE(once)
{
    argument_is(0, "pairs") ? record_paired_chain() : record_chain();
}

/* Goes from each filter to each other while all scopes are open, then runs unfiltered. */
CASE(switched)
{
    for (char **from = arguments + 1; *from != nullptr; from++) {
        for (char **to = arguments + 1; *to != nullptr; to++) {
            REQUIRE(ucsprof_filter(*from) == 0);
            filter_in_leaf = *to;
            once();
            filter_in_leaf = nullptr;
            REQUIRE(ucsprof_filter("") == 0);
            UCS_PROFILE_CODE ("check", once())
                ;
        }
    }
    REQUIRE(ucsprof_filter("top=sideways") == -EINVAL);
}

static unsigned change_round_count;

/* Disabled chains are so fast that a fixed number could all fall between two changes. */
static void *run_chains(void *unused)
{
    uint64_t count = 0;

    for (; count < 20000 || __atomic_load_n(&change_round_count, __ATOMIC_RELAXED) < 3; count++) {
        record_chain();
        record_paired_chain();
    }
    report_value("chains", 2 * count);
    return unused;
}

static void *change_filters(void *unused)
{
    while (!is_stopped()) {
        for (char **filter = arguments; *filter != nullptr; filter++) {
            REQUIRE(ucsprof_filter(*filter) == 0);
            usleep(10);
            ucsprof_pause();
            ucsprof_resume();
        }
        __atomic_fetch_add(&change_round_count, 1, __ATOMIC_RELAXED);
    }
    return unused;
}

CASE(concurrent_changes)
{
    pthread_t thread;

    record_chain();
    thread = start_thread(change_filters, 0);
    run_threads(run_chains, 2);
    stop_and_join(thread);
}
