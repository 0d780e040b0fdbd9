/* Records ITT's overlapped tasks, regions and frames as spans. */
#include "adapters/itt/bindings.h"
#include "adapters/itt/control.h"
#include "adapters/itt/instances.h"

/* A task or region whose id is already open nests in it. A frame that is open is not begun again.
 */
ADAPTER_INLINE void begin_span(instance_kind_t kind, itt_domain_t *domain, const itt_id_t *id,
                               itt_string_t *name)
{
    if (!itt_is_collecting()) {
        return;
    }
    instance_key_t key = instance_make_key(kind, domain, id);
    ucsprof_site_t *site = itt_get_site(UCS_PROFILE_TYPE_SPAN, domain, name);
    instance_table_t *table = instance_table_lock(&key);
    if (kind != INSTANCE_FRAME || instance_find(table, &key, kind) == nullptr) {
        instance_t *instance = instance_add(table, &key, kind);
        if (instance != nullptr) {
            ucsprof_span_start(site, &instance->span, 0);
        }
    }
    instance_table_unlock(table);
}

ADAPTER_INLINE void end_span(instance_kind_t kind, itt_domain_t *domain, const itt_id_t *id)
{
    if (!adapter_is_enabled()) {
        return;
    }
    instance_key_t key = instance_make_key(kind, domain, id);
    instance_table_t *table = instance_table_lock(&key);
    instance_t **link = instance_find(table, &key, kind);
    if (link != nullptr) {
        ucsprof_span_stop(&(*link)->span, 0);
        instance_remove(table, link);
    }
    instance_table_unlock(table);
}

static void begin_overlapped_task(itt_domain_t *domain, itt_id_t id, itt_id_t, itt_string_t *name)
{
    begin_span(INSTANCE_OVERLAPPED_TASK, domain, &id, name);
}

static void end_overlapped_task(itt_domain_t *domain, itt_id_t id)
{
    end_span(INSTANCE_OVERLAPPED_TASK, domain, &id);
}

static void begin_region(itt_domain_t *domain, itt_id_t id, itt_id_t, itt_string_t *name)
{
    begin_span(INSTANCE_REGION, domain, &id, name);
}

static void end_region(itt_domain_t *domain, itt_id_t id)
{
    end_span(INSTANCE_REGION, domain, &id);
}

static void begin_frame(itt_domain_t *domain, const itt_id_t *id)
{
    begin_span(INSTANCE_FRAME, domain, id, nullptr);
}

static void end_frame(itt_domain_t *domain, const itt_id_t *id)
{
    end_span(INSTANCE_FRAME, domain, id);
}

static void submit_frame(itt_domain_t *domain, const itt_id_t *, uint64_t begin_ns, uint64_t end_ns)
{
    if (itt_is_collecting()) {
        end_ns = end_ns == ITT_TIME_NOW ? ucsprof_now() : end_ns;
        ucsprof_span_submit(itt_get_site(UCS_PROFILE_TYPE_SPAN, domain, nullptr), begin_ns, end_ns,
                            0);
    }
}

const itt_binding_t itt_span_bindings[] = {
    ITT_BIND(task_begin_overlapped, begin_overlapped_task),
    ITT_BIND(task_end_overlapped, end_overlapped_task),
    ITT_BIND(region_begin, begin_region),
    ITT_BIND(region_end, end_region),
    ITT_BIND(frame_begin_v3, begin_frame),
    ITT_BIND(frame_end_v3, end_frame),
    ITT_BIND(frame_submit_v3, submit_frame),
    {nullptr, nullptr},
};
