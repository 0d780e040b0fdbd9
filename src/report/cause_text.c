/* The evidence and the sentence of each cause. */
#include "report/cause_text.h"

#include "text/display_names.h"
#include "text/number_format.h"

#include <inttypes.h>
#include <string.h>

constexpr guint MAX_LISTED_FUNCTIONS = 3;

/* The kernel truncates the name that a thread inherits from its program to this length. */
constexpr size_t MAX_COMM_LENGTH = 15;

typedef struct {
    const char *name;
    size_t sample_count;
} function_samples_t;

const char *cause_get_name(ucsprof_cause_t cause)
{
    static const char *const names[UCSPROF_CAUSE_COUNT] = {[UCSPROF_CAUSE_UNKNOWN] = "unknown",
                                                           [UCSPROF_CAUSE_CPU] = "cpu",
                                                           [UCSPROF_CAUSE_PAGE_FAULTS] =
                                                               "page_faults",
                                                           [UCSPROF_CAUSE_PREEMPTED] = "preempted",
                                                           [UCSPROF_CAUSE_LOCK] = "lock",
                                                           [UCSPROF_CAUSE_IO] = "io",
                                                           [UCSPROF_CAUSE_SLEEP] = "sleep",
                                                           [UCSPROF_CAUSE_SYSCALL] = "syscall",
                                                           [UCSPROF_CAUSE_STOPPED] = "stopped"};

    return names[cause];
}

void cause_append_thread(GString *text, const thread_context_t *context, uint32_t tid)
{
    if (context == nullptr || context->kind == UCSPROF_CONTEXT_IS_RETIRED) {
        g_string_append_printf(text, "tid %" PRIu32, tid);
        return;
    }
    g_string_append_printf(text, "%s %zu",
                           context->kind == UCSPROF_CONTEXT_IS_TRACK ? "track" : "thread",
                           context_get_number(context));
    if (context->name[0] != '\0' &&
        strncmp(context->name, context->process->program, MAX_COMM_LENGTH) != 0) {
        g_string_append_printf(text, " \"%s\"", context->name);
    }
}

void cause_append_path(GString *text, const site_t *const *sites, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        g_string_append_printf(text, "%s%s", i > 0 ? ";" : "", site_get_name(sites[i]));
    }
}

static int compare_by_samples(const void *left, const void *right)
{
    const function_samples_t *a = left;
    const function_samples_t *b = right;

    return ORDER(b->sample_count, a->sample_count) ?: strcmp(a->name, b->name);
}

/* Equal names have equal addresses. */
static const char *get_function_name(symbolizer_t *symbolizer, const stall_t *stall,
                                     const stall_sample_t *sample)
{
    static const char unknown_name[] = "(replaced library)";
    stall_t mapped = *stall;

    if (sample->modules != nullptr) {
        mapped.modules = sample->modules;
        mapped.module_count = sample->module_count;
    }
    return sample->pc != 0 ? symbolizer_get_function(symbolizer, &mapped, sample->pc)
                           : unknown_name;
}

/* Returns a new array of function_samples_t, by descending count. */
static GArray *count_samples(symbolizer_t *symbolizer, const cause_share_t *share)
{
    GArray *functions = g_array_new(FALSE, FALSE, sizeof(function_samples_t));

    for (size_t i = 0; share->stall != nullptr && i < share->part->sample_count; i++) {
        const char *name = get_function_name(symbolizer, share->stall, &share->part->samples[i]);
        guint index = 0;

        while (index < functions->len &&
               g_array_index(functions, function_samples_t, index).name != name) {
            index++;
        }
        if (index == functions->len) {
            g_array_append_vals(functions, &(function_samples_t){.name = name}, 1);
        }
        g_array_index(functions, function_samples_t, index).sample_count++;
    }
    g_array_sort(functions, compare_by_samples);
    return functions;
}

