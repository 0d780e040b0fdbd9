/* Describes the threads' last waits, and the deadlocks among them. */
#include "report/wait_list.h"

#include "analysis/deadlocks.h"
#include "model/totals.h"
#include "text/display_names.h"

#include <inttypes.h>

/* Only a stall says which modules were mapped, so `wait` borrows those of the open one. */
static cause_share_t create_share(const stall_set_t *set, const thread_wait_t *wait)
{
    cause_share_t share = {.part = &wait->part, .time = wait->part.time};

    for (size_t i = 0; i < set->stall_count; i++) {
        if (set->stalls[i].is_open && set->stalls[i].tid == wait->tid) {
            share.stall = &set->stalls[i];
        }
    }
    return share;
}

/* `thread 2, in transfer,` */
static void append_waiter(GString *text, const thread_wait_t *wait)
{
    g_autoptr(GArray) scopes = wait->context ? context_read_open_scopes(wait->context) : nullptr;

    cause_append_thread(text, wait->context, wait->tid);
    if (scopes != nullptr && scopes->len > 0) {
        g_string_append_printf(
            text, ", in %s,",
            site_get_name(g_array_index(scopes, open_scope_t, scopes->len - 1).site));
    }
}

static void add_deadlock(wait_list_t *list, symbolizer_t *symbolizer, const stall_set_t *set,
                         const GPtrArray *cycle, const char *process_title)
{
    g_autoptr(GString) text = g_string_new(nullptr);

    for (guint i = 0; i < cycle->len; i++) {
        const thread_wait_t *wait = cycle->pdata[i];
        const thread_wait_t *holder = cycle->pdata[(i + 1) % cycle->len];
        const stall_t *stall = create_share(set, wait).stall;
        const char *variable =
            stall ? symbolizer_get_variable(symbolizer, stall, wait->part.address) : nullptr;

        append_waiter(g_string_append(text, i > 0 ? "; " : ""), wait);
        if (variable != nullptr) {
            g_string_append_printf(text, " waits for the mutex %s", variable);
        } else {
            g_string_append_printf(text, " waits for the mutex at %#" PRIx64, wait->part.address);
        }
        if (holder == wait) {
            g_string_append(text, ", which it holds itself");
        } else {
            cause_append_thread(g_string_append(text, " held by "), holder->context, holder->tid);
        }
    }
    notes_add(list->deadlocks, "Deadlock%s%s: %s.", process_title != nullptr ? " in " : "",
              process_title ?: "", text->str);
}

static void add_process(wait_list_t *list, symbolizer_t *symbolizer, const analysis_t *analysis,
                        const process_t *process)
{
    g_autoptr(stall_set_t) set = process_read_stalls(process);
    g_autoptr(GPtrArray) cycles = deadlocks_find(set);
    g_autoptr(GHashTable) deadlocked = g_hash_table_new(nullptr, nullptr);
    g_autofree char *title = analysis->process_count > 1 ? process_format_title(process) : nullptr;

    for (guint i = 0; i < cycles->len; i++) {
        const GPtrArray *cycle = cycles->pdata[i];

        add_deadlock(list, symbolizer, set, cycle, title);
        for (guint k = 0; k < cycle->len; k++) {
            g_hash_table_add(deadlocked, cycle->pdata[k]);
        }
    }
    for (size_t i = 0; i < set->wait_count; i++) {
        const thread_wait_t *wait = &set->waits[i];

        if (analysis_selects_thread(analysis, wait->context)) {
            cause_share_t share = create_share(set, wait);
            GString *detail = g_string_new(nullptr);
            wait_row_t row = {process,
                              wait->context,
                              wait->tid,
                              wait->part.holder_tid,
                              wait->begin,
                              wait->part.cause,
                              g_hash_table_contains(deadlocked, wait),
                              nullptr};

            cause_append_evidence(detail, symbolizer, &share);
            row.detail = g_string_free(detail, FALSE);
            g_array_append_val(list->rows, row);
        }
    }
}

static void clear_row(void *row)
{
    g_free(((wait_row_t *)row)->detail);
}

wait_list_t *wait_list_compute(const analysis_t *analysis)
{
    g_autoptr(symbolizer_t) symbolizer = symbolizer_new();
    wait_list_t *list = g_new(wait_list_t, 1);
    uint64_t to = analysis->selection.to ?: UINT64_MAX;

    *list = (wait_list_t){g_array_new(FALSE, FALSE, sizeof(wait_row_t)), notes_new()};
    g_array_set_clear_func(list->rows, clear_row);
    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;

        if (process_has_stalls(process) && process->end <= to) {
            add_process(list, symbolizer, analysis, process);
        }
    }
    return list;
}

void wait_list_free(wait_list_t *list)
{
    g_array_unref(list->rows);
    g_ptr_array_unref(list->deadlocks);
    g_free(list);
}
