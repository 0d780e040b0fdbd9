/* Implements model/history.h. The sums of a series are converted together, so that they add up to
 * its accumulators although those are rounded to ns one by one, or are adjusted estimates. */
#include "model/history.h"

#include "format/history.h"
#include "format/live_items.h"
#include "reader/index/process_index.h"
#include "reader/totals.h"

#include <math.h>

/* Splits a number of ns among parts in proportion to their ticks, without a remainder. */
typedef struct {
    uint64_t ns;
    uint64_t ticks;
    uint64_t assigned_ns;
    uint64_t assigned_ticks;
} apportionment_t;

/* The entries of one kind, site, stage and class. */
typedef struct {
    uint64_t key;
    apportionment_t total;
    apportionment_t self;
    double variance; /* of total.ns */
} series_t;

typedef struct {
    indexed_process_t *process;
    section_t *section;
    int64_t second_shift;     /* from the process's seconds to the profile's */
    GHashTable *series;       /* series_t, by its key */
    GHashTable *reset_counts; /* the highest, by site id; has no zeros */
    history_visitor_t *visit;
    void *data;
} history_reader_t;

typedef void entry_handler_t(history_reader_t *reader, entry_iterator_t *entries,
                             const ucsprof_history_entry_t *entry);

static uint64_t apportion(apportionment_t *sum, uint64_t ticks)
{
    uint64_t previous = sum->assigned_ns;

    sum->assigned_ticks += ticks;
    sum->assigned_ns = sum->assigned_ticks >= sum->ticks
                           ? sum->ns
                           : (uint64_t)((long double)sum->assigned_ticks * sum->ns / sum->ticks);
    return subtract_saturating(sum->assigned_ns, previous);
}

/* `numbers` are those of an entry of either kind, whose first four fields agree. */
static uint64_t get_key(const uint64_t *numbers)
{
    return ucsprof_make_key(numbers[UCSPROF_HISTORY_KIND] & UINT8_MAX,
                            numbers[UCSPROF_HISTORY_CLASS] & UINT8_MAX,
                            numbers[UCSPROF_HISTORY_SITE] & UCSPROF_SITE_MASK,
                            numbers[UCSPROF_HISTORY_STAGE] & UCSPROF_SITE_MASK);
}

static guint hash_key(const void *key)
{
    return (guint)ucsprof_mix(0, *(const uint64_t *)key);
}

static series_t *find_series(const history_reader_t *reader, const uint64_t *numbers)
{
    return g_hash_table_lookup(reader->series, &(uint64_t){get_key(numbers)});
}

static void visit_entries(history_reader_t *reader, entry_handler_t *handle)
{
    static const ucsprof_chunk_kind_t kinds[] = {UCSPROF_CHUNK_HISTORY, UCSPROF_CHUNK_OPEN_HISTORY};

    for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++) {
        g_auto(entry_iterator_t) entries = entry_iterator_create(
            section_get_chunks(reader->section), kinds[i], &reader->process->timebase);
        ucsprof_history_entry_t entry;

        while (entry_iterator_load(&entries)) {
            entries.at = ucsprof_history_get_entry(entries.at, entries.end, &entry);
            if (entries.at != nullptr) {
                handle(reader, &entries, &entry);
            } else {
                entry_iterator_reject_chunk(&entries);
            }
        }
    }
}

/* --- The first pass, which sums the ticks --- */

static gsize get_reset_count(const history_reader_t *reader, const uint64_t *numbers)
{
    return g_hash_table_size(reader->reset_counts) == 0
               ? 0
               : GPOINTER_TO_SIZE(g_hash_table_lookup(
                     reader->reset_counts, GSIZE_TO_POINTER(numbers[UCSPROF_HISTORY_SITE])));
}

static bool is_discarded(const history_reader_t *reader, const entry_iterator_t *entries,
                         const uint64_t *numbers)
{
    return entries->kind == UCSPROF_CHUNK_HISTORY &&
           numbers[UCSPROF_HISTORY_RESET_COUNT] < get_reset_count(reader, numbers);
}

