/* The wrappers of libgomp's entry points. libgomp has no tool interface. */
#include "adapters/openmp/gomp_runtime.h"
#include "adapters/openmp/gomp_tasks.h"
#include "adapters/openmp/team.h"

#define CALLER get_call_address(__builtin_return_address(0))

/* A wrapper forwards as words, which need not be the types that the runtime declares. */
#define DEFINE_WRAPPER(name, count)                 \
    ADAPTER_EXPORT word_t name(PARAMETERS_##count); \
    [[gnu::no_sanitize("undefined")]] word_t name(PARAMETERS_##count)

static bool is_recorded(const gomp_t *runtime)
{
    return !runtime->has_ompt && adapter_is_enabled();
}

/* --- Parallel regions --- */

ADAPTER_INLINE void run_member(team_t *team, construct_t construct)
{
    const gomp_t *runtime = gomp_thread_runtime = team->body.runtime;
    uint32_t index = (uint32_t)runtime->get_thread_num();

    member_begin(team, index, index == 0 ? (uint32_t)runtime->get_num_threads() : 0);
    if (construct != CONSTRUCT_PARALLEL) {
        member_begin_worksharing(construct, team->address);
    }
    team->body.function(team->body.argument);
    member_join();
}

static void run_parallel(void *team)
{
    run_member(team, CONSTRUCT_PARALLEL);
}

static void run_parallel_loop(void *team)
{
    run_member(team, CONSTRUCT_LOOP);
}

static void run_parallel_sections(void *team)
{
    run_member(team, CONSTRUCT_SECTIONS);
}

/* Begins a region, and replaces *function and *argument. `thread_count` is 0 for the default.
 * Returns nullptr if the region is not recorded. */
ADAPTER_INLINE team_t *begin_region(const gomp_t *runtime, construct_t construct, word_t *function,
                                    word_t *argument, uint32_t thread_count)
{
    team_t *team = is_recorded(runtime)
                       ? team_begin((const void *)*function,
                                    thread_count ?: (uint32_t)runtime->get_max_threads())
                       : nullptr;

    if (team != nullptr) {
        STORE_IF_CHANGED(team->body.function, (void (*)(void *))(*function));
        STORE_IF_CHANGED(team->body.argument, (void *)*argument);
        STORE_IF_CHANGED(team->body.runtime, runtime);
        *function = (word_t)(construct == CONSTRUCT_LOOP       ? run_parallel_loop
                             : construct == CONSTRUCT_SECTIONS ? run_parallel_sections
                                                               : run_parallel);
        *argument = (word_t)team;
    }
    return team;
}

#define DEFINE_REGION(name, count, construct)                                             \
    DEFINE_WRAPPER(name, count)                                                           \
    {                                                                                     \
        const gomp_t *runtime = gomp_find_runtime((const void *)word1);                   \
        team_t *team = begin_region(runtime, construct, &word1, &word2, (uint32_t)word3); \
        word_t result;                                                                    \
                                                                                          \
        if (team == nullptr) {                                                            \
            return runtime->name(ARGUMENTS_##count);                                      \
        }                                                                                 \
        if (offsetof(gomp_t, name) == offsetof(gomp_t, GOMP_parallel_reductions)) {       \
            team->body.reductions = *(void **)team->body.argument;                        \
        }                                                                                 \
        result = runtime->name(ARGUMENTS_##count);                                        \
        team_end();                                                                       \
        return result;                                                                    \
    }

GOMP_REGIONS(DEFINE_REGION)

/* --- Loops and sections. GCC compiles a plain static loop to no call at all. --- */

#define DEFINE_WORKSHARING_START(name, count, construct)   \
    DEFINE_WRAPPER(name, count)                            \
    {                                                      \
        const gomp_t *runtime = gomp_find_runtime(CALLER); \
                                                           \
        if (is_recorded(runtime)) {                        \
            member_begin_worksharing(construct, CALLER);   \
        }                                                  \
        return runtime->name(ARGUMENTS_##count);           \
    }

GOMP_WORKSHARING_STARTS(DEFINE_WORKSHARING_START)

#define DEFINE_NOWAIT_END(name, count)                     \
    DEFINE_WRAPPER(name, count)                            \
    {                                                      \
        const gomp_t *runtime = gomp_find_runtime(CALLER); \
                                                           \
        if (!runtime->has_ompt) {                          \
            member_end_worksharing();                      \
        }                                                  \
        return runtime->name(ARGUMENTS_##count);           \
    }

GOMP_NOWAIT_ENDS(DEFINE_NOWAIT_END)

/* --- Waits --- */

/* The linker defines these: the bounds of this library's code. */
[[gnu::visibility("hidden")]] extern const char __ehdr_start[], __etext[];

/* A tail call from the body of a region or a task returns to this library. Such a wait gets the
 * location of its region. */
static const void *locate_wait(const void *address)
{
    if ((uintptr_t)address < (uintptr_t)__ehdr_start || (uintptr_t)address >= (uintptr_t)__etext) {
        return address;
    }
    return current_member.team ? current_member.team->address : nullptr;
}

/* Returns the site that it has entered, or nullptr if the wait is not recorded. */
static ucsprof_site_t *begin_wait(const gomp_t *runtime, construct_t construct, const void *address)
{
    ucsprof_site_t *site;

    if (construct == CONSTRUCT_LOCK_WAIT ? !adapter_is_enabled() : !is_recorded(runtime)) {
        return nullptr;
    }
    if (construct == CONSTRUCT_BARRIER_WAIT) {
        member_end_worksharing();
    }
    site = construct_get_site(construct, locate_wait(address));
    ucsprof_enter(site);
    return site;
}

#define DEFINE_WAIT(name, count, construct)                            \
    DEFINE_WRAPPER(name, count)                                        \
    {                                                                  \
        const gomp_t *runtime = gomp_find_runtime(CALLER);             \
        ucsprof_site_t *site = begin_wait(runtime, construct, CALLER); \
        word_t result;                                                 \
                                                                       \
        if (site == nullptr) {                                         \
            return runtime->name(ARGUMENTS_##count);                   \
        }                                                              \
        result = runtime->name(ARGUMENTS_##count);                     \
        ucsprof_leave(site);                                           \
        return result;                                                 \
    }

GOMP_WAITS(DEFINE_WAIT)

/* --- Tasks --- */

#define DEFINE_TASK(name, count)                                        \
    DEFINE_WRAPPER(name, count)                                         \
    {                                                                   \
        const gomp_t *runtime = gomp_find_runtime((const void *)word1); \
                                                                        \
        if (is_recorded(runtime)) {                                     \
            word1 = (word_t)task_get_thunk((task_function_t *)word1);   \
        }                                                               \
        return runtime->name(ARGUMENTS_##count);                        \
    }

GOMP_TASKS(DEFINE_TASK)
