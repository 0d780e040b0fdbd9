/* Decides which of a profile's private strings an export may hold. */
#include "export/base/job.h"

const char *export_job_get_command(const export_job_t *job, const process_t *process)
{
    return job->include_command_line && *process->command != '\0' ? process->command
                                                                  : process->program;
}

char *export_job_redact_message(const export_job_t *job, const char *message)
{
    /* The directories of the path that starts the message, and of absolute paths inside it. */
    g_autoptr(GRegex) directories =
        g_regex_new("^((?!: ).)*/|(?<=[ (])/((?![:;,] ).)*/", G_REGEX_DOTALL, 0, nullptr);
    g_autofree char *valid = g_utf8_make_valid(message, -1);

    return job->include_command_line
               ? g_steal_pointer(&valid)
               : g_regex_replace_literal(directories, valid, -1, 0, "", 0, nullptr);
}
