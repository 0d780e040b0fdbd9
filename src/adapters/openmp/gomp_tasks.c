/* A fixed set of thunks, which task functions claim by hash. */
#include "adapters/openmp/gomp_tasks.h"

#include "adapters/openmp/team.h"

constexpr unsigned THUNK_COUNT = 1024;

/* The function of each thunk, or nullptr. An element is set once. */
static task_function_t *functions[THUNK_COUNT];

[[gnu::noinline]] static void run_task(void *argument, unsigned index)
{
    task_function_t *function = __atomic_load_n(&functions[index], __ATOMIC_RELAXED);
    uint32_t depth = current_member.task_depth;

    member_begin_task(construct_get_site(CONSTRUCT_TASK, (const void *)function));
    function(argument);
    member_end_tasks(depth);
}

/* Calls X() with each index below THUNK_COUNT, as an octal literal. */
#define FOR_8(X, n) X(n##0) X(n##1) X(n##2) X(n##3) X(n##4) X(n##5) X(n##6) X(n##7)
// clang-format off
#define FOR_64(X, n)                                            \
    FOR_8(X, n##0) FOR_8(X, n##1) FOR_8(X, n##2) FOR_8(X, n##3) \
    FOR_8(X, n##4) FOR_8(X, n##5) FOR_8(X, n##6) FOR_8(X, n##7)
#define FOR_512(X, n)                                               \
    FOR_64(X, n##0) FOR_64(X, n##1) FOR_64(X, n##2) FOR_64(X, n##3) \
    FOR_64(X, n##4) FOR_64(X, n##5) FOR_64(X, n##6) FOR_64(X, n##7)
// clang-format on
#define FOR_EACH_THUNK(X) FOR_512(X, 00) FOR_512(X, 01)

#define DEFINE_THUNK(index)                      \
    static void run_task_##index(void *argument) \
    {                                            \
        run_task(argument, index);               \
    }
#define LIST_THUNK(index) run_task_##index,

FOR_EACH_THUNK(DEFINE_THUNK)

static task_function_t *const thunks[] = {FOR_EACH_THUNK(LIST_THUNK)};
static_assert(sizeof(thunks) == sizeof(functions));

task_function_t *task_get_thunk(task_function_t *function)
{
    static bool has_warned;
    uint64_t hash = (uintptr_t)function * UINT64_C(0x9e3779b97f4a7c15) >> 32;

    for (unsigned i = 0; i < THUNK_COUNT; i++) {
        size_t index = (hash + i) % THUNK_COUNT;
        task_function_t *owner = __atomic_load_n(&functions[index], __ATOMIC_RELAXED);

        if ((owner == nullptr &&
             __atomic_compare_exchange_n(&functions[index], &owner, function, false,
                                         __ATOMIC_RELAXED, __ATOMIC_RELAXED)) ||
            owner == function) {
            return thunks[index];
        }
    }
    if (!__atomic_exchange_n(&has_warned, true, __ATOMIC_RELAXED)) {
        adapter_warn("further task constructs are not recorded",
                     "their number reached the limit of 1024");
    }
    return function;
}
