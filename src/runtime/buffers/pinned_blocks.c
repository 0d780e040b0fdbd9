/* Tracks outliers, and pins the log blocks with the highest scores. */
#include "runtime/buffers/pinned_blocks.h"

#include "runtime/state/clock.h"
#include "runtime/state/lock.h"
#include "runtime/state/trigger.h"
#include "runtime/storage/block_allocator.h"

/* Between these bounds, a thread context pins up to a quarter of its ring's size. */
constexpr unsigned MIN_CAPACITY = 3;
constexpr unsigned MAX_CAPACITY = 64;

/* Calls that end this close together belong to one incident. */
constexpr uint64_t INCIDENT_GAP_MS = 1000;

/* For each element of ucsprof_incidents_t. */
static const uint64_t half_ages_ms[UCSPROF_INCIDENTS_PER_SITE] = {600'000, 10'000};

constexpr unsigned REQUEST_OUTLIER_COUNT = 64;
constexpr unsigned OUTLIERS_PER_REQUEST = 1 + UCSPROF_INCIDENTS_PER_SITE;

typedef struct {
    uint64_t begin;
    uint64_t duration;
} request_outlier_t;

/* Threads update these without a lock. A race at worst pins the blocks of a shorter request. */
static struct UCSPROF_PAGE_ALIGNED {
    uint64_t latest_end;
    uint32_t used_outlier_count;
    request_outlier_t outliers[REQUEST_OUTLIER_COUNT][OUTLIERS_PER_REQUEST]; /* the slowest first */
} requests;
UCSPROF_WIPE_ON_FORK(requests);

/* --- Outliers and incidents --- */

static uint64_t get_end(const ucsprof_outlier_t *outlier)
{
    return outlier->begin + outlier->duration;
}

static bool is_same_incident(const ucsprof_outlier_t *a, const ucsprof_outlier_t *b)
{
    return MAX(get_end(a), get_end(b)) - MIN(get_end(a), get_end(b)) <
           INCIDENT_GAP_MS * LOAD(ucsprof_timebase.ticks_per_ms);
}

/* The duration is halved at an age of `half_age_ms`, and is a third at twice that. */
static uint64_t get_discounted_duration(const ucsprof_outlier_t *outlier, uint64_t now,
                                        uint64_t half_age_ms)
{
    uint64_t age_ms = (now - MIN(get_end(outlier), now)) / LOAD(ucsprof_timebase.ticks_per_ms);

    return MIN(outlier->duration, UINT64_MAX / half_age_ms) * half_age_ms / (half_age_ms + age_ms);
}

/* Puts `call`, which has just ended, in the first of `slowest` and `incidents` that it beats. A
 * call that it displaces moves on, so that each holds another incident. `incidents` may be nullptr.
 * Returns where `call` is, or nullptr. */
static ucsprof_outlier_t *place_call(ucsprof_outlier_t *slowest, ucsprof_outlier_t *incidents,
                                     ucsprof_outlier_t call)
{
    uint64_t now = get_end(&call);
    ucsprof_outlier_t *result = nullptr;

    for (unsigned i = 0; i <= (incidents ? UCSPROF_INCIDENTS_PER_SITE : 0); i++) {
        ucsprof_outlier_t *holder = i == 0 ? slowest : &incidents[i - 1];
        ucsprof_outlier_t held = *holder;
        bool is_last = held.duration == 0 || is_same_incident(&held, &call);

        if (i == 0 || is_last ? call.duration > held.duration
                              : get_discounted_duration(&call, now, half_ages_ms[i - 1]) >
                                    get_discounted_duration(&held, now, half_ages_ms[i - 1])) {
            *holder = call;
            call = held;
            result = result ?: holder;
        }
        if (is_last) {
            break;
        }
    }
    return result;
}

void ucsprof_pinned_track_incidents(ucsprof_pinned_blocks_t *pinned, ucsprof_items_t *items)
{
    if (pinned->incidents == nullptr) {
        pinned->incidents = ucsprof_items_add_private(items, UCSPROF_INCIDENT_SITE_COUNT *
                                                                 sizeof(ucsprof_incidents_t));
    }
}

