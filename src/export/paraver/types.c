/* Numbers Paraver's event types and values, and writes the .pcf file. */
#include "export/paraver/types.h"

#include "export/paraver/label.h"

#include <inttypes.h>

constexpr unsigned FIRST_TYPE_NUMBER = 90'000'001;

/* Paraver colors values and states from one table, so the values of names follow the states. */
constexpr int FIRST_NAME_VALUE = 10;

constexpr int MAX_TEXT_LABELS = 10000; /* for the strings of one argument */
constexpr int MAX_LISTED_NAMES = 10;   /* of those that share a type number */

/* What all sites of one name share. */
typedef struct {
    int64_t preferred_value;
    int32_t color;
    event_type_t *types[TYPE_ROLE_COUNT];
    /* Caches the latest result of type_table_intern_name(). */
    const event_type_t *cached_type;
    int64_t cached_value;
} name_entry_t;

struct type_table {
    GPtrArray *by_index;
    GTree *by_number;
    /* By each number that the program has chosen: a GPtrArray of the selected names that use it. */
    GHashTable *chosen_numbers;
    uint32_t next_number;
    uint32_t shared_numbers[SHARED_TYPE_COUNT];
    event_type_t *shared[SHARED_TYPE_COUNT];
    GPtrArray *names; /* name_entry_t, in the order of their preferred values */
    GHashTable *names_by_text;
    GPtrArray *names_by_index; /* by interned_name_t.index, to avoid hashing for each event */
};

static int compare_numbers(const void *left, const void *right)
{
    return ORDER(GPOINTER_TO_UINT(left), GPOINTER_TO_UINT(right));
}

static int compare_labels(const void *left, const void *right, void *)
{
    return ORDER(((const site_label_t *)left)->value, ((const site_label_t *)right)->value);
}

static void free_label(void *label)
{
    g_free((char *)((site_label_t *)label)->text);
    g_free(label);
}

static void free_type(void *data)
{
    event_type_t *type = data;

    g_hash_table_destroy(type->labels_by_text);
    g_tree_destroy(type->labels);
    g_free(type->title);
    g_free(type);
}

/* Takes ownership of `title`. */
static event_type_t *add_type(type_table_t *types, uint32_t number, char *title)
{
    event_type_t *type = g_new(event_type_t, 1);

    *type = (event_type_t){.index = types->by_index->len,
                           .number = number,
                           .title = title,
                           .labels_by_text = g_hash_table_new(g_str_hash, g_str_equal),
                           .labels = g_tree_new_full(compare_labels, nullptr, free_label, nullptr)};
    type->field_size = (size_t)g_snprintf(type->field, sizeof(type->field), ":%" PRIu32, number);
    g_ptr_array_add(types->by_index, type);
    g_tree_insert(types->by_number, GUINT_TO_POINTER(number), type);
    return type;
}

static uint32_t allocate_number(type_table_t *types)
{
    while (g_hash_table_contains(types->chosen_numbers, GUINT_TO_POINTER(types->next_number))) {
        types->next_number++;
    }
    return types->next_number++;
}

/* Returns "a, b", with `quote` around each name. The caller frees it. */
static char *join_names(const GPtrArray *names, const char *quote)
{
    GString *text = g_string_new(nullptr);

    for (guint i = 0; i < MIN(names->len, MAX_LISTED_NAMES); i++) {
        g_string_append_printf(text, "%s%s%s%s", i > 0 ? ", " : "", quote,
                               (const char *)names->pdata[i], quote);
    }
    if (names->len > MAX_LISTED_NAMES) {
        g_string_append_printf(text, " and %u more", names->len - MAX_LISTED_NAMES);
    }
    return g_string_free(text, FALSE);
}

static void collect_chosen_numbers(type_table_t *types, const analysis_t *analysis, notes_t *notes)
{
    const profile_t *profile = analysis->profile;
    g_autoptr(GArray) conflicts = g_array_new(FALSE, FALSE, sizeof(uint32_t));

    for (size_t i = 0; i < profile->site_count; i++) {
        const site_t *site = profile->sites[i];
        void *key = GUINT_TO_POINTER(site->event_type);
        GPtrArray *names = g_hash_table_lookup(types->chosen_numbers, key);

        if (site->event_type == 0) {
            continue;
        }
        if (names == nullptr) {
            names = g_ptr_array_new();
            g_hash_table_insert(types->chosen_numbers, key, names);
        }
        /* Sites are sorted by name, and equal names are equal pointers. */
        if (analysis->is_site_selected[i] &&
            (names->len == 0 || names->pdata[names->len - 1] != site->name)) {
            g_ptr_array_add(names, (char *)site->name);
            g_array_append_vals(conflicts, &site->event_type, names->len == 2);
        }
    }
    for (guint i = 0; i < conflicts->len; i++) {
        uint32_t number = g_array_index(conflicts, uint32_t, i);
        g_autofree char *names =
            join_names(g_hash_table_lookup(types->chosen_numbers, GUINT_TO_POINTER(number)), "\"");

        notes_add(notes,
                  "The names %s share the Paraver event type %" PRIu32 ", so their values are "
                  "mixed in it. To separate them, give each its own UCS_PROFILE_EVENT_TYPE.",
                  names, number);
    }
}

