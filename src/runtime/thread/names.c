/* Sets the names of threads' contexts. */
#include "runtime/thread/names.h"

#include "runtime/state/lock.h"
#include "runtime/state/process_info.h"
#include "runtime/thread/thread.h"

#include <stdio.h>

void ucsprof_threads_refresh_names(void)
{
    ASSERT_LOCK_HELD();
    UCSPROF_FOR_EACH_CONTEXT(context, &ucsprof_contexts.running)
    {
        char buffer[48];
        ucsprof_text_t name;

        if (context->live.kind == UCSPROF_CONTEXT_IS_THREAD && !LOAD(context->has_own_name)) {
            (void)snprintf(buffer, sizeof(buffer), "/proc/self/task/%u/comm", context->live.tid);
            name = ucsprof_text_trim(ucsprof_read_small_file(buffer, buffer, sizeof(buffer)));
            if (name.size > 0) {
                ucsprof_context_set_name(context, name);
            }
        }
    }
}

void ucsprof_thread_name(const char *name)
{
    ucsprof_thread_context_t *context =
        ucsprof_open() ? ucsprof_acquire_context_slow(UCSPROF_CALLER_STACK(), false) : nullptr;
    ucsprof_signal_guard_t guard;

    if (context != nullptr) {
        ucsprof_lock(&guard);
        STORE(context->thread->own->has_own_name, name != nullptr);
        ucsprof_context_set_name(context->thread->own, ucsprof_text_from_string(name));
        ucsprof_unlock(&guard);
        ucsprof_release_context(context);
    }
}
