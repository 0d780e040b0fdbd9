/* Records ITT's metadata as arguments of the task, region or frame whose id it names. */
#include "adapters/itt/bindings.h"
#include "adapters/itt/control.h"
#include "adapters/itt/deferred.h"
#include "adapters/itt/tasks.h"

#include <string.h>

static bool attach_to_span(const instance_key_t *key, ucsprof_site_t *site, itt_value_t value)
{
    instance_table_t *table = instance_table_lock(key);
    instance_t **link = instance_find(table, key, INSTANCE_ANY);
    if (link != nullptr && value.data != nullptr) {
        ucsprof_span_array(&(*link)->span, site, value.type, value.data, value.count);
    } else if (link != nullptr) {
        ucsprof_span_number(&(*link)->span, site, value.type, value.bits);
    }
    instance_table_unlock(table);
    return link != nullptr;
}

/* A null `id` means the current task. Metadata for an id that is not open is never recorded. */
ADAPTER_INLINE void attach_value(itt_domain_t *domain, const itt_id_t *id, itt_string_t *name,
                                 itt_value_t value)
{
    ucsprof_site_t *site = itt_get_site(UCS_PROFILE_TYPE_ARG, domain, name);
    instance_key_t key = instance_make_key(INSTANCE_TASK, domain, id);
    if (itt_id_is_null(id)) {
        itt_record_value(site, value);
    } else if (!itt_attach_to_task(&key, site, value) && !attach_to_span(&key, site, value) &&
               ucsprof_is_on()) {
        deferred_post(&key, site, value);
    }
}

/* SEAPI passes a pointer argument as `data` itself, with an unknown type and a count of 1. */
static void attach_data(itt_domain_t *domain, const itt_id_t *id, itt_string_t *name, int type,
                        size_t count, const void *data)
{
    bool is_number = type >= ITT_U64 && type <= ITT_DOUBLE;
    if (!itt_is_collecting() || count == 0) {
        return;
    }
    if (count == 1 && !is_number) {
        attach_value(domain, id, name,
                     (itt_value_t){.type = UCSPROF_POINTER, .bits = (uintptr_t)data});
    } else if (data != nullptr) {
        attach_value(domain, id, name,
                     count == 1 ? itt_read_number(type, data) : itt_make_array(type, data, count));
    }
}

/* SEAPI sends a counter as one double with a null id. */
static void add_data(itt_domain_t *domain, itt_id_t id, itt_string_t *name, int type, size_t count,
                     const void *data)
{
    if (type != ITT_DOUBLE || count != 1 || !itt_id_is_null(&id)) {
        attach_data(domain, &id, name, type, count, data);
    } else if (itt_is_collecting() && data != nullptr) {
        ucsprof_double(itt_get_site(UCS_PROFILE_TYPE_COUNTER, domain, name), *(const double *)data);
    }
}

static void add_scoped_data(itt_domain_t *domain, int, itt_string_t *name, int type, size_t count,
                            const void *data)
{
    attach_data(domain, &(itt_id_t){}, name, type, count, data);
}

/* A `length` of 0 or SIZE_MAX means that `text` is NUL-terminated. */
static void add_text(itt_domain_t *domain, itt_id_t id, itt_string_t *name, const char *text,
                     size_t length)
{
    if (itt_is_collecting() && text != nullptr) {
        length = length == 0 || length == SIZE_MAX ? strlen(text) : strnlen(text, length);
        attach_value(domain, &id, name,
                     (itt_value_t){
                         .type = UCSPROF_STRING, .data = text, .count = length, .element_size = 1});
    }
}

static void add_scoped_text(itt_domain_t *domain, int, itt_string_t *name, const char *text,
                            size_t length)
{
    add_text(domain, (itt_id_t){}, name, text, length);
}

const itt_binding_t itt_metadata_bindings[] = {
    ITT_BIND(metadata_add, add_data),
    ITT_BIND(metadata_add_with_scope, add_scoped_data),
    ITT_BIND(metadata_str_add, add_text),
    ITT_BIND(metadata_str_add_with_scope, add_scoped_text),
    {nullptr, nullptr},
};
