/* Records ITT's nested tasks as scopes, on the thread or on its current track, and ITT's markers.
 */
#include "adapters/itt/tasks.h"

#include "adapters/itt/bindings.h"
#include "adapters/itt/control.h"
#include "adapters/itt/deferred.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

constexpr size_t MAX_TASK_COUNT = 64;

/* An open task that has an id. */
typedef struct {
    instance_key_t key;
    uint64_t depth;
    uint64_t first_serial; /* deferred_post_count when it began */
    deferred_list_t arguments;
} task_t;

/* The open tasks of a thread or a track. */
typedef struct task_stack {
    uint64_t depth;         /* also counts tasks without an id; only differences matter */
    uint64_t ignored_count; /* open tasks that began after __itt_detach() */
    size_t count;
    task_t tasks[MAX_TASK_COUNT]; /* the outermost ones, if there are more */
} task_stack_t;

typedef struct {
    task_stack_t *track_stack; /* nullptr unless the thread is on a track */
    task_stack_t own_stack;
} thread_state_t;

static thread_local thread_state_t thread;

/* Set by the first task that has an id. Until then the stacks are not needed, and thread-local
 * access, which is slow in a library that is loaded late, is avoided. */
static bool has_task_ids;

ADAPTER_INLINE task_stack_t *get_task_stack(void)
{
    /* The asm keeps the compiler from computing the thread-local address again at each use. */
    thread_state_t *state = &thread;
    __asm__("" : "+r"(state));
    return state->track_stack != nullptr ? state->track_stack : &state->own_stack;
}

/* Returns the innermost task if it is in stack->tasks, else nullptr. */
static task_t *get_current_task(task_stack_t *stack)
{
    return stack->count > 0 && stack->tasks[stack->count - 1].depth == stack->depth
               ? &stack->tasks[stack->count - 1]
               : nullptr;
}

bool itt_attach_to_task(const instance_key_t *key, ucsprof_site_t *site, itt_value_t value)
{
    task_stack_t *stack = get_task_stack();
    for (size_t index = stack->count; index-- > 0;) {
        task_t *task = &stack->tasks[index];
        if (!instance_keys_are_equal(&task->key, key)) {
            continue;
        }
        if (task->depth == stack->depth) {
            itt_record_value(site, value);
        } else if (ucsprof_is_on()) {
            deferred_list_add(&task->arguments, site, value);
        }
        return true;
    }
    return false;
}

ADAPTER_INLINE void push_task(itt_domain_t *domain, const itt_id_t *id)
{
    task_stack_t *stack = get_task_stack();
    stack->depth++;
    if (itt_id_is_null(id) || stack->count == MAX_TASK_COUNT) {
        return;
    }
    if (!__atomic_load_n(&has_task_ids, __ATOMIC_RELAXED)) {
        __atomic_store_n(&has_task_ids, true, __ATOMIC_RELAXED);
    }
    task_t *task = &stack->tasks[stack->count++];
    task->key = instance_make_key(INSTANCE_TASK, domain, id);
    task->depth = stack->depth;
    task->first_serial = __atomic_load_n(&deferred_post_count, __ATOMIC_RELAXED);
}

static void begin_task(itt_domain_t *domain, itt_id_t id, itt_id_t, itt_string_t *name)
{
    if (itt_is_collecting()) {
        if (__atomic_load_n(&has_task_ids, __ATOMIC_RELAXED) || !itt_id_is_null(&id)) {
            push_task(domain, &id);
        }
        ucsprof_enter(itt_get_site(UCS_PROFILE_TYPE_SCOPE, domain, name));
    } else if (adapter_is_enabled()) {
        get_task_stack()->ignored_count++;
    }
}

const char *itt_get_function_name(void *function, char buffer[static ITT_FUNCTION_NAME_SIZE])
{
    Dl_info info;
    if (!itt_is_collecting() || dladdr(function, &info) == 0) {
        return "unnamed";
    }
    snprintf(buffer, ITT_FUNCTION_NAME_SIZE, "%s+%#tx", basename(info.dli_fname),
             (char *)function - (char *)info.dli_fbase);
    return info.dli_saddr == function ? info.dli_sname : buffer;
}

static void begin_function_task(itt_domain_t *domain, itt_id_t id, itt_id_t parent, void *function)
{
    char buffer[ITT_FUNCTION_NAME_SIZE];
    begin_task(domain, id, parent,
               &(itt_string_t){.text = itt_get_function_name(function, buffer)});
}

/* A task's own list is empty when it ends: it was recorded when the task's last child ended. */
[[gnu::noinline]] static void pop_task(void)
{
    task_stack_t *stack = get_task_stack();
    if (stack->ignored_count > 0) {
        stack->ignored_count--;
        return;
    }
    task_t *task = get_current_task(stack);
    if (task != nullptr) {
        if (task->first_serial != __atomic_load_n(&deferred_post_count, __ATOMIC_RELAXED)) {
            deferred_record_posted(&task->key, task->first_serial);
        }
        stack->count--;
    }
    stack->depth--;
    ucsprof_leave(nullptr);
    task = get_current_task(stack);
    if (task != nullptr && task->arguments.count > 0) {
        deferred_list_record(&task->arguments);
    }
}

static void end_task(itt_domain_t *)
{
    if (itt_is_collecting() && !__atomic_load_n(&has_task_ids, __ATOMIC_RELAXED)) {
        ucsprof_leave(nullptr);
    } else if (adapter_is_enabled()) {
        pop_task();
    }
}

/* If another thread is on `track`, this one records as itself, not on the track that it leaves. */
static void set_track(itt_object_t *track)
{
    thread.track_stack = nullptr;
    if (track == nullptr || ucsprof_track_switch(track->track.handle) != 0) {
        ucsprof_track_switch(nullptr);
    } else if (adapter_is_enabled()) {
        if (track->track.tasks == nullptr) {
            int saved_errno = adapter_enter_internal();
            track->track.tasks = calloc(1, sizeof(task_stack_t));
            adapter_exit_internal(saved_errno);
        }
        thread.track_stack = track->track.tasks;
    }
}

static void add_marker(itt_domain_t *domain, itt_id_t, itt_string_t *name, int scope)
{
    ucsprof_reach_t reach = scope == ITT_SCOPE_GLOBAL    ? UCS_PROFILE_REACH_GLOBAL
                            : scope == ITT_SCOPE_PROCESS ? UCS_PROFILE_REACH_PROCESS
                            : scope == ITT_SCOPE_TASK    ? UCS_PROFILE_REACH_LASTING
                                                         : UCS_PROFILE_REACH_THREAD;
    if (itt_is_collecting()) {
        ucsprof_record(itt_get_site(UCS_PROFILE_TYPE_MARKER, domain, name), reach, 0);
    }
}

const itt_binding_t itt_task_bindings[] = {
    ITT_BIND(task_begin, begin_task), ITT_BIND(task_begin_fn, begin_function_task),
    ITT_BIND(task_end, end_task),     ITT_BIND(set_track, set_track),
    ITT_BIND(marker, add_marker),     {nullptr, nullptr},
};
