/* Communicators have OTF2_GROUP_FLAG_GLOBAL_MEMBERS, so that events can use the ranks of the whole
 * job. libotf2 reports a failed write to the error callback in archive.c. */
#include "export/otf2/definitions.h"

#include "model/message_log.h"
#include "text/display_names.h"

#include <inttypes.h>

typedef struct {
    uint64_t id; /* with job_index, the key */
    uint32_t job_index;
    OTF2_CommRef ref;
    /* Maps the archive's rank to its member_index, which is 0 until a collective shows it. */
    GHashTable *members;
} communicator_t;

typedef struct {
    const site_t *site;
    OTF2_RegionRole role;
} region_t;

struct definitions {
    const export_job_t *job;
    GHashTable *strings;      /* maps a written text to its reference */
    GArray *regions;          /* region_t, by reference */
    uint32_t *region_numbers; /* by site->index: the reference plus 1, or 0 */
    GHashTable *ranks;        /* maps get_rank_key() to the archive's rank */
    GArray *rank_locations;   /* uint64_t, by the archive's rank */
    GHashTable *communicator_set;
    GPtrArray *communicators; /* by reference */
    OTF2_GlobalDefWriter *writer;
};

static uint64_t get_rank_key(const process_t *process, int32_t rank)
{
    return (uint64_t)process->job_index << 32 | (uint32_t)rank;
}

static gboolean are_communicators_equal(const void *left, const void *right)
{
    const communicator_t *a = left;
    const communicator_t *b = right;

    return a->id == b->id && a->job_index == b->job_index;
}

static void free_communicator(void *data)
{
    g_hash_table_unref(((communicator_t *)data)->members);
    g_free(data);
}

/* A rank is represented by its first thread. Of processes with one rank, such as a launcher script
 * and its program, the one with the longer log is taken. */
static void add_rank(definitions_t *definitions, const process_t *process, uint64_t location)
{
    uint64_t key = get_rank_key(process, process_get_message_rank(process));
    uint32_t rank = definitions_get_rank(definitions, process, process_get_message_rank(process));
    uint64_t *known;

    if (rank == OTF2_UNDEFINED_UINT32) {
        g_hash_table_insert(definitions->ranks, g_memdup2(&key, sizeof(key)),
                            GUINT_TO_POINTER(definitions->rank_locations->len));
        g_array_append_val(definitions->rank_locations, location);
        return;
    }
    known = &g_array_index(definitions->rank_locations, uint64_t, rank);
    if (process->logged > definitions->job->analysis->contexts[*known]->process->logged) {
        *known = location;
    }
}

definitions_t *definitions_new(const export_job_t *job)
{
    const analysis_t *analysis = job->analysis;
    definitions_t *definitions = g_new(definitions_t, 1);

    *definitions = (definitions_t){
        .job = job,
        .strings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, nullptr),
        .regions = g_array_new(false, false, sizeof(region_t)),
        .region_numbers = g_new0(uint32_t, analysis->profile->site_count),
        .ranks = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, nullptr),
        .rank_locations = g_array_new(false, false, sizeof(uint64_t)),
        .communicator_set = g_hash_table_new(g_int64_hash, are_communicators_equal),
        .communicators = g_ptr_array_new_with_free_func(free_communicator)};
    for (size_t i = 0; i < analysis->context_count; i++) {
        add_rank(definitions, analysis->contexts[i]->process, i);
    }
    return definitions;
}

void definitions_free(definitions_t *definitions)
{
    g_hash_table_unref(definitions->strings);
    g_array_unref(definitions->regions);
    g_free(definitions->region_numbers);
    g_hash_table_unref(definitions->ranks);
    g_array_unref(definitions->rank_locations);
    g_hash_table_unref(definitions->communicator_set);
    g_ptr_array_unref(definitions->communicators);
    g_free(definitions);
}

OTF2_RegionRef definitions_get_region(definitions_t *definitions, const site_t *site)
{
    uint32_t *number = &definitions->region_numbers[site->index];

    if (*number == 0) {
        region_t region = {site, OTF2_REGION_ROLE_FUNCTION};

        *number = g_array_append_val(definitions->regions, region)->len;
    }
    return *number - 1;
}

