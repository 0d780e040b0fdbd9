/* Loads the symbol library, and lets one thread at a time use it. */
#include "adapters/resolve/resolve.h"

#include "adapters/adapter.h"

#include <dlfcn.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

static void (*serve_request)(symbols_request_t *request);

/* Holding the lock across fork could deadlock with a thread that is inside malloc. Instead the lock
 * is in a MADV_WIPEONFORK page, and `is_request_open` tells the child if a request was interrupted.
 */
static pthread_mutex_t *lock;
static volatile bool is_request_open;

/* The program may define, and instrument, functions that this adapter calls. */
ADAPTER_THREAD_LOCAL static volatile bool is_resolving;

static const char *load_symbol_library(void)
{
    lock = mmap(nullptr, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (lock == MAP_FAILED) {
        return strerror(errno);
    }
    madvise(lock, sizeof(pthread_mutex_t), MADV_WIPEONFORK);
    pthread_mutex_init(lock, nullptr);

    Dl_info self;
    char path[PATH_MAX];
    dladdr((void *)load_symbol_library, &self);
    int directory_length = (int)(basename(self.dli_fname) - self.dli_fname);
    snprintf(path, sizeof(path), "%.*s" SYMBOLS_LIBRARY, directory_length, self.dli_fname);
    void *library = dlmopen(LM_ID_NEWLM, path, RTLD_NOW);
    if (library == nullptr || dlsym(library, "ucsprof_symbols_thread_local") == nullptr) {
        return dlerror();
    }
    serve_request = dlsym(library, "ucsprof_symbols_serve");
    return nullptr;
}

static const char *load_error;

static void load_once(void)
{
    int saved_errno = adapter_enter_internal();
    load_error = load_symbol_library();
    adapter_exit_internal(saved_errno);
}

const char *resolve_load(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load_once);
    return load_error;
}

/* `file` may be nullptr. If `line` is 0, `file` is a module and an offset. */
static ucsprof_site_t *create_located_site(const callee_t *callee, const char *file, uint32_t line,
                                           const char *function)
{
    char name[NAME_MAX + 96];
    bool has_location = callee->has_location_in_name && file != nullptr;

    if (has_location) {
        snprintf(name, sizeof(name), "%s %s%s%.0" PRIu32, callee->name, basename(file),
                 line != 0 ? ":" : "", line);
    }
    return ucsprof_site(callee->kind, has_location ? name : callee->name, file, line, function,
                        callee->domain);
}

/* Serves without the symbol library too. */
static ucsprof_site_t *create_call_site(const callee_t *callee, const symbols_request_t *request)
{
    char location[NAME_MAX + 32];
    Dl_info info;
    struct link_map *map;

    if (request->line == 0 && dladdr1(request->address, &info, (void **)&map, RTLD_DL_LINKMAP)) {
        snprintf(location, sizeof(location), "%s+%#" PRIxPTR, basename(info.dli_fname),
                 (uintptr_t)request->address - map->l_addr);
        return create_located_site(callee, location, 0, request->name ?: info.dli_sname);
    }
    return create_located_site(callee, request->file, request->line, request->name);
}

/* `callee` is for SYMBOLS_DESCRIBE_CALL, whose `address` is a return address. */
static ucsprof_site_t *send_request(symbols_op_t op, void *address, const callee_t *callee)
{
    symbols_request_t request = {.op = op,
                                 .address = callee ? (char *)address - 1 : address,
                                 .invalidate = table_remove_range};
    if (serve_request != nullptr) {
        serve_request(&request);
    }
    if (callee != nullptr) {
        ucsprof_site_t *site = create_call_site(callee, &request);
        table_add(resolve_make_call_key(callee, address), site);
        return site;
    }
    if (op != SYMBOLS_DESCRIBE) {
        return nullptr;
    }
    ucsprof_site_t *site = ucsprof_site(UCS_PROFILE_TYPE_SCOPE, request.name, request.file,
                                        request.line, request.name, request.module);
    table_add((uintptr_t)address, site);
    return site;
}

static ucsprof_site_t *send_request_locked(symbols_op_t op, void *address, const callee_t *callee)
{
    pthread_mutex_lock(lock);
    if (is_request_open) {
        send_request(SYMBOLS_RESET, nullptr, nullptr);
    }
    is_request_open = true;
    ucsprof_site_t *site = send_request(op, address, callee);
    is_request_open = false;
    pthread_mutex_unlock(lock);
    return site;
}

static ucsprof_site_t *send_request_guarded(symbols_op_t op, void *address, const callee_t *callee)
{
    int saved_errno = errno;
    int cancel_state;
    sigset_t all;
    sigset_t mask;
    sigfillset(&all);
    sigdelset(&all, SIGSYS); /* a sandbox may emulate system calls in its handler */
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    is_resolving = true;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);

    ucsprof_site_t *site = send_request_locked(op, address, callee);

    pthread_setcancelstate(cancel_state, nullptr);
    is_resolving = false;
    pthread_sigmask(SIG_SETMASK, &mask, nullptr);
    errno = saved_errno;
    return site;
}

ucsprof_site_t *resolve_request(symbols_op_t op, void *address)
{
    return serve_request == nullptr || is_resolving ? nullptr
                                                    : send_request_guarded(op, address, nullptr);
}

ucsprof_site_t *resolve_call_site_slow(const callee_t *callee, void *return_address)
{
    resolve_load();
    return lock == MAP_FAILED || is_resolving
               ? ucsprof_site(callee->kind, callee->name, nullptr, 0, nullptr, callee->domain)
               : send_request_guarded(SYMBOLS_DESCRIBE_CALL, return_address, callee);
}
