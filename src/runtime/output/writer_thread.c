/* The writer thread's loop. */
#include "runtime/output/writer_thread.h"

#include "runtime/buffers/stream.h"
#include "runtime/output/trigger_snapshot.h"
#include "runtime/output/update.h"
#include "runtime/state/background_thread.h"
#include "runtime/storage/stream_file.h"
#include "runtime/thread/context_list.h"

#include <sys/param.h>
#include <sys/prctl.h>

/* The interval between refreshes of the output starts at a second and doubles up to this. */
constexpr uint64_t MAX_REFRESH_INTERVAL_NS = 60 * UCSPROF_SECOND;

typedef struct UCSPROF_PAGE_ALIGNED {
    bool is_started;
    uint64_t refresh_interval_ns;
    uint64_t next_refresh_time_ns;
    uint64_t refreshed_stream_size;
} writer_thread_t;

static writer_thread_t writer_thread;
UCSPROF_WIPE_ON_FORK(writer_thread);

/* A remote live file may vanish with its host or job, so the output needs its own copy of the data.
 * A stream needs totals whenever it has doubled, to name its records if its end is cut off. */
static void refresh_output_if_due(writer_thread_t *writer)
{
    uint64_t stream_size = ACQUIRE(ucsprof_process.control->stream_end);

    if (ucsprof_files.is_live_file_remote &&
        ucsprof_read_clock_ns(CLOCK_MONOTONIC) >= writer->next_refresh_time_ns) {
        ucsprof_output_refresh(&ucsprof_files);
        writer->refresh_interval_ns =
            MIN(2 * writer->refresh_interval_ns ?: UCSPROF_SECOND, MAX_REFRESH_INTERVAL_NS);
        writer->next_refresh_time_ns =
            ucsprof_read_clock_ns(CLOCK_MONOTONIC) + writer->refresh_interval_ns;
    } else if (LOAD(ucsprof_stream_file.is_damaged) ||
               stream_size > 2 * writer->refreshed_stream_size) {
        ucsprof_output_refresh(&ucsprof_files);
        writer->refreshed_stream_size = ACQUIRE(ucsprof_process.control->stream_end);
    }
}

static void *run_writer_thread(void *writer)
{
    bool was_woken = true;

    prctl(PR_SET_NAME, "ucsprof-writer");
    while (was_woken || !ucsprof_background_thread_should_exit()) {
        was_woken = ucsprof_writer_thread_wait(ucsprof_trigger_rearm());
        if (ucsprof_is_open()) {
            STORE(ucsprof_process.control->alive, ucsprof_read_ticks());
            ucsprof_contexts_write_stream(&ucsprof_contexts);
            ucsprof_trigger_save_pending();
            refresh_output_if_due(writer);
        }
    }
    return nullptr;
}

void ucsprof_writer_thread_start(bool is_live_file_remote)
{
    if (!writer_thread.is_started && (is_live_file_remote || ucsprof_config.trigger_count > 0 ||
                                      ucsprof_config.mode & UCSPROF_MODE_STREAM)) {
        writer_thread.is_started = true;
        ucsprof_file_use_high_descriptors();
        ucsprof_background_thread_start(run_writer_thread, &writer_thread, "writing the profile");
    }
}
