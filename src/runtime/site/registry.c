/* Chooses the table for a site, enforces the limits, and evicts run-time names. */
#include "runtime/site/registry.h"

#include "runtime/base/memory.h"
#include "runtime/base/private_stack.h"
#include "runtime/base/warn.h"
#include "runtime/site/live_sites.h"
#include "runtime/site/pin.h"
#include "runtime/site/signature.h"

/* A program with fewer run-time names never pays for eviction. */
constexpr unsigned PERMANENT_NAME_COUNT = 4096;
constexpr unsigned MIN_NAMES_TO_ROTATE = 4096;
constexpr unsigned KIND_COUNT = 16;
constexpr int NAME_CACHE_BITS = 12;

#define OVERFLOW_NAME "(overflow)"

static ucsprof_site_table_t permanent_table;
static ucsprof_site_table_t *current_table;  /* nullptr until it has a name */
static ucsprof_site_table_t *previous_table; /* nullptr once swept */
static ucsprof_id_set_t *used_ids;           /* of previous_table; mapped at the first rotation */

/* By id; nullptr until a scope is suspended in a program with evictable names. A count is negative
 * while a scope that has ended on another thread still has its frame. */
static struct UCSPROF_PAGE_ALIGNED {
    int32_t *counts;
} suspended_scopes;
UCSPROF_WIPE_ON_FORK(suspended_scopes);

/* Permanent entries, by a hash of the addresses of the location and the name. A name that stays at
 * one address then needs one strcmp() and no hash of its text. */
static ucsprof_registered_t *name_cache[1U << NAME_CACHE_BITS];

/* By kind. These entries are in no table. */
static ucsprof_registered_t overflow_entries[KIND_COUNT];
static ucsprof_registered_t disabled_entries[KIND_COUNT];

/* `entries` is one of those two arrays. Threads that race here store the same values. */
[[gnu::noinline]] static ucsprof_registered_t *get_fallback_entry(ucsprof_registered_t *entries,
                                                                  uint32_t kind)
{
    ucsprof_registered_t *entry = &entries[kind % KIND_COUNT];

    if (ACQUIRE(entry->site.entry) == nullptr) {
        STORE(entry->site.name, OVERFLOW_NAME);
        STORE(entry->site.file, "");
        STORE(entry->site.function, "");
        STORE(entry->site.domain, "");
        STORE(entry->site.kind, kind % KIND_COUNT);
        STORE(entry->owner, &permanent_table);
        STORE(entry->is_disabled, entries == disabled_entries);
        RELEASE(entry->site.entry, entry);
    }
    return entry;
}

static bool has_max_count(const ucsprof_site_table_t *table, const ucsprof_site_query_t *query)
{
    return query->is_run_time
               ? LOAD(table->run_time_count) >= UCSPROF_MAX_SITES - PERMANENT_NAME_COUNT
               : LOAD(table->code_site_count) >= UCSPROF_MAX_SITES;
}

/* `table` is nullptr if it could not be mapped. */
[[gnu::noinline, gnu::cold]] static void warn_of_overflow(const ucsprof_site_table_t *table,
                                                          const ucsprof_site_query_t *query)
{
    static bool has_warned;

    if (!ucsprof_is_open()) {
        return;
    }
    if (table != nullptr && has_max_count(table, query)) {
        UCSPROF_WARN_ONCE(
            has_warned,
            "%s count reached the limit of %u; further names are recorded as " OVERFLOW_NAME,
            query->is_run_time ? "run-time name" : "site", UCSPROF_MAX_SITES);
    } else if (table != nullptr && ucsprof_table_is_full(table)) {
        UCSPROF_WARN_ONCE(
            has_warned,
            "the names' size reached the limit of %zu MiB; further names are recorded "
            "as " OVERFLOW_NAME,
            UCSPROF_MAX_TABLE_SIZE >> 20);
    } else {
        UCSPROF_WARN_ONCE(ucsprof_process.warned_no_space,
                          "cannot allocate memory for a name; until that succeeds, new names are "
                          "recorded as " OVERFLOW_NAME);
    }
}

