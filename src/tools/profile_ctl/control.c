/* profile_ctl pause, resume and reset. */
#include "tools/profile_ctl/command.h"
#include "tools/profile_ctl/target/find.h"

typedef bool target_action_t(target_t *target, GError **error);

/* Continues after a target fails, and reports all failures in one error. */
static bool control_targets(char **names, target_action_t *action, GError **error)
{
    g_autoptr(GString) failures = g_string_new(nullptr);

    for (; *names != nullptr; names++) {
        g_autoptr(GError) failure = nullptr;
        g_autoptr(target_t) target = find_target(*names, &failure);

        if (target == nullptr || !action(target, &failure)) {
            g_string_append_printf(failures, "%s%s", failures->len ? "\n" : "", failure->message);
        }
    }
    return failures->len == 0 || FAIL(error, STATUS_FAILED, "%s", failures->str);
}

static bool pause_target(target_t *target, GError **error)
{
    return target_set_paused(target, true, error);
}

static bool resume_target(target_t *target, GError **error)
{
    return target_set_paused(target, false, error);
}

static bool pause_targets(char **names, GError **error)
{
    return control_targets(names, pause_target, error);
}

static bool resume_targets(char **names, GError **error)
{
    return control_targets(names, resume_target, error);
}

static bool reset_targets(char **names, GError **error)
{
    return control_targets(names, target_reset, error);
}

const command_t pause_command = {
    .name = "pause",
    .operands = "TARGET...",
    .summary = "Stop recording; the program keeps running",
    .min_operands = 1,
    .max_operands = G_MAXUINT,
    .run = pause_targets,
};

const command_t resume_command = {
    .name = "resume",
    .operands = "TARGET...",
    .summary = "Start recording again",
    .min_operands = 1,
    .max_operands = G_MAXUINT,
    .run = resume_targets,
};

const command_t reset_command = {
    .name = "reset",
    .operands = "TARGET...",
    .summary = "Discard the totals and records so far",
    .min_operands = 1,
    .max_operands = G_MAXUINT,
    .run = reset_targets,
};
