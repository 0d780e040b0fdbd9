/* Processes that fork, exec, change directory and close descriptors. */
#include "cases.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/syscall.h>

static void report_pid_and_record(const char *name, uint64_t times)
{
    report_value(name, (uint64_t)getpid());
    record_scopes(name, times);
}

/* "raw" skips the atfork handlers. */
static pid_t fork_child(void)
{
    return argument_is(0, "raw") ? (pid_t)syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) : fork();
}

/* The child leaves the scope that it inherits, and records parse_argument(1) of its own. */
CASE(child)
{
    pid_t pid = -1;

    report_pid_and_record("parent", 10);
    UCS_PROFILE_REQUEST_NEW(&cases, "request", 0);
    UCS_PROFILE_CODE ("around") {
        pid = fork_child();
    }
    if (pid == 0) {
        report_pid_and_record("child", parse_argument(1));
        return;
    }
    await_child(pid);
    UCS_PROFILE_REQUEST_FREE(&cases);
    record_scopes("parent", 10);
}

CASE(paused_parent)
{
    pid_t pid;

    record_scopes("parent", 1);
    ucsprof_pause();
    pid = fork();
    if (pid == 0) {
        record_scopes("paused", 2);
        ucsprof_resume();
        record_scopes("child", 1);
        return;
    }
    await_child(pid);
}

/* The child locks a robust mutex of its own, with nothing else mapped since the fork. */
CASE(robust_mutex)
{
    pthread_mutexattr_t attributes;
    pthread_mutex_t mutex;
    pid_t pid;

    REQUIRE(pthread_mutexattr_init(&attributes) == 0 &&
            pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST) == 0 &&
            pthread_mutex_init(&mutex, &attributes) == 0);
    record_scopes("parent", 10);
    pid = fork_child();
    if (pid == 0) {
        _exit(pthread_mutex_trylock(&mutex) || pthread_mutex_unlock(&mutex));
    }
    await_child(pid);
}

/* The child is killed in an open scope. */
CASE(killed_child)
{
    pid_t pid;

    record_scopes("parent", 10);
    pid = fork_child();
    if (pid == 0) {
        UCS_PROFILE_SCOPE("open");
        spin(30 * MS);
        kill(getpid(), SIGKILL);
    }
    REQUIRE(waitpid(pid, nullptr, 0) == pid);
    report_value("child", (uint64_t)pid);
}

/* Both use one site, and the child's first record is inside the inherited scope. */
CASE(same_site)
{
    UCS_PROFILE_SCOPE("around");
    pid_t pid = -1;

    for (int i = 0; i < 30; i++) {
        if (i == 10) {
            pid = fork_child();
            report_value(pid == 0 ? "child" : "parent", (uint64_t)getpid());
        }
        UCS_PROFILE_SCOPE("step");
    }
    if (pid != 0) {
        await_child(pid);
    }
}

CASE(daemonize)
{
    report_pid_and_record("parent", 10);
    if (fork() != 0) {
        return;
    }
    REQUIRE(setsid() > 0);
    if (fork() != 0) {
        _exit(0);
    }
    REQUIRE(chdir("/") == 0);
    closefrom(3);
    usleep(30000);
    report_pid_and_record("daemon", 30);
}

/* The parent is killed while its child, which records nothing, keeps running. */
CASE(orphan)
{
    report_pid_and_record("parent", 10);
    if (fork_child() == 0) {
        await_test();
        _exit(0);
    }
    pause();
}

CASE(executed)
{
    report_pid_and_record("executed", 40);
}

/* Records, then executes the command in the arguments. */
CASE(replace)
{
    report_pid_and_record("before", 20);
    execv(arguments[0], arguments);
    REQUIRE(false);
}

CASE(spawn)
{
    pid_t pid;

    report_pid_and_record("parent", 10);
    pid = fork();
    if (pid == 0) {
        execv(arguments[0], arguments);
        _exit(1);
    }
    await_child(pid);
    record_scopes("parent", 10);
}

static void *register_names(void *unused)
{
    char name[32];

    for (unsigned i = 0; !is_stopped(); i++) {
        snprintf(name, sizeof(name), "busy%u", i % 20000);
        UCS_PROFILE_REQUEST_NEW(name, name, 0);
        UCS_PROFILE_REQUEST_FREE(name);
    }
    return unused;
}

CASE(fork_under_load)
{
    pthread_t thread = start_thread(register_names, 0);

    for (int i = 0; i < 20; i++) {
        pid_t pid = fork();

        if (pid == 0) {
            report_pid_and_record("child", 5);
            _exit(0);
        }
        await_child(pid);
    }
    stop_and_join(thread);
}

CASE(wait_between)
{
    report_pid_and_record(arguments[0], 10);
    await_test();
    record_scopes(arguments[0], 10);
}

static void *grow_live_file(void *unused)
{
    record_scopes("after", 50000);
    return unused;
}

CASE(change_directory)
{
    record_scopes("before", 10);
    REQUIRE(chdir("elsewhere") == 0);
    run_threads(grow_live_file, 4);
}

/* Every descriptor that the library may have held now belongs to the file "other". */
CASE(reuse_descriptors)
{
    int last = 2;

    record_scopes("before", 10);
    closefrom(3);
    for (int fd = 3; fd < 1010 && open("other", O_RDWR | O_CREAT, 0600) == fd; fd++) {
        last = fd;
    }
    REQUIRE(last > 100);
    run_threads(grow_live_file, 4);
    for (int fd = 3; fd <= last; fd++) {
        REQUIRE(fcntl(fd, F_GETFD) == 0 && lseek(fd, 0, SEEK_CUR) == 0);
    }
}

/* Repeats reuse_descriptors, while the library's own thread writes. */
CASE(keep_reusing_descriptors)
{
    for (int round = 0; round < 3000; round++) {
        record_scopes("step", 1500);
        closefrom(3);
        REPEAT(4, REQUIRE(open("other", O_RDWR | O_CREAT, 0600) >= 0));
    }
}

CASE(no_standard_descriptors)
{
    closefrom(0);
    record_scopes("before", 10);
    for (int fd = 0; fd < 3; fd++) {
        REQUIRE(write(fd, "text", 4) == -1 && errno == EBADF);
    }
    run_threads(grow_live_file, 4);
}
