/* The section "stalls": stalls and slow requests with their causes, and the threads' last waits. */
#include "export/html/sections/sections.h"
#include "export/html/timeline/call_ref.h"
#include "report/stall_list.h"
#include "report/wait_list.h"
#include "text/display_names.h"

constexpr int MAX_STALLS = 2000;
constexpr int MAX_WAITS = 2000;
constexpr guint MAX_FRAMES = 64;

#define CAUSE_SITE(text, rgb)        \
    {.index = SITE_OTHER,            \
     .kind = UCS_PROFILE_TYPE_SCOPE, \
     .name = (text),                 \
     .file = "",                     \
     .function = "",                 \
     .domain = "",                   \
     .color = (rgb)}

/* A site gives each cause its label and color, also on the timeline. */
static const site_t cause_sites[UCSPROF_CAUSE_COUNT] = {
    [UCSPROF_CAUSE_UNKNOWN] = CAUSE_SITE("unknown", 0xb8bfca),
    [UCSPROF_CAUSE_CPU] = CAUSE_SITE("cpu", 0x4fb286),
    [UCSPROF_CAUSE_PAGE_FAULTS] = CAUSE_SITE("page_faults", 0xb183e6),
    [UCSPROF_CAUSE_PREEMPTED] = CAUSE_SITE("preempted", 0xe5766c),
    [UCSPROF_CAUSE_LOCK] = CAUSE_SITE("lock", 0xeda13a),
    [UCSPROF_CAUSE_IO] = CAUSE_SITE("io", 0x5a9bea),
    [UCSPROF_CAUSE_SLEEP] = CAUSE_SITE("sleep", 0x6fcbd9),
    [UCSPROF_CAUSE_SYSCALL] = CAUSE_SITE("syscall", 0xd9cb6a),
    [UCSPROF_CAUSE_STOPPED] = CAUSE_SITE("stopped", 0xd9679f)};

static void put_explanation(page_data_t *data, const explanation_t *explanation)
{
    data_put_number(data, "cause", explanation->cause);
    data_put_string(data, "detail", explanation->detail);
    data_put_string(data, "summary", explanation->summary);
    data_put_string(data, "holderSummary", explanation->holder_summary);
    data_begin_array(data, "causeTimes");
    for (unsigned cause = 0; cause < UCSPROF_CAUSE_COUNT; cause++) {
        data_put_number(data, nullptr, explanation->cause_times[cause]);
    }
    data_end_array(data);
    data_begin_array(data, "frames");
    for (guint i = 0; i < MIN(explanation->frames->len, MAX_FRAMES); i++) {
        const native_frame_t *frame = &g_array_index(explanation->frames, native_frame_t, i);

        data_begin_object(data, nullptr);
        data_put_string(data, "name", frame->function);
        data_put_owned_string(data, "location", native_frame_format_location(frame));
        data_put_flag(data, "isInlined", frame->is_inlined);
        data_end_object(data);
    }
    data_end_array(data);
}

/* A request is already among the slowest calls, so only a stall gets a call reference. */
static void put_row(page_data_t *data, GArray *calls, const stall_row_t *row)
{
    data_begin_object(data, nullptr);
    if (row->site->kind != UCS_PROFILE_TYPE_REQUEST_NEW && row->context != nullptr) {
        call_ref_t call = {.site = &cause_sites[row->explanation->cause],
                           .process = row->process,
                           .context = row->context,
                           .begin = row->begin,
                           .end = row->end,
                           .is_open = row->is_open,
                           .is_stall = true};

        data_put_number(data, "id", calls->len);
        g_array_append_val(calls, call);
    }
    data_put_site(data, "site", row->site);
    data_put_number(data, "begin", row->begin);
    data_put_number(data, "duration", row->duration);
    data_put_flag(data, "durationIsMinimum", row->is_open);
    data_put_nonzero(data, "nested", row->nested);
    data_put_nonzero(data, "usual", row->usual);
    data_put_number(data, "process", row->process->index);
    data_put_string(data, "thread", row->thread);
    data_put_string(data, "path", row->path);
    put_explanation(data, row->explanation);
    data_end_object(data);
}

static void put_waits_section(page_data_t *data)
{
    g_autoptr(wait_list_t) list = wait_list_compute(data->analysis);
    size_t row_count = data_begin_section(data, "waits", list->rows->len, MAX_WAITS);

    for (size_t i = 0; i < row_count; i++) {
        const wait_row_t *row = &g_array_index(list->rows, wait_row_t, i);

        data_begin_object(data, nullptr);
        data_put_number(data, "process", row->process->index);
        data_put_number(data, "tid", row->tid);
        data_put_owned_string(data, "thread", format_thread_title_or_tid(row->context, row->tid));
        data_put_number(data, "duration", row->process->end - row->begin);
        data_put_number(data, "cause", row->cause);
        data_put_string(data, "detail", row->detail);
        data_put_flag(data, "isDeadlocked", row->is_deadlocked);
        data_end_object(data);
    }
    data_end_array(data);
    data_put_messages(data, "deadlocks", list->deadlocks);
    data_end_section(data);
}

void put_stalls_section(page_data_t *data, GArray *calls)
{
    g_autoptr(stall_list_t) list = nullptr;
    size_t row_count;

    if (!analysis_has_stalls(data->analysis)) {
        return;
    }
    list = stall_list_compute(data->analysis,
                              &(stall_list_options_t){.limit = data_get_limit(data, MAX_STALLS)});
    row_count = data_begin_section(data, "stalls", list->row_count, MAX_STALLS);
    for (size_t i = 0; i < row_count; i++) {
        put_row(data, calls, &g_array_index(list->rows, stall_row_t, i));
    }
    data_end_array(data);
    data_put_number(data, "stallCount", list->stall_count);
    data_begin_array(data, "causeSites");
    for (unsigned cause = 0; cause < UCSPROF_CAUSE_COUNT; cause++) {
        data_put_site(data, nullptr, &cause_sites[cause]);
    }
    data_end_array(data);
    for (guint i = 0; i < list->notes->len; i++) {
        notes_add(data->notes, "%s", (const char *)list->notes->pdata[i]);
    }
    data_end_section(data);
    put_waits_section(data);
}