void ucsprof_pinned_offer_call(ucsprof_pinned_blocks_t *pinned, uint32_t site, uint64_t begin,
                               uint64_t end, const ucsprof_log_block_t *open_block,
                               uint32_t ring_size)
{
    uint32_t index = site % UCSPROF_OUTLIER_COUNT;
    const ucsprof_log_block_t *block = open_block;
    uint64_t block_count = 1;
    ucsprof_outlier_t *outlier = place_call(
        &pinned->outliers[index],
        pinned->incidents ? pinned->incidents[site % UCSPROF_INCIDENT_SITE_COUNT] : nullptr,
        (ucsprof_outlier_t){.begin = begin, .duration = end - begin});

    if (outlier == nullptr) {
        return;
    }
    for (; block->log.time > begin && block_count < ring_size; block_count++) {
        block = (void *)block->block.previous;
    }
    pinned->latest_end = MAX(pinned->latest_end, end);
    pinned->used_outlier_count = MAX(pinned->used_outlier_count, index + 1);
    outlier->score = ucsprof_get_outlier_score(begin, end, block->log.time, block_count);
    outlier->threshold = ucsprof_trigger_limit_threshold(end - begin);
}

void ucsprof_pinned_discard_site(ucsprof_pinned_blocks_t *pinned, uint32_t site)
{
    if (pinned->outliers != nullptr) {
        pinned->outliers[site % UCSPROF_OUTLIER_COUNT] = (ucsprof_outlier_t){};
    }
    if (pinned->incidents != nullptr) {
        memset(pinned->incidents[site % UCSPROF_INCIDENT_SITE_COUNT], 0,
               sizeof(ucsprof_incidents_t));
    }
}

void ucsprof_pinned_offer_request(uint32_t site, uint64_t begin, uint64_t end)
{
    uint32_t index = site % REQUEST_OUTLIER_COUNT;
    request_outlier_t *shared = requests.outliers[index];
    ucsprof_outlier_t copies[OUTLIERS_PER_REQUEST];
    uint32_t used = LOAD(requests.used_outlier_count);
    uint64_t latest_end = LOAD(requests.latest_end);

    for (unsigned i = 0; i < OUTLIERS_PER_REQUEST; i++) {
        copies[i] = (ucsprof_outlier_t){.begin = LOAD(shared[i].begin),
                                        .duration = LOAD(shared[i].duration)};
    }
    if (place_call(copies, copies + 1,
                   (ucsprof_outlier_t){.begin = begin, .duration = end - begin}) == nullptr) {
        return;
    }
    for (unsigned i = 0; i < OUTLIERS_PER_REQUEST; i++) {
        STORE(shared[i].begin, copies[i].begin);
        STORE(shared[i].duration, copies[i].duration);
    }
    while (used <= index && !COMPARE_EXCHANGE(requests.used_outlier_count, &used, index + 1)) {
    }
    while (latest_end < end && !COMPARE_EXCHANGE(requests.latest_end, &latest_end, end)) {
    }
}

void ucsprof_pinned_clear_requests(void)
{
    for (size_t i = 0; i < (size_t)REQUEST_OUTLIER_COUNT * OUTLIERS_PER_REQUEST; i++) {
        STORE(requests.outliers[i / OUTLIERS_PER_REQUEST][i % OUTLIERS_PER_REQUEST].duration, 0);
    }
}

/* --- Blocks --- */