void definitions_set_role(definitions_t *definitions, const site_t *site, OTF2_RegionRole role)
{
    OTF2_RegionRef region = definitions_get_region(definitions, site);

    g_array_index(definitions->regions, region_t, region).role = role;
}

uint32_t definitions_get_rank(const definitions_t *definitions, const process_t *process,
                              int32_t rank)
{
    uint64_t key = get_rank_key(process, rank);
    void *value;

    return g_hash_table_lookup_extended(definitions->ranks, &key, nullptr, &value)
               ? GPOINTER_TO_UINT(value)
               : OTF2_UNDEFINED_UINT32;
}

static void add_member(communicator_t *communicator, uint32_t rank, uint32_t member_index)
{
    if (rank != OTF2_UNDEFINED_UINT32 &&
        (member_index != 0 ||
         !g_hash_table_contains(communicator->members, GUINT_TO_POINTER(rank)))) {
        g_hash_table_insert(communicator->members, GUINT_TO_POINTER(rank),
                            GUINT_TO_POINTER(member_index));
    }
}

OTF2_CommRef definitions_get_communicator(definitions_t *definitions, const process_t *process,
                                          const ucsprof_message_t *message)
{
    communicator_t key = {message->communicator, process->job_index,
                          definitions->communicators->len, nullptr};
    communicator_t *communicator = g_hash_table_lookup(definitions->communicator_set, &key);

    if (communicator == nullptr) {
        key.members = g_hash_table_new(nullptr, nullptr);
        communicator = g_memdup2(&key, sizeof(key));
        g_hash_table_add(definitions->communicator_set, communicator);
        g_ptr_array_add(definitions->communicators, communicator);
    }
    add_member(communicator,
               definitions_get_rank(definitions, process, process_get_message_rank(process)),
               message->member_index);
    add_member(communicator, definitions_get_rank(definitions, process, message->peer), 0);
    return communicator->ref;
}

/* Writes the definition of `text` on its first use. */
static OTF2_StringRef intern_string(definitions_t *definitions, const char *text)
{
    OTF2_StringRef ref = g_hash_table_size(definitions->strings);
    void *value;

    if (g_hash_table_lookup_extended(definitions->strings, text, nullptr, &value)) {
        return GPOINTER_TO_UINT(value);
    }
    g_hash_table_insert(definitions->strings, g_strdup(text), GUINT_TO_POINTER(ref));
    OTF2_GlobalDefWriter_WriteString(definitions->writer, ref, text);
    return ref;
}

static void write_regions(definitions_t *definitions)
{
    for (guint i = 0; i < definitions->regions->len; i++) {
        region_t region = g_array_index(definitions->regions, region_t, i);
        const site_t *site = region.site;
        OTF2_StringRef name = intern_string(definitions, site_get_name(site));
        OTF2_StringRef domain = intern_string(definitions, site->domain);
        OTF2_StringRef file = intern_string(definitions, site->file);
        bool is_mpi = g_str_equal(site->domain, UCSPROF_MESSAGE_DOMAIN);

        OTF2_GlobalDefWriter_WriteRegion(definitions->writer, i, name, name, domain, region.role,
                                         is_mpi ? OTF2_PARADIGM_MPI : OTF2_PARADIGM_USER,
                                         OTF2_REGION_FLAG_NONE, file, site->line, site->line);
    }
}

/* Node 0 is the root, and the others are hosts. `nodes` maps a host to its node. */
static OTF2_SystemTreeNodeRef intern_host(definitions_t *definitions, GHashTable *nodes,
                                          const char *host)
{
    guint node = GPOINTER_TO_UINT(g_hash_table_lookup(nodes, host));

    if (node == 0) {
        OTF2_StringRef name = intern_string(definitions, host);

        node = g_hash_table_size(nodes) + 1;
        g_hash_table_insert(nodes, (char *)host, GUINT_TO_POINTER(node));
        OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions->writer, node, name,
                                                 intern_string(definitions, "node"), 0);
    }
    return node;
}

