/* Allocates, inserts and frees the entries of a site table. */
#include "runtime/site/table.h"

#include "runtime/base/memory.h"
#include "runtime/state/lock.h"

constexpr size_t SLAB_SIZE = 64 << 10;
constexpr uint64_t QUARANTINE_NS = 10'000'000'000;

#define TRUNCATION_MARK "..."

typedef struct ucsprof_slab {
    size_t used; /* including this header; may exceed SLAB_SIZE */
    struct ucsprof_slab *next;
} slab_t;

/* The mappings of a freed table, which have no pages. */
typedef struct quarantine {
    struct quarantine *next;
    size_t size; /* of this structure's own mapping */
    uint64_t time_ns;
    ucsprof_site_table_t *table;
    size_t slab_count;
    slab_t *slabs[];
} quarantine_t;

static quarantine_t *quarantines;

bool ucsprof_table_is_full(const ucsprof_site_table_t *table)
{
    return LOAD(table->slab_count) >= UCSPROF_MAX_TABLE_SIZE / SLAB_SIZE;
}

/* Returns zeroed memory, or nullptr. */
static void *allocate_bytes(ucsprof_site_table_t *table, size_t size)
{
    slab_t *slab = ACQUIRE(table->slabs);

    size = ucsprof_align(size, sizeof(uint64_t));
    for (;;) {
        size_t end = slab ? ADD(slab->used, size) : SIZE_MAX;
        slab_t *new_slab;

        if (end <= SLAB_SIZE) {
            return (char *)slab + end - size;
        }
        if (ucsprof_table_is_full(table) ||
            (new_slab = ucsprof_map_populated(SLAB_SIZE, MADV_NORMAL)) == nullptr) {
            return nullptr;
        }
        *new_slab = (slab_t){.used = sizeof(*new_slab), .next = slab};
        if (COMPARE_EXCHANGE(table->slabs, &slab, new_slab)) {
            ADD(table->slab_count, 1);
            slab = new_slab;
        } else {
            munmap(new_slab, SLAB_SIZE);
        }
    }
}

static bool is_copy_of(const char *copy, const char *string)
{
    return strncmp(copy, string ? string : "", UCSPROF_MAX_LOCATION_SIZE) == 0;
}

bool ucsprof_is_same_location(const ucsprof_site_t *site, const ucsprof_site_t *location)
{
    return site->line == location->line && is_copy_of(site->file, location->file) &&
           is_copy_of(site->function, location->function) &&
           is_copy_of(site->domain, location->domain);
}

/* Copies `string` to the zeroed memory at *position, which it advances. */
static const char *copy_location_string(char **position, const char *string)
{
    ucsprof_text_t text = ucsprof_get_location_text(string);
    char *copy = *position;

    *position = (char *)mempcpy(copy, text.data, text.size) + 1;
    return copy;
}

static size_t get_location_size(const ucsprof_site_t *location)
{
    return ucsprof_get_location_text(location->file).size +
           ucsprof_get_location_text(location->function).size +
           ucsprof_get_location_text(location->domain).size + 3;
}

ucsprof_registered_t *ucsprof_table_create_entry(ucsprof_site_table_t *table,
                                                 const ucsprof_site_query_t *query)
{
    const ucsprof_site_t *location = query->location;
    size_t name_size = MIN(query->name.size, UCSPROF_MAX_NAME_SIZE);
    size_t suffix_size = query->name.size > name_size ? sizeof(TRUNCATION_MARK) : 1;
    ucsprof_registered_t *entry =
        allocate_bytes(table, sizeof(*entry) + name_size + suffix_size +
                                  (query->is_run_time ? 0 : get_location_size(location)));
    char *position;

    if (entry == nullptr) {
        return nullptr;
    }
    ADD(*(query->is_run_time ? &table->run_time_count : &table->code_site_count), 1);
    entry->hash = query->hash;
    entry->location_hash = query->location_hash;
    entry->name_size = (uint32_t)query->name.size;
    entry->site = (ucsprof_site_t){.entry = entry,
                                   .name = (char *)(entry + 1),
                                   .file = location->file,
                                   .function = location->function,
                                   .domain = location->domain,
                                   .line = location->line,
                                   .kind = (uint16_t)query->kind,
                                   .flags = location->flags & UCSPROF_SITE_DEFAULT_OFF};
    position = mempcpy(entry + 1, query->name.data, name_size);
    position = (char *)mempcpy(position, TRUNCATION_MARK, suffix_size - 1) + 1;
    if (!query->is_run_time) {
        entry->site.file = copy_location_string(&position, location->file);
        entry->site.function = copy_location_string(&position, location->function);
        entry->site.domain = copy_location_string(&position, location->domain);
    }
    return entry;
}

