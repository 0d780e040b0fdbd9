/* Writes metrics as text.
 *
 * `sum by (le)` is correct only if each histogram has every bound above its shortest duration. So
 * all bounds lie on one grid, and each histogram has them from an empty first bucket up to a common
 * last one. Its lower bounds can be omitted, since their counts are 0. */
#include "export/prometheus/text_format.h"

#include "export/prometheus/monotonic.h"
#include "text/buffer.h"
#include "text/escape.h"
#include "text/number_format.h"

#include <math.h>

/* The automatic grid is the finest that needs at most this many series, or else the coarsest. */
constexpr int64_t BUCKET_SERIES_BUDGET = 20'000;

/* The last bound is at least 16 s, so that it is usually equal on all hosts. */
constexpr int MIN_LAST_INDEX = 4 * NATIVE_BUCKETS_PER_OCTAVE;
/* The first bound of a histogram that has durations of 0: about 1 ns. */
constexpr int ZERO_INDEX = -30 * NATIVE_BUCKETS_PER_OCTAVE;

typedef struct {
    char text[28]; /* from the label `le` to the space before the value */
    uint32_t size;
} bound_t;

/* In the indices of native_histogram_t. The first and the last are powers of two in seconds. */
typedef struct {
    int first_index;
    int last_index;
    int step;
    int bound_count;
    bound_t *bounds; /* one for each step, and then +Inf */
} grid_t;

typedef struct {
    bool is_terminal;
    const previous_scrape_t *previous;
    const char *start_time_name;
    grid_t grid;
    uint64_t *counts;          /* of the current histogram: cumulative, for each of grid.bounds */
    uint64_t *previous_counts; /* the same in `previous` */
    GString *labels;           /* of the current metric, without the closing brace */
    size_t process_labels_offset;
    GString *scratch;
    bool has_failed;
    buffer_t buffer;
} text_writer_t;

static int round_down_to_octave(int index)
{
    return index & -NATIVE_BUCKETS_PER_OCTAVE;
}

static int get_first_bound_index(const native_histogram_t *histogram)
{
    int index = histogram->bucket_count > 0 ? round_down_to_octave(histogram->buckets[0].index - 1)
                                            : ZERO_INDEX;

    return histogram->zero_count > 0 ? MIN(index, ZERO_INDEX) : index;
}

/* Sets the range of `grid`. Returns the number of octaves in all histograms together. */
static int64_t measure_histograms(const metrics_t *metrics, grid_t *grid)
{
    int64_t first_index_sum = 0;
    int64_t histogram_count = 0;

    grid->first_index = grid->last_index = MIN_LAST_INDEX;
    for (const metric_family_t *family = metrics->families;
         family < metrics->families + FAMILY_COUNT; family++) {
        for (guint i = 0; family->type == METRIC_HISTOGRAM && i < family->metrics->len; i++) {
            const native_histogram_t *histogram =
                &g_array_index(family->metrics, metric_t, i).histogram;
            int max_index = histogram->bucket_count > 0
                                ? histogram->buckets[histogram->bucket_count - 1].index
                                : 0;

            grid->first_index = MIN(grid->first_index, get_first_bound_index(histogram));
            grid->last_index = MAX(grid->last_index, -round_down_to_octave(-max_index));
            first_index_sum += get_first_bound_index(histogram);
            histogram_count++;
        }
    }
    return (histogram_count * grid->last_index - first_index_sum) / NATIVE_BUCKETS_PER_OCTAVE;
}

static grid_t create_grid(const metrics_t *metrics, int buckets_per_octave)
{
    grid_t grid;
    int64_t octave_count = measure_histograms(metrics, &grid);
    int bound_count;

    if (buckets_per_octave == 0) {
        buckets_per_octave = MAX_CLASSIC_BUCKETS_PER_OCTAVE;
        while (buckets_per_octave > 1 && octave_count * buckets_per_octave > BUCKET_SERIES_BUDGET) {
            buckets_per_octave /= 2;
        }
    }
    grid.step = NATIVE_BUCKETS_PER_OCTAVE / buckets_per_octave;
    bound_count = (grid.last_index - grid.first_index) / grid.step + 1;
    grid.bound_count = bound_count + 1;
    grid.bounds = g_new0(bound_t, grid.bound_count);
    grid.bounds[bound_count] = (bound_t){",le=\"+Inf\"} ", sizeof(",le=\"+Inf\"} ") - 1};
    for (int i = 0; i < bound_count; i++) {
        double seconds =
            exp2((double)(grid.first_index + i * grid.step) / NATIVE_BUCKETS_PER_OCTAVE);
        char number[NUMBER_BUFFER_SIZE];

        grid.bounds[i].size =
            (uint32_t)g_snprintf(grid.bounds[i].text, sizeof(grid.bounds[i].text), ",le=\"%s\"} ",
                                 g_ascii_formatd(number, sizeof(number), "%.6g", seconds));
    }
    return grid;
}

