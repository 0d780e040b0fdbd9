/* Describes the mutex, file or socket behind a blocking system call. */
#include "runtime/stalls/waits.h"

#include "runtime/stalls/proxy.h"
#include "runtime/stalls/sources.h"
#include "runtime/stalls/system_calls.h"

#include <arpa/inet.h>
#include <bsd/string.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <sys/un.h>
#include <unistd.h>

/* The bits of glibc's pthread_mutex_t.__data.__kind, which static initializers make ABI. */
enum {
    MUTEX_ROBUST = 16,
    MUTEX_PRIORITY_INHERIT = 32,
    MUTEX_KNOWN_BITS = 3 | MUTEX_ROBUST | MUTEX_PRIORITY_INHERIT | 128 | 256 | 512
};

/* The lock word of an ordinary mutex that is locked and has waiters. */
constexpr int MUTEX_CONTENDED = 2;

constexpr int MAX_TID = 1 << 22;

/* Returns the owner's tid, or 0 unless every field of the memory at `address` is that of a locked
 * mutex. Any futex may lie there. */
static uint32_t read_owner(uint64_t address)
{
    struct __pthread_mutex_s mutex;

    if (address % alignof(pthread_mutex_t) != 0 || !UCSPROF_READ_OBJECT(mutex, address) ||
        (mutex.__kind & ~MUTEX_KNOWN_BITS) != 0 || mutex.__owner <= 0 || mutex.__owner > MAX_TID ||
        mutex.__nusers == 0) {
        return 0;
    }
    if (mutex.__kind & (MUTEX_ROBUST | MUTEX_PRIORITY_INHERIT)) {
        return (mutex.__lock & FUTEX_TID_MASK) == mutex.__owner ? (uint32_t)mutex.__owner : 0;
    }
    /* The word is 1 if the mutex has changed hands and the waiter that was woken has not yet run.
     */
    return mutex.__lock > 0 && mutex.__lock <= MUTEX_CONTENDED && mutex.__list.__next == nullptr &&
                   (mutex.__count != 0) == ((mutex.__kind & 3) == PTHREAD_MUTEX_RECURSIVE)
               ? (uint32_t)mutex.__owner
               : 0;
}

uint32_t ucsprof_mutex_read_holder(uint64_t address)
{
    uint32_t owner = read_owner(address);

    return owner != 0 && ucsprof_read_cpu_ns(owner) != 0 ? owner : 0;
}

static void describe_futex(ucsprof_evidence_t *evidence, const uint64_t *arguments)
{
    unsigned operation = (unsigned)arguments[1] & (unsigned)FUTEX_CMD_MASK;
    uint32_t value = (uint32_t)arguments[2];
    bool is_wait = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;

    evidence->address = arguments[0];
    evidence->object = UCSPROF_OBJECT_FUTEX;
    if ((!is_wait || value == MUTEX_CONTENDED || (value & FUTEX_WAITERS)) &&
        read_owner(evidence->address) != 0) {
        evidence->object = UCSPROF_OBJECT_MUTEX;
        evidence->holder_tid = ucsprof_mutex_read_holder(evidence->address);
    }
}

/* Appends `prefix` and an address of the socket to `name`, unless it has no such address. */
static void append_address(char *name, size_t capacity, const char *prefix, long system_call,
                           int fd)
{
    union {
        struct sockaddr_storage storage;
        struct sockaddr_in ipv4;
        struct sockaddr_in6 ipv6;
        struct sockaddr_un local;
    } address = {};
    socklen_t size = sizeof(address) - 1;
    size_t length = strlen(name);
    char host[INET6_ADDRSTRLEN];

    if (syscall(system_call, fd, &address, &size) != 0) {
        return;
    }
    if (address.storage.ss_family == AF_INET) {
        (void)snprintf(name + length, capacity - length, "%s%s:%u", prefix,
                       inet_ntop(AF_INET, &address.ipv4.sin_addr, host, sizeof(host)),
                       ntohs(address.ipv4.sin_port));
    } else if (address.storage.ss_family == AF_INET6) {
        (void)snprintf(name + length, capacity - length, "%s[%s]:%u", prefix,
                       inet_ntop(AF_INET6, &address.ipv6.sin6_addr, host, sizeof(host)),
                       ntohs(address.ipv6.sin6_port));
    } else if (address.storage.ss_family == AF_UNIX && size > sizeof(sa_family_t)) {
        /* An abstract name starts with a zero byte. */
        address.local.sun_path[0] = address.local.sun_path[0] ?: '@';
        (void)snprintf(name + length, capacity - length, "%s%.108s", prefix,
                       address.local.sun_path);
    }
}