static void add_ticks(history_reader_t *reader, entry_iterator_t *entries,
                      const ucsprof_history_entry_t *entry)
{
    const uint64_t *numbers = entry->numbers;
    series_t *series = find_series(reader, numbers);

    if (numbers[UCSPROF_HISTORY_RESET_COUNT] > get_reset_count(reader, numbers)) {
        g_hash_table_insert(reader->reset_counts, GSIZE_TO_POINTER(numbers[UCSPROF_HISTORY_SITE]),
                            GSIZE_TO_POINTER(numbers[UCSPROF_HISTORY_RESET_COUNT]));
    }
    if (series == nullptr) {
        series = g_new0(series_t, 1);
        series->key = get_key(numbers);
        g_hash_table_add(reader->series, series);
    }
    if (!is_discarded(reader, entries, numbers)) {
        series->total.ticks += numbers[UCSPROF_HISTORY_TOTAL];
        series->self.ticks += numbers[UCSPROF_HISTORY_SELF];
    }
}

/* --- Passing entries to the visitor --- */

static uint64_t clip_to_process(const process_t *process, int64_t second)
{
    int64_t time = second * (int64_t)HISTORY_RESOLUTION - process->profile->real_time;

    return CLAMP((uint64_t)MAX(time, 0), process->start, process->end);
}

/* `begin` and `width` are as in the file. A damaged interval ends up at one end of the run. */
static void emit_entry(const history_reader_t *reader, history_entry_t *entry, uint64_t begin,
                       uint64_t width)
{
    const process_t *process = &reader->process->model;
    int64_t first = (process->profile->real_time + (int64_t)process->start) / 1'000'000'000;
    int64_t last = (process->profile->real_time + (int64_t)process->end) / 1'000'000'000;
    ucsprof_kind_t kind = entry->totals.site->kind;

    if (kind == UCS_PROFILE_TYPE_MARKER || kind == UCS_PROFILE_TYPE_PATH) {
        return;
    }
    entry->begin_second = MIN((int64_t)(uint32_t)begin + reader->second_shift, last);
    entry->end_second = entry->begin_second + CLAMP((int64_t)(uint32_t)width, 1, INT32_MAX);
    if (entry->end_second <= first) {
        entry->begin_second = first;
    }
    entry->end_second = CLAMP(entry->end_second, entry->begin_second + 1, last + 1);
    entry->begin = clip_to_process(process, entry->begin_second);
    entry->end = clip_to_process(process, entry->end_second);
    entry->histogram.bucket_map = reader->process->bucket_map;
    reader->visit(entry, reader->data);
}

static void put_bucket(unsigned bucket, uint64_t weight, void *writer)
{
    ucsprof_bucket_writer_put(writer, bucket, weight);
}

/* Emits each accumulator that lies in one interval, and adds the others to their series. */
static void read_accumulators(history_reader_t *reader)
{
    g_auto(entry_iterator_t) entries = entry_iterator_create(
        section_get_chunks(reader->section), UCSPROF_CHUNK_ACCUMULATOR, &reader->process->timebase);
    g_autofree uint8_t *histogram = g_malloc(UCSPROF_HISTORY_HISTOGRAM_MAX);

    while (entry_iterator_next(&entries)) {
        uint64_t width = entry_get_number(&entries, UCSPROF_ACCUMULATOR_WIDTH);
        series_t *series = width == 0 ? find_series(reader, entries.entry.numbers) : nullptr;
        ucsprof_bucket_writer_t writer = {.bytes = histogram};
        history_entry_t entry = {};
        accumulator_t *totals = &entry.totals;

        if (!accumulator_read(reader->process->model.contexts[0], &entries, totals)) {
            continue;
        }
        if (series != nullptr) {
            series->total.ns += totals->total;
            series->self.ns += totals->self;
            series->variance += (double)totals->error * (double)totals->error;
        } else if (width != 0 && totals->count > 0) {
            entry_visit_buckets(&entries, put_bucket, &writer);
            entry.histogram = (encoded_histogram_t){.bytes = histogram, .size = writer.size};
            totals->previous_stage = nullptr;
            totals->last = totals->suspended = totals->mismatched = 0;
            totals->volume = totals->allocations = totals->allocated = 0;
            emit_entry(reader, &entry, entry_get_number(&entries, UCSPROF_ACCUMULATOR_BEGIN),
                       width);
        }
    }
}