static void append_label_value(text_writer_t *writer, const char *value)
{
    if (writer->is_terminal) {
        escape_terminal(value, g_string_truncate(writer->scratch, 0));
        value = writer->scratch->str;
    }
    for (;;) {
        size_t plain_size = strcspn(value, "\\\"\n");

        g_string_append_len(writer->labels, value, (gssize)plain_size);
        value += plain_size;
        if (*value == '\0') {
            return;
        }
        g_string_append_c(writer->labels, '\\');
        g_string_append_c(writer->labels, *value == '\n' ? 'n' : *value);
        value++;
    }
}

static void format_labels(text_writer_t *writer, const metric_t *metric)
{
    g_string_truncate(writer->labels, 0);
    for (size_t i = 0; i < metric->label_count; i++) {
        g_string_append_c(writer->labels, i == 0 ? '{' : ',');
        if (g_str_equal(metric->labels[i].name, "program")) {
            writer->process_labels_offset = writer->labels->len;
        }
        g_string_append(g_string_append(writer->labels, metric->labels[i].name), "=\"");
        append_label_value(writer, metric->labels[i].value);
        g_string_append_c(writer->labels, '"');
    }
}

/* Writes a line up to the end of writer->labels, and returns the cursor. */
static char *begin_sample(text_writer_t *writer, const char *name, const char *suffix)
{
    char *cursor = stpcpy(stpcpy(writer->buffer.cursor, name), suffix);

    return buffer_add(&writer->buffer, cursor, writer->labels->str, writer->labels->len);
}

static void end_sample(text_writer_t *writer, char *cursor)
{
    *cursor++ = '\n';
    writer->buffer.cursor = buffer_check(&writer->buffer, cursor);
}

static void write_sample(text_writer_t *writer, const char *name, const char *suffix, double value)
{
    char *cursor = stpcpy(begin_sample(writer, name, suffix), "} ");

    end_sample(writer, isfinite(value) ? format_double(cursor, value)
                       : isnan(value)  ? stpcpy(cursor, "NaN")
                                       : stpcpy(cursor, value > 0 ? "+Inf" : "-Inf"));
}

static void write_bucket(text_writer_t *writer, const char *name, const bound_t *bound,
                         uint64_t count)
{
    char *cursor = begin_sample(writer, name, "_bucket");

    memcpy(cursor, bound->text, sizeof(bound->text));
    end_sample(writer, format_integer(cursor + bound->size, count));
}

static bool find_previous(text_writer_t *writer, const char *name, const char *suffix,
                          const char *labels, previous_series_t *series)
{
    GString *key = writer->scratch;

    if (writer->previous == nullptr) {
        return false;
    }
    g_string_append(g_string_append(g_string_assign(key, name), suffix), labels);
    return previous_scrape_find(writer->previous, key->str, series);
}

/* True if the current `metric`, which had `previous_count` calls, has lost `decrease` of them
 * although it was not reset. */
static bool has_race(text_writer_t *writer, const metric_t *metric, double previous_count,
                     double decrease)
{
    previous_series_t start;

    return metrics_is_race(previous_count, decrease) &&
           find_previous(writer, writer->start_time_name, "{",
                         writer->labels->str + writer->process_labels_offset, &start) &&
           previous_line_get_value(start.last_line) == (double)metric->start_time_ms / 1000;
}

static double raise_call_count(text_writer_t *writer, const char *name, const metric_t *metric)
{
    previous_series_t series;
    double previous = find_previous(writer, name, "", writer->labels->str, &series)
                          ? previous_line_get_value(series.last_line)
                          : 0;

    return has_race(writer, metric, previous, previous - metric->value) ? previous : metric->value;
}

