/* Formats problems and notes as single lines of printable UTF-8. */
#include "reader/base/diagnostics.h"

constexpr gunichar REPLACEMENT_CHARACTER = 0xfffd;

void diagnostics_init(diagnostics_t *diagnostics, const profile_options_t *options)
{
    *diagnostics = (diagnostics_t){
        .problems = g_ptr_array_new_with_free_func(g_free),
        .notes = g_ptr_array_new_with_free_func(g_free),
        .progress = options->progress,
        .progress_data = options->progress_data,
    };
}

void diagnostics_clear(diagnostics_t *diagnostics)
{
    g_ptr_array_unref(diagnostics->notes);
    g_ptr_array_unref(diagnostics->problems);
}

/* `path` and `args` may hold any bytes, so invalid UTF-8 and control characters are replaced. */
[[gnu::format(printf, 3, 0)]]
static void add_message(GPtrArray *messages, const char *path, const char *format, va_list args)
{
    g_autofree char *text = g_strdup_vprintf(format, args);
    g_autofree char *raw = g_strconcat(path, ": ", text, nullptr);
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    GString *line = g_string_new(nullptr);

    for (const char *at = valid; *at != '\0'; at = g_utf8_next_char(at)) {
        gunichar character = g_utf8_get_char(at);
        GUnicodeType type = g_unichar_type(character);
        bool is_control = type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT;

        g_string_append_unichar(line, is_control ? REPLACEMENT_CHARACTER : character);
    }
    g_ptr_array_add(messages, g_string_free(line, FALSE));
}

void diagnostics_add_problem(diagnostics_t *diagnostics, const char *path, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    add_message(diagnostics->problems, path, format, args);
    va_end(args);
}

void diagnostics_add_note(diagnostics_t *diagnostics, const char *path, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    add_message(diagnostics->notes, path, format, args);
    va_end(args);
}

void diagnostics_report_progress(const diagnostics_t *diagnostics, const char *task, uint64_t done,
                                 uint64_t total)
{
    if (diagnostics->progress != nullptr) {
        diagnostics->progress(task, MIN(done, total), total, diagnostics->progress_data);
    }
}

void diagnostics_report_replay_progress(diagnostics_t *diagnostics, uint64_t size)
{
    diagnostics->replayed_bytes = diagnostics->replayed_bytes % diagnostics->log_bytes + size;
    diagnostics_report_progress(diagnostics, "replaying the log", diagnostics->replayed_bytes,
                                diagnostics->log_bytes);
}
