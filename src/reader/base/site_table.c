/* Interns sites across processes, and applies colors, event types and labels by name. */
#include "reader/base/site_table.h"

#include "format/chunk.h"
#include "reader/base/path_links.h"

#include <inttypes.h>
#include <stdlib.h>

constexpr unsigned BUILTIN_SITE_COUNT = SITE_UNKNOWN + 1;
/* Sites are allocated in slabs: a million malloc headers would add 16 MB. */
constexpr unsigned SITES_PER_SLAB = 256;
constexpr unsigned CACHE_SIZE = 1 << 14;

/* A site, with its name and file as its entry spells them. */
typedef struct {
    const site_t *site;
    const char *name;
    const char *file;
} cached_site_t;

/* The merged attributes of one name. */
typedef struct {
    int32_t color;
    uint32_t event_type;
    GArray *labels; /* site_label_t, or nullptr */
} name_attributes_t;

struct site_table {
    string_pool_t *strings;
    GPtrArray *slabs;
    GPtrArray *sites;
    GHashTable *site_set;         /* nullptr once published */
    GHashTable *normalized_paths; /* from an interned path to its normalized form */
    GHashTable *attributes;       /* from an interned name to name_attributes_t */
    /* Direct-mapped. The ranks of a job repeat the same entries, and a hit saves five lookups. */
    cached_site_t *cache;
};

/* The strings of a site are interned, so they are hashed and compared as pointers. */
static guint hash_site(const void *pointer)
{
    const site_t *site = pointer;
    uint64_t hash = ucsprof_mix((uint64_t)site->kind << 32 | site->line, (uintptr_t)site->name);

    hash = ucsprof_mix(hash, (uintptr_t)site->file);
    return (guint)ucsprof_mix(hash, (uintptr_t)site->function + (uintptr_t)site->domain);
}

static gboolean sites_are_equal(const void *left, const void *right)
{
    const site_t *a = left;
    const site_t *b = right;

    return a->kind == b->kind && a->line == b->line && a->name == b->name && a->file == b->file &&
           a->function == b->function && a->domain == b->domain;
}

static void free_attributes(void *attributes)
{
    g_clear_pointer(&((name_attributes_t *)attributes)->labels, g_array_unref);
    g_free(attributes);
}

site_table_t *site_table_new(string_pool_t *strings)
{
    static const char *const names[BUILTIN_SITE_COUNT] = {"(other)", "(unknown)"};
    site_table_t *table = g_new(site_table_t, 1);

    *table = (site_table_t){
        .strings = strings,
        .cache = g_new0(cached_site_t, CACHE_SIZE),
        .slabs = g_ptr_array_new_with_free_func(g_free),
        .sites = g_ptr_array_new(),
        .site_set = g_hash_table_new(hash_site, sites_are_equal),
        .normalized_paths = g_hash_table_new(nullptr, nullptr),
        .attributes = g_hash_table_new_full(nullptr, nullptr, nullptr, free_attributes),
    };
    for (unsigned i = 0; i < BUILTIN_SITE_COUNT; i++) {
        ucsprof_entry_t entry = {
            .numbers = {[UCSPROF_SITE_KIND] = UCS_PROFILE_TYPE_SCOPE},
            .strings = {[UCSPROF_SITE_NAME] = ucsprof_text_from_string(names[i])}};

        site_table_intern(table, &entry);
    }
    return table;
}

void site_table_free(site_table_t *table)
{
    g_hash_table_unref(table->attributes);
    g_hash_table_unref(table->normalized_paths);
    g_clear_pointer(&table->site_set, g_hash_table_unref);
    g_ptr_array_unref(table->sites);
    g_ptr_array_unref(table->slabs);
    g_free(table->cache);
    g_free(table);
}

const site_t *site_table_get_builtin(const site_table_t *table, unsigned index)
{
    return table->sites->pdata[index];
}

