/* Times libgomp's tasks. libgomp copies a task's argument and writes into it, so the argument
 * cannot carry the task's function to a wrapper. Instead each function gets a thunk of its own. */
#ifndef UCSPROF_ADAPTERS_OPENMP_GOMP_TASKS_H
#define UCSPROF_ADAPTERS_OPENMP_GOMP_TASKS_H

typedef void task_function_t(void *argument);

/* Returns a function that runs `function` inside a scope, or `function` if no thunk is left. */
task_function_t *task_get_thunk(task_function_t *function);

#endif
