/* Indexes the text by series. It is not NUL-terminated, but each indexed line ends in a newline. */
#include "export/prometheus/previous_scrape.h"

#include <string.h>

struct previous_scrape {
    GMappedFile *file;
    GHashTable *series_by_key; /* previous_series_t */
};

/* True if the name from `line` to `brace` ends with `suffix`. */
static inline bool has_suffix(const char *line, const char *brace, const char *suffix)
{
    size_t size = strlen(suffix);

    return (size_t)(brace - line) >= size && memcmp(brace - size, suffix, size) == 0;
}

static void index_series(GHashTable *series_by_key, const char *line, const char *end)
{
    previous_series_t series = {.bucket_line = line};

    for (const char *newline; (newline = memchr(line, '\n', (size_t)(end - line))) != nullptr;
         line = newline + 1) {
        const char *brace = memchr(line, '{', (size_t)(newline - line)) ?: line;
        const char *key_end;

        if (has_suffix(line, brace, "_bucket")) {
            continue;
        }
        series.sum_line = series.sum_line ?: line;
        if (has_suffix(line, brace, "_sum")) {
            continue;
        }
        key_end = memrchr(line, '}', (size_t)(newline - line)) ?: line;
        series.last_line = line;
        series.labels_end = (size_t)(key_end - line) + strlen("_bucket") - strlen("_count");
        g_hash_table_insert(series_by_key, g_strndup(line, (size_t)(key_end - line)),
                            g_memdup2(&series, sizeof(series)));
        series = (previous_series_t){.bucket_line = newline + 1};
    }
}

previous_scrape_t *previous_scrape_open(const char *path)
{
    GMappedFile *file = g_file_test(path, G_FILE_TEST_IS_REGULAR)
                            ? g_mapped_file_new(path, FALSE, nullptr)
                            : nullptr;
    previous_scrape_t *scrape;
    const char *text;

    if (file == nullptr) {
        return nullptr;
    }
    scrape = g_new(previous_scrape_t, 1);
    *scrape =
        (previous_scrape_t){file, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    text = g_mapped_file_get_contents(file) ?: "";
    index_series(scrape->series_by_key, text, text + g_mapped_file_get_length(file));
    return scrape;
}

void previous_scrape_free(previous_scrape_t *scrape)
{
    g_hash_table_unref(scrape->series_by_key);
    g_mapped_file_unref(scrape->file);
    g_free(scrape);
}

bool previous_scrape_find(const previous_scrape_t *scrape, const char *key,
                          previous_series_t *series)
{
    const previous_series_t *found = g_hash_table_lookup(scrape->series_by_key, key);

    if (found != nullptr) {
        *series = *found;
    }
    return found != nullptr;
}

/* Parses the number that `text` starts with. Unlike strtod(), this reads no newline. */
static double parse_number(const char *text)
{
    uint64_t integer = 0;
    const char *end = text;

    for (; g_ascii_isdigit(*end); end++) {
        integer = 10 * integer + (uint64_t)(*end - '0');
    }
    return g_ascii_isspace(*end) ? (double)integer : g_ascii_strtod(text, nullptr);
}

double previous_line_get_value(const char *line)
{
    const char *newline = rawmemchr(line, '\n');
    const char *space = memrchr(line, ' ', (size_t)(newline - line));

    return space != nullptr ? parse_number(space + 1) : 0;
}

uint64_t previous_series_read_bucket(previous_series_t *series, const char *bound,
                                     size_t bound_size)
{
    constexpr size_t NUMBER_OFFSET = sizeof(",le=\"") - 1;

    /* A line that is too short for the labels ends the buckets. */
    while ((size_t)(series->sum_line - series->bucket_line) > series->labels_end + NUMBER_OFFSET) {
        const char *own_bound = series->bucket_line + series->labels_end;
        const char *newline = rawmemchr(own_bound + NUMBER_OFFSET, '\n');
        bool is_equal = (size_t)(newline - own_bound) >= bound_size &&
                        memcmp(own_bound, bound, bound_size) == 0;
        double count;

        if (!is_equal &&
            parse_number(own_bound + NUMBER_OFFSET) > parse_number(bound + NUMBER_OFFSET)) {
            break;
        }
        count = is_equal ? parse_number(own_bound + bound_size)
                         : previous_line_get_value(series->bucket_line);
        series->bucket_count = count >= 0 && count < 0x1p63 ? (uint64_t)count : 0;
        series->bucket_line = newline + 1;
        if (is_equal) {
            break;
        }
    }
    return series->bucket_count;
}