/* Raises writer->counts from `first_bound` on. Returns the sum that goes with them. */
static double raise_buckets(text_writer_t *writer, const char *name, const metric_t *metric,
                            int first_bound)
{
    const grid_t *grid = &writer->grid;
    previous_series_t series;
    uint64_t decrease = 0;

    if (!find_previous(writer, name, "_count", writer->labels->str, &series)) {
        return metric->value;
    }
    for (int i = first_bound; i < grid->bound_count; i++) {
        uint64_t previous =
            previous_series_read_bucket(&series, grid->bounds[i].text, grid->bounds[i].size);

        writer->previous_counts[i] = previous;
        decrease = MAX(decrease, previous - MIN(previous, writer->counts[i]));
    }
    if (!has_race(writer, metric, (double)series.bucket_count, (double)decrease)) {
        return metric->value;
    }
    for (int i = first_bound; i < grid->bound_count; i++) {
        writer->counts[i] = MAX(writer->counts[i], writer->previous_counts[i]);
    }
    return fmax(metric->value, previous_line_get_value(series.sum_line));
}

static void write_histogram(text_writer_t *writer, const char *name, const metric_t *metric)
{
    const grid_t *grid = &writer->grid;
    const native_histogram_t *histogram = &metric->histogram;
    int first_bound = (get_first_bound_index(histogram) - grid->first_index) / grid->step;
    int last_bound = grid->bound_count - 1;
    uint64_t cumulative_count = histogram->zero_count;
    size_t next = 0;
    double sum;

    for (int i = first_bound; i < last_bound; i++) {
        while (next < histogram->bucket_count &&
               histogram->buckets[next].index <= grid->first_index + i * grid->step) {
            cumulative_count += histogram->buckets[next++].count;
        }
        writer->counts[i] = cumulative_count;
    }
    writer->counts[last_bound] = histogram->count;
    sum = raise_buckets(writer, name, metric, first_bound);
    for (int i = first_bound; i <= last_bound; i++) {
        write_bucket(writer, name, &grid->bounds[i], writer->counts[i]);
    }
    /* To the nanosecond, which is much faster than the shortest exact decimal. */
    end_sample(writer, format_fixed(stpcpy(begin_sample(writer, name, "_sum"), "} "),
                                    (uint64_t)fmin(round(sum * 1e9), 0x1p63), 9));
    write_sample(writer, name, "_count", (double)writer->counts[last_bound]);
}

static void write_family(text_writer_t *writer, const metric_family_t *family, bool counts_calls)
{
    static const char *const type_names[] = {
        [METRIC_COUNTER] = "counter", [METRIC_GAUGE] = "gauge", [METRIC_HISTOGRAM] = "histogram"};

    g_string_printf(writer->scratch, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
                    family->name, type_names[family->type]);
    writer->buffer.cursor = buffer_add(&writer->buffer, writer->buffer.cursor, writer->scratch->str,
                                       writer->scratch->len);
    for (guint i = 0; i < family->metrics->len; i++) {
        const metric_t *metric = &g_array_index(family->metrics, metric_t, i);

        format_labels(writer, metric);
        if (family->type == METRIC_HISTOGRAM) {
            write_histogram(writer, family->name, metric);
        } else {
            write_sample(writer, family->name, "",
                         counts_calls ? raise_call_count(writer, family->name, metric)
                                      : metric->value);
        }
    }
}

void metrics_write_text(const metrics_t *metrics, const metrics_text_options_t *options, FILE *out)
{
    g_autofree text_writer_t *writer = g_new0(text_writer_t, 1);
    g_autoptr(GString) labels = g_string_new(nullptr);
    g_autoptr(GString) scratch = g_string_new(nullptr);

    writer->is_terminal = options->is_terminal;
    writer->grid = create_grid(metrics, options->buckets_per_octave);
    writer->previous = options->previous;
    writer->start_time_name = metrics->families[FAMILY_START_TIME].name;
    writer->counts = g_new(uint64_t, writer->grid.bound_count);
    writer->previous_counts = g_new(uint64_t, writer->grid.bound_count);
    writer->labels = labels;
    writer->scratch = scratch;
    buffer_init(&writer->buffer, out, &writer->has_failed);
    for (size_t i = 0; i < FAMILY_COUNT; i++) {
        if (metrics->families[i].metrics->len > 0) {
            write_family(writer, &metrics->families[i], i == FAMILY_CALLS);
        }
    }
    buffer_flush(&writer->buffer, writer->buffer.cursor);
    g_free(writer->previous_counts);
    g_free(writer->counts);
    g_free(writer->grid.bounds);
}
