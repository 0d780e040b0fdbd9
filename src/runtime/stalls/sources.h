/* The watchdog's access to the kernel. It makes raw system calls, because a wrapper in the program
 * or a sanitizer would take its descriptors for the program's. */
#ifndef UCSPROF_RUNTIME_STALLS_SOURCES_H
#define UCSPROF_RUNTIME_STALLS_SOURCES_H

#include "common/text.h"
#include "format/stall_fields.h"

#pragma GCC visibility push(hidden)

/* Prints one line for each kind of source that is refused. `source` is a UCSPROF_SOURCE_ bit. */
void ucsprof_source_refuse(unsigned source, const char *name, int error);

/* The same without a line, for a refusal that the user has already been told about. */
void ucsprof_source_refuse_silently(unsigned source);

unsigned ucsprof_sources_get_refused(void);

/* Returns a descriptor for ucsprof_source_read(), or -1 with errno set. */
int ucsprof_source_open(const char *path);
long ucsprof_source_read(int fd, char *buffer, size_t size);
void ucsprof_source_close(int fd);

/* Reads the start of a file and terminates it. Returns false with errno set on failure. */
bool ucsprof_source_read_file(const char *path, char *buffer, size_t capacity);

/* The same for /proc/self/task/`tid`/`name`. A failure for a live thread refuses `source`. */
bool ucsprof_source_read_task_file(unsigned source, uint32_t tid, const char *name, char *buffer,
                                   size_t capacity);

/* Copies from this process's memory, up to the first unreadable page. Returns the bytes copied. Any
 * thread may call it. */
size_t ucsprof_read_memory(void *buffer, uint64_t address, size_t size);

/* Copies one object, as above. Returns false unless all of it is readable. */
#define UCSPROF_READ_OBJECT(object, address) \
    (ucsprof_read_memory(&(object), address, sizeof(object)) == sizeof(object))

/* Refuses UCSPROF_SOURCE_MEMORY if ucsprof_read_memory() does not work. */
void ucsprof_source_check_memory(void);

#pragma GCC visibility pop

#endif
