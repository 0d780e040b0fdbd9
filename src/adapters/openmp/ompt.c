/* The OMPT tool, for LLVM's runtime. gomp.c records omp_set_lock() for this runtime too, because
 * older releases report omp_test_lock() as the start of a wait that may never end. */
#include "adapters/openmp/ompt_abi.h"
#include "adapters/openmp/team.h"

/* --- Parallel regions --- */

static void on_parallel_begin(ompt_data_t *, const void *, ompt_data_t *parallel,
                              unsigned requested_size, int flags, const void *return_address)
{
    parallel->pointer = flags & OMPT_PARALLEL_LEAGUE
                            ? nullptr
                            : team_begin(get_call_address(return_address), requested_size);
    current_member.unrecorded_depth += parallel->pointer == nullptr;
}

static void on_parallel_end(ompt_data_t *, ompt_data_t *, int, const void *)
{
    if (current_member.unrecorded_depth > 0) {
        current_member.unrecorded_depth--;
    } else {
        team_end();
    }
}

/* A worker gets the end only when it is woken for its next region. It has joined by then. */
static void on_implicit_task(int endpoint, ompt_data_t *parallel, ompt_data_t *task, unsigned size,
                             unsigned index, int flags)
{
    if (endpoint == OMPT_SCOPE_BEGIN) {
        task->value = 0;
        if (flags & OMPT_TASK_IMPLICIT && parallel != nullptr && parallel->pointer != nullptr) {
            member_begin(parallel->pointer, index, size);
        }
    } else if (current_member.unrecorded_depth == 0) {
        member_join();
        current_member = (member_t){};
    }
}

static void on_work(int kind, int endpoint, ompt_data_t *, ompt_data_t *, uint64_t,
                    const void *return_address)
{
    bool is_loop =
        kind == OMPT_WORK_LOOP || (kind >= OMPT_WORK_LOOP_STATIC && kind <= OMPT_WORK_LOOP_OTHER);

    if (!is_loop && kind != OMPT_WORK_SECTIONS) {
        return;
    }
    if (endpoint == OMPT_SCOPE_BEGIN) {
        member_begin_worksharing(is_loop ? CONSTRUCT_LOOP : CONSTRUCT_SECTIONS,
                                 get_call_address(return_address));
    } else {
        member_end_worksharing();
    }
}

/* --- Tasks --- */

/* A task's data is its site while it is not running, and 0 if it is not recorded. While it runs,
 * its depth among the thread's open tasks, from 1, is in the bits above the site's address. */
constexpr int TASK_DEPTH_SHIFT = 48;
constexpr uint32_t MAX_TASK_DEPTH = UINT16_MAX;

static uint32_t get_task_depth(const ompt_data_t *task)
{
    return task ? (uint32_t)(task->value >> TASK_DEPTH_SHIFT) : 0;
}

static void set_task_depth(ompt_data_t *task, uint32_t depth)
{
    task->value = (task->value & ((UINT64_C(1) << TASK_DEPTH_SHIFT) - 1)) | (uint64_t)depth
                                                                                << TASK_DEPTH_SHIFT;
}

static void on_task_create(ompt_data_t *, const void *, ompt_data_t *task, int flags, int,
                           const void *return_address)
{
    task->value =
        flags & OMPT_TASK_EXPLICIT
            ? (uintptr_t)construct_get_site(CONSTRUCT_TASK, get_call_address(return_address))
            : 0;
}

/* A switch either starts `next` inside `prior`, or suspends the untied `prior` and returns to
 * `next`, which is then an implicit or a running task. */
static void on_task_schedule(ompt_data_t *prior, int status, ompt_data_t *next)
{
    bool is_switch = status == OMPT_STATUS_SWITCH || status == OMPT_STATUS_YIELD;

    if (is_switch && next != nullptr && next->value != 0 && get_task_depth(next) == 0) {
        if (current_member.task_depth < MAX_TASK_DEPTH) {
            member_begin_task((ucsprof_site_t *)(uintptr_t)next->value);
            set_task_depth(next, current_member.task_depth);
        }
    } else if ((is_switch || status == OMPT_STATUS_COMPLETE || status == OMPT_STATUS_CANCEL ||
                status == OMPT_STATUS_DETACH) &&
               get_task_depth(prior) > 0) {
        member_end_tasks(get_task_depth(prior) - 1);
        set_task_depth(prior, 0);
    }
}