/* `id` is the initial value of the new entry's field. */
static ucsprof_registered_t *add_entry(ucsprof_site_table_t *table,
                                       const ucsprof_site_query_t *query, uint64_t id)
{
    ucsprof_registered_t *entry = table != nullptr && !has_max_count(table, query)
                                      ? ucsprof_table_create_entry(table, query)
                                      : nullptr;

    if (entry == nullptr) {
        warn_of_overflow(table, query);
        return get_fallback_entry(overflow_entries, query->kind);
    }
    entry->id = id;
    entry->owner = &permanent_table;
    entry->is_evictable = table != &permanent_table;
    return ucsprof_table_insert(table, query, entry);
}

UCSPROF_HOT ucsprof_text_t get_name_text(const char *name, const char *function)
{
    return LIKELY(name != nullptr)
               ? (ucsprof_text_t){name, strnlen(name, UCSPROF_MAX_NAME_SIZE + 1)}
               : ucsprof_get_location_text(function);
}

/* --- Permanent sites --- */

static ucsprof_registered_t *find_with_name(const ucsprof_site_t *description, const char *name)
{
    uint64_t file_hash = ucsprof_hash_text(ucsprof_mix(description->line, description->kind),
                                           ucsprof_get_location_text(description->file));
    ucsprof_site_query_t query = {.name = get_name_text(name, description->function),
                                  .location = description,
                                  .location_hash = ucsprof_hash_text(
                                      file_hash, ucsprof_get_location_text(description->function)),
                                  .kind = description->kind};

    ucsprof_query_compute_hash(&query);
    return ucsprof_table_find(&permanent_table, &query) ?: add_entry(&permanent_table, &query, 0);
}

typedef struct {
    const ucsprof_site_t *description;
    ucsprof_registered_t *entry;
} signature_lookup_t;

static void find_by_signature(void *argument)
{
    signature_lookup_t *lookup = argument;
    char buffer[UCSPROF_QUALIFIED_NAME_SIZE];

    lookup->entry = find_with_name(lookup->description,
                                   ucsprof_get_qualified_name(lookup->description, buffer));
}

ucsprof_registered_t *ucsprof_registry_find(const ucsprof_site_t *description)
{
    signature_lookup_t lookup = {.description = description};

    if (!(description->flags & UCSPROF_SITE_SIGNATURE)) {
        return find_with_name(description, description->name);
    }
    /* The name's buffer would overflow a small sigaltstack. */
    ucsprof_call_on_private_stack(find_by_signature, &lookup);
    return lookup.entry;
}

#define DEFINE_SITE_FUNCTION(function_name, site_flags)                                    \
    ucsprof_site_t *function_name(ucsprof_kind_t kind, const char *name, const char *file, \
                                  uint32_t line, const char *function, const char *domain) \
    {                                                                                      \
        ucsprof_site_t description = {.name = name,                                        \
                                      .file = file,                                        \
                                      .function = function,                                \
                                      .domain = domain,                                    \
                                      .line = line,                                        \
                                      .kind = kind,                                        \
                                      .flags = (site_flags)};                              \
                                                                                           \
        return &find_with_name(&description, name)->site;                                  \
    }

DEFINE_SITE_FUNCTION(ucsprof_site, 0)
DEFINE_SITE_FUNCTION(ucsprof_site_off, UCSPROF_SITE_DEFAULT_OFF)

ucsprof_site_t *ucsprof_registry_get_disabled(ucsprof_kind_t kind)
{
    return &get_fallback_entry(disabled_entries, kind)->site;
}

/* --- Run-time names --- */

/* Returns nullptr if there is no memory. */
static ucsprof_site_table_t *get_current_table(void)
{
    ucsprof_site_table_t *table = ACQUIRE(current_table);
    ucsprof_site_table_t *new_table =
        table ? nullptr : ucsprof_map_private(sizeof(*table), MADV_NORMAL);

    if (new_table == nullptr) {
        return table;
    }
    if (COMPARE_EXCHANGE(current_table, &table, new_table)) {
        return new_table;
    }
    munmap(new_table, sizeof(*table));
    return table;
}

/* Finds or adds the entry in the current table. The registry is pinned, or being swept. */
static ucsprof_registered_t *intern_evictable(const ucsprof_site_query_t *query)
{
    ucsprof_site_table_t *table = get_current_table();
    ucsprof_registered_t *entry = ucsprof_table_find(table, query);

    if (entry != nullptr) {
        return entry;
    }
    entry = ucsprof_table_find(ACQUIRE(previous_table), query);
    if (entry == nullptr) {
        return add_entry(table, query, 0);
    }
    ucsprof_id_set_add(used_ids, ucsprof_registered_get_id(entry));
    return add_entry(table, query, ACQUIRE(entry->id));
}