static void write_locations(definitions_t *definitions, const uint64_t *event_counts)
{
    const analysis_t *analysis = definitions->job->analysis;
    g_autoptr(GHashTable) nodes = g_hash_table_new(g_str_hash, g_str_equal);
    OTF2_StringRef machine = intern_string(definitions, "machine");
    uint64_t location = 0;

    OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions->writer, 0, machine, machine,
                                             OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    for (uint32_t i = 0; i < analysis->process_count; i++) {
        const selected_process_t *selected = &analysis->processes[i];
        OTF2_SystemTreeNodeRef node = intern_host(definitions, nodes, selected->process->host);
        g_autofree char *title = process_format_title(selected->process);

        OTF2_GlobalDefWriter_WriteLocationGroup(
            definitions->writer, i, intern_string(definitions, title),
            OTF2_LOCATION_GROUP_TYPE_PROCESS, node, OTF2_UNDEFINED_LOCATION_GROUP);
        for (size_t j = 0; j < selected->context_count; j++, location++) {
            g_autofree char *name = context_format_title(selected->contexts[j]);

            OTF2_GlobalDefWriter_WriteLocation(
                definitions->writer, location, intern_string(definitions, name),
                OTF2_LOCATION_TYPE_CPU_THREAD, event_counts[location], i);
        }
    }
}

static int compare_members(const void *left, const void *right, void *members)
{
    guint a = (guint)(*(const uint64_t *)left);
    guint b = (guint)(*(const uint64_t *)right);

    return ORDER(GPOINTER_TO_UINT(g_hash_table_lookup(members, GUINT_TO_POINTER(a))),
                 GPOINTER_TO_UINT(g_hash_table_lookup(members, GUINT_TO_POINTER(b))))
               ?: ORDER(a, b);
}

/* Group 0 has all ranks, so a communicator's group is its reference plus 1. */
static void write_communicator(definitions_t *definitions, const communicator_t *communicator)
{
    g_autoptr(GArray) members = g_array_new(false, false, sizeof(uint64_t));
    g_autofree char *text = g_strdup_printf("communicator %" PRIx64, communicator->id);
    OTF2_StringRef name =
        intern_string(definitions, communicator->id == 0 ? "MPI_COMM_WORLD" : text);
    GHashTableIter iterator;
    void *key;

    g_hash_table_iter_init(&iterator, communicator->members);
    while (g_hash_table_iter_next(&iterator, &key, nullptr)) {
        uint64_t rank = GPOINTER_TO_UINT(key);

        g_array_append_val(members, rank);
    }
    g_array_sort_with_data(members, compare_members, communicator->members);
    OTF2_GlobalDefWriter_WriteGroup(definitions->writer, communicator->ref + 1, name,
                                    OTF2_GROUP_TYPE_COMM_GROUP, OTF2_PARADIGM_MPI,
                                    OTF2_GROUP_FLAG_GLOBAL_MEMBERS, members->len,
                                    (const uint64_t *)(void *)members->data);
    OTF2_GlobalDefWriter_WriteComm(definitions->writer, communicator->ref, name,
                                   communicator->ref + 1, OTF2_UNDEFINED_COMM, OTF2_COMM_FLAG_NONE);
}

void definitions_write(definitions_t *definitions, OTF2_GlobalDefWriter *writer,
                       const uint64_t *event_counts)
{
    const profile_t *profile = definitions->job->analysis->profile;

    definitions->writer = writer;
    OTF2_GlobalDefWriter_WriteClockProperties(writer, 1'000'000'000, 0, profile->end + 1,
                                              (uint64_t)profile->real_time);
    write_locations(definitions, event_counts);
    write_regions(definitions);
    if (definitions->communicators->len > 0) {
        OTF2_GlobalDefWriter_WriteGroup(
            writer, 0, intern_string(definitions, "ranks"), OTF2_GROUP_TYPE_COMM_LOCATIONS,
            OTF2_PARADIGM_MPI, OTF2_GROUP_FLAG_NONE, definitions->rank_locations->len,
            (const uint64_t *)(void *)definitions->rank_locations->data);
    }
    for (guint i = 0; i < definitions->communicators->len; i++) {
        write_communicator(definitions, definitions->communicators->pdata[i]);
    }
}
