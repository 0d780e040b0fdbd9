/* Joins the texts of a call's largest causes. */
#include "report/explanation.h"

#include "text/number_format.h"

#include <inttypes.h>

constexpr guint MAX_LISTED_SHARES = 3;

/* After the first, a share is listed only if it has this part of the duration. */
constexpr uint64_t MIN_LISTED_DIVISOR = 10;

/* The call that is being explained. */
typedef struct {
    symbolizer_t *symbolizer;
    const causes_t *causes;
    const site_t *site;
    uint64_t begin;
    uint32_t tid; /* 0 for a request, whose stalls are each named with their thread */
} subject_t;

static const cause_share_t *get_listed_share(const causes_t *causes, guint index)
{
    const cause_share_t *share;

    if (index >= MIN(causes->shares->len, MAX_LISTED_SHARES)) {
        return nullptr;
    }
    share = &g_array_index(causes->shares, cause_share_t, index);
    return index == 0 || share->time >= causes->duration / MIN_LISTED_DIVISOR ? share : nullptr;
}

static bool is_own_stall(const subject_t *subject, const stall_t *stall)
{
    return stall->site == subject->site && stall->begin == subject->begin;
}

static void append_separator(GString *text, const char *separator)
{
    g_string_append(text, text->len > 0 ? separator : "");
}

/* `28.0 ms for thread 3, which was in compact for 27.5 ms` */
static void append_queue_wait(GString *text, const causes_t *causes)
{
    const request_segment_t *wait = &causes->queue_wait;
    const thread_activity_t *activity = &causes->queue_activity;

    g_string_append_printf(text, "%s for ", DURATION_TEXT(wait->end - wait->begin));
    cause_append_thread(text, wait->context, wait->tid);
    if (activity->scope != nullptr) {
        g_string_append(text, ", which was in ");
        if (activity->call_count > 1) {
            g_string_append_printf(text, "%s calls of ", COUNT_TEXT(activity->call_count));
        }
        g_string_append_printf(text, "%s for %s", site_get_name(activity->scope),
                               DURATION_TEXT(activity->scope_time));
    }
    if (activity->request_count > 0) {
        g_string_append_printf(
            text, "%s served %s%s other request%s", activity->scope != nullptr ? " and" : ", which",
            wait->context->process->is_sampled ? "at least " : "",
            COUNT_TEXT(activity->request_count), get_plural_suffix(activity->request_count));
    }
}

static char *format_detail(const subject_t *subject)
{
    const causes_t *causes = subject->causes;
    GString *text = g_string_new(nullptr);
    const cause_share_t *share;

    if (causes->queue_wait.context != nullptr) {
        append_queue_wait(g_string_append(text, "queued "), causes);
    }
    for (guint i = 0; (share = get_listed_share(causes, i)) != nullptr; i++) {
        bool is_own = is_own_stall(subject, share->stall);
        bool is_only_cause = text->len == 0 && share->part->cause == causes->cause &&
                             get_listed_share(causes, 1) == nullptr;

        append_separator(text, "; ");
        if (!is_only_cause) {
            g_string_append_printf(text, "%s %s%s", cause_get_name(share->part->cause),
                                   DURATION_TEXT(share->time), is_own ? ": " : " ");
        }
        if (!is_own) {
            g_string_append_printf(text, "in %s: ", site_get_name(share->stall->site));
        }
        cause_append_evidence(text, subject->symbolizer, share);
    }
    return g_string_free(text, FALSE);
}

/* Appends a sentence for each stall among the listed shares. */
static void append_stall_sentences(GString *text, const subject_t *subject)
{
    const stall_t *previous = nullptr;
    const cause_share_t *share;

    for (guint i = 0; (share = get_listed_share(subject->causes, i)) != nullptr; i++) {
        const stall_t *stall = share->stall;

        if (stall == previous) {
            g_string_append(text, ", and ");
        } else {
            g_string_append(text, previous != nullptr ? ". " : "");
            if (subject->tid == 0) {
                cause_append_thread(g_string_append(text, "On "), stall->context, stall->tid);
                g_string_append(text, ", ");
            }
            g_string_append_printf(text, "%s ", site_get_name(stall->site));
        }
        cause_append_predicate(text, subject->symbolizer, share);
        previous = stall;
    }
    g_string_append(text, previous != nullptr ? "." : "");
}

static char *format_summary(const subject_t *subject)
{
    GString *text = g_string_new(nullptr);

    if (subject->causes->queue_wait.context != nullptr) {
        g_string_append_printf(text, "%s was queued ", site_get_name(subject->site));
        append_queue_wait(text, subject->causes);
        g_string_append(text, subject->causes->shares->len > 0 ? ". " : ".");
    }
    append_stall_sentences(text, subject);
    return g_string_free(text, FALSE);
}

