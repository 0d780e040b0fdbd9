/* The inflight view. */
#include "analysis/inflight.h"

#include "analysis/pending_messages.h"
#include "report/summary_notes.h"
#include "report/views/cells.h"
#include "report/wait_list.h"
#include "text/message_text.h"

/* There may be a million rows, so the text format shows the oldest unless --top asks for more. */
constexpr int DEFAULT_TEXT_ROWS = 1000;

static const column_t columns[] = {
    {"name", "name", COLUMN_TEXT},
    {"kind", "kind", COLUMN_TEXT, 4, COLUMN_DIM},
    {"age_ns", "age", COLUMN_DURATION},
    ERROR_COLUMN,
    {"recorded_age_ns", "at last record", COLUMN_DURATION, 2, COLUMN_OPTIONAL},
    {nullptr, "waits for", COLUMN_TEXT, 0, COLUMN_OPTIONAL},
    {"last_stage", "last stage", COLUMN_TEXT, 0, COLUMN_OPTIONAL},
    {"stage_age_ns", "since", COLUMN_DURATION, 3, COLUMN_OPTIONAL},
    {"pid", "pid", COLUMN_PLAIN, 1, COLUMN_VARYING},
    {"rank", "rank", COLUMN_PLAIN, 1, COLUMN_VARYING},
    PROCESS_COLUMN,
    {"tid", "tid", COLUMN_PLAIN, 2},
    {"thread", "thread", COLUMN_TEXT, 6, COLUMN_OPTIONAL},
    {"param32", "param32", COLUMN_PLAIN, 7, COLUMN_OPTIONAL},
    {"param64", "param64", COLUMN_HEX, 8, COLUMN_OPTIONAL},
    {"depth", nullptr, COLUMN_PLAIN},
    AT_LEAST_COLUMN,
    SITE_COLUMNS,
    {"peer", nullptr, COLUMN_PLAIN},
    {"tag", nullptr, COLUMN_PLAIN},
    {nullptr, "where", COLUMN_TEXT, 5, COLUMN_OPTIONAL | COLUMN_DIM | COLUMN_CUT_START},
    {"wait_ns", "blocked", COLUMN_DURATION, 4, COLUMN_OPTIONAL},
    {"cause", "cause", COLUMN_TEXT, 3, COLUMN_OPTIONAL},
    {"detail", "blocked on", COLUMN_TEXT, 0, COLUMN_OPTIONAL},
    {"holder_tid", nullptr, COLUMN_PLAIN},
    {"is_deadlocked", nullptr, COLUMN_PLAIN},
    {"is_unsent", nullptr, COLUMN_PLAIN},
};

/* The site of the row of a blocked thread that has no open scope. */
static const site_t no_scope = {
    .kind = UCS_PROFILE_TYPE_SCOPE, .name = "(no scope)", .file = "", .function = ""};

static cell_t cell_peer_or_tag(int32_t value)
{
    return value == UCSPROF_NONE ? cell_empty() : cell_signed(value);
}

static cell_t cell_envelope(table_t *table, const inflight_row_t *row, bool is_unsent)
{
    g_autofree char *envelope =
        row->peer != UCSPROF_NONE ? format_envelope(row->peer, row->tag) : nullptr;

    return envelope == nullptr
               ? cell_empty()
               : cell_steal_text(table,
                                 g_strconcat(envelope, is_unsent ? ": not sent" : "", nullptr));
}

/* `wait` may be nullptr. */
static void add_row(const analysis_t *analysis, table_t *table, const inflight_row_t *row,
                    const wait_row_t *wait, bool is_unsent)
{
    bool is_minimum;
    uint64_t now = inflight_get_reference_time(analysis, row, &is_minimum);
    estimate_t age =
        estimate_logged_time(subtract_saturating(now, row->begin), row->site, row->process);
    unsigned style = is_minimum ? CELL_AT_LEAST : 0;
    uint64_t stage_age =
        row->stage != nullptr ? subtract_saturating(now, row->stage_time) : VALUE_UNKNOWN;

    table_add_row(
        table,
        (cell_t[]){
            cell_indented(cell_text(site_get_name(row->site)), row->depth),
            cell_text(row->site != &no_scope ? site_get_kind_name(row->site) : "thread"),
            ESTIMATE_CELLS(age, style),
            cell_time(now == row->process->end ? process_get_recorded_age(row->process, row->begin)
                                               : VALUE_UNKNOWN,
                      age.error),
            cell_envelope(table, row, is_unsent),
            cell_text(row->stage != nullptr ? row->stage->name : nullptr),
            cell_with_style(cell_time(stage_age, age.error), style),
            cell_number(row->process->pid),
            cell_rank(row->process),
            cell_ambiguous_process(table, row->process),
            cell_number(row->tid),
            row->context != nullptr ? cell_steal_text(table, context_format_title(row->context))
                                    : cell_empty(),
            cell_number(row->param32),
            cell_number(row->param64),
            cell_number_if(row->context != nullptr, row->depth),
            cell_flag(is_minimum),
            SITE_CELLS(row->site),
            cell_peer_or_tag(row->peer),
            cell_peer_or_tag(row->tag),
            cell_location(table, row->site),
            wait != nullptr
                ? cell_with_style(cell_number(subtract_saturating(now, wait->begin)), CELL_AT_LEAST)
                : cell_empty(),
            cell_text(wait != nullptr ? cause_get_name(wait->cause) : nullptr),
            cell_text(wait != nullptr ? wait->detail : nullptr),
            wait != nullptr ? cell_number_if(wait->holder_tid != 0, wait->holder_tid)
                            : cell_empty(),
            cell_flag(wait != nullptr && wait->is_deadlocked),
            cell_flag(is_unsent),
        },
        0);
}

