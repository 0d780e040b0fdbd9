/* The compacted history is a queue of blocks for each tier, and each tier has wider intervals than
 * the one before. A job merges the journal into tier 0, or the oldest blocks of a tier into the
 * next. It writes new blocks, so readers see its input until it commits, and then its output. */
#include "runtime/history/compaction.h"

#include "runtime/history/journal.h"
#include "runtime/history/merger.h"
#include "runtime/history/name_resets.h"
#include "runtime/state/lock.h"
#include "runtime/storage/block_allocator.h"
#include "runtime/storage/snapshot_exclusion.h"

#include <sys/param.h>

constexpr uint32_t DAY = 86400;

/* In seconds. Each divides the next. */
static const uint32_t tier_widths[] = {1,   10,      60,       600,      3600,     21600,
                                       DAY, 4 * DAY, 16 * DAY, 64 * DAY, 256 * DAY};

constexpr unsigned TIER_COUNT = sizeof(tier_widths) / sizeof(*tier_widths);
constexpr unsigned BLOCKS_PER_MIB = (1U << 20) / UCSPROF_BLOCK_SIZE;

/* A tier keeps this many intervals, unless it exceeds its size limit. */
constexpr uint32_t FIRST_TIER_INTERVALS = 600;
constexpr uint32_t TIER_INTERVALS = 360;

/* The size limits. What tier 0 leaves of the target is shared among the tiers that fill in a month.
 */
constexpr unsigned MAX_FIRST_TIER_BLOCKS = 128 * BLOCKS_PER_MIB;
constexpr unsigned TARGET_BLOCKS = 32 * BLOCKS_PER_MIB;
constexpr unsigned MIN_TIER_BLOCKS = BLOCKS_PER_MIB;
constexpr unsigned TIERS_PER_MONTH = 6;

/* The journal is compacted this often, or at this size. */
constexpr uint32_t JOURNAL_PERIOD = 3;
constexpr unsigned MAX_JOURNAL_BLOCKS = 4 * BLOCKS_PER_MIB;

/* In one block. An entry has more than 8 bytes, and is padded. */
constexpr size_t MAX_JOURNAL_RECORDS = UCSPROF_BLOCK_SIZE / (sizeof(ucsprof_journal_record_t) + 16);

/* Bounds the merger's memory. */
constexpr unsigned MAX_JOB_BLOCKS = 4 * BLOCKS_PER_MIB;

/* A step handles one entry, and an entry takes 3 steps in each tier. A thread also makes up for
 * flushes that found another thread compacting, for more of them as the journal grows. */
constexpr unsigned STEPS_PER_FLUSH = 24;
constexpr unsigned MIN_FLUSH_CREDIT = 4;
constexpr unsigned JOURNAL_BLOCKS_PER_CREDIT = 8;

typedef enum {
    PHASE_IDLE,
    PHASE_START,
    PHASE_INDEX,
    PHASE_MERGE,
    PHASE_COMMIT
} phase_t;

typedef struct {
    phase_t phase;
    unsigned target; /* the tier; for tier 0 the input is the journal */
    uint64_t cutoff; /* entries that end later stay in their tier */
    ucsprof_block_queue_t input;
    const ucsprof_history_block_t *block; /* with `offset`, the next entry to index */
    size_t offset;
    ucsprof_block_queue_t promoted;   /* the output for the end of the target tier */
    ucsprof_block_queue_t unpromoted; /* the output for the start of the input's tier */
} job_t;

typedef struct UCSPROF_PAGE_ALIGNED {
    bool is_locked;        /* the other fields belong to the thread that has set this */
    uint64_t ticket;       /* the flushes up to this one have paid for their steps */
    uint32_t epoch;        /* of the tiers */
    uint32_t idle_second;  /* at which no tier was due */
    uint32_t journal_time; /* the second at which the journal was last detached */
    job_t job;
    ucsprof_merger_t merger;
    ucsprof_block_queue_t tiers[TIER_COUNT];
    ucsprof_block_queue_t garbage; /* no reader sees these blocks any more */
} compaction_t;

