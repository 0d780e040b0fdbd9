/* Makes the records that a script lists, on a clock that moves only when the script says so. With
 * PROFILE_CLOCK=monotonic, every duration in its profile is therefore known to the nanosecond.
 *
 * Usage: scripted FILE. Each line is "THREAD OP NUMBER NUMBER NAME", with the name in hex. Lines
 * run one after the other, each on its thread; thread 0 is the main one. scenario.py writes them.
 * CLOCK_STEP in the environment makes each reading of the clock take so many nanoseconds. */
#include <ucsprof/profile.h>

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#define MAX_THREADS   32
#define NAME_SIZE     8192
#define NS_PER_SECOND 1'000'000'000

typedef struct {
    int thread;
    char op[16];
    unsigned long long first;
    unsigned long long second;
    char name[NAME_SIZE];
} step_t;

static uint64_t now = 1000 * (uint64_t)NS_PER_SECOND;
static FILE *script;
static step_t step;
static int next_thread;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t wake_conditions[MAX_THREADS];
static pthread_t threads[MAX_THREADS];
static ucsprof_track_t *tracks[MAX_THREADS];

/* Takes the site of libc's, also for libucsprof. */
int read_clock(clockid_t clock, struct timespec *time) __asm__("clock_gettime");

int read_clock(clockid_t clock, struct timespec *time)
{
    const char *cost = getenv("CLOCK_STEP");
    uint64_t ns =
        __atomic_add_fetch(&now, cost ? strtoull(cost, nullptr, 10) : 0, __ATOMIC_RELAXED);

    time->tv_sec = (time_t)(ns / NS_PER_SECOND) + (clock == CLOCK_REALTIME ? 1'700'000'000 : 0);
    time->tv_nsec = (long)(ns % NS_PER_SECOND);
    return 0;
}

static bool is_op(const char *op)
{
    return strcmp(step.op, op) == 0;
}

static ucsprof_site_t *get_site(ucsprof_kind_t kind, unsigned long long line)
{
    const char *domain = strncmp(step.name, "omp ", 4) == 0 ? "openmp" : nullptr;

    return ucsprof_site(kind, step.name, "dir/script.c", (uint32_t)line, "play", domain);
}

static void record_value(void)
{
    static const int16_t numbers[] = {1, -2, 3};
    static const char bytes[5000] = {0x01, 0x23};

    if (is_op("int") || is_op("real")) {
        ucsprof_site_t *site = get_site((ucsprof_kind_t)step.second, 1);
        int64_t value = (int64_t)step.first;

        is_op("int") ? ucsprof_int(site, value) : ucsprof_double(site, (double)value / 1000);
    } else if (is_op("uint")) {
        ucsprof_uint(get_site((ucsprof_kind_t)step.second, 1), step.first);
    } else if (is_op("string")) {
        ucsprof_string(ucsprof_site(UCS_PROFILE_TYPE_ARG, "text", nullptr, 0, nullptr, nullptr),
                       step.name);
    } else if (is_op("array")) {
        ucsprof_array(get_site(UCS_PROFILE_TYPE_ARG, 1), UCSPROF_INT16, numbers, 3);
    } else if (is_op("blob")) {
        ucsprof_array(get_site(UCS_PROFILE_TYPE_ARG, 1), UCSPROF_BYTES, bytes, step.first);
    } else {
        abort();
    }
}

static void run_step(void)
{
    static ucsprof_span_t span;
    static unsigned long long record_line = 1;

    if (is_op("wait")) {
        __atomic_add_fetch(&now, step.first, __ATOMIC_RELAXED);
    } else if (is_op("enter")) {
        ucsprof_enter(get_site(UCS_PROFILE_TYPE_SCOPE, step.first));
    } else if (is_op("leave")) {
        ucsprof_leave(step.name[0] ? get_site(UCS_PROFILE_TYPE_SCOPE, step.first) : nullptr);
    } else if (strncmp(step.op, "kind", 4) == 0) {
        ucsprof_record(get_site((ucsprof_kind_t)strtol(step.op + 4, nullptr, 10), record_line),
                       (uint32_t)step.first, step.second);
        record_line = 1;
    } else if (is_op("line")) {
        record_line = step.first;
    } else if (is_op("start")) {
        ucsprof_span_start(get_site(UCS_PROFILE_TYPE_SPAN, 1), &span, 0);
    } else if (is_op("stop")) {
        ucsprof_span_stop(&span, step.first);
    } else if (is_op("volume")) {
        ucsprof_volume(step.first);
    } else if (is_op("allocate")) {
        ucsprof_allocation(step.first);
    } else if (is_op("name")) {
        ucsprof_thread_name(step.name);
    } else if (is_op("track")) {
        if (step.first > 0 && tracks[step.first] == nullptr) {
            tracks[step.first] = ucsprof_track_create("fibers", step.name);
        }
        ucsprof_track_switch(tracks[step.first]);
    } else if (is_op("pause")) {
        ucsprof_pause();
    } else if (is_op("resume")) {
        ucsprof_resume();
    } else if (is_op("kill")) {
        raise(SIGKILL);
    } else {
        record_value();
    }
}

/* Sets `next_thread` to the thread of the next line, or to -1 digits the end. */
static void read_step(void)
{
    static char hex[2 * NAME_SIZE];
    size_t size = 0;

    if (fscanf(script, "%d %15s %llu %llu %16383s", &step.thread, step.op, &step.first,
               &step.second, hex) != 5) {
        next_thread = -1;
        return;
    }
    for (const char *digits = hex + 1; digits[0] != '\0' && digits[1] != '\0'; digits += 2) {
        step.name[size++] = (char)strtol((char[]){digits[0], digits[1], '\0'}, nullptr, 16);
    }
    step.name[size] = '\0';
    next_thread = step.thread;
}

static void *run_steps(void *argument)
{
    int self = (int)(intptr_t)argument;

    pthread_mutex_lock(&lock);
    while (next_thread >= 0) {
        if (next_thread == self) {
            run_step();
            read_step();
            continue;
        }
        if (next_thread > 0 && threads[next_thread] == 0) {
            pthread_create(&threads[next_thread], nullptr, run_steps,
                           (void *)(intptr_t)next_thread);
        }
        pthread_cond_signal(&wake_conditions[next_thread]);
        pthread_cond_wait(&wake_conditions[self], &lock);
    }
    for (int i = 0; i < MAX_THREADS; i++) {
        pthread_cond_signal(&wake_conditions[i]);
    }
    pthread_mutex_unlock(&lock);
    return nullptr;
}

int main(int argc, char **argv)
{
    script = argc == 2 ? fopen(argv[1], "r") : nullptr;
    if (script == nullptr) {
        return 2;
    }
    for (int i = 0; i < MAX_THREADS; i++) {
        pthread_cond_init(&wake_conditions[i], nullptr);
    }
    read_step();
    run_steps(nullptr);
    for (int i = 1; i < MAX_THREADS; i++) {
        if (threads[i] != 0) {
            pthread_join(threads[i], nullptr);
        }
    }
    return fclose(script);
}
