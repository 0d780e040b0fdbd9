/* Writes the chunks that describe the process: its identity, clock, pauses and end time. */
#include "common/clock.h"
#include "common/time_namespace.h"
#include "format/control.h"
#include "snapshot/context.h"

#include <errno.h>
#include <sys/param.h>

static void write_sync_point(ucsprof_snapshot_context_t *snapshot,
                             const ucsprof_sync_point_t *point)
{
    ucsprof_entry_t entry = {.numbers = {[UCSPROF_POINT_TICKS] = point->ticks,
                                         [UCSPROF_POINT_MONOTONIC] = point->monotonic,
                                         [UCSPROF_POINT_REALTIME] = point->realtime}};

    ucsprof_writer_put_entry(snapshot->writer, UCSPROF_CHUNK_CLOCK, 0, &entry);
}

static void write_pauses(ucsprof_snapshot_context_t *snapshot)
{
    const ucsprof_control_t *control = &snapshot->control;
    uint32_t count = MIN(control->pause_count - control->first_pause, UCSPROF_MAX_PAUSES);

    for (; count > 0; count--) {
        const ucsprof_pause_t *pause =
            &control->pauses[(control->pause_count - count) % UCSPROF_MAX_PAUSES];
        ucsprof_entry_t entry = {
            .numbers = {[UCSPROF_PAUSE_BEGIN] = pause->begin, [UCSPROF_PAUSE_END] = pause->end}};

        /* Racing calls of pause and resume can leave an earlier interval without an end. */
        if (pause->end != 0 || (count == 1 && control->generation & UCSPROF_GENERATION_PAUSED)) {
            ucsprof_writer_put_entry(snapshot->writer, UCSPROF_CHUNK_PAUSES, 0, &entry);
        }
    }
}

int ucsprof_snapshot_write_process(ucsprof_snapshot_context_t *snapshot)
{
    ucsprof_control_t *control = &snapshot->control;
    ucsprof_ended_t ended = snapshot->is_running ? snapshot->options->ended : UCSPROF_ENDED_DIED;
    ucsprof_entry_t entry;

    if (!ucsprof_control_get_process_info(control, &entry)) {
        return -EBADMSG;
    }
    if (snapshot->is_running && snapshot->options->read_ops.read_live == nullptr) {
        snapshot->monotonic_shift = (int64_t)(entry.numbers[UCSPROF_PROCESS_MONOTONIC_OFFSET] -
                                              (uint64_t)ucsprof_read_monotonic_offset());
    }
    entry.numbers[UCSPROF_PROCESS_ENDED] = control->exited ? UCSPROF_ENDED_EXIT : ended;
    entry.numbers[UCSPROF_PROCESS_HISTORY] =
        ucsprof_snapshot_has_history(snapshot) &&
        entry.numbers[UCSPROF_PROCESS_MODE] & UCSPROF_MODE_ACCUM;
    entry.strings[UCSPROF_PROCESS_LIVE_PATH] =
        ucsprof_text_from_string(snapshot->options->live_path);
    snapshot->writer->run = (uint32_t)control->header.run;
    ucsprof_writer_put_entry(snapshot->writer, UCSPROF_CHUNK_PROCESS, 0, &entry);
    control->point_count = MIN(MAX(control->point_count, 1), UCSPROF_MAX_SYNC_POINTS);
    for (uint32_t i = 0; i < control->point_count; i++) {
        write_sync_point(snapshot, &control->points[i]);
    }
    write_pauses(snapshot);
    return 0;
}

/* True if the kernel set the file's mtime, on a write to the original file. The runtime turns
 * atime updates off, so atime stays at the time of creation. touch(1) and utimensat() either move
 * atime as well or leave ctime different from mtime. */
static bool has_original_mtime(const ucsprof_snapshot_context_t *snapshot)
{
    const struct stat *status = &snapshot->status;
    uint64_t mtime = ucsprof_timespec_to_ns(status->st_mtim);

    return status->st_dev == snapshot->control.device &&
           status->st_ino == snapshot->control.inode &&
           ucsprof_timespec_to_ns(status->st_ctim) == mtime &&
           ucsprof_timespec_to_ns(status->st_atim) < mtime;
}

/* `touch -m` leaves the same times as the kernel does. If it was applied to the whole directory,
 * the output shows that: its mtime alone has moved, to a time after the last record. */