GArray *cause_get_frames(symbolizer_t *symbolizer, const cause_share_t *share)
{
    g_autoptr(GArray) functions = count_samples(symbolizer, share);
    const stall_t *stall = share->stall;
    const stall_part_t *part = share->part;

    for (guint rank = 0; rank < functions->len; rank++) {
        for (size_t i = 0; i < part->stack_count; i++) {
            const stall_stack_t *stack = &part->stacks[i];
            stall_sample_t sample = {stack->pc, stack->modules, stack->module_count};

            if (get_function_name(symbolizer, stall, &sample) ==
                g_array_index(functions, function_samples_t, rank).name) {
                return symbolizer_get_frames(symbolizer, stall, stack);
            }
        }
    }
    /* A part without a stack, such as a preemption, takes that of the stall's longest part. */
    for (size_t i = 0; part->stack_count == 0 && i < stall->part_count; i++) {
        part = &stall->parts[i];
    }
    return part->stack_count > 0 ? symbolizer_get_frames(symbolizer, stall, part->stacks)
                                 : g_array_new(FALSE, FALSE, sizeof(native_frame_t));
}

/* `sort 81%, compare 19% of 32 samples`, after `prefix`; nothing without samples. */
static void append_function_shares(GString *text, const char *prefix, symbolizer_t *symbolizer,
                                   const cause_share_t *share)
{
    g_autoptr(GArray) functions = count_samples(symbolizer, share);
    size_t total = share->part->sample_count;

    for (guint i = 0; i < MIN(functions->len, MAX_LISTED_FUNCTIONS); i++) {
        const function_samples_t *function = &g_array_index(functions, function_samples_t, i);

        g_string_append_printf(text, "%s%s %zu%%", i == 0 ? prefix : ", ", function->name,
                               (200 * function->sample_count + total) / (2 * total));
    }
    if (functions->len > 0) {
        g_string_append_printf(text, " of %zu sample%s", total, get_plural_suffix(total));
    }
}

static void append_main_function(GString *text, symbolizer_t *symbolizer,
                                 const cause_share_t *share)
{
    g_autoptr(GArray) functions = count_samples(symbolizer, share);

    if (functions->len > 0) {
        const function_samples_t *first = &g_array_index(functions, function_samples_t, 0);

        g_string_append_printf(text, ", %sin %s",
                               functions->len == 1                                   ? ""
                               : 2 * first->sample_count > share->part->sample_count ? "mostly "
                                                                                     : "partly ",
                               first->name);
    }
}

/* `read on /var/db/log` */
static void append_system_call(GString *text, const stall_part_t *part)
{
    g_string_append(text, part->system_call[0] != '\0' ? part->system_call : "a system call");
    if (part->path[0] != '\0') {
        g_string_append_printf(text, " on %s", part->path);
    }
}

static void append_fault_counts(GString *text, const stall_part_t *part)
{
    g_string_append_printf(text, "at least %s minor and %s major", COUNT_TEXT(part->minor_faults),
                           COUNT_TEXT(part->major_faults));
}

static void append_lock_evidence(GString *text, symbolizer_t *symbolizer,
                                 const cause_share_t *share)
{
    const stall_part_t *part = share->part;
    const char *variable = share->stall != nullptr
                               ? symbolizer_get_variable(symbolizer, share->stall, part->address)
                               : nullptr;

    g_string_append(text, part->object == UCSPROF_OBJECT_MUTEX ? "mutex" : "futex");
    if (variable != nullptr) {
        g_string_append_printf(text, " %s", variable);
    }
    /* A narrow terminal cuts the end, so the numbers come last. */
    if (part->holder_tid != 0) {
        cause_append_thread(g_string_append(text, " held by "), part->holder, part->holder_tid);
        g_string_append(text, part->holder_scope_count > 0 ? ", in " : "");
        cause_append_path(text, part->holder_scopes, part->holder_scope_count);
        g_string_append_printf(text, " (holder tid %" PRIu32 ", address %#" PRIx64 ")",
                               part->holder_tid, part->address);
    } else {
        g_string_append_printf(text, " at %#" PRIx64, part->address);
    }
}