static char *format_holder_summary(symbolizer_t *symbolizer, const stall_set_t *set,
                                   const cause_share_t *share)
{
    g_autoptr(causes_t) causes = causes_compute_for_holder(set, share);
    GString *text;

    if (causes->cause == UCSPROF_CAUSE_UNKNOWN) {
        return nullptr;
    }
    text = g_string_new("Meanwhile, on ");
    cause_append_thread(text, share->part->holder, share->part->holder_tid);
    append_stall_sentences(g_string_append(text, ", "),
                           &(subject_t){symbolizer, causes, .tid = share->part->holder_tid});
    return g_string_free(text, FALSE);
}

static explanation_t *create_explanation(const subject_t *subject, const stall_set_t *set)
{
    const cause_share_t *share = causes_get_main_share(subject->causes);
    explanation_t *explanation = g_new(explanation_t, 1);

    *explanation = (explanation_t){
        .cause = subject->causes->cause,
        .holder_tid = share != nullptr ? share->part->holder_tid : 0,
        .detail = format_detail(subject),
        .summary = format_summary(subject),
        .frames = share != nullptr ? cause_get_frames(subject->symbolizer, share)
                                   : g_array_new(FALSE, FALSE, sizeof(native_frame_t))};
    memcpy(explanation->cause_times, subject->causes->cause_times,
           sizeof(explanation->cause_times));
    if (explanation->holder_tid != 0) {
        explanation->holder_summary = format_holder_summary(subject->symbolizer, set, share);
    }
    return explanation;
}

explanation_t *explanation_create_for_stall(symbolizer_t *symbolizer, const stall_set_t *set,
                                            const stall_t *stall)
{
    g_autoptr(causes_t) causes = causes_compute_for_stall(stall);

    return create_explanation(
        &(subject_t){symbolizer, causes, stall->site, stall->begin, MAX(stall->tid, 1)}, set);
}

explanation_t *explanation_create_for_call(symbolizer_t *symbolizer, const stall_set_t *set,
                                           const slow_call_t *call)
{
    g_autoptr(causes_t) causes = causes_compute_for_call(set, call);
    subject_t subject = {symbolizer, causes, call->site, call->begin,
                         site_is_scope(call->site) ? call->tid : 0};

    return causes_are_empty(causes) ? nullptr : create_explanation(&subject, set);
}

GHashTable *explanation_create_for_calls(symbolizer_t *symbolizer, const analysis_t *analysis,
                                         const GArray *calls)
{
    GHashTable *explanations =
        g_hash_table_new_full(nullptr, nullptr, nullptr, (GDestroyNotify)explanation_free);

    for (size_t i = 0; i < analysis->process_count; i++) {
        const process_t *process = analysis->processes[i].process;
        g_autoptr(stall_set_t) set = nullptr;

        for (guint k = 0; process_has_stalls(process) && k < calls->len; k++) {
            const slow_call_t *call = &g_array_index(calls, slow_call_t, k);
            explanation_t *explanation;

            if (call->context->process == process && call->duration >= MIN_ATTRIBUTED_DURATION) {
                set = set ?: process_read_stalls(process);
                explanation = explanation_create_for_call(symbolizer, set, call);
                if (explanation != nullptr) {
                    g_hash_table_insert(explanations, (void *)call, explanation);
                }
            }
        }
    }
    return explanations;
}

void explanation_free(explanation_t *explanation)
{
    g_free(explanation->detail);
    g_free(explanation->summary);
    g_free(explanation->holder_summary);
    g_array_unref(explanation->frames);
    g_free(explanation);
}

char *explanation_format_stack(const explanation_t *explanation)
{
    GString *text = g_string_new(nullptr);

    for (guint i = explanation->frames->len; i-- > 0;) {
        append_separator(text, ";");
        g_string_append(text, g_array_index(explanation->frames, native_frame_t, i).function);
    }
    return g_string_free(text, FALSE);
}

char *native_frame_format_location(const native_frame_t *frame)
{
    return frame->line != 0 && frame->file[0] != '\0'
               ? g_strdup_printf("%s:%" PRIu32, frame->file, frame->line)
               : g_strdup(frame->module);
}

void notes_add_module_problems(notes_t *notes, const symbolizer_t *symbolizer)
{
    static const char *const reasons[] = {
        [MODULE_IS_MISSING] = "cannot be read",
        [MODULE_HAS_CHANGED] = "has changed since the run (its build id differs)",
        [MODULE_IS_UNVERIFIED] = "may have changed since the run (link it with -Wl,--build-id, so "
                                 "that it can be verified)"};
    const GArray *problems = symbolizer_get_problems(symbolizer);

    for (guint i = 0; i < problems->len; i++) {
        const module_description_t *problem = &g_array_index(problems, module_description_t, i);

        if (problem->status == MODULE_NEEDS_LIBDW) {
            notes_add(notes, "This build of the tools lacks libdw, so stacks are not unwound and "
                             "functions have no names.");
        } else {
            notes_add(notes, "%s %s, so stacks end at its first frame.", problem->name,
                      reasons[problem->status]);
        }
    }
}
