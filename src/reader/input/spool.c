/* Writes converted sections to the spool and scans them back. */
#include "reader/input/spool.h"

#include "reader/input/scan.h"

#include <errno.h>

input_file_t *create_temporary_file(const input_t *input)
{
    input_file_t *file = file_pool_add_temporary(input->session->files);

    if (file == nullptr) {
        const char *cause = g_strerror(errno);

        INPUT_ADD_PROBLEM(input, "cannot create a temporary file in %s (TMPDIR): %s",
                          g_get_tmp_dir(), cause);
    }
    return file;
}

bool close_temporary_writer(const input_t *input, ucsprof_writer_t *writer)
{
    int status = ucsprof_writer_close(writer);

    if (status != 0) {
        INPUT_ADD_PROBLEM(input, "cannot write a temporary file in %s (TMPDIR): %s",
                          g_get_tmp_dir(), g_strerror(-status));
    }
    return status == 0;
}

bool spool_begin_section(const input_t *input, ucsprof_writer_t *writer)
{
    input_session_t *session = input->session;

    session->spool = session->spool ?: create_temporary_file(input);
    if (session->spool == nullptr) {
        return false;
    }
    ucsprof_writer_open(writer, input_file_get_fd(session->spool), (int64_t)session->spool_size, 0);
    return true;
}

section_t *spool_end_section(const input_t *input, ucsprof_writer_t *writer)
{
    g_autoptr(GPtrArray) sections = g_ptr_array_new_with_free_func((GDestroyNotify)section_free);
    input_session_t *session = input->session;
    uint64_t start = session->spool_size;

    if (!close_temporary_writer(input, writer)) {
        return nullptr;
    }
    session->spool_size += writer->written;
    scan_sections(input, session->spool, start, session->spool_size, sections);
    if (sections->len > 1) {
        INPUT_ADD_PROBLEM(input, "damaged: it holds chunks of another process");
    }
    return sections->len > 0 ? g_ptr_array_steal_index(sections, 0) : nullptr;
}