/* --- Waits --- */

/* Older runtimes tell the final barrier only by its address: that of the region on the primary
 * thread, and none on a worker. */
static bool is_final_barrier(int kind, const void *address)
{
    const team_t *team = current_member.team;

    return kind == OMPT_SYNC_BARRIER_PARALLEL || kind == OMPT_SYNC_BARRIER_TEAMS ||
           (kind == OMPT_SYNC_BARRIER_IMPLICIT &&
            (address == nullptr || (team != nullptr && address == team->address)));
}

static void on_sync_wait(int kind, int endpoint, ompt_data_t *, ompt_data_t *,
                         const void *return_address)
{
    const void *address = get_call_address(return_address);

    if (kind == OMPT_SYNC_TASKWAIT || kind == OMPT_SYNC_TASKGROUP) {
        if (endpoint == OMPT_SCOPE_BEGIN) {
            ucsprof_enter(construct_get_site(CONSTRUCT_TASK_WAIT, address));
        } else {
            ucsprof_leave(nullptr);
        }
    } else if (endpoint != OMPT_SCOPE_BEGIN) {
        if (current_member.is_in_barrier) {
            member_end_tasks(0);
            ucsprof_leave(nullptr);
            current_member.is_in_barrier = false;
        }
    } else if (!is_final_barrier(kind, address)) {
        member_end_worksharing();
        ucsprof_enter(construct_get_site(CONSTRUCT_BARRIER_WAIT, address));
        current_member.is_in_barrier = true;
    } else if (current_member.unrecorded_depth == 0) {
        member_join();
    }
}

static bool is_recorded_mutex(int kind)
{
    return kind >= OMPT_MUTEX_CRITICAL && kind <= OMPT_MUTEX_ORDERED;
}

static void on_mutex_acquire(int kind, unsigned, unsigned, uint64_t, const void *return_address)
{
    construct_t construct = kind == OMPT_MUTEX_CRITICAL ? CONSTRUCT_CRITICAL_WAIT
                            : kind == OMPT_MUTEX_ATOMIC ? CONSTRUCT_ATOMIC_WAIT
                                                        : CONSTRUCT_ORDERED_WAIT;

    if (is_recorded_mutex(kind)) {
        ucsprof_enter(construct_get_site(construct, get_call_address(return_address)));
    }
}

static void on_mutex_acquired(int kind, uint64_t, const void *)
{
    if (is_recorded_mutex(kind)) {
        ucsprof_leave(nullptr);
    }
}

/* --- The tool --- */

static int initialize_tool(ompt_lookup_t *lookup, int, ompt_data_t *)
{
    ompt_set_callback_t *set_callback = (ompt_set_callback_t *)lookup("ompt_set_callback");

    if (set_callback == nullptr) {
        adapter_warn("OpenMP is not recorded", "the runtime has no ompt_set_callback");
        return 0;
    }
    set_callback(OMPT_CALLBACK_PARALLEL_BEGIN, (ompt_function_t *)on_parallel_begin);
    set_callback(OMPT_CALLBACK_PARALLEL_END, (ompt_function_t *)on_parallel_end);
    set_callback(OMPT_CALLBACK_IMPLICIT_TASK, (ompt_function_t *)on_implicit_task);
    set_callback(OMPT_CALLBACK_WORK, (ompt_function_t *)on_work);
    set_callback(OMPT_CALLBACK_TASK_CREATE, (ompt_function_t *)on_task_create);
    set_callback(OMPT_CALLBACK_TASK_SCHEDULE, (ompt_function_t *)on_task_schedule);
    set_callback(OMPT_CALLBACK_SYNC_REGION_WAIT, (ompt_function_t *)on_sync_wait);
    set_callback(OMPT_CALLBACK_MUTEX_ACQUIRE, (ompt_function_t *)on_mutex_acquire);
    set_callback(OMPT_CALLBACK_MUTEX_ACQUIRED, (ompt_function_t *)on_mutex_acquired);
    return 1;
}

static void finalize_tool(ompt_data_t *)
{
}

ADAPTER_EXPORT ompt_tool_t *ompt_start_tool(unsigned version, const char *runtime_name);

ompt_tool_t *ompt_start_tool(unsigned, const char *)
{
    static ompt_tool_t tool = {initialize_tool, finalize_tool, {}};

    return adapter_is_enabled() ? &tool : nullptr;
}
