/* Reads and changes the control block of a live file. */
#include "format/control.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/futex.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

int ucsprof_lock_byte(int fd, int byte, short type)
{
    struct flock lock = {.l_type = type, .l_start = byte, .l_len = 1};

    return fcntl(fd, F_OFD_SETLK, &lock) == 0 ? 0 : -errno;
}

bool ucsprof_byte_is_locked(int fd, int byte)
{
    struct flock lock = {.l_type = F_WRLCK, .l_start = byte, .l_len = 1};

    return fcntl(fd, F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool ucsprof_live_is_running(int fd)
{
    return ucsprof_byte_is_locked(fd, UCSPROF_LOCK_RUNNING);
}

bool ucsprof_live_may_be_stale(int fd, const ucsprof_control_t *control)
{
    off_t extent_end = (off_t)(offsetof(ucsprof_control_t, first_extent) + control->extent.size);
    uint32_t futex_word = 0;
    struct stat status;

    /* Format 1, which has no site key, has the mutex elsewhere. */
    if (control->site_key == 0) {
        return false;
    }
    if (!control->death_is_stamped) {
        return fstat(fd, &status) == 0 && status.st_ino != control->inode;
    }
    (void)!pread(fd, &futex_word, sizeof(futex_word), extent_end - UCSPROF_EXIT_MUTEX_SIZE);
    return !(futex_word & FUTEX_OWNER_DIED);
}

int ucsprof_control_read(int fd, ucsprof_control_t *control)
{
    ssize_t size = pread(fd, control, sizeof(*control), 0);

    if (size < 0) {
        return -errno;
    }
    return (size_t)size < sizeof(*control) ? -EBADMSG : ucsprof_control_check(control);
}

bool ucsprof_control_get_process_info(const ucsprof_control_t *control,
                                      ucsprof_entry_t *process_info)
{
    uint64_t *numbers = process_info->numbers;

    if (!ucsprof_entry_get(control->process_info_payload,
                           control->process_info_payload + control->process_info.size,
                           process_info)) {
        return false;
    }
    numbers[UCSPROF_PROCESS_MODE] |=
        control->generation & UCSPROF_GENERATION_PAUSED ? UCSPROF_MODE_PAUSED : 0;
    numbers[UCSPROF_PROCESS_START] = control->start;
    numbers[UCSPROF_PROCESS_DROPPED] = control->dropped;
    numbers[UCSPROF_PROCESS_SCOPE_COST] = control->scope_cost;
    numbers[UCSPROF_PROCESS_REQUEST_COST] = control->request_cost;
    numbers[UCSPROF_PROCESS_TICK_DELAY] = control->max_tick_delay;
    numbers[UCSPROF_PROCESS_LAST_FORK] = control->last_fork;
    numbers[UCSPROF_PROCESS_PAUSE_COUNT] = control->pause_count - control->first_pause;
    process_info->strings[UCSPROF_PROCESS_FILTER] =
        ucsprof_text_from_string(ucsprof_control_get_filter(control, control->generation));
    return true;
}

int ucsprof_control_check(ucsprof_control_t *control)
{
    if (!ucsprof_header_is_valid(&control->header) ||
        !(control->header.features & UCSPROF_FEATURE_LIVE) ||
        !ucsprof_chunk_is_valid(&control->process_info) ||
        control->process_info.size > sizeof(control->process_info_payload) ||
        !ucsprof_payload_is_valid(&control->process_info, control->process_info_payload)) {
        return -EBADMSG;
    }
    control->filters[0][UCSPROF_FILTER_MAX - 1] = '\0';
    control->filters[1][UCSPROF_FILTER_MAX - 1] = '\0';
    control->output[sizeof(control->output) - 1] = '\0';
    return 0;
}

static uint64_t read_ticks(const ucsprof_control_t *control)
{
    return control->cycles ? ucsprof_read_cycles() : ucsprof_read_clock_ns(CLOCK_MONOTONIC);
}

/* Each pause has its own key, so a site that was skipped in one is examined again in the next. */
static uint64_t compute_site_key(const ucsprof_control_t *control)
{
    uint32_t generation = __atomic_load_n(&control->generation, __ATOMIC_SEQ_CST);
    uint32_t pause_count = __atomic_load_n(&control->pause_count, __ATOMIC_SEQ_CST);

    return (uint64_t)generation << 32 | (generation & UCSPROF_GENERATION_PAUSED ? pause_count : 0);
}

/* Callers may race. The last one to store finds its key current. */
static void publish_site_key(ucsprof_control_t *control)
{
    uint64_t key;

    do {
        key = compute_site_key(control);
        __atomic_store_n(&control->site_key, key, __ATOMIC_SEQ_CST);
    } while (key != compute_site_key(control));
}

void ucsprof_control_invalidate_sites(ucsprof_control_t *control)
{
    /* Two steps keep the same filter buffer in force. */
    __atomic_fetch_add(&control->generation, 2 * UCSPROF_GENERATION_STEP, __ATOMIC_SEQ_CST);
    publish_site_key(control);
}

void ucsprof_control_reset(ucsprof_control_t *control)
{
    uint32_t is_paused =
        __atomic_load_n(&control->generation, __ATOMIC_RELAXED) & UCSPROF_GENERATION_PAUSED;

    __atomic_store_n(&control->start, read_ticks(control), __ATOMIC_RELAXED);
    __atomic_store_n(&control->dropped, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&control->max_tick_delay, 0, __ATOMIC_RELAXED);
    __atomic_store_n(&control->first_pause,
                     __atomic_load_n(&control->pause_count, __ATOMIC_RELAXED) - is_paused,
                     __ATOMIC_RELAXED);
    __atomic_add_fetch(&control->epoch, 1, __ATOMIC_SEQ_CST);
}

void ucsprof_control_set_paused(ucsprof_control_t *control, bool paused)
{
    uint32_t index;

    if (paused) {
        __atomic_fetch_add(&control->control_change_count, 1, __ATOMIC_RELAXED);
        if (!(__atomic_fetch_or(&control->generation, UCSPROF_GENERATION_PAUSED, __ATOMIC_SEQ_CST) &
              UCSPROF_GENERATION_PAUSED)) {
            index =
                __atomic_fetch_add(&control->pause_count, 1, __ATOMIC_RELAXED) % UCSPROF_MAX_PAUSES;
            __atomic_store_n(&control->pauses[index].end, 0, __ATOMIC_RELAXED);
            __atomic_store_n(&control->pauses[index].begin, read_ticks(control), __ATOMIC_RELAXED);
        }
    } else {
        /* Before recording resumes, so that no record of a resumed thread lies inside the pause. */
        uint64_t now = read_ticks(control);

        if (__atomic_fetch_and(&control->generation, ~(uint32_t)UCSPROF_GENERATION_PAUSED,
                               __ATOMIC_SEQ_CST) &
            UCSPROF_GENERATION_PAUSED) {
            index =
                (__atomic_load_n(&control->pause_count, __ATOMIC_RELAXED) - 1) % UCSPROF_MAX_PAUSES;
            __atomic_store_n(&control->pauses[index].end, now, __ATOMIC_RELAXED);
        }
    }
    publish_site_key(control);
}

/* Writes the inactive one of the two buffers. A site that is still reading that buffer finds the
 * generation changed, and reads again. */
[[gnu::no_sanitize("thread")]] void ucsprof_control_set_filter(ucsprof_control_t *control,
                                                               const char *patterns)
{
    uint32_t generation = __atomic_load_n(&control->generation, __ATOMIC_ACQUIRE);
    volatile char *inactive =
        (char *)ucsprof_control_get_filter(control, generation + UCSPROF_GENERATION_STEP);
    size_t size = strnlen(patterns, UCSPROF_FILTER_MAX - 1);

    for (size_t i = 0; i < size; i++) {
        inactive[i] = patterns[i];
    }
    inactive[size] = '\0';
    if (size > 0) {
        __atomic_fetch_add(&control->control_change_count, 1, __ATOMIC_RELAXED);
    }
    /* Publishes the text: a site reads it when it sees a new generation. */
    __atomic_fetch_add(&control->generation, UCSPROF_GENERATION_STEP, __ATOMIC_SEQ_CST);
    publish_site_key(control);
}

void ucsprof_control_write_backup(const ucsprof_control_t *control, int fd, const char *attribute,
                                  const char *text)
{
    ucsprof_setting_backup_t backup = {.time = read_ticks(control)};
    size_t text_size = strnlen(text, sizeof(backup.text) - 1);

    memcpy(backup.text, text, text_size);
    if (fsetxattr(fd, attribute, &backup, sizeof(backup.time) + text_size, 0) != 0) {
        (void)fremovexattr(fd, attribute);
    }
}

bool ucsprof_control_read_backup(int fd, const char *attribute, uint64_t min_time,
                                 ucsprof_setting_backup_t *backup)
{
    *backup = (ucsprof_setting_backup_t){};
    return fgetxattr(fd, attribute, backup, sizeof(*backup) - 1) > 0 && backup->time > min_time;
}