static size_t get_name_list_index(ucsprof_text_t name)
{
    return ucsprof_hash_text(0, name) % UCSPROF_NAME_LIST_COUNT;
}

ucsprof_registered_t *ucsprof_table_insert(ucsprof_site_table_t *table,
                                           const ucsprof_site_query_t *query,
                                           ucsprof_registered_t *entry)
{
    const ucsprof_registered_t **list = &table->by_name[get_name_list_index(query->name)];
    ucsprof_registered_t *existing;
    ucsprof_registered_t **link;

    /* First, so that no site records unlisted. An entry that loses the race stays listed. */
    entry->next_by_name = LOAD(*list);
    while (!COMPARE_EXCHANGE(*list, &entry->next_by_name, entry)) {
    }
    while ((existing = ucsprof_table_search(table, query, &link)) == nullptr) {
        if (COMPARE_EXCHANGE(*link, &existing, entry)) {
            return entry;
        }
    }
    return existing;
}

void ucsprof_table_visit(const ucsprof_site_table_t *table, const char *name,
                         ucsprof_entry_visitor_t *visit, void *user_data)
{
    size_t first = name ? get_name_list_index(ucsprof_text_from_string(name)) : 0;
    size_t end = name ? first + 1 : UCSPROF_NAME_LIST_COUNT;

    for (size_t i = first; table != nullptr && i < end; i++) {
        for (const ucsprof_registered_t *entry = ACQUIRE(table->by_name[i]); entry != nullptr;
             entry = entry->next_by_name) {
            if (name == nullptr || strcmp(entry->site.name, name) == 0) {
                visit(entry, user_data);
            }
        }
    }
}

static void unmap_expired(uint64_t now_ns)
{
    for (quarantine_t **link = &quarantines; *link != nullptr;) {
        quarantine_t *quarantine = *link;

        if (now_ns - quarantine->time_ns < QUARANTINE_NS) {
            link = &quarantine->next;
            continue;
        }
        *link = quarantine->next;
        for (size_t i = 0; i < quarantine->slab_count; i++) {
            munmap(quarantine->slabs[i], SLAB_SIZE);
        }
        munmap(quarantine->table, sizeof(*quarantine->table));
        munmap(quarantine, quarantine->size);
    }
}

void ucsprof_table_free(ucsprof_site_table_t *table)
{
    uint64_t now_ns = ucsprof_read_clock_ns(CLOCK_MONOTONIC);
    size_t size = sizeof(quarantine_t);
    quarantine_t *quarantine;

    ASSERT_LOCK_HELD();
    unmap_expired(now_ns);
    for (const slab_t *slab = table->slabs; slab != nullptr; slab = slab->next) {
        size += sizeof(slab_t *);
    }
    /* Without it, the addresses are never reused. */
    quarantine = ucsprof_map_private(size, MADV_NORMAL);
    for (slab_t *slab = table->slabs, *next; slab != nullptr; slab = next) {
        next = slab->next;
        (void)madvise(slab, SLAB_SIZE, MADV_DONTNEED);
        if (quarantine != nullptr) {
            quarantine->slabs[quarantine->slab_count++] = slab;
        }
    }
    (void)madvise(table, sizeof(*table), MADV_DONTNEED);
    if (quarantine != nullptr) {
        quarantine->next = quarantines;
        quarantine->size = size;
        quarantine->time_ns = now_ns;
        quarantine->table = table;
        RELEASE(quarantines, quarantine);
    }
}