/* Removes "./", "dir/.." and a leading "../", so that a header is one file on any include path. */
static const char *normalize_path(site_table_t *table, const char *path)
{
    const char *normalized;

    if (strstr(path, "./") == nullptr) {
        return path;
    }
    normalized = g_hash_table_lookup(table->normalized_paths, path);
    if (normalized == nullptr) {
        g_autofree char *absolute = g_canonicalize_filename(path, "/");

        normalized = string_pool_intern(
            table->strings, ucsprof_text_from_string(absolute + !g_path_is_absolute(path)));
        g_hash_table_insert(table->normalized_paths, (void *)path, (void *)normalized);
    }
    return normalized;
}

/* The macros give no name to these two kinds. Any other nameless site is named by its location,
 * or views would add up unrelated sites under the empty name. */
static void name_by_location(site_table_t *table, site_t *site)
{
    if (site->kind != UCS_PROFILE_TYPE_SCOPE_BEGIN && site->kind != UCS_PROFILE_TYPE_REQUEST_FREE &&
        site->file[0] != '\0') {
        g_autofree char *base_name = g_path_get_basename(site->file);
        g_autofree char *name = g_strdup_printf("%s:%" PRIu32, base_name, site->line);

        site->name = string_pool_intern(table->strings, ucsprof_text_from_string(name));
    }
}

static site_t *add_site(site_table_t *table, const site_t *value)
{
    unsigned index_in_slab = table->sites->len % SITES_PER_SLAB;
    site_t *site;

    if (index_in_slab == 0) {
        g_ptr_array_add(table->slabs, g_new(site_t, SITES_PER_SLAB));
    }
    site = (site_t *)table->slabs->pdata[table->slabs->len - 1] + index_in_slab;
    *site = *value;
    g_ptr_array_add(table->sites, site);
    g_hash_table_add(table->site_set, site);
    return site;
}

static bool text_equals(ucsprof_text_t text, const char *string)
{
    return strnlen(string, text.size + 1) == text.size &&
           (text.size == 0 || memcmp(string, text.data, text.size) == 0);
}

static bool matches_entry(const cached_site_t *cached, const ucsprof_entry_t *entry)
{
    const site_t *site = cached->site;

    return site != nullptr && site->kind == entry->numbers[UCSPROF_SITE_KIND] &&
           site->line == entry->numbers[UCSPROF_SITE_LINE] &&
           text_equals(entry->strings[UCSPROF_SITE_NAME], cached->name) &&
           text_equals(entry->strings[UCSPROF_SITE_FILE], cached->file) &&
           text_equals(entry->strings[UCSPROF_SITE_FUNCTION], site->function) &&
           text_equals(entry->strings[UCSPROF_SITE_DOMAIN], site->domain);
}

static cached_site_t intern_slow(site_table_t *table, const ucsprof_entry_t *entry)
{
    uint64_t kind = entry->numbers[UCSPROF_SITE_KIND];
    const char *name = string_pool_intern(table->strings, entry->strings[UCSPROF_SITE_NAME]);
    const char *file = string_pool_intern(table->strings, entry->strings[UCSPROF_SITE_FILE]);
    site_t key = {
        /* A kind from a later format version still has a name and a count. */
        .kind = kind > UCS_PROFILE_TYPE_PATH ? UCS_PROFILE_TYPE_SAMPLE : (ucsprof_kind_t)kind,
        .name = name,
        .file = normalize_path(table, file),
        .function = string_pool_intern(table->strings, entry->strings[UCSPROF_SITE_FUNCTION]),
        .domain = string_pool_intern(table->strings, entry->strings[UCSPROF_SITE_DOMAIN]),
        .line = (uint32_t)entry->numbers[UCSPROF_SITE_LINE],
        .color = -1,
        .is_default_off = entry->numbers[UCSPROF_SITE_FLAGS] & UCSPROF_SITE_DEFAULT_OFF,
    };

    if (name[0] == '\0' && !site_is_path(&key)) {
        name_by_location(table, &key);
    }
    return (cached_site_t){g_hash_table_lookup(table->site_set, &key) ?: add_site(table, &key),
                           name, file};
}

const site_t *site_table_intern(site_table_t *table, const ucsprof_entry_t *entry)
{
    ucsprof_text_t name = entry->strings[UCSPROF_SITE_NAME];
    uint64_t hash =
        ucsprof_mix(ucsprof_checksum(name.data, name.size), entry->numbers[UCSPROF_SITE_LINE]);
    cached_site_t *cached = &table->cache[hash % CACHE_SIZE];

    if (!matches_entry(cached, entry)) {
        *cached = intern_slow(table, entry);
    }
    return cached->site;
}

