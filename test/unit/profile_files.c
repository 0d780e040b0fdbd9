/* Writes profile files for tests of the tools. */
#include "profile_files.h"

#include "common/text.h"
#include "reader/merge.h"

#include <check.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <unistd.h>

static char *directory;

void files_setup(void)
{
    directory = g_dir_make_tmp("ucsprof-test-XXXXXX", nullptr);
    ck_assert_int_eq(chdir(directory), 0);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *)
{
    return remove(path);
}

void files_teardown(void)
{
    ck_assert_int_eq(nftw(directory, remove_entry, 4, FTW_DEPTH | FTW_PHYS), 0);
    g_free(directory);
}

ucsprof_writer_t *file_create(const char *path)
{
    ucsprof_writer_t *file = g_new(ucsprof_writer_t, 1);
    ucsprof_header_t header;

    unlink(path);
    ucsprof_writer_open(file, open(path, O_WRONLY | O_CREAT | O_EXCL, 0600), 0, 0);
    ucsprof_header_init(&header, 0, 0);
    ucsprof_writer_put_bytes(file, &header, sizeof(header));
    return file;
}

void file_close(ucsprof_writer_t *file)
{
    ck_assert_int_eq(ucsprof_writer_close(file), 0);
    close(file->fd);
    g_free(file);
}

void file_write_process(ucsprof_writer_t *file, file_process_t process)
{
    const uint64_t second = 1'000'000'000;

    process.run = MAX(process.run, 1);
    file->run = (uint32_t)process.run;
    FILE_ENTRY(
        file, PROCESS, 0,
        .numbers = {[UCSPROF_PROCESS_RUN] = process.run,
                    [UCSPROF_PROCESS_PID] = process.pid ?: process.run,
                    [UCSPROF_PROCESS_LOG_SIZE] = process.log_size,
                    [UCSPROF_PROCESS_MONOTONIC_OFFSET] = (uint64_t)process.monotonic_offset,
                    [UCSPROF_PROCESS_JOB_SIZE] = process.job_size,
                    [UCSPROF_PROCESS_PAUSE_COUNT] = process.pause_count,
                    [UCSPROF_PROCESS_RANK] = process.rank_plus_1,
                    [UCSPROF_PROCESS_MODE] = process.mode,
                    [UCSPROF_PROCESS_CLOCK] = process.clock,
                    [UCSPROF_PROCESS_START] = MAX(process.start, FIRST_TICK),
                    [UCSPROF_PROCESS_SCOPE_COST] = process.scope_cost * 1000},
        .strings = {[UCSPROF_PROCESS_HOST] = ucsprof_text_from_string("host"),
                    [UCSPROF_PROCESS_BOOT] = ucsprof_text_from_string(process.boot ?: "boot"),
                    [UCSPROF_PROCESS_METADATA] = ucsprof_text_from_string(process.metadata),
                    [UCSPROF_PROCESS_JOB] = ucsprof_text_from_string(process.job),
                    [UCSPROF_PROCESS_LIVE_PATH] = ucsprof_text_from_string(process.live_path)});
    FILE_ENTRY(file, CLOCK, 0, .numbers = {FIRST_TICK, process.monotonic, process.realtime});
    FILE_ENTRY(file, CLOCK, 0,
               .numbers = {FIRST_TICK + (process.ticks_per_second ?: second),
                           process.monotonic + second, process.realtime + second});
}

void file_write_site(ucsprof_writer_t *file, uint64_t id, ucsprof_kind_t kind, const char *name)
{
    FILE_ENTRY(file, SITES, 0, .numbers = {id, kind, 7},
               .strings = {ucsprof_text_from_string(name), ucsprof_text_from_string("file.c")});
}

void file_write_context(ucsprof_writer_t *file, uint32_t context, uint64_t records)
{
    FILE_ENTRY(file, CONTEXT, context,
               .numbers = {[UCSPROF_CONTEXT_TID] = 100 + context,
                           [UCSPROF_CONTEXT_START] = FIRST_TICK,
                           [UCSPROF_CONTEXT_RECORDS] = records,
                           [UCSPROF_CONTEXT_THREADS] = 1});
}

void file_write_end(ucsprof_writer_t *file, uint64_t ticks)
{
    FILE_ENTRY(file, END, 0, .numbers = {[UCSPROF_END_TIME] = ticks});
}

static void append_record(GByteArray *payload, uint64_t delta, const ucsprof_record_t *record)
{
    uint8_t bytes[UCSPROF_RECORD_MAX + 2 + UCSPROF_DATA_MAX];

    g_byte_array_append(payload, bytes, ucsprof_record_put(bytes, (uint32_t)delta, record));
}

void file_write_log(ucsprof_writer_t *file, uint32_t kind, uint32_t context, ucsprof_log_t log,
                    const ucsprof_record_t *records, size_t count)
{
    g_autoptr(GByteArray) payload = g_byte_array_set_size(g_byte_array_new(), sizeof(log));
    ucsprof_chunk_t chunk = {.kind = kind, .run = file->run, .context = context};

    log.end = log.time;
    for (size_t i = 0; i < count; i++) {
        uint64_t delta = MAX(records[i].time, log.end) - log.end;

        log.end += delta;
        if (delta >= UCSPROF_DELTA_LIMIT) {
            append_record(payload, 0,
                          &(ucsprof_record_t){.op = UCSPROF_OP_ADVANCE, .param64 = delta});
            delta = 0;
        }
        append_record(payload, delta, &records[i]);
        log.head += records[i].op < UCSPROF_OP_UNCOUNTED ? UCSPROF_HEAD_RECORD : 0;
    }
    log.head += payload->len - sizeof(log);
    memcpy(payload->data, &log, sizeof(log));
    chunk.size = payload->len;
    ucsprof_chunk_seal(&chunk, payload->data);
    ucsprof_writer_put_chunk(file, &chunk, payload->data);
}

profile_t *files_open(const char *const *paths)
{
    GError *error = nullptr;
    profile_t *profile = profile_open(paths, nullptr, &error);

    ck_assert_msg(profile != nullptr, "%s", error ? error->message : "");
    return profile;
}

void files_merge(const char *path, const profile_t *profile)
{
    int fd = open(path, O_WRONLY | O_CREAT | O_EXCL, 0600);

    ck_assert(
        merge_write(profile->processes, profile->process_count, fd, nullptr, nullptr, nullptr));
    close(fd);
}

void assert_message(const GPtrArray *messages, const char *fragment)
{
    const char *first = messages->len > 0 ? messages->pdata[0] : "";

    ck_assert_msg(messages->len == 1 && strstr(first, fragment) != nullptr,
                  "expected one message with \"%s\", got %u: %s", fragment, messages->len, first);
}
