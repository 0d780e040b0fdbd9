/* Reads context switches from a perf ring buffer, which needs no privilege. */
#include "runtime/buffers/context_switches.h"

#include "runtime/base/fp_guard.h"
#include "runtime/base/warn.h"
#include "runtime/state/clock.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The buffer counts against the user's locked memory. Two pages hold 256 switches. */
constexpr unsigned DATA_PAGES = 2;

typedef struct {
    struct perf_event_header header;
    uint64_t time;
} event_t;

/* The destination of one drain. */
typedef struct {
    ucsprof_stack_t *stack;
    ucsprof_ring_t *ring;
    uint64_t now;
    uint64_t off_cpu_ticks[2]; /* so far: blocked, and preempted */
    bool is_estimating;        /* the switches that remain did not fit in the buffer */
} drain_t;

static size_t get_mapping_size(void)
{
    return (1 + DATA_PAGES) * (size_t)getpagesize();
}

/* Returns the calling thread's total time off the CPU, plus a constant. */
static uint64_t get_off_cpu_ns(void)
{
    return ucsprof_read_clock_ns(CLOCK_MONOTONIC) - ucsprof_read_clock_ns(CLOCK_THREAD_CPUTIME_ID);
}

void ucsprof_context_switches_start(ucsprof_context_switches_t *switches)
{
    static bool has_warned;
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_DUMMY,
        .sample_type = PERF_SAMPLE_TIME,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .sample_id_all = 1,
        .use_clockid = 1,
        .context_switch = 1,
        .clockid = CLOCK_MONOTONIC,
    };
    void *mapping = MAP_FAILED;
    int error;
    int fd;

    if (!(ucsprof_config.extra & UCSPROF_EXTRA_CONTEXT_SWITCHES)) {
        return;
    }
    fd = (int)syscall(SYS_perf_event_open, &attributes, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (fd >= 0) {
        mapping = mmap(nullptr, get_mapping_size(), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    }
    error = errno;
    if (fd >= 0) {
        close(fd); /* the mapping keeps the event open */
    }
    if (mapping == MAP_FAILED) {
        UCSPROF_WARN_ONCE(has_warned, "no context switches: %s: %s; see %s",
                          fd < 0 ? "perf_event_open" : "mmap", ucsprof_get_error_text(error),
                          fd < 0 ? "kernel.perf_event_paranoid and any seccomp policy"
                                 : "kernel.perf_event_mlock_kb and ulimit -l");
    }
    switches->off_cpu_ns = get_off_cpu_ns();
    RELEASE(switches->page, mapping == MAP_FAILED ? nullptr : mapping);
}

void ucsprof_context_switches_stop(ucsprof_context_switches_t *switches)
{
    if (switches->page != nullptr) {
        munmap(switches->page, get_mapping_size());
        switches->page = nullptr;
    }
}

static void add_switch(drain_t *drain, uint64_t begin, uint64_t end, bool is_preempted)
{
    ucsprof_span_data_t span = {begin, end, drain->is_estimating};

    drain->off_cpu_ticks[is_preempted] += end - begin;
    for (ucsprof_frame_t *frame = drain->stack->top; frame->depth > 0; frame = frame->outer) {
        if (end > frame->live.begin && !(frame->live.flags & UCSPROF_FRAME_PLACEHOLDER)) {
            *(is_preempted ? &frame->extra.preempted : &frame->extra.blocked) +=
                end - MAX(begin, frame->live.begin);
            frame->extra.is_split_estimated |= drain->is_estimating;
            frame->live.flags |= UCSPROF_FRAME_HAS_EXTRA;
        }
    }
    if (!ucsprof_is_paused() || !ucsprof_stack_is_empty(drain->stack)) {
        ucsprof_ring_write(drain->ring, drain->now,
                           &(ucsprof_record_t){.op = UCSPROF_OP_CONTEXT_SWITCH,
                                               .param32 = is_preempted,
                                               .bytes = &span,
                                               .size = sizeof(span)});
    }
}

/* A switch record has 16 bytes, but can wrap around after a record of another size. */
[[gnu::no_sanitize("thread")]] static event_t read_event(const struct perf_event_mmap_page *page,
                                                         uint64_t position)
{
    const char *data = (const char *)page + page->data_offset;
    event_t event;

    memcpy(&event.header, data + position % page->data_size, sizeof(event.header));
    memcpy(&event.time, data + (position + sizeof(event.header)) % page->data_size,
           sizeof(event.time));
    return event;
}

/* True if records after `head` may have been lost. */
[[gnu::no_sanitize("thread")]] static bool is_buffer_full(const struct perf_event_mmap_page *page,
                                                          uint64_t head)
{
    return head - LOAD(page->data_tail) + 4 * sizeof(event_t) > page->data_size;
}

[[gnu::no_sanitize("thread")]] uint64_t
ucsprof_context_switches_peek_blocked(const ucsprof_context_switches_t *switches)
{
    const struct perf_event_mmap_page *page = ACQUIRE(switches->page);
    uint64_t head = page ? ACQUIRE(page->data_head) : 0;
    event_t event;

    if (head == 0 || is_buffer_full(page, head)) {
        return 0;
    }
    event = read_event(page, head - sizeof(event));
    return event.header.type == PERF_RECORD_SWITCH &&
                   event.header.misc == PERF_RECORD_MISC_SWITCH_OUT
               ? event.time
               : 0;
}

/* Switches that did not fit in the buffer show only in `off_cpu_ticks`, from the CPU time. Their
 * time is put at the end, and split between the two causes like that of the others. */
static void add_lost_switches(drain_t *drain, double off_cpu_ticks)
{
    double seen = (double)(drain->off_cpu_ticks[0] + drain->off_cpu_ticks[1]);
    uint64_t lost = (uint64_t)MAX(off_cpu_ticks - seen, 0);
    uint64_t preempted = (uint64_t)((double)lost * (double)drain->off_cpu_ticks[1] / (seen + 1));

    drain->is_estimating = true;
    if (lost > preempted) {
        add_switch(drain, drain->now - lost, drain->now - preempted, false);
    }
    if (preempted > 0) {
        add_switch(drain, drain->now - preempted, drain->now, true);
    }
}

/* The calling thread is running, so every switch out in the buffer has its switch in. */
void ucsprof_context_switches_drain(ucsprof_context_switches_t *switches, ucsprof_stack_t *stack,
                                    ucsprof_ring_t *ring, uint64_t now)
{
    struct perf_event_mmap_page *page = switches->page;
    uint64_t head = ACQUIRE(page->data_head);
    uint64_t position = page->data_tail;
    bool is_full = is_buffer_full(page, head);
    drain_t drain = {.stack = stack, .ring = ring, .now = now};
    event_t switch_out = {};
    ucsprof_sync_point_t point;
    uint64_t off_cpu_ns;
    ucsprof_fp_guard_t guard;
    double ns_per_tick;

    if (position == head) {
        return;
    }
    ucsprof_fp_guard_enter(&guard);
    point = ucsprof_read_sync_point(ucsprof_hot.cycles);
    off_cpu_ns = get_off_cpu_ns();
    ns_per_tick = ucsprof_timebase_get_ns_per_tick(&ucsprof_timebase);
    for (event_t event; position < head; position += MAX(event.header.size, sizeof(event.header))) {
        uint64_t time;

        event = read_event(page, position);
        time =
            point.ticks -
            (uint64_t)((double)(point.monotonic - MIN(event.time, point.monotonic)) / ns_per_tick);
        if (event.header.type != PERF_RECORD_SWITCH) {
            switch_out.time = 0;
        } else if (event.header.misc & PERF_RECORD_MISC_SWITCH_OUT) {
            if (time > now) {
                break;
            }
            switch_out = (event_t){event.header, time};
        } else if (switch_out.time != 0) {
            add_switch(&drain, MIN(switch_out.time, time), MIN(time, now),
                       switch_out.header.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT);
            switch_out.time = 0;
        }
    }
    if (is_full) {
        add_lost_switches(&drain,
                          (double)(int64_t)(off_cpu_ns - switches->off_cpu_ns) / ns_per_tick);
    }
    ucsprof_fp_guard_exit(&guard);
    switches->off_cpu_ns = off_cpu_ns;
    RELEASE(page->data_tail, position);
}