static bool is_futex_wait(const stall_part_t *part)
{
    return part->address != 0 &&
           (part->object == UCSPROF_OBJECT_MUTEX || part->object == UCSPROF_OBJECT_FUTEX);
}

static const char *get_stop_reason(const stall_part_t *part)
{
    return part->object == UCSPROF_OBJECT_QUOTA ? "by the cgroup's CPU quota"
                                                : "by a signal, a debugger or the cgroup freezer";
}

void cause_append_evidence(GString *text, symbolizer_t *symbolizer, const cause_share_t *share)
{
    const stall_part_t *part = share->part;

    if (part->cause == UCSPROF_CAUSE_CPU) {
        append_function_shares(text, "", symbolizer, share);
        g_string_append(text, part->sample_count == 0 ? "no samples" : "");
    } else if (part->cause == UCSPROF_CAUSE_PAGE_FAULTS) {
        append_fault_counts(text, part);
        append_function_shares(g_string_append(text, " faults"), ", in ", symbolizer, share);
    } else if (part->cause == UCSPROF_CAUSE_PREEMPTED) {
        g_string_append(text, "waiting for a CPU");
    } else if (part->cause == UCSPROF_CAUSE_STOPPED) {
        g_string_append(text, get_stop_reason(part));
    } else if (part->cause == UCSPROF_CAUSE_UNKNOWN) {
        g_string_append(text, "no evidence");
    } else if (is_futex_wait(part)) {
        append_lock_evidence(text, symbolizer, share);
    } else {
        append_system_call(text, part);
        if (part->fd >= 0) {
            g_string_append_printf(text, " (fd %d)", part->fd);
        }
    }
}

static void append_lock_object(GString *text, const stall_part_t *part)
{
    if (part->holder_tid == 0) {
        g_string_append_printf(text, "for the %s at %#" PRIx64,
                               part->object == UCSPROF_OBJECT_MUTEX ? "mutex" : "futex",
                               part->address);
        return;
    }
    cause_append_thread(g_string_append(text, "for a mutex held by "), part->holder,
                        part->holder_tid);
    if (part->holder_scope_count > 0) {
        g_string_append_printf(text, ", in %s",
                               site_get_name(part->holder_scopes[part->holder_scope_count - 1]));
    }
}

void cause_append_predicate(GString *text, symbolizer_t *symbolizer, const cause_share_t *share)
{
    const stall_part_t *part = share->part;
    const char *time = DURATION_TEXT(share->time);

    switch (part->cause) {
    case UCSPROF_CAUSE_CPU:
        g_string_append_printf(text, "ran %s on a CPU", time);
        append_main_function(text, symbolizer, share);
        break;
    case UCSPROF_CAUSE_PAGE_FAULTS:
        g_string_append_printf(text, "spent %s on page faults (", time);
        append_fault_counts(text, part);
        append_main_function(g_string_append_c(text, ')'), symbolizer, share);
        break;
    case UCSPROF_CAUSE_PREEMPTED:
        g_string_append_printf(text, "waited %s for a CPU", time);
        break;
    case UCSPROF_CAUSE_STOPPED:
        g_string_append_printf(text, "was stopped for %s %s", time, get_stop_reason(part));
        break;
    case UCSPROF_CAUSE_UNKNOWN:
        g_string_append_printf(text, "spent %s on an unknown cause", time);
        break;
    default:
        g_string_append_printf(text, "%s %s ",
                               part->cause == UCSPROF_CAUSE_SLEEP     ? "slept"
                               : part->cause == UCSPROF_CAUSE_SYSCALL ? "spent"
                                                                      : "waited",
                               time);
        if (is_futex_wait(part)) {
            append_lock_object(text, part);
        } else {
            append_system_call(g_string_append(text, "in "), part);
        }
    }
}
