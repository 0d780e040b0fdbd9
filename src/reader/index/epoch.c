/* Chooses which sections of a process supply its totals and its log chunks. */
#include "reader/index/epoch.h"

static uint64_t get_start_ticks(const section_t *section)
{
    return section_get_number(section, UCSPROF_PROCESS_START);
}

static bool is_final(const section_t *section)
{
    return section->has_end_entry &&
           section_get_number(section, UCSPROF_PROCESS_ENDED) <= UCSPROF_ENDED_DIED;
}

/* By epoch, with sections of an unknown epoch last. Within an epoch, the best totals come first. */
static int compare_sections(const void *left, const void *right)
{
    const section_t *a = *(section_t *const *)left;
    const section_t *b = *(section_t *const *)right;

    return ORDER(b->has_process_entry, a->has_process_entry)
               ?: ORDER(get_start_ticks(a), get_start_ticks(b))
               ?: ORDER(is_final(b), is_final(a))
               ?: ORDER(section_is_damaged(a), section_is_damaged(b))
               ?: ORDER(b->end_entry[UCSPROF_END_TIME], a->end_entry[UCSPROF_END_TIME])
               ?: ORDER(b->logs->len, a->logs->len) ?: ORDER(b->chunks->len, a->chunks->len);
}

static int compare_logs(const void *left, const void *right)
{
    return log_ref_compare(*(log_ref_t *const *)left, *(log_ref_t *const *)right);
}

/* Keeps one chunk of each sequence, and adds the sections that affect the result to `used`. The
 * sort is stable, so of two equal chunks, that of the better section is kept. */
static void deduplicate_logs(GPtrArray *logs, GHashTable *used)
{
    guint count = 0;

    g_ptr_array_sort(logs, compare_logs);
    for (guint i = 0; i < logs->len; i++) {
        log_ref_t *previous = count > 0 ? logs->pdata[count - 1] : nullptr;
        log_ref_t *log = logs->pdata[i];

        if (previous == nullptr || previous->chunk.header.context != log->chunk.header.context ||
            previous->log.sequence != log->log.sequence) {
            logs->pdata[count++] = log;
            g_hash_table_add(used, log->section);
        } else if (previous->is_pinned && !log->is_pinned) {
            /* An earlier snapshot has the start of this chunk in its ring. Views that omit pinned
             * chunks must not lose those records. */
            previous->is_pinned = false;
            g_hash_table_add(used, log->section);
        }
    }
    g_ptr_array_set_size(logs, (gint)count);
}

static epoch_t create_epoch(section_t *const *sections, guint count, GPtrArray *duplicates)
{
    epoch_t epoch = {sections[0], g_ptr_array_new(), g_ptr_array_new()};
    g_autoptr(GHashTable) used_sections = g_hash_table_new(nullptr, nullptr);

    for (guint i = 0; i < count; i++) {
        for (guint k = 0; k < sections[i]->logs->len; k++) {
            g_ptr_array_add(epoch.logs, &g_array_index(sections[i]->logs, log_ref_t, k));
        }
    }
    if (count > 1) {
        deduplicate_logs(epoch.logs, used_sections);
    }
    for (guint i = 0; i < count; i++) {
        bool is_used = i == 0 || g_hash_table_contains(used_sections, sections[i]);

        g_ptr_array_add(is_used ? epoch.sections : duplicates, sections[i]);
    }
    return epoch;
}

static void clear_epoch(void *pointer)
{
    epoch_t *epoch = pointer;

    g_ptr_array_unref(epoch->logs);
    g_ptr_array_unref(epoch->sections);
}

GArray *group_sections_by_epoch(GPtrArray *sections, GPtrArray *duplicates)
{
    GArray *epochs = g_array_new(FALSE, FALSE, sizeof(epoch_t));
    section_t **all;
    guint count = sections->len;

    g_array_set_clear_func(epochs, clear_epoch);
    g_ptr_array_sort(sections, compare_sections);
    all = (section_t **)sections->pdata;
    /* A section without a PROCESS entry may repeat any epoch, so it is used only on its own. */
    while (count > 1 && !all[count - 1]->has_process_entry) {
        g_ptr_array_add(duplicates, all[--count]);
    }
    for (guint first = 0, end = 0; first < count; first = end) {
        epoch_t epoch;

        while (end < count && get_start_ticks(all[end]) == get_start_ticks(all[first])) {
            end++;
        }
        epoch = create_epoch(all + first, end - first, duplicates);
        g_array_append_val(epochs, epoch);
    }
    g_ptr_array_set_size(sections, 0);
    for (guint i = 0; i < epochs->len; i++) {
        g_ptr_array_extend(sections, g_array_index(epochs, epoch_t, i).sections, nullptr, nullptr);
    }
    return epochs;
}