static compaction_t process_compaction;
UCSPROF_WIPE_ON_FORK(process_compaction);

static uint64_t get_next_generation(void)
{
    return ucsprof_process.control->history_generation + 1;
}

/* --- Choosing a job --- */

static unsigned get_block_limit(const compaction_t *compaction, unsigned tier)
{
    unsigned remaining = TARGET_BLOCKS - MIN(compaction->tiers[0].count, TARGET_BLOCKS);

    return tier == 0 ? MAX_FIRST_TIER_BLOCKS : MAX(remaining / TIERS_PER_MONTH, MIN_TIER_BLOCKS);
}

/* Returns the time up to which the intervals of the non-empty `tier` are due for the next one. */
static uint64_t get_cutoff(const compaction_t *compaction, unsigned tier, uint64_t second)
{
    const ucsprof_block_queue_t *queue = &compaction->tiers[tier];
    uint64_t age = (uint64_t)tier_widths[tier] * (tier ? TIER_INTERVALS : FIRST_TIER_INTERVALS);
    uint64_t width = tier_widths[tier + 1];
    uint64_t cutoff = second - MIN(age, second);

    if (queue->count > get_block_limit(compaction, tier)) {
        cutoff = MAX(cutoff, MIN(roundup(queue->head->end, width), second - MIN(width, second)));
    }
    return cutoff - cutoff % width;
}

static bool choose_tier_job(compaction_t *compaction, unsigned tier, uint32_t second)
{
    ucsprof_block_queue_t *queue = &compaction->tiers[tier];
    uint64_t cutoff = queue->count > 0 ? get_cutoff(compaction, tier, second) : 0;
    job_t *job = &compaction->job;

    if (queue->count == 0 || queue->head->end > cutoff) {
        return false;
    }
    *job = (job_t){.phase = PHASE_START, .target = tier + 1, .cutoff = cutoff};
    /* The last block is the one that spans the cutoff. */
    do {
        ucsprof_queue_push(&job->input, ucsprof_queue_remove(queue, queue->head));
    } while (queue->count > 0 && job->input.tail->end <= cutoff &&
             job->input.count < MAX_JOB_BLOCKS);
    return true;
}

static bool choose_job(compaction_t *compaction, uint32_t second)
{
    uint32_t block_count = LOAD(ucsprof_journal.block_count);

    for (unsigned tier = 0; second > compaction->idle_second && tier + 1 < TIER_COUNT; tier++) {
        if (choose_tier_job(compaction, tier, second)) {
            return true;
        }
    }
    compaction->idle_second = MAX(compaction->idle_second, second);
    if (block_count <
        (second >= compaction->journal_time + JOURNAL_PERIOD ? 2 : MAX_JOURNAL_BLOCKS)) {
        return false;
    }
    compaction->journal_time = second;
    compaction->job = (job_t){.phase = PHASE_START,
                              .cutoff = UINT64_MAX,
                              .input = ucsprof_journal_detach(&ucsprof_journal)};
    return true;
}

/* --- The steps of a job. Each returns false if the job has to wait. --- */

/* Readers skip the blocks of an earlier epoch. */
static void apply_reset(compaction_t *compaction)
{
    uint32_t epoch = ACQUIRE(ucsprof_process.control->epoch);

    for (unsigned tier = 0; epoch != compaction->epoch && tier < TIER_COUNT; tier++) {
        ucsprof_queue_append(&compaction->garbage, &compaction->tiers[tier]);
    }
    compaction->epoch = epoch;
}

static bool start_job(compaction_t *compaction)
{
    job_t *job = &compaction->job;
    size_t entry_count = 0;

    if (job->target == 0) {
        if (!ucsprof_journal_is_idle(&ucsprof_journal)) {
            return false;
        }
        apply_reset(compaction);
    }
    for (const ucsprof_history_block_t *block = job->input.head; block != nullptr;
         block = ucsprof_queue_get_next(block)) {
        entry_count += job->target == 0 ? MAX_JOURNAL_RECORDS : block->entry_count;
    }
    if (!ucsprof_merger_start(&compaction->merger, entry_count)) {
        return false;
    }
    job->block = job->input.head;
    job->phase = PHASE_INDEX;
    return true;
}

