/* Opens and reads the ring buffer of a sampling perf event, as perf_event_open(2) describes it. */
#include "runtime/stalls/stack_sampler.h"

#include "runtime/stalls/sources.h"
#include "runtime/state/clock.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

/* It counts against the user's locked memory, and holds 15 samples. */
constexpr size_t BUFFER_SIZE = 128 << 10;

/* For each sampled register, in the order of <asm/perf_regs.h>: its DWARF number. */
constexpr uint8_t PC = UINT8_MAX;
#ifdef __x86_64__
constexpr uint64_t SAMPLED_REGISTERS = 0xff01ff;
static const uint8_t dwarf_numbers[] = {0, 3, 2, 1, 4, 5, 6, 7, PC, 8, 9, 10, 11, 12, 13, 14, 15};
#else
/* x19 to x30, sp and pc. An unwinder needs no others. */
constexpr uint64_t SAMPLED_REGISTERS = 0x1fff80000;
static const uint8_t dwarf_numbers[] = {19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, PC};
#endif

/* UCSPROF_MAX_STACK_BYTES follow, and then the number of them that are valid. */
typedef struct {
    struct perf_event_header header;
    uint64_t time;
    uint64_t abi;
    uint64_t registers[sizeof(dwarf_numbers)];
    uint64_t stack_size;
} sample_t;

constexpr size_t SAMPLE_SIZE = sizeof(sample_t) + UCSPROF_MAX_STACK_BYTES + sizeof(uint64_t);

static size_t get_mapping_size(void)
{
    return (size_t)getpagesize() + BUFFER_SIZE;
}

int ucsprof_stack_sampler_open(ucsprof_stack_sampler_t *sampler, uint32_t tid, uint64_t period_ns)
{
    struct perf_event_attr attributes = {
        .type = PERF_TYPE_SOFTWARE,
        .size = sizeof(attributes),
        .config = PERF_COUNT_SW_CPU_CLOCK,
        .sample_period = period_ns,
        .sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER,
        .exclude_kernel = 1,
        .exclude_hv = 1,
        .use_clockid = 1,
        .sample_regs_user = SAMPLED_REGISTERS,
        .sample_stack_user = UCSPROF_MAX_STACK_BYTES,
        .clockid = CLOCK_MONOTONIC,
    };
    int fd = (int)syscall(SYS_perf_event_open, &attributes, tid, -1, -1, PERF_FLAG_FD_CLOEXEC);
    long mapping;

    if (fd < 0) {
        return errno;
    }
    mapping = syscall(SYS_mmap, nullptr, get_mapping_size(), PROT_READ | PROT_WRITE, MAP_SHARED,
                      (long)fd, 0L);
    ucsprof_source_close(fd); /* the mapping keeps the event open */
    if (mapping == -1) {
        return errno;
    }
    *sampler = (ucsprof_stack_sampler_t){(void *)mapping, period_ns};
    return 0;
}

void ucsprof_stack_sampler_close(ucsprof_stack_sampler_t *sampler)
{
    if (sampler->page != nullptr) {
        syscall(SYS_munmap, sampler->page, get_mapping_size());
        sampler->page = nullptr;
    }
}

[[gnu::no_sanitize("thread")]] bool
ucsprof_stack_sampler_is_full(const ucsprof_stack_sampler_t *sampler)
{
    return ACQUIRE(sampler->page->data_head) - sampler->page->data_tail + SAMPLE_SIZE > BUFFER_SIZE;
}

/* The address range may have been another thread's, which TSan would take for a race. */
[[gnu::no_sanitize("thread")]] static void copy_out(const struct perf_event_mmap_page *page,
                                                    uint64_t position, void *buffer, size_t size)
{
    const volatile uint64_t *data = (const void *)((const char *)page + page->data_offset);

    for (size_t offset = 0; offset < size; offset += sizeof(*data)) {
        uint64_t word = data[(position + offset) % BUFFER_SIZE / sizeof(*data)];

        memcpy((char *)buffer + offset, &word, sizeof(word));
    }
}

static void read_stack(const struct perf_event_mmap_page *page, uint64_t position,
                       const sample_t *sample, uintptr_t stack_top, ucsprof_raw_stack_t *stack)
{
    uint64_t valid_size;

    stack->register_mask = 0;
    for (size_t i = 0; i < sizeof(dwarf_numbers); i++) {
        if (dwarf_numbers[i] == PC) {
            stack->pc = sample->registers[i];
        } else {
            stack->registers[dwarf_numbers[i]] = sample->registers[i];
            stack->register_mask |= UINT64_C(1) << dwarf_numbers[i];
        }
    }
    copy_out(page, position + SAMPLE_SIZE - sizeof(valid_size), &valid_size, sizeof(valid_size));
    stack->size = MIN(
        valid_size, ucsprof_raw_stack_get_limit(stack->registers[UCSPROF_SP_REGISTER], stack_top));
    copy_out(page, position + sizeof(*sample), stack->memory, stack->size);
}

[[gnu::no_sanitize("thread")]] bool ucsprof_stack_sampler_next(ucsprof_stack_sampler_t *sampler,
                                                               uint64_t max_time,
                                                               uintptr_t stack_top,
                                                               ucsprof_raw_stack_t *stack)
{
    struct perf_event_mmap_page *page = sampler->page;
    bool is_sample = false;

    while (!is_sample && page->data_tail < ACQUIRE(page->data_head)) {
        sample_t sample;

        copy_out(page, page->data_tail, &sample, sizeof(sample));
        is_sample = sample.header.type == PERF_RECORD_SAMPLE && sample.header.size == SAMPLE_SIZE;
        if (is_sample && ucsprof_timebase_to_ticks(&ucsprof_timebase, sample.time) > max_time) {
            return false;
        }
        if (is_sample) {
            read_stack(page, page->data_tail, &sample, stack_top, stack);
        }
        RELEASE(page->data_tail, page->data_tail + MAX(sample.header.size, sizeof(sample.header)));
    }
    return is_sample;
}
