/* The interface of libucsprof-symbols.so, which turns a function's address into its name.
 *
 * A function's first call can happen in a signal handler, or inside the program's allocator. So
 * this library is loaded into a link-map namespace of its own, where it and libdw have their own
 * libc, heap, thread-local data and stack, and take no lock of the program's. In return the caller
 * makes one request at a time, with signals blocked. */
#ifndef UCSPROF_ADAPTERS_SYMBOLS_SYMBOLS_H
#define UCSPROF_ADAPTERS_SYMBOLS_SYMBOLS_H

#include <stdint.h>

#define SYMBOLS_LIBRARY "libucsprof-symbols.so"

typedef enum {
    SYMBOLS_DESCRIBE,      /* the function at `address` */
    SYMBOLS_DESCRIBE_CALL, /* the line and the function that contain `address`; no `module` */
    SYMBOLS_LOADED,        /* the module that contains `address` has just been loaded */
    SYMBOLS_UNLOADED,      /* some modules may have been unloaded */
    SYMBOLS_RESET          /* fork() interrupted a request: discard all state */
} symbols_op_t;

typedef struct {
    symbols_op_t op;
    void *address;
    /* Called for each range whose earlier results are no longer valid. */
    void (*invalidate)(uintptr_t start, uintptr_t end);

    /* The result of SYMBOLS_DESCRIBE, valid until the next request. Only `name` is never nullptr,
     * and for SYMBOLS_DESCRIBE_CALL it may be too. */
    const char *name;
    const char *file;
    const char *module;
    uint32_t line;
} symbols_request_t;

[[gnu::visibility("default")]] void ucsprof_symbols_serve(symbols_request_t *request);

#endif
