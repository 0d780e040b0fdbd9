/* Keeps the objects in a search tree, and in each name's object a list of its sites. */
#include "adapters/itt/objects.h"

#include "adapters/itt/bindings.h"
#include "adapters/itt/locks.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

typedef struct site_entry {
    struct site_entry *next;
    const itt_object_t *domain;
    ucsprof_kind_t kind;
    ucsprof_site_t *site;
    itt_object_t *counter; /* see itt_get_named_counter() */
} site_entry_t;

static void *objects; /* a tsearch() tree, guarded by lock 0 */

static int compare_objects(const void *left, const void *right)
{
    const itt_object_t *a = left;
    const itt_object_t *b = right;
    int order = a->kind != b->kind ? (int)a->kind - (int)b->kind : strcmp(a->name, b->name);
    return order != 0 ? order : strcmp(a->group, b->group);
}

static void initialize_handle(itt_object_t *object)
{
    const char *name = object->name;
    switch (object->kind) {
    case ITT_OBJECT_DOMAIN:
        object->handle.domain = (itt_domain_t){.enabled = 1, .name = name, .object = object};
        break;
    case ITT_OBJECT_STRING:
        object->handle.string = (itt_string_t){.text = name, .object = object};
        break;
    case ITT_OBJECT_COUNTER:
        object->handle.counter = (itt_counter_t){.name = name, .object = object};
        break;
    case ITT_OBJECT_TRACK:
        object->track.handle = ucsprof_track_create(object->group, name);
        break;
    }
}

static itt_object_t *add_object(const itt_object_t *key)
{
    size_t name_size = strlen(key->name) + 1;
    size_t group_size = strlen(key->group) + 1;
    itt_object_t *object = calloc(1, sizeof(*object) + name_size + group_size);
    if (object == nullptr) {
        return nullptr;
    }
    char *strings = (char *)(object + 1);
    object->kind = key->kind;
    object->name = memcpy(strings, key->name, name_size);
    object->group = memcpy(strings + name_size, key->group, group_size);
    if (tsearch(object, &objects, compare_objects) == nullptr) {
        free(object);
        return nullptr;
    }
    initialize_handle(object);
    return object;
}

itt_object_t *itt_intern_object(itt_object_kind_t kind, const char *name, const char *group)
{
    const itt_object_t key = {.kind = kind, .name = name ? name : "", .group = group ? group : ""};
    int saved_errno = adapter_enter_internal();
    itt_lock(0);
    itt_object_t **found = tfind(&key, &objects, compare_objects);
    itt_object_t *object = found != nullptr ? *found : add_object(&key);
    itt_unlock(0);
    adapter_exit_internal(saved_errno);
    return object;
}

[[gnu::noinline]] static ucsprof_site_t *
add_site_entry(ucsprof_kind_t kind, const itt_object_t *domain, itt_object_t *name)
{
    ucsprof_site_t *site = ucsprof_site(kind, name ? name->name : "unnamed", nullptr, 0, nullptr,
                                        domain ? domain->name : nullptr);
    int saved_errno = adapter_enter_internal();
    site_entry_t *entry = name == nullptr ? nullptr : malloc(sizeof(*entry));
    adapter_exit_internal(saved_errno);
    if (entry != nullptr) {
        itt_lock(0);
        *entry = (site_entry_t){name->site_cache, domain, kind, site, nullptr};
        __atomic_store_n(&name->site_cache, entry, __ATOMIC_RELEASE);
        itt_unlock(0);
    }
    return site;
}

static inline site_entry_t *find_site_entry(ucsprof_kind_t kind, const itt_object_t *domain,
                                            itt_object_t *name)
{
    /* Orders the initialization of the entries. The list grows only at its head. */
    site_entry_t *entry =
        name == nullptr ? nullptr : __atomic_load_n(&name->site_cache, __ATOMIC_ACQUIRE);
    while (entry != nullptr && (entry->domain != domain || entry->kind != kind)) {
        entry = entry->next;
    }
    return entry;
}

static inline itt_object_t *get_string_object(itt_string_t *string)
{
    return itt_get_object(&string->object, ITT_OBJECT_STRING, string->text, nullptr);
}

ucsprof_site_t *itt_get_site(ucsprof_kind_t kind, itt_domain_t *domain, itt_string_t *name)
{
    itt_object_t *domain_object = itt_get_domain_object(domain);
    itt_object_t *name_object = name == nullptr ? domain_object : get_string_object(name);
    const site_entry_t *entry = find_site_entry(kind, domain_object, name_object);
    return entry != nullptr ? entry->site : add_site_entry(kind, domain_object, name_object);
}

/* The site entry caches the counter, so that later calls take no lock. */
itt_object_t *itt_get_named_counter(itt_domain_t *domain, itt_string_t *name)
{
    itt_get_site(UCS_PROFILE_TYPE_COUNTER, domain, name);
    site_entry_t *entry = find_site_entry(UCS_PROFILE_TYPE_COUNTER, itt_get_domain_object(domain),
                                          get_string_object(name));
    return entry == nullptr
               ? nullptr
               : itt_get_object(&entry->counter, ITT_OBJECT_COUNTER, name->text, domain->name);
}

static void *create_domain(const char *name)
{
    return itt_intern_object(ITT_OBJECT_DOMAIN, name, nullptr);
}

static void *create_string(const char *text)
{
    return text == nullptr ? nullptr : itt_intern_object(ITT_OBJECT_STRING, text, nullptr);
}

/* A track group is represented by the string object of its name. */
static void *create_track_group(const itt_string_t *name, int)
{
    return name == nullptr ? nullptr : create_string(name->text);
}

static void *create_track(const itt_string_t *group, const itt_string_t *name, int)
{
    return itt_intern_object(ITT_OBJECT_TRACK, name ? name->text : nullptr,
                             group ? group->text : nullptr);
}

const itt_binding_t itt_object_bindings[] = {
    ITT_BIND(domain_create, create_domain),
    ITT_BIND(string_handle_create, create_string),
    ITT_BIND(track_group_create, create_track_group),
    ITT_BIND(track_create, create_track),
    {nullptr, nullptr},
};