static bool was_touched_with_output(const ucsprof_snapshot_context_t *snapshot,
                                    uint64_t last_record_ns)
{
    constexpr uint64_t MAX_TOUCH_INTERVAL_NS = 10 * UCSPROF_SECOND;
    uint64_t mtime = ucsprof_timespec_to_ns(snapshot->status.st_mtim);
    struct stat output;
    uint64_t output_mtime =
        stat(snapshot->options->output_path ?: snapshot->control.output, &output) == 0
            ? ucsprof_timespec_to_ns(output.st_mtim)
            : 0;

    return output_mtime > last_record_ns && ucsprof_timespec_to_ns(output.st_atim) < output_mtime &&
           MAX(mtime, output_mtime) - MIN(mtime, output_mtime) < MAX_TOUCH_INTERVAL_NS;
}

/* Advances snapshot->end_time to the file's mtime. Returns false if the mtime is unusable or not
 * later, as it can be: the kernel's file times lag by up to a jiffy. */
static bool advance_to_mtime(ucsprof_snapshot_context_t *snapshot, const ucsprof_sync_point_t *last)
{
    uint64_t mtime = ucsprof_timespec_to_ns(snapshot->status.st_mtim);
    double ns_per_tick = ucsprof_get_ns_per_tick(&snapshot->control.points[0], last);
    double ticks = (double)(mtime - last->realtime) / ns_per_tick;
    double last_record_ns = (double)(snapshot->end_time - last->ticks) * ns_per_tick;

    if (!has_original_mtime(snapshot) || mtime <= last->realtime ||
        !(ticks >= 0 && ticks < 0x1p62) || last->ticks + (uint64_t)ticks <= snapshot->end_time ||
        was_touched_with_output(snapshot, last->realtime + (uint64_t)last_record_ns)) {
        return false;
    }
    snapshot->end_time = last->ticks + (uint64_t)ticks;
    return true;
}

void ucsprof_snapshot_write_end(ucsprof_snapshot_context_t *snapshot)
{
    const ucsprof_control_t *control = &snapshot->control;
    const ucsprof_sync_point_t *last = &control->points[control->point_count - 1];
    ucsprof_entry_t entry = {};

    /* The search takes a millisecond in a large file, so it precedes the reading of the clock. */
    ucsprof_snapshot_find_unfinished(snapshot);
    snapshot->end_time = MAX(snapshot->end_time, MAX(control->alive, last->ticks));
    if (snapshot->is_running) {
        ucsprof_sync_point_t now = ucsprof_read_sync_point(control->cycles);

        now.monotonic += (uint64_t)snapshot->monotonic_shift;
        now.ticks = control->cycles ? now.ticks : now.monotonic;
        if (now.ticks > last->ticks && now.monotonic > last->monotonic) {
            write_sync_point(snapshot, &now);
        }
        snapshot->end_time = MAX(snapshot->end_time, now.ticks);
    } else if (!control->exited) {
        uint64_t last_record_time = snapshot->end_time;

        entry.numbers[UCSPROF_END_STALE] =
            ucsprof_live_may_be_stale(snapshot->options->live_fd, control);
        entry.numbers[UCSPROF_END_AT_LEAST] =
            !(advance_to_mtime(snapshot, last) && control->death_is_stamped) ||
            entry.numbers[UCSPROF_END_STALE];
        entry.numbers[UCSPROF_END_UNRECORDED] = snapshot->end_time - last_record_time;
    }
    entry.numbers[UCSPROF_END_TIME] = snapshot->end_time;

    /* An age is END_TIME minus a begin. Whatever is found unfinished after END_TIME was fixed is
     * at least that old, however long the snapshot takes. */
    ucsprof_snapshot_write_unfinished(snapshot);
    if (snapshot->is_running) {
        ucsprof_snapshot_write_sites(snapshot);
    }
    entry.numbers[UCSPROF_END_STREAM] =
        ucsprof_snapshot_copies_stream(snapshot) ? 0 : control->stream_end;
    entry.numbers[UCSPROF_END_DAMAGED] = snapshot->damaged_count;
    ucsprof_writer_put_entry(snapshot->writer, UCSPROF_CHUNK_END, 0, &entry);
}
