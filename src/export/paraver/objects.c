/* Lists Paraver's objects in the .prv header, and titles them in the .row file. */
#include "export/paraver/objects.h"

#include "export/paraver/label.h"

#include <inttypes.h>

static void free_task(void *data)
{
    task_t *task = data;

    g_ptr_array_unref(task->thread_titles);
    g_free(task->title);
    g_free(task);
}

void objects_init(objects_t *objects)
{
    *objects = (objects_t){.nodes = g_ptr_array_new_with_free_func(g_free),
                           .nodes_by_host = g_hash_table_new(g_str_hash, g_str_equal),
                           .tasks = g_ptr_array_new_with_free_func(free_task)};
}

void objects_clear(objects_t *objects)
{
    g_ptr_array_unref(objects->tasks);
    g_hash_table_destroy(objects->nodes_by_host);
    g_ptr_array_unref(objects->nodes);
}

uint32_t objects_add_task(objects_t *objects, const char *title, const char *host,
                          const char *command)
{
    node_t *node = g_hash_table_lookup(objects->nodes_by_host, host);
    task_t *task = g_new(task_t, 1);

    if (node == nullptr) {
        node = g_new(node_t, 1);
        *node = (node_t){.host = host, .number = objects->nodes->len + 1, .cpu_count = 1};
        g_ptr_array_add(objects->nodes, node);
        g_hash_table_insert(objects->nodes_by_host, (char *)host, node);
    }
    *task = (task_t){g_strdup(title), command, node, g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(objects->tasks, task);
    return objects->tasks->len;
}

uint32_t objects_add_thread(objects_t *objects, const char *title)
{
    const task_t *task = objects->tasks->pdata[objects->tasks->len - 1];

    g_ptr_array_add(task->thread_titles, g_strdup(title));
    return task->thread_titles->len;
}

static void write_commands(const objects_t *objects, FILE *file)
{
    for (guint i = 0; i < objects->tasks->len; i++) {
        const task_t *task = objects->tasks->pdata[i];

        if (task->command != nullptr) {
            fprintf(file, "# Task %u: ", i + 1);
            write_label_line(task->command, file);
        }
    }
}

void objects_write_header(objects_t *objects, int64_t real_time, uint64_t end, FILE *file)
{
    g_autoptr(GDateTime) start = g_date_time_new_from_unix_local(real_time / 1'000'000'000);
    g_autofree char *date = g_date_time_format(start, "%d/%m/%Y at %H:%M");
    uint32_t cpu_count = 0;

    fprintf(file, "#Paraver (%s):%" PRIu64 "_ns:%u", date, end, objects->nodes->len);
    for (guint i = 0; i < objects->nodes->len; i++) {
        node_t *node = objects->nodes->pdata[i];

        node->first_cpu = cpu_count + 1;
        cpu_count += node->cpu_count;
        fprintf(file, "%c%" PRIu32, i == 0 ? '(' : ',', node->cpu_count);
    }
    fprintf(file, "):1:%u", objects->tasks->len);
    for (guint i = 0; i < objects->tasks->len; i++) {
        const task_t *task = objects->tasks->pdata[i];

        if (task->thread_titles->len == 0) {
            g_ptr_array_add(task->thread_titles, g_strdup(task->title));
        }
        fprintf(file, "%c%u:%" PRIu32, i == 0 ? '(' : ',', task->thread_titles->len,
                task->node->number);
    }
    fputs(")\n", file);
    write_commands(objects, file);
}

/* Empties `titles`. */
static void write_level(const char *level, GPtrArray *titles, FILE *file)
{
    fprintf(file, "LEVEL %s SIZE %u\n", level, titles->len);
    for (guint i = 0; i < titles->len; i++) {
        write_label_line(titles->pdata[i], file);
    }
    fputc('\n', file);
    g_ptr_array_set_size(titles, 0);
}

void objects_write_row_file(const objects_t *objects, FILE *file)
{
    g_autoptr(GPtrArray) parents = g_ptr_array_new();
    g_autoptr(GPtrArray) children = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < objects->nodes->len; i++) {
        const node_t *node = objects->nodes->pdata[i];

        g_ptr_array_add(parents, (char *)node->host);
        for (uint32_t cpu = 0; cpu < node->cpu_count; cpu++) {
            g_ptr_array_add(children, g_strdup_printf("%s CPU %" PRIu32, node->host, cpu));
        }
    }
    write_level("CPU", children, file);
    write_level("NODE", parents, file);
    for (guint i = 0; i < objects->tasks->len; i++) {
        const task_t *task = objects->tasks->pdata[i];

        g_ptr_array_add(parents, task->title);
        for (guint j = 0; j < task->thread_titles->len; j++) {
            g_ptr_array_add(children,
                            g_strconcat(task->title, ": ", task->thread_titles->pdata[j], nullptr));
        }
    }
    write_level("TASK", parents, file);
    write_level("THREAD", children, file);
}