/* Returns the entry of the current table that equals the evictable `entry`. */
[[gnu::noinline]] static ucsprof_registered_t *promote_entry(const ucsprof_registered_t *entry)
{
    return intern_evictable(&(ucsprof_site_query_t){.name = {entry->site.name, entry->name_size},
                                                    .location = &entry->site,
                                                    .location_hash = entry->location_hash,
                                                    .hash = entry->hash,
                                                    .kind = entry->site.kind,
                                                    .is_run_time = true});
}

ucsprof_registered_t *ucsprof_registry_get_entry(ucsprof_site_t *site)
{
    ucsprof_registered_t *entry = ACQUIRE(site->entry);

    if (entry != nullptr && LOAD(entry->owner) == &permanent_table) {
        return entry->is_evictable && LOAD(previous_table) != nullptr ? promote_entry(entry)
                                                                      : entry;
    }
    if (site->name == nullptr && site->file == nullptr && site->function == nullptr) {
        return nullptr;
    }
    entry = ucsprof_registry_find(site);
    RELEASE(site->entry, entry);
    return entry;
}

UCSPROF_HOT ucsprof_site_query_t make_run_time_query(const ucsprof_registered_t *location,
                                                     ucsprof_kind_t kind, const char *name)
{
    ucsprof_site_query_t query = {.name = get_name_text(name, location->site.function),
                                  .location = &location->site,
                                  .location_hash = location->location_hash,
                                  .kind = kind,
                                  .is_run_time = true};

    ucsprof_query_compute_hash(&query);
    return query;
}

[[gnu::noinline]] static ucsprof_site_t *get_named_slow(ucsprof_site_t *location,
                                                        ucsprof_kind_t kind, const char *name)
{
    ucsprof_registered_t *entry;
    ucsprof_site_query_t query;

    ucsprof_registry_pin();
    query = make_run_time_query(ucsprof_registry_get_entry(location)
                                    ?: get_fallback_entry(overflow_entries, kind),
                                kind, name);
    entry = ucsprof_table_find(&permanent_table, &query);
    if (entry == nullptr) {
        entry = LOAD(permanent_table.run_time_count) < PERMANENT_NAME_COUNT
                    ? add_entry(&permanent_table, &query, 0)
                    : intern_evictable(&query);
    }
    ucsprof_registry_unpin();
    return &entry->site;
}

UCSPROF_HOT ucsprof_registered_t **get_cache_slot(const ucsprof_site_t *location, const char *name)
{
    uint32_t hash = (uint32_t)((uintptr_t)location + (uintptr_t)name) * 0x9e3779b1U;

    return &name_cache[hash >> (32 - NAME_CACHE_BITS)];
}

[[gnu::noinline]] static ucsprof_site_t *find_named(ucsprof_site_t *location, ucsprof_kind_t kind,
                                                    const char *name)
{
    ucsprof_registered_t *entry = ACQUIRE(location->entry);
    ucsprof_site_query_t query;

    if (UNLIKELY(entry == nullptr || LOAD(entry->owner) != &permanent_table)) {
        return get_named_slow(location, kind, name);
    }
    query = make_run_time_query(entry, kind, name);
    entry = ucsprof_table_find(&permanent_table, &query);
    if (UNLIKELY(entry == nullptr)) {
        entry = ucsprof_table_find(ACQUIRE(current_table), &query);
    } else if (name != nullptr) {
        ucsprof_registered_t **slot = get_cache_slot(location, name);

        /* Never replaced, so that threads do not contend for a slot's cache line. */
        if (LOAD(*slot) == nullptr) {
            RELEASE(*slot, entry);
        }
    }
    return LIKELY(entry != nullptr) ? &entry->site : get_named_slow(location, kind, name);
}

ucsprof_site_t *ucsprof_registry_get_named(ucsprof_site_t *location, ucsprof_kind_t kind,
                                           const char *name)
{
    const ucsprof_registered_t *base = ACQUIRE(location->entry);
    ucsprof_registered_t *entry = ACQUIRE(*get_cache_slot(location, name));

    if (LIKELY(entry != nullptr && base != nullptr && name != nullptr) &&
        LIKELY(entry->site.file == LOAD(base->site.file) && entry->site.kind == kind) &&
        LIKELY(strcmp((const char *)(entry + 1), name) == 0)) {
        return &entry->site;
    }
    return find_named(location, kind, name);
}

