/* Paraver's nodes, CPUs, tasks and threads: the header of the .prv file, and the .row file. All of
 * Paraver's numbers start at 1. */
#ifndef UCSPROF_EXPORT_PARAVER_OBJECTS_H
#define UCSPROF_EXPORT_PARAVER_OBJECTS_H

#include "model/profile.h"

#include <stdio.h>

typedef struct {
    const char *host;
    uint32_t number;
    uint32_t cpu_count;
    uint32_t first_cpu; /* CPUs are numbered across all nodes; set by objects_write_header() */
} node_t;

typedef struct {
    char *title;
    const char *command; /* or nullptr */
    node_t *node;
    GPtrArray *thread_titles;
} task_t;

typedef struct {
    GPtrArray *nodes;
    GHashTable *nodes_by_host;
    GPtrArray *tasks;
} objects_t;

void objects_init(objects_t *objects);
void objects_clear(objects_t *objects);

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(objects_t, objects_clear)

/* These return the new object's number. A thread belongs to the latest task. `command`, unless it
 * is nullptr, becomes a comment after the header. */
uint32_t objects_add_task(objects_t *objects, const char *title, const char *host,
                          const char *command);
uint32_t objects_add_thread(objects_t *objects, const char *title);

static inline node_t *objects_get_node(const objects_t *objects, uint32_t task)
{
    return ((const task_t *)objects->tasks->pdata[task - 1])->node;
}

/* `real_time` is that of the trace's time 0, in nanoseconds since 1970. `end` is its last time. */
void objects_write_header(objects_t *objects, int64_t real_time, uint64_t end, FILE *file);
void objects_write_row_file(const objects_t *objects, FILE *file);

#endif
