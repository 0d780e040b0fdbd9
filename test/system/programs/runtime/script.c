/* Runs the file "script", which has a line `operation name param32 param64` for each step. */
#include "cases.h"

#include <signal.h>

typedef struct {
    char operation[16];
    char name[64];
    uint32_t param32;
    uint64_t param64;
} step_t;

static FILE *script;

static bool read_step(step_t *step)
{
    char first[24];
    char second[24];

    if (fscanf(script, "%15s %63s %23s %23s", step->operation, step->name, first, second) != 4) {
        return false;
    }
    step->param32 = (uint32_t)strtoul(first, nullptr, 10);
    step->param64 = strtoull(second, nullptr, 10);
    return true;
}

static bool has_operation(const step_t *step, const char *operation)
{
    return strcmp(step->operation, operation) == 0;
}

static void run_record(const step_t *step)
{
    static const char *const types[] = {
        "sample",        "begin",        "end",   "request_new",
        "request_event", "request_free", "phase", [UCS_PROFILE_TYPE_MARKER] = "marker",
        "frame"};
    static ucsprof_span_t spans[4];

    for (unsigned type = 0; type < sizeof(types) / sizeof(*types); type++) {
        if (types[type] != nullptr && has_operation(step, types[type])) {
            UCS_PROFILE(type, step->name, step->param32, step->param64);
        }
    }
    if (has_operation(step, "volume")) {
        UCS_PROFILE_VOLUME(step->param32);
    } else if (has_operation(step, "span")) {
        UCS_PROFILE_SPAN_STOP(&spans[step->param32], step->param64);
        UCS_PROFILE_SPAN_START(&spans[step->param32], step->name, 0);
    }
}

static void run_control(const step_t *step)
{
    if (has_operation(step, "wait")) {
        spin(step->param64);
    } else if (has_operation(step, "dump")) {
        REQUIRE(ucsprof_dump(step->name) == 0);
    } else if (has_operation(step, "filter")) {
        REQUIRE(ucsprof_filter(step->name) == 0);
    } else if (has_operation(step, "pause")) {
        step->param32 ? ucsprof_pause() : ucsprof_resume();
    } else if (has_operation(step, "kill")) {
        raise(SIGKILL);
    } else if (has_operation(step, "exit")) {
        exit(0);
    }
}

/* Runs steps up to the "}" that closes the caller's "{". */
static void run_block(void)
{
    step_t step;

    while (read_step(&step) && step.operation[0] != '}') {
        if (step.operation[0] == '{') {
            UCS_PROFILE_CODE (step.name, run_block())
                ;
        } else {
            run_record(&step);
            run_control(&step);
        }
    }
}

CASE(run)
{
    script = fopen("script", "r");
    REQUIRE(script != nullptr);
    run_block();
}
