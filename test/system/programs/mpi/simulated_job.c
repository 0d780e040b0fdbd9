/* Usage: simulated_job MODE < SCRIPT
 * Records a job on simulated hosts and clocks, a process for each rank, into RANK.prof. Lines:
 *   rank RANK HOST SKEW_NS DRIFT_PPM   starts a rank; SKEW_NS is the error of the host's real time
 *   scope NAME BEGIN END               a scope without messages
 *   hot                                enough calls to make a site hot under the fast clock
 *   call NAME BEGIN END MESSAGE...     each MESSAGE is the numbers that parse_message() reads
 * Times are true nanoseconds. */
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <ucsprof/message.h>
#include <unistd.h>

constexpr int64_t SECOND = 1'000'000'000;
constexpr size_t MAX_MESSAGES = 16;

static bool is_simulating;
static int64_t true_time;
static int64_t host;
static int64_t skew;
static int64_t drift_ppm;

/* These replace the C library's functions, also for libucsprof. */
int read_clock(clockid_t clock, struct timespec *time) __asm__("clock_gettime");
int open_file(const char *path, int flags, mode_t mode) __asm__("open");
int open_large_file(const char *path, int flags, mode_t mode) __asm__("open64");

int read_clock(clockid_t clock, struct timespec *time)
{
    int64_t ns = true_time + true_time * drift_ppm / 1'000'000 +
                 (clock == CLOCK_REALTIME ? 1'700'000'000 * SECOND + skew : (host + 1) * SECOND);

    if (!is_simulating) {
        return (int)syscall(SYS_clock_gettime, clock, time);
    }
    *time = (struct timespec){ns / SECOND, ns % SECOND};
    return 0;
}

int open_file(const char *path, int flags, mode_t mode)
{
    int fd;

    if (strstr(path, "/boot_id") == nullptr) {
        return (int)syscall(SYS_openat, AT_FDCWD, path, flags, mode);
    }
    fd = memfd_create("boot_id", 0);
    dprintf(fd, "host-%ld\n", host);
    lseek(fd, 0, SEEK_SET);
    return fd;
}

int open_large_file(const char *path, int flags, mode_t mode)
{
    return open_file(path, flags, mode);
}

static int64_t parse_number(char **line)
{
    return strtoll(strsep(line, " "), nullptr, 10);
}

static ucsprof_message_t parse_message(char **line)
{
    ucsprof_message_t message = {};

    message.kind = (uint16_t)parse_number(line);
    message.operation = (uint16_t)parse_number(line);
    message.peer = (int32_t)parse_number(line);
    message.tag = (int32_t)parse_number(line);
    message.member_count = (uint32_t)parse_number(line);
    message.member_index = (uint32_t)parse_number(line);
    message.sequence = (uint64_t)parse_number(line);
    message.post_order = (uint64_t)parse_number(line);
    message.request = (uint64_t)parse_number(line);
    message.bytes = (uint64_t)parse_number(line);
    message.received_bytes = message.member_count != 0 ? message.bytes : 0;
    return message;
}

static void record_call(char *line)
{
    bool is_call = strcmp(strsep(&line, " "), "call") == 0;
    ucsprof_site_t *site = ucsprof_site(UCS_PROFILE_TYPE_SCOPE, strsep(&line, " "), nullptr, 0,
                                        nullptr, is_call ? UCSPROF_MESSAGE_DOMAIN : nullptr);
    ucsprof_message_t messages[MAX_MESSAGES];
    size_t count = 0;
    ucsprof_scope_t token;

    true_time = parse_number(&line);
    token = ucsprof_message_open(site, &token, UCSPROF_NONE, UCSPROF_NONE);
    true_time = parse_number(&line);
    while (line != nullptr && count < MAX_MESSAGES) {
        messages[count++] = parse_message(&line);
    }
    ucsprof_message_close(&token, messages, count);
}

/* Returns once a call is untimed, whose token is only a site id. One preemption can keep a site
 * timed for long, so each attempt has a new site. */
static void record_hot_calls(void)
{
    for (uint32_t line = 1;; line++) {
        ucsprof_site_t *site = ucsprof_site(UCS_PROFILE_TYPE_SCOPE, "hot", __FILE__, line, nullptr,
                                            UCSPROF_MESSAGE_DOMAIN);

        for (int i = 0; i < 5000; i++) {
            ucsprof_scope_t token = ucsprof_scope_open(site, &token);
            bool is_untimed = token < 1 << 22;

            ucsprof_scope_end(&token);
            if (is_untimed) {
                return;
            }
        }
    }
}

/* `lines` starts after the word "rank". */
static void run_rank(const char *mode, char *lines)
{
    char *line = strsep(&lines, "\n");

    setenv("PROFILE_RANK", strsep(&line, " "), 1);
    host = parse_number(&line);
    skew = parse_number(&line);
    drift_ppm = parse_number(&line);
    /* Any other clock is calibrated, which needs time to pass. */
    is_simulating = strcmp(getenv("PROFILE_CLOCK") ?: "", "monotonic") == 0;
    if (ucsprof_start(&(ucsprof_settings_t){
            .size = sizeof(ucsprof_settings_t), .mode = mode, .file = "%r.prof"}) != 0) {
        exit(1);
    }
    while ((line = strsep(&lines, "\n")) != nullptr && *line != '\0' && *line != 'r') {
        if (strcmp(line, "hot") == 0) {
            record_hot_calls();
        } else {
            record_call(line);
        }
    }
    true_time += 1000;
    exit(0);
}

int main(int, char **argv)
{
    static char *script;
    size_t capacity = 0;
    int status = getdelim(&script, &capacity, '\0', stdin) < 0;

    for (char *at = script; status == 0 && (at = strstr(at, "rank ")) != nullptr;) {
        at += strlen("rank ");
        if (fork() == 0) {
            run_rank(argv[1], at);
        }
        wait(&status);
    }
    return status != 0;
}