typedef struct {
    int fd;
    ucsprof_socket_cache_t *cache;
} socket_request_t;

static void name_socket(void *argument)
{
    const socket_request_t *request = argument;
    ucsprof_socket_cache_t *cache = request->cache;

    strlcpy(cache->name, "socket", sizeof(cache->name));
    append_address(cache->name, sizeof(cache->name), " ", SYS_getsockname, request->fd);
    append_address(cache->name, sizeof(cache->name), " -> ", SYS_getpeername, request->fd);
    if (strcmp(cache->name, "socket") == 0) {
        strlcpy(cache->name, cache->link, sizeof(cache->name));
    }
}

static void describe_fd(ucsprof_evidence_t *evidence, uint32_t tid, int fd,
                        ucsprof_socket_cache_t *cache)
{
    char link[64];

    if (fd < 0) {
        return;
    }
    evidence->object = UCSPROF_OBJECT_FILE;
    evidence->fd_plus_1 = (uint32_t)fd + 1;
    (void)snprintf(link, sizeof(link), "/proc/self/task/%u/fd/%d", tid, fd);
    syscall(SYS_readlinkat, AT_FDCWD, link, evidence->path, sizeof(evidence->path) - 1);
    if (strncmp(evidence->path, "socket:", strlen("socket:")) == 0) {
        if (strcmp(evidence->path, cache->link) != 0) {
            strlcpy(cache->link, evidence->path, sizeof(cache->link));
            ucsprof_proxy_call(name_socket, &(socket_request_t){fd, cache});
        }
        strlcpy(evidence->path, cache->name, sizeof(evidence->path));
    }
}

static void describe_path(ucsprof_evidence_t *evidence, uint64_t address)
{
    evidence->object = UCSPROF_OBJECT_FILE;
    ucsprof_read_memory(evidence->path, address, sizeof(evidence->path) - 1);
}

void ucsprof_wait_describe(ucsprof_evidence_t *evidence, uint32_t tid,
                           const ucsprof_blocked_call_t *call, ucsprof_socket_cache_t *cache)
{
    const ucsprof_system_call_t *known = ucsprof_system_call_find((uint32_t)call->number);
    const uint64_t *arguments = call->arguments;
    struct pollfd polled;

    evidence->cause = known->cause;
    evidence->system_call_plus_1 = (uint32_t)call->number + 1;
    switch (known->operand) {
    case UCSPROF_OPERAND_FD:
        describe_fd(evidence, tid, (int)arguments[0], cache);
        break;
    case UCSPROF_OPERAND_PATH:
    case UCSPROF_OPERAND_AT_PATH:
        describe_path(evidence, arguments[known->operand == UCSPROF_OPERAND_AT_PATH]);
        break;
    case UCSPROF_OPERAND_POLL_FDS:
        if ((uint32_t)arguments[1] == 0) {
            evidence->cause = UCSPROF_CAUSE_SLEEP;
        } else if ((uint32_t)arguments[1] == 1 && UCSPROF_READ_OBJECT(polled, arguments[0])) {
            describe_fd(evidence, tid, polled.fd, cache);
        }
        break;
    case UCSPROF_OPERAND_FD_SETS:
        evidence->cause = (int)arguments[0] == 0 ? UCSPROF_CAUSE_SLEEP : UCSPROF_CAUSE_IO;
        break;
    case UCSPROF_OPERAND_FUTEX:
        describe_futex(evidence, arguments);
        break;
    default:
        break;
    }
}
