/* The environment variables of each launcher. */
#include "runtime/state/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const char *rank;
    const char *size;
    const char *jobs[3];  /* the first that is set names the job */
    const char *step;     /* distinguishes the launches of one job */
    const char *required; /* must be set too, where `rank` is a name that other programs use */
} launcher_t;

/* Innermost first. Under torchrun or mpirun, the rank of an enclosing scheduler numbers the
 * launcher's daemons, not the ranks. */
static const launcher_t launchers[] = {
    {"RANK", "WORLD_SIZE", {"TORCHELASTIC_RUN_ID"}, .required = "TORCHELASTIC_RUN_ID"},
    {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", .jobs = {"PMIX_NAMESPACE"}},
    {"PMIX_RANK", .jobs = {"PMIX_NAMESPACE"}},
    {"PMI_RANK", "PMI_SIZE", .jobs = {"PALS_APID", "FLUX_JOB_ID", "PMI_JOBID"}},
    {"PALS_RANKID", .jobs = {"PALS_APID"}},
    {"FLUX_TASK_RANK", "FLUX_JOB_SIZE", .jobs = {"FLUX_JOB_ID"}},
    /* torch.distributed's convention, set by other launchers and by scripts under srun. */
    {"RANK", "WORLD_SIZE", .required = "LOCAL_RANK"},
    {"SLURM_PROCID", "SLURM_STEP_NUM_TASKS", {"SLURM_JOB_ID"}, .step = "SLURM_STEP_ID"},
};

typedef char *(*get_variable_t)(const char *name);

/* Returns "" if `name` is nullptr or not set. */
static const char *get_text(get_variable_t get_variable, const char *name)
{
    return (name ? get_variable(name) : nullptr) ?: "";
}

/* Returns -1 unless the value is a number from 0 to INT32_MAX - 1. */
static int64_t get_number(get_variable_t get_variable, const char *name)
{
    const char *text = get_text(get_variable, name);
    char *end;
    uint64_t number = strtoull(text, &end, 10);

    return end != text && end[strspn(end, " \t")] == '\0' && number < INT32_MAX ? (int64_t)number
                                                                                : -1;
}

static ucsprof_launch_t read_launch(get_variable_t get_variable, const launcher_t *launcher)
{
    int64_t size = get_number(get_variable, launcher->size);
    const char *step = get_text(get_variable, launcher->step);
    const char *job = "";
    ucsprof_launch_t launch = {.rank_plus_1 =
                                   (uint32_t)get_number(get_variable, launcher->rank) + 1,
                               .job_size = size > 0 ? (uint32_t)size : 0};

    for (size_t i = 0; i < sizeof(launcher->jobs) / sizeof(launcher->jobs[0]) && *job == '\0';
         i++) {
        job = get_text(get_variable, launcher->jobs[i]);
    }
    /* "none" is torchrun's default, the same for every launch. */
    if (*job != '\0' && strcmp(job, "none") != 0) {
        (void)snprintf(launch.job, sizeof(launch.job), "%s%s%s", job, *step ? "." : "", step);
    }
    return launch;
}

ucsprof_launch_t ucsprof_launch_detect(char *(*get_variable)(const char *name))
{
    for (size_t i = 0; i < sizeof(launchers) / sizeof(launchers[0]); i++) {
        const launcher_t *launcher = &launchers[i];

        if (get_number(get_variable, launcher->rank) >= 0 &&
            (launcher->required == nullptr || get_variable(launcher->required) != nullptr)) {
            return read_launch(get_variable, launcher);
        }
    }
    return (ucsprof_launch_t){};
}
