/* Writes profile files entry by entry, so that tests of the tools know every value in them. */
#ifndef UCSPROF_TEST_PROFILE_FILES_H
#define UCSPROF_TEST_PROFILE_FILES_H

#include "format/record.h"
#include "format/writer.h"
#include "model/profile.h"

/* Every clock starts here, and a tick is a nanosecond unless `ticks_per_second` is given. */
#define FIRST_TICK 1'000'000

typedef struct {
    uint64_t run; /* 0 means 1 */
    uint64_t pid; /* 0 means `run` */
    uint64_t mode;
    uint64_t clock;
    uint64_t rank_plus_1;
    uint64_t start;
    uint64_t scope_cost; /* in ticks */
    const char *boot;
    uint64_t monotonic;
    uint64_t realtime;
    int64_t monotonic_offset;
    uint64_t ticks_per_second;
    const char *live_path;
    const char *metadata;
    const char *job;
    uint64_t job_size;
    uint64_t pause_count;
    uint64_t log_size;
} file_process_t;

/* A fixture that creates, enters and removes a temporary directory. */
void files_setup(void);
void files_teardown(void);

/* Starts a file with its header. */
ucsprof_writer_t *file_create(const char *path);
void file_close(ucsprof_writer_t *file);

/* Starts a section, with its clock. */
void file_write_process(ucsprof_writer_t *file, file_process_t process);
void file_write_site(ucsprof_writer_t *file, uint64_t id, ucsprof_kind_t kind, const char *name);
void file_write_context(ucsprof_writer_t *file, uint32_t context, uint64_t records);
void file_write_end(ucsprof_writer_t *file, uint64_t ticks);

#define FILE_ENTRY(file, kind, context, ...) \
    ucsprof_writer_put_entry(file, UCSPROF_CHUNK_##kind, context, &(ucsprof_entry_t){__VA_ARGS__})

/* Writes one chunk with `count` records. Computes log.head and log.end. */
void file_write_log(ucsprof_writer_t *file, uint32_t kind, uint32_t context, ucsprof_log_t log,
                    const ucsprof_record_t *records, size_t count);

#define FILE_LOG(file, kind, context, log, ...)                                                 \
    file_write_log(file, UCSPROF_CHUNK_##kind, context, log, (ucsprof_record_t[]){__VA_ARGS__}, \
                   sizeof((ucsprof_record_t[]){__VA_ARGS__}) / sizeof(ucsprof_record_t))

/* Fails the test unless the files open. */
profile_t *files_open(const char *const *paths);

#define OPEN_FILES(...) files_open((const char *const[]){__VA_ARGS__, nullptr})

/* Writes all of the profile as one new file. */
void files_merge(const char *path, const profile_t *profile);

/* Fails the test unless `messages` has exactly one element, which contains `fragment`. */
void assert_message(const GPtrArray *messages, const char *fragment);

#endif
