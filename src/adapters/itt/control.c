/* ITT's calls that pause, resume and detach the collector. */
#include "adapters/itt/control.h"

#include "adapters/itt/bindings.h"

bool itt_is_detached;

static void pause_collection(void)
{
    if (!__atomic_load_n(&itt_is_detached, __ATOMIC_RELAXED)) {
        ucsprof_pause();
    }
}

static void resume_collection(void)
{
    if (!__atomic_load_n(&itt_is_detached, __ATOMIC_RELAXED)) {
        ucsprof_resume();
    }
}

static void pause_scopes(int scopes)
{
    if (scopes & ITT_COLLECTION_HOST) {
        pause_collection();
    }
}

static void resume_scopes(int scopes)
{
    if (scopes & ITT_COLLECTION_HOST) {
        resume_collection();
    }
}

static void detach_collector(void)
{
    if (!__atomic_exchange_n(&itt_is_detached, true, __ATOMIC_RELAXED)) {
        ucsprof_pause();
    }
}

const itt_binding_t itt_control_bindings[] = {
    ITT_BIND(pause, pause_collection),
    ITT_BIND(resume, resume_collection),
    ITT_BIND(pause_scoped, pause_scopes),
    ITT_BIND(resume_scoped, resume_scopes),
    ITT_BIND(detach, detach_collector),
    ITT_BIND(get_timestamp, ucsprof_now),
    ITT_BIND(thread_set_name, ucsprof_thread_name),
    {nullptr, nullptr},
};
