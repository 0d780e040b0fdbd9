/* The thread that appends to the stream, and writes periodic snapshots and trigger files. */
#ifndef UCSPROF_RUNTIME_OUTPUT_WRITER_THREAD_H
#define UCSPROF_RUNTIME_OUTPUT_WRITER_THREAD_H

#pragma GCC visibility push(hidden)

/* Starts the thread if the settings or `is_live_file_remote` need it and it is not running. Call it
 * inside a signal guard. */
void ucsprof_writer_thread_start(bool is_live_file_remote);

#pragma GCC visibility pop

#endif