static uint64_t get_end(const ucsprof_history_entry_t *entry)
{
    return entry->numbers[UCSPROF_HISTORY_BEGIN] + entry->numbers[UCSPROF_HISTORY_WIDTH];
}

/* Passes the entry at `bytes` to the merger, unless its name has been reset. Returns its end, or
 * nullptr if there is none before `end`. */
static const uint8_t *index_entry(compaction_t *compaction, const uint8_t *bytes,
                                  const uint8_t *end)
{
    const job_t *job = &compaction->job;
    ucsprof_history_entry_t entry;

    end = ucsprof_history_get_entry(bytes, end, &entry);
    if (end != nullptr &&
        entry.numbers[UCSPROF_HISTORY_RESET_COUNT] ==
            ucsprof_name_resets_get_count((uint32_t)entry.numbers[UCSPROF_HISTORY_SITE])) {
        ucsprof_merger_add(&compaction->merger, bytes, &entry,
                           get_end(&entry) <= job->cutoff ? tier_widths[job->target] : 1);
    }
    return end;
}

/* Returns false at the end of job->block. */
static bool index_journal_record(compaction_t *compaction)
{
    job_t *job = &compaction->job;
    const ucsprof_journal_record_t *record = ucsprof_journal_next_record(job->block, &job->offset);

    if (record != nullptr && record->epoch == compaction->epoch) {
        const uint8_t *bytes = (const uint8_t *)(record + 1);

        index_entry(compaction, bytes, bytes + record->size);
    }
    return record != nullptr;
}

/* Likewise. */
static bool index_stored_entry(compaction_t *compaction)
{
    job_t *job = &compaction->job;
    const uint8_t *end = index_entry(compaction, job->block->bytes + job->offset,
                                     (const uint8_t *)job->block + job->block->block.used);

    job->offset = end ? (size_t)(end - job->block->bytes) : 0;
    return end != nullptr;
}

static bool index_next(compaction_t *compaction)
{
    job_t *job = &compaction->job;

    if (!(job->target == 0 ? index_journal_record(compaction) : index_stored_entry(compaction))) {
        job->block = ucsprof_queue_get_next(job->block);
        job->offset = 0;
        job->phase = job->block ? PHASE_INDEX : PHASE_MERGE;
    }
    return true;
}

/* Appends a block to `output`. The first one for the target tier replaces that tier's last block,
 * which is partly filled. */
static bool add_output_block(compaction_t *compaction, ucsprof_block_queue_t *output)
{
    job_t *job = &compaction->job;
    ucsprof_block_queue_t *tier = &compaction->tiers[job->target];
    ucsprof_history_block_t *block = (void *)ucsprof_block_alloc(&ucsprof_allocator);

    if (block == nullptr) {
        return false;
    }
    block->block.used = offsetof(ucsprof_history_block_t, bytes);
    if (output == &job->promoted && output->count == 0 && tier->count > 0) {
        ucsprof_history_block_t *last = ucsprof_queue_remove(tier, tier->tail);

        memcpy(block->bytes, last->bytes, last->block.used - block->block.used);
        block->block.used = last->block.used;
        block->entry_count = last->entry_count;
        block->end = last->end;
        ucsprof_queue_push(&job->input, last);
    }
    block->created = get_next_generation();
    block->epoch = compaction->epoch;
    ucsprof_queue_push(output, block);
    ucsprof_block_publish(&block->block, UCSPROF_BLOCK_HISTORY);
    return true;
}

static bool write_entry(compaction_t *compaction, const ucsprof_history_entry_t *entry)
{
    job_t *job = &compaction->job;
    ucsprof_block_queue_t *output =
        get_end(entry) <= job->cutoff ? &job->promoted : &job->unpromoted;
    size_t max_size = UCSPROF_HISTORY_HEADER_MAX + entry->histogram_size;
    ucsprof_history_block_t *block;
    uint8_t *at;

    while (output->count == 0 || output->tail->block.used + max_size > UCSPROF_BLOCK_SIZE) {
        if (!add_output_block(compaction, output)) {
            return false;
        }
    }
    block = output->tail;
    at = ucsprof_history_put_header((uint8_t *)block + block->block.used, entry);
    if (entry->histogram_size > 0) {
        at = mempcpy(at, entry->histogram, entry->histogram_size);
    }
    block->block.used = (uint32_t)(at - (uint8_t *)block);
    block->entry_count++;
    block->end = MAX(block->end, get_end(entry));
    return true;
}