type_table_t *type_table_new(const analysis_t *analysis, notes_t *notes)
{
    type_table_t *types = g_new(type_table_t, 1);

    *types = (type_table_t){
        .by_index = g_ptr_array_new_with_free_func(free_type),
        .by_number = g_tree_new(compare_numbers),
        .chosen_numbers =
            g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)g_ptr_array_unref),
        .next_number = FIRST_TYPE_NUMBER,
        .names = g_ptr_array_new_with_free_func(g_free),
        .names_by_text = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
        .names_by_index = g_ptr_array_new()};
    collect_chosen_numbers(types, analysis, notes);
    for (size_t i = 0; i < TYPE_STALL; i++) {
        types->shared_numbers[i] = allocate_number(types);
    }
    return types;
}

void type_table_free(type_table_t *types)
{
    g_tree_destroy(types->by_number);
    g_ptr_array_unref(types->by_index);
    g_hash_table_destroy(types->chosen_numbers);
    g_hash_table_destroy(types->names_by_text);
    g_ptr_array_unref(types->names_by_index);
    g_ptr_array_unref(types->names);
    g_free(types);
}

static bool has_label(const event_type_t *type, int64_t value)
{
    return g_tree_lookup(type->labels, &(site_label_t){.value = value}) != nullptr;
}

/* Labels the first value from `min_value` on that has no label, and returns that value. */
static int64_t add_label(event_type_t *type, int64_t min_value, const char *text)
{
    site_label_t *label = g_new(site_label_t, 1);

    *label = (site_label_t){min_value, g_strdup(text)};
    while (has_label(type, label->value)) {
        label->value++;
    }
    g_tree_insert(type->labels, label, label);
    g_hash_table_insert(type->labels_by_text, (char *)label->text, label);
    return label->value;
}

event_type_t *type_table_get_shared(type_table_t *types, shared_type_t which)
{
    static const char *const titles[] = {[TYPE_SCOPE] = "Scope",
                                         [TYPE_PHASE] = "Phase",
                                         [TYPE_SPAN] = "Span",
                                         [TYPE_SAMPLE] = "Sample",
                                         [TYPE_REQUEST] = "Request stage",
                                         [TYPE_MARKER] = "Marker",
                                         [TYPE_LASTING_MARKER] = "Lasting marker",
                                         [TYPE_NOTICE] = "Notice",
                                         [TYPE_STALL] = "Stall"};

    if (G_UNLIKELY(types->shared[which] == nullptr)) {
        types->shared[which] = add_type(
            types, types->shared_numbers[which] ?: allocate_number(types), g_strdup(titles[which]));
    }
    return types->shared[which];
}

static name_entry_t *find_or_add_name(type_table_t *types, const interned_name_t *name)
{
    name_entry_t *entry = g_hash_table_lookup(types->names_by_text, name->text);

    if (entry == nullptr) {
        entry = g_new(name_entry_t, 1);
        *entry = (name_entry_t){.preferred_value = FIRST_NAME_VALUE + types->names->len,
                                .color = name->site != nullptr ? name->site->color : -1};
        g_ptr_array_add(types->names, entry);
        g_hash_table_insert(types->names_by_text, g_strdup(name->text), entry);
    }
    return entry;
}

static inline name_entry_t *get_name_entry(type_table_t *types, const interned_name_t *name)
{
    void **slot = interned_name_get_slot(types->names_by_index, name);

    return G_LIKELY(*slot != nullptr) ? *slot : (*slot = find_or_add_name(types, name));
}

static event_type_t *get_chosen_type(type_table_t *types, const site_t *site)
{
    void *key = GUINT_TO_POINTER(site->event_type);
    const GPtrArray *names = g_hash_table_lookup(types->chosen_numbers, key);

    return g_tree_lookup(types->by_number, key)
               ?: add_type(types, site->event_type,
                           names->len > 1 ? join_names(names, "") : g_strdup(site->name));
}

static event_type_t *create_type_for_name(type_table_t *types, const interned_name_t *name,
                                          type_role_t role)
{
    static const char *const prefixes[] = {
        [TYPE_OF_VALUES] = "", [TYPE_OF_PHASES] = "Phases of ", [TYPE_OF_FRAMES] = "Frames of "};
    const site_t *site = name->site;
    const GArray *labels = site != nullptr ? site->labels : nullptr;
    event_type_t *type = site != nullptr && site->event_type != 0
                             ? get_chosen_type(types, site)
                             : add_type(types, allocate_number(types),
                                        g_strconcat(prefixes[role], name->text, nullptr));

    for (guint i = 0; labels != nullptr && i < labels->len; i++) {
        const site_label_t *label = &g_array_index(labels, site_label_t, i);

        if (!has_label(type, label->value)) {
            add_label(type, label->value, label->text);
        }
    }
    return type;
}

