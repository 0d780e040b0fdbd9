/* Chooses the thread contexts that the page's timeline shows, and puts their groups. */
#include "export/html/timeline/groups.h"

#include "export/html/timeline/call_ref.h"
#include "text/display_names.h"
#include "text/number_format.h"

constexpr int MAX_CONTEXTS = 2500;

static void free_group(void *data)
{
    group_t *group = data;

    for (item_category_t category = 0; category < CATEGORY_COUNT; category++) {
        g_clear_pointer(&group->lists[category], item_list_free);
    }
    g_array_unref(group->gaps);
    g_free(group);
}

static group_t *add_group(group_table_t *table, const process_t *process,
                          const thread_context_t *context, uint64_t log_duration)
{
    group_t *group = g_new(group_t, 1);

    *group = (group_t){process, context, table->groups->len, log_duration,
                       .gaps = g_array_new(FALSE, FALSE, sizeof(uint64_t))};
    g_ptr_array_add(table->groups, group);
    return group;
}

/* Returns a new array by context->index: whether the thread context is shown. */
static bool *choose_contexts(page_data_t *data, const GArray *call_refs)
{
    const analysis_t *analysis = data->analysis;
    bool *is_shown = g_new0(bool, analysis->profile->context_count + 1);
    size_t limit = data_get_limit(data, MAX_CONTEXTS);
    size_t count = 0;
    size_t omitted_count = 0;

    for (unsigned i = 0; i < call_refs->len; i++) {
        const thread_context_t *context = g_array_index(call_refs, call_ref_t, i).context;

        if (context != nullptr && !is_shown[context->index]) {
            is_shown[context->index] = true;
            count++;
        }
    }
    for (size_t i = 0; i < analysis->context_count; i++) {
        const thread_context_t *context = analysis->contexts[i];

        if (context->logged + context->pinned > 0 && !is_shown[context->index]) {
            is_shown[context->index] = count++ < limit;
            omitted_count += !is_shown[context->index];
        }
    }
    if (omitted_count > 0) {
        notes_add(data->notes,
                  "%s more thread%s not drawn. To see them, export again and select threads or "
                  "ranks.",
                  COUNT_TEXT(omitted_count), omitted_count == 1 ? " is" : "s are");
    }
    return is_shown;
}

static uint64_t get_selected_log_duration(const selection_t *selection,
                                          const thread_context_t *context)
{
    uint64_t from = MAX(context->log_start, selection->from);
    uint64_t to = MIN(context->log_end, selection->to ?: UINT64_MAX);

    return context->logged > 0 ? subtract_saturating(to, from) : 0;
}

void group_table_init(group_table_t *table, page_data_t *data, const GArray *call_refs)
{
    const analysis_t *analysis = data->analysis;
    g_autofree bool *is_shown = choose_contexts(data, call_refs);

    *table = (group_table_t){.groups = g_ptr_array_new_with_free_func(free_group),
                             .by_context = g_new0(group_t *, analysis->profile->context_count),
                             .by_process = g_new0(group_t *, analysis->profile->process_count)};
    for (size_t i = 0; i < analysis->process_count; i++) {
        const selected_process_t *selected = &analysis->processes[i];
        uint64_t max_duration = 0;

        for (size_t j = 0; j < selected->context_count; j++) {
            const thread_context_t *context = selected->contexts[j];
            uint64_t duration = get_selected_log_duration(&analysis->selection, context);

            if (is_shown[context->index]) {
                table->by_context[context->index] =
                    add_group(table, selected->process, context, duration);
                max_duration = MAX(max_duration, duration);
            }
        }
        table->by_process[selected->process->index] =
            add_group(table, selected->process, nullptr, max_duration);
    }
}

void group_table_clear(group_table_t *table)
{
    g_ptr_array_unref(table->groups);
    g_free(table->by_context);
    g_free(table->by_process);
}

void group_add_gap(group_t *group, const event_t *gap)
{
    uint64_t numbers[] = {gap->begin, gap->time, gap->param64};

    for (item_category_t category = 0; category < CATEGORY_COUNT; category++) {
        if (group->lists[category] != nullptr) {
            item_list_end_block(group->lists[category]);
        }
    }
    g_array_append_vals(group->gaps, numbers, G_N_ELEMENTS(numbers));
}

static void put_context(page_data_t *data, const thread_context_t *context)
{
    data_put_owned_string(data, "title", context_format_title(context));
    data_put_nonzero(data, "tid", context->kind == UCSPROF_CONTEXT_IS_THREAD ? context->tid : 0);
    data_put_number(data, "start", context->start);
    data_put_number(data, "end", context->end);
    if (context->logged > 0) {
        data_put_number(data, "logStart", context->log_start);
        data_put_number(data, "logEnd", context->log_end);
    }
}

static void put_group(page_data_t *data, group_t *group)
{
    data_begin_object(data, nullptr);
    data_put_number(data, "process", group->process->index);
    data_put_nonzero(data, "resolution", process_get_log_resolution(group->process));
    if (group->context != nullptr) {
        put_context(data, group->context);
    }
    data_begin_array(data, "gaps");
    for (unsigned i = 0; i < group->gaps->len; i++) {
        data_put_number(data, nullptr, g_array_index(group->gaps, uint64_t, i));
    }
    data_end_array(data);
    data_begin_array(data, "rows");
    for (item_category_t category = 0; category < CATEGORY_COUNT; category++) {
        if (group->lists[category] != nullptr && !item_list_put(group->lists[category], data)) {
            notes_add(data->notes,
                      "Where many requests or spans run at once, some are drawn over others.");
        }
    }
    data_end_array(data);
    data_end_object(data);
}

void group_table_put(group_table_t *table, page_data_t *data)
{
    data_begin_array(data, "groups");
    for (unsigned i = 0; i < table->groups->len; i++) {
        put_group(data, table->groups->pdata[i]);
    }
    data_end_array(data);
}