static bool merge_next(compaction_t *compaction)
{
    ucsprof_merger_t *merger = &compaction->merger;
    const ucsprof_history_entry_t *sum;

    if (ucsprof_merger_is_done(merger)) {
        compaction->job.phase = PHASE_COMMIT;
    } else if ((sum = ucsprof_merger_step(merger)) != nullptr) {
        if (!write_entry(compaction, sum)) {
            return false;
        }
        ucsprof_merger_next_group(merger);
    }
    return true;
}

/* A snapshot reads blocks of one generation, so that does not change while one is in progress. */
static bool publish_generation(const job_t *job)
{
    ucsprof_signal_guard_t guard;
    bool is_excluded;

    for (ucsprof_history_block_t *block = job->input.tail; block != nullptr && block->removed == 0;
         block = (ucsprof_history_block_t *)block->block.previous) {
        block->removed = get_next_generation();
    }
    ucsprof_lock(&guard);
    is_excluded = ucsprof_snapshot_exclusion_begin();
    if (is_excluded) {
        RELEASE(ucsprof_process.control->history_generation, get_next_generation());
    }
    ucsprof_snapshot_exclusion_end();
    ucsprof_unlock(&guard);
    return is_excluded;
}

static bool commit_job(compaction_t *compaction)
{
    job_t *job = &compaction->job;

    if (!publish_generation(job)) {
        return false;
    }
    ucsprof_queue_append(&compaction->garbage, &job->input);
    ucsprof_queue_append(&compaction->tiers[job->target], &job->promoted);
    if (job->target > 0) {
        ucsprof_queue_append(&job->unpromoted, &compaction->tiers[job->target - 1]);
        compaction->tiers[job->target - 1] = job->unpromoted;
    }
    job->phase = PHASE_IDLE;
    compaction->idle_second = 0;
    return true;
}

static void free_garbage_block(compaction_t *compaction)
{
    ucsprof_history_block_t *block =
        ucsprof_queue_remove(&compaction->garbage, compaction->garbage.head);
    ucsprof_signal_guard_t guard;

    ucsprof_lock(&guard);
    block->block.used = UCSPROF_BLOCK_SIZE;
    ucsprof_block_free(&ucsprof_allocator, &block->block);
    ucsprof_unlock(&guard);
}

static bool run_step(compaction_t *compaction, uint32_t second)
{
    switch (compaction->job.phase) {
    case PHASE_START:
        return start_job(compaction);
    case PHASE_INDEX:
        return index_next(compaction);
    case PHASE_MERGE:
        return merge_next(compaction);
    case PHASE_COMMIT:
        return commit_job(compaction);
    default:
        return choose_job(compaction, second);
    }
}

void ucsprof_compaction_run(uint32_t second)
{
    compaction_t *compaction = &process_compaction;
    uint64_t ticket;
    uint64_t credit;

    if (LOAD(compaction->is_locked) ||
        __atomic_exchange_n(&compaction->is_locked, true, __ATOMIC_ACQUIRE)) {
        return;
    }
    ticket = LOAD(ucsprof_process.control->history_ticket);
    credit = MIN(ticket - compaction->ticket,
                 MIN_FLUSH_CREDIT + LOAD(ucsprof_journal.block_count) / JOURNAL_BLOCKS_PER_CREDIT);
    compaction->ticket = ticket;
    for (uint64_t i = 0; i < credit && compaction->garbage.count > 0; i++) {
        free_garbage_block(compaction);
    }
    for (uint64_t i = 0; i < credit * STEPS_PER_FLUSH && run_step(compaction, second); i++) {
    }
    RELEASE(compaction->is_locked, false);
}