static uint64_t get_call_score(const ucsprof_pinned_blocks_t *pinned, const ucsprof_log_t *log)
{
    uint32_t site_count = log->time > pinned->latest_end ? 0 : pinned->used_outlier_count;
    uint64_t best = 0;

    for (uint32_t i = 0; i < site_count; i++) {
        uint64_t score = ucsprof_score_block_for_call(log, &pinned->outliers[i]);

        best = MAX(best, score);
    }
    site_count = pinned->incidents ? MIN(site_count, UCSPROF_INCIDENT_SITE_COUNT) : 0;
    for (uint32_t i = 0; i < site_count; i++) {
        for (unsigned k = 0; k < UCSPROF_INCIDENTS_PER_SITE; k++) {
            uint64_t score = ucsprof_score_block_for_call(log, &pinned->incidents[i][k]);

            best = MAX(best, score);
        }
    }
    return best;
}

/* Returns 0 if `block` shows no outlier. */
static uint64_t get_score(const ucsprof_pinned_blocks_t *pinned, const ucsprof_log_block_t *block)
{
    const ucsprof_log_t *log = &block->log;
    uint32_t site_count =
        log->time > LOAD(requests.latest_end) ? 0 : LOAD(requests.used_outlier_count);
    uint64_t best = get_call_score(pinned, log);

    for (uint32_t i = 0; i < site_count; i++) {
        for (unsigned k = 0; k < OUTLIERS_PER_REQUEST; k++) {
            const request_outlier_t *outlier = &requests.outliers[i][k];
            uint64_t score =
                ucsprof_score_block_for_request(log, LOAD(outlier->begin), LOAD(outlier->duration));

            best = MAX(best, score);
        }
    }
    return best;
}

/* Returns the link to the pinned block with the lowest score below *min_score, or nullptr. Lowers
 * *min_score to that score. */
static ucsprof_block_t **find_victim(ucsprof_pinned_blocks_t *pinned, uint64_t *min_score)
{
    ucsprof_block_t **victim = nullptr;

    for (ucsprof_block_t **link = &pinned->blocks; *link != nullptr && *min_score > 0;
         link = &(*link)->next) {
        uint64_t score = get_score(pinned, (void *)*link);

        if (score < *min_score) {
            *min_score = score;
            victim = link;
        }
    }
    return victim;
}

static bool has_capacity(const ucsprof_pinned_blocks_t *pinned, uint32_t ring_size)
{
    return pinned->block_count < MIN(MAX(ring_size / 4, MIN_CAPACITY), MAX_CAPACITY);
}

bool ucsprof_pinned_is_worth_pinning(ucsprof_pinned_blocks_t *pinned,
                                     const ucsprof_log_block_t *block, uint32_t ring_size)
{
    uint64_t score = get_score(pinned, block);

    return score > 0 && (has_capacity(pinned, ring_size) || find_victim(pinned, &score) != nullptr);
}

ucsprof_block_t *ucsprof_pinned_exchange(ucsprof_pinned_blocks_t *pinned,
                                         ucsprof_log_block_t *block, uint32_t ring_size)
{
    uint64_t min_score = get_score(pinned, block);
    ucsprof_block_t **victim = find_victim(pinned, &min_score);
    ucsprof_block_t *replacement = nullptr;

    if (min_score > 0 && has_capacity(pinned, ring_size) &&
        (replacement = ucsprof_block_alloc(&ucsprof_allocator)) != nullptr) {
        pinned->block_count++;
    } else if (victim != nullptr) {
        replacement = *victim;
        *victim = replacement->next;
    } else {
        return nullptr;
    }
    block->block.next = pinned->blocks;
    pinned->blocks = &block->block;
    ucsprof_block_publish(&block->block, UCSPROF_BLOCK_PINNED);
    return replacement;
}

void ucsprof_pinned_clear(ucsprof_pinned_blocks_t *pinned)
{
    ASSERT_LOCK_HELD();
    for (; pinned->blocks != nullptr; pinned->block_count--) {
        ucsprof_block_t *block = pinned->blocks;

        pinned->blocks = block->next;
        ucsprof_block_free(&ucsprof_allocator, block);
    }
    for (uint32_t i = 0; i < pinned->used_outlier_count; i++) {
        ucsprof_pinned_discard_site(pinned, i);
    }
    pinned->used_outlier_count = 0;
}