event_type_t *type_table_get_for_name(type_table_t *types, const interned_name_t *name,
                                      type_role_t role)
{
    name_entry_t *entry = get_name_entry(types, name);

    if (entry->types[role] == nullptr) {
        entry->types[role] = create_type_for_name(types, name, role);
    }
    return entry->types[role];
}

event_type_t *type_table_get_by_index(const type_table_t *types, uint32_t index)
{
    return types->by_index->pdata[index];
}

const event_type_t *type_table_get_companion(type_table_t *types, event_type_t *type,
                                             scalar_t integer, int64_t *value)
{
    bool is_too_large = integer.kind != SCALAR_SIGNED && integer.bits > INT64_MAX;
    event_type_t **companion = &type->companions[is_too_large];

    if (*companion == nullptr) {
        *companion = add_type(
            types, allocate_number(types),
            g_strconcat(type->title, is_too_large ? " (minus 2^63)" : " (exact)", nullptr));
    }
    *value = is_too_large ? (int64_t)(integer.bits & INT64_MAX) : integer.integer;
    return *companion;
}

int64_t type_table_intern_name(type_table_t *types, event_type_t *type, const interned_name_t *name)
{
    name_entry_t *entry = get_name_entry(types, name);

    if (entry->cached_type != type) {
        const site_label_t *label = g_hash_table_lookup(type->labels_by_text, name->text);

        type->has_names = true;
        entry->cached_type = type;
        entry->cached_value =
            label != nullptr ? label->value : add_label(type, entry->preferred_value, name->text);
    }
    return entry->cached_value;
}

int64_t event_type_intern_text(event_type_t *type, const char *text)
{
    const site_label_t *label = g_hash_table_lookup(type->labels_by_text, text);
    int64_t count = g_tree_nnodes(type->labels);

    if (label == nullptr && count >= MAX_TEXT_LABELS) {
        text = "(other)";
        label = g_hash_table_lookup(type->labels_by_text, text);
    }
    return label != nullptr ? label->value : add_label(type, count + 1, text);
}

static gboolean write_label(void *key, void *, void *file)
{
    const site_label_t *label = key;

    fprintf(file, "%" PRId64 " ", label->value);
    write_label_line(label->text, file);
    return FALSE;
}

static gboolean write_type(void *, void *value, void *file)
{
    const event_type_t *type = value;
    int exponent = scale_get_exponent(&type->scale);
    g_autofree char *title = exponent != 0
                                 ? g_strdup_printf("%s (times 1e%d)", type->title, exponent)
                                 : g_strdup(type->title);

    fprintf(file, "\nEVENT_TYPE\n0 %" PRIu32 " ", type->number);
    write_label_line(title, file);
    if (g_tree_nnodes(type->labels) > 0) {
        fputs(type->has_names && !has_label(type, 0) ? "VALUES\n0 End\n" : "VALUES\n", file);
        g_tree_foreach(type->labels, write_label, file);
    }
    return FALSE;
}

static void write_color(int64_t value, int32_t rgb, FILE *file)
{
    fprintf(file, "%" PRId64 " {%d,%d,%d}\n", value, rgb >> 16 & 255, rgb >> 8 & 255, rgb & 255);
}

void type_table_write_pcf(const type_table_t *types, FILE *file)
{
    static const struct {
        const char *name;
        int32_t rgb;
    } states[] = {{"Idle", 0x75c3ff},
                  [PARAVER_STATE(THREAD_RUNNING)] = {"Running", 0x0000ff},
                  [PARAVER_STATE(THREAD_BLOCKED)] = {"Blocked", 0xff0000},
                  [PARAVER_STATE(THREAD_PREEMPTED)] = {"Preempted", 0xffa500},
                  [PARAVER_STATE(THREAD_SUSPENDED)] = {"Suspended", 0xc0c0c0}};

    fputs("DEFAULT_OPTIONS\n\nLEVEL THREAD\nUNITS NANOSEC\n\nSTATES\n", file);
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        fprintf(file, "%zu %s\n", i, states[i].name);
    }
    fputs("\nSTATES_COLOR\n", file);
    for (size_t i = 0; i < G_N_ELEMENTS(states); i++) {
        write_color((int64_t)i, states[i].rgb, file);
    }
    for (guint i = 0; i < types->names->len; i++) {
        const name_entry_t *entry = types->names->pdata[i];

        if (entry->color >= 0) {
            write_color(entry->preferred_value, entry->color, file);
        }
    }
    g_tree_foreach(types->by_number, write_type, file);
}
