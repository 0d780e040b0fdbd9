/* Marks on a process's track what a viewer of its timeline must know. */
#include "timeline/notices.h"

#include "text/number_format.h"

[[gnu::format(printf, 3, 4)]]
static void emit_notice(const emitter_t *emitter, const char *name, const char *format, ...)
{
    g_autofree char *note = nullptr;
    trace_value_t value = {.key = emitter->names->keys[KEY_NOTE], .kind = PAYLOAD_TEXT};
    va_list arguments;

    va_start(arguments, format);
    note = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    value.text = note;
    emit_event(emitter, &(trace_event_t){.kind = TRACE_INSTANT,
                                         .track = emitter->process_track,
                                         .name = name_table_intern(emitter->names, name),
                                         .time = emitter->to,
                                         .values = &value,
                                         .value_count = 1});
}

/* The overwritten records of thread contexts with an empty log, which have no track to mark. */
static uint64_t count_trackless_records(const selected_process_t *selected)
{
    uint64_t count = 0;

    for (size_t i = 0; i < selected->context_count; i++) {
        count += selected->contexts[i]->logged == 0 ? selected->contexts[i]->overwritten : 0;
    }
    return count;
}

static void emit_clock_notices(const emitter_t *emitter, const process_t *process)
{
    if (process->is_sampled) {
        emit_notice(emitter, "(timed calls only)",
                    "PROFILE_CLOCK=fast: the log holds only the calls and requests that were "
                    "chosen for timing. Their times are exact, but most calls of a frequent site "
                    "are missing, and a call may appear without its caller. Take counts and "
                    "totals from --view=summary.");
    } else if (process->clock == UCSPROF_CLOCK_FAST) {
        emit_notice(emitter, "(estimated times)",
                    "PROFILE_CLOCK=fast: counts, order and nesting are exact, and the times of "
                    "scopes and samples are accurate to about %s. A slice shorter than %s shows "
                    "its order, not its duration.",
                    DURATION_TEXT(FAST_TICK), DURATION_TEXT(process_get_log_resolution(process)));
    }
    if (process->profile->by_real_time) {
        emit_notice(emitter, "(aligned by real time)",
                    "Hosts are only as well aligned as their real-time clocks.");
    }
}

void emit_process_notices(const emitter_t *emitter, const selected_process_t *selected)
{
    const process_t *process = selected->process;
    uint64_t trackless_count = count_trackless_records(selected);

    emit_clock_notices(emitter, process);
    if (trackless_count != 0) {
        emit_notice(emitter, "(records lost)",
                    "The logs of the oldest finished threads were overwritten, with %s record%s.",
                    COUNT_TEXT(trackless_count), get_plural_suffix(trackless_count));
    }
    if (process->dropped != 0) {
        emit_notice(emitter, "(records dropped)", "%s record%s could not be written.",
                    COUNT_TEXT(process->dropped), get_plural_suffix(process->dropped));
    }
    if (process->omitted_pause_count != 0) {
        emit_notice(emitter, "(unmarked pauses)",
                    "The profile lacks the times of %s earlier pause%s.",
                    COUNT_TEXT(process->omitted_pause_count),
                    get_plural_suffix(process->omitted_pause_count));
    }
    if (process->damaged) {
        emit_notice(emitter, "(damaged file)",
                    process->is_truncated ? "The profile is truncated."
                                          : "Parts of the profile could not be read.");
    }
    if (process->ended == UCSPROF_ENDED_DIED && emitter->to == process->end) {
        emit_notice(emitter, "(died)", "The process died at this time or later.");
    }
}
