/* A forked child that ends with _exit(), exec() or a signal leaves a live file of 100 KiB or more.
 * Its later siblings, and its parent at exit, compact that into a profile of a few kilobytes. */
#ifndef UCSPROF_RUNTIME_OUTPUT_CHILDREN_H
#define UCSPROF_RUNTIME_OUTPUT_CHILDREN_H

#pragma GCC visibility push(hidden)

/* Call it before fork(). Creates the table that a process shares with all its descendants. */
void ucsprof_children_prepare_fork(void);

/* For a child that has created its output: lists it, and compacts a few dead children's files. */
void ucsprof_children_register(const char *output_path);

/* Call it at exit. Removes the caller from the table and, if it has forked, compacts the files of
 * all children that have ended. */
void ucsprof_children_finish(void);

#pragma GCC visibility pop

#endif
