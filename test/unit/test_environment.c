/* What the runtime concludes from its environment: the rank, the job and the clock. */
#include "runtime/state/clock.h"
#include "runtime/state/launcher.h"
#include "unit.h"

#include <stdlib.h>
#include <string.h>

static const struct {
    const char *variables;
    int rank; /* -1 for none */
    uint32_t job_size;
    const char *job;
} launches[] = {
    {"", -1, 0, ""},
    {"RANK=3", -1, 0, ""},
    {"SLURM_PROCID=x PMI_RANK=-1 PMIX_RANK=2147483647", -1, 0, ""},
    {"SLURM_PROCID=0 SLURM_JOB_ID=77 SLURM_STEP_ID=2 SLURM_STEP_NUM_TASKS=4", 0, 4, "77.2"},
    {"SLURM_PROCID=1 SLURM_JOB_ID=77 OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8 "
     "PMIX_NAMESPACE=n",
     5, 8, "n"},
    {"SLURM_PROCID=1 RANK=9 WORLD_SIZE=16 TORCHELASTIC_RUN_ID=train", 9, 16, "train"},
    {"OMPI_COMM_WORLD_RANK=1 RANK=9 TORCHELASTIC_RUN_ID=none", 9, 0, ""},
    {"SLURM_PROCID=1 RANK=9 LOCAL_RANK=1", 9, 0, ""},
    {"SLURM_PROCID=1 PALS_RANKID=6 PALS_APID=a", 6, 0, "a"},
    {"SLURM_PROCID=1 FLUX_TASK_RANK=2 FLUX_JOB_SIZE=3 FLUX_JOB_ID=f", 2, 3, "f"},
    {"FLUX_TASK_RANK=0 FLUX_JOB_ID=f PMI_RANK=4 PMI_SIZE=6", 4, 6, "f"},
};

START_TEST(innermost_launcher_gives_the_rank)
{
    char variables[256];
    char *position;
    ucsprof_launch_t launch;

    memcpy(variables, launches[_i].variables, strlen(launches[_i].variables) + 1);
    clearenv();
    for (char *item = strtok_r(variables, " ", &position); item;
         item = strtok_r(nullptr, " ", &position)) {
        putenv(item);
    }
    launch = ucsprof_launch_detect(getenv);
    clearenv();
    ck_assert_int_eq((int)launch.rank_plus_1 - 1, launches[_i].rank);
    ck_assert_uint_eq(launch.job_size, launches[_i].job_size);
    ck_assert_str_eq(launch.job, launches[_i].job);
}
END_TEST

static bool is_reliable(const char *current, const char *available, bool is_invariant)
{
    return ucsprof_clock_is_counter_reliable(ucsprof_text_from_string(current),
                                             ucsprof_text_from_string(available), is_invariant);
}

START_TEST(guest_uses_an_invariant_counter_that_the_kernel_still_lists)
{
    ck_assert(is_reliable("tsc", "", false));
    ck_assert(is_reliable("arch_sys_counter", "", false));
    ck_assert(is_reliable("kvm-clock", "kvm-clock tsc acpi_pm \n", true));
    ck_assert(
        is_reliable("hyperv_clocksource_tsc_page", "hyperv_clocksource_tsc_page tsc\n", true));
    ck_assert(!is_reliable("kvm-clock", "kvm-clock tsc \n", false));
    ck_assert(!is_reliable("kvm-clock", "kvm-clock acpi_pm \n", true));
    ck_assert(!is_reliable("hyperv_clocksource_tsc_page", "hyperv_clocksource_tsc_page \n", true));
    ck_assert(!is_reliable("hpet", "tsc hpet \n", true));
    ck_assert(!is_reliable("", "", true));
}
END_TEST

void unit_add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, innermost_launcher_gives_the_rank, 0,
                        sizeof(launches) / sizeof(launches[0]));
    tcase_add_test(tests, guest_uses_an_invariant_counter_that_the_kernel_still_lists);
}
