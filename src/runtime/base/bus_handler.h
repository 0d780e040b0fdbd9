/* The runtime's SIGBUS handler. It passes each signal that is not the runtime's to the action that
 * it replaced. */
#ifndef UCSPROF_RUNTIME_BASE_BUS_HANDLER_H
#define UCSPROF_RUNTIME_BASE_BUS_HANDLER_H

#pragma GCC visibility push(hidden)

/* Runs in the handler. Returns false if the fault at `address` is the host's. */
typedef bool ucsprof_fault_function_t(void *address);

/* Installs the handler, unless it is installed. Needs the lock. */
void ucsprof_bus_handler_install(ucsprof_fault_function_t *handle_fault);

/* False if the host has replaced the handler, and ucsprof_bus_handler_install() can restore it. */
bool ucsprof_bus_handler_is_installed(void);

/* Unblocks SIGBUS when the calling thread leaves its signal guard, since the kernel kills a process
 * whose thread faults with the signal blocked. Other SIGBUS signals act as if it were blocked. */
void ucsprof_bus_handler_unblock(void);

#pragma GCC visibility pop

#endif