void ucsprof_registry_visit(const char *name, ucsprof_entry_visitor_t *visit, void *user_data)
{
    ucsprof_table_visit(&permanent_table, name, visit, user_data);
    ucsprof_table_visit(ACQUIRE(current_table), name, visit, user_data);
    ucsprof_table_visit(ACQUIRE(previous_table), name, visit, user_data);
    for (unsigned kind = 0; kind < KIND_COUNT; kind++) {
        if (ACQUIRE(overflow_entries[kind].site.entry) != nullptr &&
            (name == nullptr || strcmp(name, OVERFLOW_NAME) == 0)) {
            visit(&overflow_entries[kind], user_data);
        }
    }
}

/* --- Eviction --- */

bool ucsprof_registry_should_rotate(void)
{
    const ucsprof_site_table_t *table = ACQUIRE(current_table);

    return table != nullptr && LOAD(table->run_time_count) >= MIN_NAMES_TO_ROTATE;
}

void ucsprof_registry_rotate(void)
{
    if (used_ids == nullptr) {
        used_ids = ucsprof_map_private(sizeof(*used_ids), MADV_NORMAL);
    }
    if (used_ids != nullptr) {
        RELEASE(previous_table, LOAD(current_table));
        RELEASE(current_table, nullptr);
    }
}

bool ucsprof_registry_has_rotated(void)
{
    return used_ids != nullptr;
}

ucsprof_id_set_t *ucsprof_registry_get_used_ids(void)
{
    /* Another thread of the parent was between the two stores of a rotation at the fork. */
    if (LOAD(previous_table) == LOAD(current_table)) {
        STORE(previous_table, nullptr);
    }
    return LOAD(previous_table) ? used_ids : nullptr;
}

void ucsprof_registry_count_suspended(uint32_t id, int change)
{
    constexpr size_t SIZE = UCSPROF_MAX_IDS * sizeof(*suspended_scopes.counts);
    int32_t *counts = ACQUIRE(suspended_scopes.counts);

    if (counts == nullptr && (LOAD(current_table) != nullptr || LOAD(previous_table) != nullptr)) {
        int32_t *new_counts = ucsprof_map_private(SIZE, MADV_DONTFORK);

        if (COMPARE_EXCHANGE(suspended_scopes.counts, &counts, new_counts)) {
            counts = new_counts;
        } else if (new_counts != nullptr) {
            munmap(new_counts, SIZE);
        }
    }
    if (counts == nullptr || id >= UCSPROF_MAX_IDS) {
        return;
    }
    /* A sweep may have scanned the totals before this end was added to them. */
    if (change < 0 && ACQUIRE(previous_table) != nullptr) {
        ucsprof_id_set_add(used_ids, id);
    }
    __atomic_add_fetch(&counts[id], change, __ATOMIC_RELEASE);
}

static bool is_used(uint32_t id)
{
    const int32_t *counts = ACQUIRE(suspended_scopes.counts);

    return (counts != nullptr && ACQUIRE(counts[id]) != 0) || ucsprof_id_set_contains(used_ids, id);
}

static void sweep_entry(const ucsprof_registered_t *entry, void *unused_ids)
{
    uint32_t id = ucsprof_registered_get_id(entry);

    if (id != 0 && is_used(id)) {
        promote_entry(entry);
    } else if (id != 0) {
        ucsprof_id_set_add(unused_ids, id);
    }
}

void ucsprof_registry_sweep(void)
{
    ucsprof_site_table_t *table = previous_table;
    ucsprof_id_set_t *unused_ids = ucsprof_map_private(sizeof(*unused_ids), MADV_DONTFORK);

    if (unused_ids == nullptr) {
        return;
    }
    ucsprof_table_visit(table, nullptr, sweep_entry, unused_ids);
    if (ucsprof_live_sites_remove(unused_ids)) {
        STORE(previous_table, nullptr);
        ucsprof_table_free(table);
        memset(used_ids, 0, sizeof(*used_ids));
    }
    munmap(unused_ids, sizeof(*unused_ids));
}