/* Sets the extremes. The maximum is missing only if the process was killed in a record. */
static void read_range(const timebase_t *timebase, const ucsprof_history_entry_t *entry,
                       accumulator_t *totals)
{
    ucsprof_bucket_reader_t buckets =
        ucsprof_bucket_reader_create(entry->histogram, entry->histogram_size);
    uint64_t max = entry->numbers[UCSPROF_HISTORY_MAX];
    unsigned bucket = 0;
    uint64_t count;

    totals->has_histogram = ucsprof_bucket_reader_next(&buckets, &bucket, &count);
    totals->min = timebase_get_duration(timebase, ucsprof_get_bucket_midpoint(bucket));
    if (ucsprof_get_bucket(max) < bucket) {
        while (ucsprof_bucket_reader_next(&buckets, &bucket, &count)) {
        }
        max = ucsprof_get_bucket_midpoint(bucket);
    }
    totals->max = timebase_get_duration(timebase, max);
    totals->min = totals->count == 1 ? totals->max : MIN(totals->min, totals->max);
}

static void read_durations(const history_reader_t *reader, const ucsprof_history_entry_t *entry,
                           accumulator_t *totals)
{
    const uint64_t *numbers = entry->numbers;
    const timebase_t *timebase = &reader->process->timebase;
    series_t *series = find_series(reader, numbers);
    double count = (double)totals->count;

    /* With damage, the accumulators or other entries may be missing. */
    if (series == nullptr || reader->process->model.damaged) {
        totals->total = timebase_get_duration(timebase, numbers[UCSPROF_HISTORY_TOTAL]);
        totals->self = timebase_get_duration(timebase, numbers[UCSPROF_HISTORY_SELF]);
    } else {
        totals->total = apportion(&series->total, numbers[UCSPROF_HISTORY_TOTAL]);
        totals->self = apportion(&series->self, numbers[UCSPROF_HISTORY_SELF]);
    }
    /* An interval without untimed calls is exact. The others share the variance by their totals. */
    if (series != nullptr && series->variance > 0 &&
        (numbers[UCSPROF_HISTORY_WEIGHT_EXCESS] > 0 || entry->histogram_size == 0)) {
        double share = MIN((double)totals->total / (double)MAX(series->total.ns, 1), 1);

        totals->error = (uint64_t)CLAMP(sqrt(series->variance * share), 1, (double)TIME_LIMIT);
        totals->samples = (uint64_t)CLAMP(
            count * count / MAX(count + (double)numbers[UCSPROF_HISTORY_WEIGHT_EXCESS], 1), 1,
            (double)TIME_LIMIT);
    }
    if (entry->histogram_size > 0 && totals->kind != UCSPROF_ACCUMULATOR_OF_TAIL) {
        read_range(timebase, entry, totals);
    }
}