/* Adds the rows of scopes, with each thread's wait on its innermost one, and then a row for each
 * other blocked thread. Returns the number of those. */
static size_t add_thread_rows(const analysis_t *analysis, table_t *table,
                              const inflight_row_t *scopes, size_t scope_count, const GArray *waits)
{
    g_autoptr(GHashTable) unlisted = g_hash_table_new(nullptr, nullptr); /* waits, by context */
    size_t added_count = 0;

    for (guint i = 0; i < waits->len; i++) {
        wait_row_t *wait = &g_array_index(waits, wait_row_t, i);

        g_hash_table_insert(unlisted, (void *)wait->context, wait);
    }
    for (size_t i = 0; i < scope_count; i++) {
        const thread_context_t *context = scopes[i].context;
        bool is_innermost = i + 1 == scope_count || scopes[i + 1].context != context;

        add_row(analysis, table, &scopes[i],
                is_innermost ? g_hash_table_lookup(unlisted, context) : nullptr, false);
        if (is_innermost) {
            g_hash_table_remove(unlisted, context);
        }
    }
    /* With these options, a thread without a row may have scopes that are not selected. */
    if (analysis->selection.names != nullptr || analysis->selection.from != 0) {
        return 0;
    }
    for (guint i = 0; i < waits->len; i++) {
        const wait_row_t *wait = &g_array_index(waits, wait_row_t, i);

        if (g_hash_table_contains(unlisted, wait->context)) {
            add_row(analysis, table,
                    &(inflight_row_t){.site = &no_scope,
                                      .process = wait->process,
                                      .context = wait->context,
                                      .begin = wait->begin,
                                      .tid = wait->tid,
                                      .peer = UCSPROF_NONE,
                                      .tag = UCSPROF_NONE},
                    wait, false);
            added_count++;
        }
    }
    return added_count;
}

static void add_waitall_note(notes_t *notes, const inflight_row_t *scopes, size_t scope_count)
{
    for (size_t i = 0; i < scope_count; i++) {
        if (g_str_equal(scopes[i].site->name, "MPI_Waitall")) {
            notes_add(notes, "MPI_Waitall ends its requests together, so any that is not marked "
                             "\"not sent\" may be complete already.");
        }
    }
}

void view_inflight(analysis_t *analysis, const view_options_t *, table_t *table)
{
    g_autoptr(inflight_t) inflight = nullptr;
    g_autoptr(wait_list_t) waits = wait_list_compute(analysis);
    g_autoptr(pending_messages_t) pending = pending_messages_new(analysis);
    const GArray *rows;
    guint scope_count = 0;
    size_t thread_count;
    g_autoptr(notes_t) notes = notes_new();

    if (table->writer->human_readable && table->top == 0) {
        table->top = DEFAULT_TEXT_ROWS;
    }
    inflight = inflight_compute(analysis, table_is_sorted(table) ? 0 : table->top);
    rows = inflight->rows;
    notes_add_coverage(notes, analysis, &inflight->coverage);
    notes_add_leaked_requests(notes, analysis);
    if (rows->len + waits->rows->len > 0) {
        notes_add_time_of_death(notes, analysis);
    }
    table_begin(table, "In flight", columns, G_N_ELEMENTS(columns), 0);
    while (scope_count < rows->len &&
           g_array_index(rows, inflight_row_t, scope_count).context != nullptr) {
        scope_count++;
    }
    thread_count = add_thread_rows(analysis, table, (const inflight_row_t *)rows->data, scope_count,
                                   waits->rows);
    for (guint i = scope_count; i < rows->len; i++) {
        const inflight_row_t *row = &g_array_index(rows, inflight_row_t, i);

        add_row(analysis, table, row, nullptr, pending_messages_is_unsent(pending, row));
    }
    add_waitall_note(notes, (const inflight_row_t *)rows->data, scope_count);
    table->omitted_count += inflight->count - rows->len;
    table_end(table);
    for (guint i = 0; i < waits->deadlocks->len; i++) {
        table_write_message(table, MESSAGE_FINDING, "%s", (const char *)waits->deadlocks->pdata[i]);
    }
    view_conclude(analysis, table, notes, rows->len + thread_count,
                  "No scope is open and no request unfreed");
}
