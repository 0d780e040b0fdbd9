/* Connects the snapshot routine to a file whose descriptor the program may close. */
#include "runtime/output/profile_writer.h"

int ucsprof_write_section(ucsprof_file_t *file, const ucsprof_snapshot_t *options,
                          ucsprof_header_t *header)
{
    ucsprof_writer_t writer;
    int result;

    ucsprof_writer_open(&writer, -1, (int64_t)header->section, 0);
    writer.sink = ucsprof_file_write;
    writer.owner = file;
    result = ucsprof_snapshot_section(options, &writer);
    ucsprof_writer_close(&writer);
    header->length = header->section + writer.written;
    return result ?: writer.error;
}

int ucsprof_write_profile(ucsprof_file_t *file, const ucsprof_snapshot_t *options, uint64_t run,
                          uint64_t *size)
{
    ucsprof_header_t header;
    int result;

    ucsprof_header_init(&header, run, 0);
    result = ucsprof_write_section(file, options, &header);
    if (size != nullptr) {
        *size = header.length;
    }
    return result ?: ucsprof_file_write(file, &header, sizeof(header), 0);
}
