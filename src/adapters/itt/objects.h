/* Interns what ITT names (domains, strings, counters and tracks), and finds the site for a name. */
#ifndef UCSPROF_ADAPTERS_ITT_OBJECTS_H
#define UCSPROF_ADAPTERS_ITT_OBJECTS_H

#include "adapters/adapter.h"
#include "adapters/itt/abi.h"

typedef enum {
    ITT_OBJECT_DOMAIN,
    ITT_OBJECT_STRING,
    ITT_OBJECT_COUNTER,
    ITT_OBJECT_TRACK
} itt_object_kind_t;

/* An object is never freed, whereas a module's stub creates and frees handles of its own. */
struct itt_object {
    union { /* first, so that the object's address is a valid handle */
        itt_domain_t domain;
        itt_string_t string;
        itt_counter_t counter;
    } handle;
    itt_object_kind_t kind;
    const char *name;
    const char *group;             /* a counter's domain, or a track's group */
    struct site_entry *site_cache; /* the sites that have this name */
    int event_id;                  /* of a string that names an event, else 0 */
    struct {
        ucsprof_site_t *site;
        uint64_t value;
        bool exceeds_int64; /* the last value that was set is above INT64_MAX */
    } counter;
    struct {
        ucsprof_track_t *handle;
        struct task_stack *tasks; /* tasks.c allocates it */
    } track;
};

/* Returns the only object with these fields, or nullptr if there is no memory. A nullptr string
 * equals
 * "". */
itt_object_t *itt_intern_object(itt_object_kind_t kind, const char *name, const char *group);

/* Returns *cache, a field of a handle. A handle that the stub created has nullptr there at first.
 */
static inline itt_object_t *itt_get_object(itt_object_t **cache, itt_object_kind_t kind,
                                           const char *name, const char *group)
{
    /* With the release below, orders the initialization of the object. */
    itt_object_t *object = __atomic_load_n(cache, __ATOMIC_ACQUIRE);
    if (__builtin_expect(object == nullptr, 0)) {
        object = itt_intern_object(kind, name, group);
        __atomic_store_n(cache, object, __ATOMIC_RELEASE);
    }
    return object;
}

static inline itt_object_t *itt_get_domain_object(itt_domain_t *domain)
{
    return domain == nullptr
               ? nullptr
               : itt_get_object(&domain->object, ITT_OBJECT_DOMAIN, domain->name, nullptr);
}

/* Never returns nullptr. Either handle may be nullptr; without `name`, the site is named after
 * `domain`. */
ucsprof_site_t *itt_get_site(ucsprof_kind_t kind, itt_domain_t *domain, itt_string_t *name);

/* Returns the counter called `name` in `domain`, or nullptr if there is no memory. */
itt_object_t *itt_get_named_counter(itt_domain_t *domain, itt_string_t *name);

#endif