bool site_table_parse_attribute(site_table_t *table, const ucsprof_entry_t *entry,
                                site_attribute_t *attribute)
{
    uint64_t kind = entry->numbers[UCSPROF_SITE_KIND];

    if (kind < UCS_PROFILE_TYPE_COLOR || kind > UCS_PROFILE_TYPE_LABEL) {
        return false;
    }
    *attribute = (site_attribute_t){
        .kind = (ucsprof_kind_t)kind,
        .name = string_pool_intern(table->strings, entry->strings[UCSPROF_SITE_NAME]),
        .value = entry->numbers[UCSPROF_SITE_LINE],
        .label = string_pool_intern(table->strings, entry->strings[UCSPROF_SITE_FUNCTION]),
    };
    return true;
}

void site_table_set_attribute(site_table_t *table, const site_attribute_t *attribute)
{
    name_attributes_t *merged = g_hash_table_lookup(table->attributes, attribute->name);

    if (merged == nullptr) {
        merged = g_new(name_attributes_t, 1);
        *merged = (name_attributes_t){.color = -1};
        g_hash_table_insert(table->attributes, (void *)attribute->name, merged);
    }
    if (attribute->kind == UCS_PROFILE_TYPE_COLOR) {
        merged->color = (int32_t)(attribute->value & 0xffffff);
    } else if (attribute->kind == UCS_PROFILE_TYPE_EVENT_TYPE) {
        merged->event_type = (uint32_t)attribute->value;
    } else {
        site_label_t label = {(int64_t)attribute->value, attribute->label};

        merged->labels = merged->labels ?: g_array_new(FALSE, FALSE, sizeof(label));
        g_array_append_val(merged->labels, label);
    }
}

static int compare_labels(const void *left, const void *right)
{
    return ORDER(((const site_label_t *)left)->value, ((const site_label_t *)right)->value);
}

/* Sorts by value and keeps the last label of each value. g_array_sort() is stable. */
static void deduplicate_labels(void *, void *attributes, void *)
{
    GArray *array = ((name_attributes_t *)attributes)->labels;
    site_label_t *labels;
    guint count = 0;

    if (array == nullptr) {
        return;
    }
    g_array_sort(array, compare_labels);
    labels = &g_array_index(array, site_label_t, 0);
    for (guint i = 0; i < array->len; i++) {
        if (i + 1 == array->len || labels[i + 1].value != labels[i].value) {
            labels[count++] = labels[i];
        }
    }
    g_array_set_size(array, count);
}

static int compare_interned(const char *a, const char *b)
{
    return a == b ? 0 : strcmp(a, b);
}

static int compare_sites(const void *left, const void *right)
{
    const site_t *a = *(site_t *const *)left;
    const site_t *b = *(site_t *const *)right;

    return compare_interned(a->name, b->name)
               ?: compare_interned(a->file, b->file)
               ?: compare_interned(a->function, b->function)
               ?: compare_interned(a->domain, b->domain)
               ?: ORDER(a->line, b->line) ?: ORDER(a->kind, b->kind);
}

void site_table_publish(site_table_t *table, profile_t *profile)
{
    g_clear_pointer(&table->site_set, g_hash_table_unref);
    qsort(table->sites->pdata + BUILTIN_SITE_COUNT, table->sites->len - BUILTIN_SITE_COUNT,
          sizeof(void *), compare_sites);
    g_hash_table_foreach(table->attributes, deduplicate_labels, nullptr);
    profile->sites = (site_t **)table->sites->pdata;
    profile->site_count = table->sites->len;
    for (guint i = 0; i < table->sites->len; i++) {
        site_t *site = profile->sites[i];
        const name_attributes_t *attributes = g_hash_table_lookup(table->attributes, site->name);

        site->index = i;
        if (attributes != nullptr) {
            site->color = attributes->color;
            site->event_type = attributes->event_type;
            site->labels = attributes->labels;
        }
    }
    profile->path_links = path_links_create(profile);
}