static void read_entry(history_reader_t *reader, entry_iterator_t *entries,
                       const ucsprof_history_entry_t *source)
{
    const uint64_t *numbers = source->numbers;
    const site_map_t *sites = &reader->section->sites;
    uint64_t kind = numbers[UCSPROF_HISTORY_KIND];
    bool has_stage = kind == UCSPROF_ACCUMULATOR_OF_STAGE || kind == UCSPROF_ACCUMULATOR_OF_TAIL;
    history_entry_t entry;

    if (kind < UCSPROF_ACCUMULATOR_OF_SITE || kind > UCSPROF_ACCUMULATOR_OF_UNSIGNED ||
        is_discarded(reader, entries, numbers)) {
        return;
    }
    entry = (history_entry_t){
        .totals = {.context = reader->process->model.contexts[0],
                   .kind = (ucsprof_accumulator_kind_t)kind,
                   .site = site_map_find(sites, numbers[UCSPROF_HISTORY_SITE]),
                   .stage =
                       has_stage ? site_map_find(sites, numbers[UCSPROF_HISTORY_STAGE]) : nullptr,
                   .size_class = (unsigned)MIN(numbers[UCSPROF_HISTORY_CLASS], MAX_SIZE_CLASS),
                   .count = numbers[UCSPROF_HISTORY_COUNT]}};
    if (ucsprof_accumulator_kind_is_counter((unsigned)kind)) {
        entry.totals.counter.min.unsigned_integer = numbers[UCSPROF_HISTORY_MIN];
        entry.totals.counter.max.unsigned_integer = numbers[UCSPROF_HISTORY_MAX];
        entry.totals.counter.last.unsigned_integer = numbers[UCSPROF_HISTORY_LAST];
        entry.totals.counter.last_time =
            timebase_get_time(entries->timebase, numbers[UCSPROF_HISTORY_TOTAL]);
    } else {
        entry.histogram =
            (encoded_histogram_t){.bytes = source->histogram, .size = source->histogram_size};
        entry.totals.encoded_entry = entries;
        entries->entry.strings[UCSPROF_HISTORY_HISTOGRAM] =
            (ucsprof_text_t){(const char *)source->histogram, source->histogram_size};
        read_durations(reader, source, &entry.totals);
    }
    if ((entry.totals.count | entry.totals.total | entry.totals.self) != 0 ||
        entry.histogram.size > 0) {
        emit_entry(reader, &entry, numbers[UCSPROF_HISTORY_BEGIN], numbers[UCSPROF_HISTORY_WIDTH]);
    }
}

/* Not 0 if CLOCK_REALTIME has stepped since the first process of the host began. */
static int64_t get_second_shift(const indexed_process_t *process)
{
    const timebase_t *timebase = &process->timebase;
    uint64_t real_time = (uint64_t)process->model.profile->real_time +
                         timebase_get_time(timebase, timebase->first.ticks);

    return llround(CLAMP((double)(int64_t)(real_time - timebase->first.realtime) / 1e9, -1e9, 1e9));
}

static void init_bucket_map(indexed_process_t *process)
{
    process->bucket_map = g_new(uint16_t, UCSPROF_BUCKETS);
    for (unsigned bucket = 0; bucket < UCSPROF_BUCKETS; bucket++) {
        process->bucket_map[bucket] = (uint16_t)histogram_get_bucket(
            timebase_get_duration(&process->timebase, ucsprof_get_bucket_midpoint(bucket)));
    }
}

void process_visit_history(const process_t *process, history_visitor_t *visit, void *data)
{
    indexed_process_t *indexed = get_indexed_process(process);

    /* Times beyond the limit come from a damaged clock. */
    if (!process->has_history || process->context_count == 0 ||
        (uint64_t)process->profile->real_time >= TIME_LIMIT || process->end >= TIME_LIMIT) {
        return;
    }
    if (indexed->bucket_map == nullptr) {
        init_bucket_map(indexed);
    }
    for (guint i = 0; i < indexed->epochs->len; i++) {
        g_autoptr(GHashTable) series =
            g_hash_table_new_full(hash_key, g_int64_equal, g_free, nullptr);
        g_autoptr(GHashTable) reset_counts = g_hash_table_new(nullptr, nullptr);
        history_reader_t reader = {indexed,
                                   g_array_index(indexed->epochs, epoch_t, i).primary,
                                   get_second_shift(indexed),
                                   series,
                                   reset_counts,
                                   visit,
                                   data};

        visit_entries(&reader, add_ticks);
        /* The sums may include entries that a later one has proved discarded. */
        if (g_hash_table_size(reset_counts) > 0) {
            g_hash_table_remove_all(series);
            visit_entries(&reader, add_ticks);
        }
        read_accumulators(&reader);
        visit_entries(&reader, read_entry);
    }
}
