/* The requests and stages views with --by=request: a row for each request in the log. */
#include "analysis/log_requests.h"
#include "report/views/cells.h"
#include "text/escape.h"

static const column_t request_columns[] = {
    {"request", "request", COLUMN_PLAIN},
    {"name", "name", COLUMN_TEXT},
    {"time_ns", "began at", COLUMN_TIMESTAMP, 1},
    {"duration_ns", "duration", COLUMN_DURATION},
    {"pid", "pid", COLUMN_PLAIN, 3, COLUMN_VARYING},
    {"rank", "rank", COLUMN_PLAIN, 2, COLUMN_VARYING},
    PROCESS_COLUMN,
    {"tid", "tid", COLUMN_PLAIN, 5, COLUMN_VARYING},
    {"param32", "param32", COLUMN_PLAIN, 4, COLUMN_OPTIONAL},
    {"param64", nullptr, COLUMN_HEX},
    SITE_COLUMNS,
};

/* The stages view has these after request_columns, and a row for each stage of each request. */
static const column_t stage_columns[] = {
    {"stage", "stage", COLUMN_TEXT},
    {"stage_ns", "time in stage", COLUMN_DURATION},
};

constexpr size_t REQUEST_COLUMN_COUNT = G_N_ELEMENTS(request_columns);

/* The requests view has a column for each stage name. Further names are summed as SITE_OTHER. */
constexpr guint MAX_STAGE_COLUMNS = 24;
static_assert(REQUEST_COLUMN_COUNT + MAX_STAGE_COLUMNS + 1 <= TABLE_COLUMNS_MAX);

typedef struct {
    logged_request_t request; /* without its `stages` */
    size_t first_stage;       /* an index into request_list_t.stages */
} stored_request_t;

typedef struct {
    table_t *table;
    bool lists_stages;
    GPtrArray *stage_names; /* interned, in the order in which requests pass through them */
    const char *other_name; /* the column of the further stages, or nullptr if there is none */
    GArray *requests;       /* stored_request_t; nullptr if rows are streamed */
    GArray *stages;         /* stage_duration_t */
    GArray *row_requests;   /* guint by row: its index in `requests` */
    size_t row_count;
} request_list_t;

/* A new name gets the column after that of the request's previous stage. */
static void add_stage_names(request_list_t *list, const logged_request_t *request)
{
    guint next_index = 0;

    for (uint32_t i = 0; i < request->stage_count; i++) {
        const char *name = request->stages[i].site->name;
        guint index = next_index;

        if (g_ptr_array_find(list->stage_names, name, &index)) {
            next_index = index + 1;
        } else if (list->stage_names->len < MAX_STAGE_COLUMNS) {
            g_ptr_array_insert(list->stage_names, (gint)next_index++, (char *)name);
        } else {
            list->other_name = request->process->profile->sites[SITE_OTHER]->name;
        }
    }
}

static void collect_request(const logged_request_t *request, void *data)
{
    request_list_t *list = data;

    if (!list->lists_stages) {
        add_stage_names(list, request);
    }
    if (list->requests == nullptr) {
        return;
    }
    for (uint32_t i = 0; i < (list->lists_stages ? request->stage_count : 1); i++) {
        g_array_append_val(list->row_requests, list->requests->len);
    }
    g_array_append_vals(list->requests, &(stored_request_t){*request, list->stages->len}, 1);
    g_array_append_vals(list->stages, request->stages, request->stage_count);
}

static void set_stage_cells(const request_list_t *list, const logged_request_t *request,
                            cell_t *cells)
{
    for (guint i = 0; i < list->stage_names->len; i++) {
        cells[i] = cell_empty();
    }
    for (uint32_t i = 0; i < request->stage_count; i++) {
        guint index;

        if (!g_ptr_array_find(list->stage_names, request->stages[i].site->name, &index) &&
            !g_ptr_array_find(list->stage_names, list->other_name, &index)) {
            continue;
        }
        cells[index] = cell_number(cells[index].number + request->stages[i].duration);
    }
}

/* `stage` is that of the row in the stages view, else nullptr. */
static void add_row(const request_list_t *list, const logged_request_t *request,
                    const stage_duration_t *stage)
{
    const cell_t request_cells[] = {
        cell_number(request->number),
        cell_text(request->site->name),
        cell_number(request->begin),
        cell_number(request->duration),
        cell_number(request->process->pid),
        cell_rank(request->process),
        cell_ambiguous_process(list->table, request->process),
        cell_number(request->tid),
        cell_number(request->param32),
        cell_number(request->address),
        SITE_CELLS(request->site),
    };
    cell_t cells[TABLE_COLUMNS_MAX];
    cell_t *stage_cells = mempcpy(cells, request_cells, sizeof(request_cells));

    static_assert(G_N_ELEMENTS(request_cells) == REQUEST_COLUMN_COUNT);
    if (stage != nullptr) {
        stage_cells[0] = cell_text(stage->site->name);
        stage_cells[1] = cell_number(stage->duration);
    } else {
        set_stage_cells(list, request, stage_cells);
    }
    table_add_row(list->table, cells, 0);
}

