/* The functions of the host's libc that keep process-wide tables. After dlmopen() the runtime is
 * bound to a second libc: its thread keys collide with the host's, and its exit and fork handlers
 * never run. */
#ifndef UCSPROF_RUNTIME_BASE_HOST_LIBC_H
#define UCSPROF_RUNTIME_BASE_HOST_LIBC_H

#include <pthread.h>

#pragma GCC visibility push(hidden)

typedef struct {
    int (*key_create)(pthread_key_t *key, void (*destructor)(void *));
    int (*setspecific)(pthread_key_t key, const void *value);
    int (*on_exit)(void (*handler)(int, void *), void *argument);
    int (*register_atfork)(void (*prepare)(void), void (*parent)(void), void (*child)(void),
                           void *module);
} ucsprof_host_libc_t;

extern ucsprof_host_libc_t ucsprof_host_libc;

/* Binds ucsprof_host_libc to the libc of the initial link namespace. Call it before the first use.
 */
void ucsprof_host_libc_init(void);

/* Keeps dlclose() from unloading the module that holds the runtime. The static library may be part
 * of a plugin, and threads call into it when they exit. */
void ucsprof_pin_module(void);

/* Returns the path of the module that contains `address`, or "". */
const char *ucsprof_get_module_path(const void *address);

#pragma GCC visibility pop

#endif
