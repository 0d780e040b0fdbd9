/* Recognizes the slices and request records of the call references. */
#include "export/html/timeline/ref_index.h"

typedef struct entry entry_t;
struct entry {
    const call_ref_t *ref;
    /* The next in the chain of its site, thread context or process; see struct ref_index. */
    entry_t *next;
    bool is_matched; /* of a request: its FREE has been seen */
    /* Of a request. */
    entry_t *next_at_address; /* in time order */
    request_steps_t *steps;
};

struct ref_index {
    entry_t *entries; /* parallel to call_refs */
    size_t entry_count;
    entry_t **finished_by_site;
    entry_t **open_by_context;
    entry_t **requests_by_process; /* latest first */
    /* For the current process, by address: the first request whose records may still come. */
    GHashTable *pending_requests;
    bool has_pending_requests;
};

static int compare_by_time(const void *left, const void *right)
{
    const call_ref_t *a = (*(entry_t *const *)left)->ref;
    const call_ref_t *b = (*(entry_t *const *)right)->ref;

    return ORDER(a->begin, b->begin) ?: ORDER(a->end, b->end);
}

static entry_t **get_chain(ref_index_t *index, const call_ref_t *ref)
{
    if (call_ref_is_request(ref)) {
        return &index->requests_by_process[ref->process->index];
    }
    if (ref->is_stall) {
        return nullptr;
    }
    if (!ref->is_open) {
        return &index->finished_by_site[ref->site->index];
    }
    /* An open span is in no log. */
    return ref->context != nullptr ? &index->open_by_context[ref->context->index] : nullptr;
}

ref_index_t *ref_index_new(const GArray *call_refs, const profile_t *profile)
{
    ref_index_t *index = g_new(ref_index_t, 1);
    g_autoptr(GPtrArray) by_time = g_ptr_array_sized_new(call_refs->len);

    *index = (ref_index_t){.entries = g_new0(entry_t, call_refs->len),
                           .entry_count = call_refs->len,
                           .finished_by_site = g_new0(entry_t *, profile->site_count),
                           .open_by_context = g_new0(entry_t *, profile->context_count),
                           .requests_by_process = g_new0(entry_t *, profile->process_count),
                           .pending_requests = g_hash_table_new(g_int64_hash, g_int64_equal)};
    for (size_t i = 0; i < call_refs->len; i++) {
        index->entries[i].ref = &g_array_index(call_refs, call_ref_t, i);
        g_ptr_array_add(by_time, &index->entries[i]);
    }
    g_ptr_array_sort(by_time, compare_by_time);
    for (guint i = 0; i < by_time->len; i++) {
        entry_t *entry = by_time->pdata[i];
        entry_t **chain = get_chain(index, entry->ref);

        if (chain != nullptr) {
            entry->next = *chain;
            *chain = entry;
        }
    }
    return index;
}

void ref_index_free(ref_index_t *index)
{
    for (size_t i = 0; i < index->entry_count; i++) {
        g_free(index->entries[i].steps);
    }
    g_hash_table_destroy(index->pending_requests);
    g_free(index->requests_by_process);
    g_free(index->open_by_context);
    g_free(index->finished_by_site);
    g_free(index->entries);
    g_free(index);
}

uint64_t ref_index_match_slice(ref_index_t *index, const thread_context_t *context,
                               const item_t *item)
{
    bool is_open = (item->flags & (ITEM_OPEN | ITEM_LATER)) != 0;
    entry_t *entry = is_open ? index->open_by_context[context->index]
                             : index->finished_by_site[item->site->index];

    /* Chains are sorted latest first. */
    for (; entry != nullptr && entry->ref->begin >= item->begin; entry = entry->next) {
        if (call_key_matches(call_ref_get_key(entry->ref), item->site, item->begin,
                             is_open ? UINT64_MAX : item->end) &&
            entry->ref->context == context && !entry->is_matched) {
            entry->is_matched = true;
            return (uint64_t)(entry - index->entries);
        }
    }
    return VALUE_UNKNOWN;
}

bool ref_index_is_matched(const ref_index_t *index, size_t ref)
{
    return index->entries[ref].is_matched;
}

static void set_pending_request(ref_index_t *index, const uint64_t *address, entry_t *entry)
{
    g_hash_table_insert(index->pending_requests, (void *)address, entry);
}

void ref_index_start_process(ref_index_t *index, const process_t *process)
{
    entry_t *latest = index->requests_by_process[process->index];

    g_hash_table_remove_all(index->pending_requests);
    index->has_pending_requests = latest != nullptr;
    for (entry_t *entry = latest; entry != nullptr; entry = entry->next) {
        g_clear_pointer(&entry->steps, g_free);
        entry->is_matched = false;
        entry->next_at_address = g_hash_table_lookup(index->pending_requests, &entry->ref->address);
        set_pending_request(index, &entry->ref->address, entry);
    }
}

bool ref_index_match_record(ref_index_t *index, const event_t *record)
{
    entry_t *entry = index->has_pending_requests
                         ? g_hash_table_lookup(index->pending_requests, &record->param64)
                         : nullptr;

    while (entry != nullptr && (entry->is_matched || entry->ref->end < record->time)) {
        set_pending_request(index, &entry->ref->address, entry->next_at_address);
        entry = entry->next_at_address;
    }
    if (entry == nullptr || !request_key_matches(call_ref_get_key(entry->ref), record)) {
        return false;
    }
    entry->steps = request_steps_append(entry->steps, record);
    entry->is_matched = record->kind == EVENT_REQUEST_FREE;
    return true;
}

const request_steps_t *ref_index_get_steps(const ref_index_t *index, size_t ref)
{
    return index->entries[ref].steps;
}