static void stream_request(const logged_request_t *request, void *data)
{
    request_list_t *list = data;

    for (uint32_t i = 0; i < (list->lists_stages ? request->stage_count : 1); i++) {
        add_row(list, request, list->lists_stages ? &request->stages[i] : nullptr);
        list->row_count++;
    }
}

static void add_stored_row(table_t *, size_t index, const void *data)
{
    const request_list_t *list = data;
    const stored_request_t *stored = &g_array_index(
        list->requests, stored_request_t, g_array_index(list->row_requests, guint, index));
    logged_request_t request = stored->request;

    request.stages = &g_array_index(list->stages, stage_duration_t, stored->first_stage);
    add_row(list, &request,
            list->lists_stages ? &g_array_index(list->stages, stage_duration_t, index) : nullptr);
}

/* Returns false if requests were excluded because a ring has wrapped. */
static bool visit_requests(const analysis_t *analysis, logged_request_visitor_t *visit, void *data)
{
    bool is_complete = true;

    for (size_t i = 0; i < analysis->process_count; i++) {
        is_complete &= log_visit_requests(analysis, analysis->processes[i].process, visit, data);
    }
    return is_complete;
}

/* Fills `columns`, and returns their number. Their keys are added to `keys`, which owns them. */
static size_t create_columns(const request_list_t *list, column_t *columns, GPtrArray *keys)
{
    column_t *next = mempcpy(columns, request_columns, sizeof(request_columns));

    if (list->lists_stages) {
        next = mempcpy(next, stage_columns, sizeof(stage_columns));
    }
    for (guint i = 0; i < list->stage_names->len; i++) {
        const char *name = list->stage_names->pdata[i];
        GString *title = g_string_new(nullptr);

        escape_terminal(name, title);
        g_ptr_array_add(keys, g_strconcat("stage_", name, "_ns", nullptr));
        g_ptr_array_add(keys, g_string_free(title, FALSE));
        *next++ = (column_t){keys->pdata[2 * i], keys->pdata[2 * i + 1], COLUMN_DURATION};
    }
    return (size_t)(next - columns);
}

void view_request_list(const analysis_t *analysis, bool lists_stages, table_t *table)
{
    /* Otherwise the requests are held in memory, to be measured or sorted. */
    bool is_streamed = !table->writer->human_readable && !table_is_sorted(table) && table->top == 0;
    g_autoptr(GPtrArray) stage_names = g_ptr_array_new();
    g_autoptr(GPtrArray) keys = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) requests = g_array_new(FALSE, FALSE, sizeof(stored_request_t));
    g_autoptr(GArray) stages = g_array_new(FALSE, FALSE, sizeof(stage_duration_t));
    g_autoptr(GArray) row_requests = g_array_new(FALSE, FALSE, sizeof(guint));
    g_autoptr(notes_t) notes = notes_new();
    request_list_t list = {
        table,  lists_stages, stage_names, nullptr, is_streamed ? nullptr : requests,
        stages, row_requests};
    coverage_t coverage = coverage_compute(analysis, nullptr);
    column_t columns[TABLE_COLUMNS_MAX];

    coverage.lacks_requests = !visit_requests(analysis, collect_request, &list);
    if (list.other_name != nullptr && !g_ptr_array_find(stage_names, list.other_name, nullptr)) {
        g_ptr_array_add(stage_names, (char *)list.other_name);
    }
    table_begin(table, "Requests in the log, and the time until each stage's record", columns,
                create_columns(&list, columns, keys), is_streamed ? TABLE_STREAMING : 0);
    if (is_streamed) {
        visit_requests(analysis, stream_request, &list);
    } else {
        list.row_count = row_requests->len;
        table_add_rows(table, list.row_count, add_stored_row, &list);
    }
    notes_add_coverage(notes, analysis, &coverage);
    if (list.other_name != nullptr) {
        notes_add(notes, "The stages after the first %u are summed as %s. --view=stages has all.",
                  MAX_STAGE_COLUMNS, list.other_name);
    }
    view_end(analysis, table, notes, list.row_count, "No finished request is in the log");
}
