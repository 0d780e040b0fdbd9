/* Decides where a file can be mapped safely. */
#ifndef UCSPROF_RUNTIME_BASE_FILE_SYSTEM_H
#define UCSPROF_RUNTIME_BASE_FILE_SYSTEM_H

#pragma GCC visibility push(hidden)

/* True if, in the directory of `path`, a store to a mapped page that has disk space neither blocks
 * on the network nor needs more space. On a full copy-on-write file system it raises SIGBUS.
 * `path` is modified and restored. Not reentrant. */
bool ucsprof_file_system_is_mappable(char *path);

#pragma GCC visibility pop

#endif
