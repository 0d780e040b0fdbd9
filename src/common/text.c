/* Parses lists, keywords, patterns and quantities, without allocation or locale. */
#include "common/text.h"

#include <string.h>

static bool is_space(char c)
{
    return c == ' ' || (c >= '\t' && c <= '\r');
}

static int to_lower(char c)
{
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c;
}

static ucsprof_text_t skip_prefix(ucsprof_text_t text, size_t size)
{
    return (ucsprof_text_t){text.data + size, text.size - size};
}

ucsprof_text_t ucsprof_text_from_string(const char *string)
{
    return string ? (ucsprof_text_t){string, strlen(string)} : (ucsprof_text_t){"", 0};
}

ucsprof_text_t ucsprof_text_trim(ucsprof_text_t text)
{
    while (text.size > 0 && is_space(text.data[0])) {
        text = skip_prefix(text, 1);
    }
    while (text.size > 0 && is_space(text.data[text.size - 1])) {
        text.size--;
    }
    return text;
}

bool ucsprof_text_next(ucsprof_text_t *list, const char *separators, ucsprof_text_t *item)
{
    while (list->size > 0) {
        size_t size = 0;

        while (size < list->size && strchr(separators, list->data[size]) == nullptr) {
            size++;
        }
        *item = ucsprof_text_trim((ucsprof_text_t){list->data, size});
        *list = skip_prefix(*list, size < list->size ? size + 1 : size);
        if (item->size > 0) {
            return true;
        }
    }
    return false;
}

bool ucsprof_text_split(ucsprof_text_t text, char separator, ucsprof_text_t *left,
                        ucsprof_text_t *right)
{
    const char *at = memrchr(text.data, separator, text.size);

    if (at == nullptr) {
        return false;
    }
    *left = ucsprof_text_trim((ucsprof_text_t){text.data, (size_t)(at - text.data)});
    *right = ucsprof_text_trim(skip_prefix(text, (size_t)(at - text.data) + 1));
    return true;
}

int ucsprof_text_find(ucsprof_text_t word, const char *const *words)
{
    for (int i = 0; words[i] != nullptr; i++) {
        size_t at = 0;

        while (at < word.size && words[i][at] != '\0' &&
               words[i][at] == (word.data[at] == '_' ? '-' : to_lower(word.data[at]))) {
            at++;
        }
        if (at == word.size && words[i][at] == '\0') {
            return i;
        }
    }
    return -1;
}

/* fnmatch() may allocate, and sites are matched inside signal handlers. */
bool ucsprof_text_matches(ucsprof_text_t pattern, const char *string)
{
    const char *retry = nullptr; /* the end of what the latest star has matched so far */
    size_t after_star = 0;
    size_t at = 0;

    while (*string != '\0') {
        if (at < pattern.size && pattern.data[at] == '*') {
            after_star = ++at;
            retry = string;
        } else if (at < pattern.size &&
                   (pattern.data[at] == '?' || to_lower(pattern.data[at]) == to_lower(*string))) {
            at++;
            string++;
        } else if (retry != nullptr) {
            at = after_star;
            string = ++retry;
        } else {
            return false;
        }
    }
    while (at < pattern.size && pattern.data[at] == '*') {
        at++;
    }
    return at == pattern.size;
}

/* Removes a decimal number from the start of *text, which leaves the unit. */
static bool parse_number(ucsprof_text_t *text, double *number)
{
    double divisor = 0;
    bool has_digit = false;

    *number = 0;
    for (*text = ucsprof_text_trim(*text); text->size > 0; *text = skip_prefix(*text, 1)) {
        char c = text->data[0];

        if (c >= '0' && c <= '9') {
            *number = *number * 10 + (c - '0');
            divisor *= 10;
            has_digit = true;
        } else if (c == '.' && divisor == 0) {
            divisor = 1;
        } else {
            break;
        }
    }
    *number /= divisor > 0 ? divisor : 1;
    *text = ucsprof_text_trim(*text);
    return has_digit;
}

/* `units` has `names_per_unit` consecutive names for each element of `scales`. */
static bool parse_quantity(ucsprof_text_t text, const char *const *units, int names_per_unit,
                           const double *scales, uint64_t *quantity)
{
    double number;
    int unit = parse_number(&text, &number) ? ucsprof_text_find(text, units) : -1;

    if (unit < 0 || !(number * scales[unit / names_per_unit] < 0x1p62)) {
        return false;
    }
    *quantity = (uint64_t)(2 * number * scales[unit / names_per_unit] + 1) / 2;
    return true;
}

bool ucsprof_text_to_bytes(ucsprof_text_t text, uint64_t *bytes)
{
    static const char *const units[] = {"",    "b",   "byte", "bytes", "k",   "kb",  "ki",
                                        "kib", "m",   "mb",   "mi",    "mib", "g",   "gb",
                                        "gi",  "gib", "t",    "tb",    "ti",  "tib", nullptr};
    static const double scales[] = {1, 0x1p10, 0x1p20, 0x1p30, 0x1p40};

    return parse_quantity(text, units, 4, scales, bytes);
}

bool ucsprof_text_to_ns(ucsprof_text_t text, uint64_t *ns)
{
    // clang-format off
    static const char *const units[] = {
        "ns", "nsec", "nsecs", "nanosecond", "nanoseconds",
        "us", "usec", "\302\265s", "microsecond", "microseconds",
        "ms", "msec", "msecs", "millisecond", "milliseconds",
        "s", "sec", "secs", "second", "seconds",
        "m", "min", "mins", "minute", "minutes",
        "h", "hr", "hrs", "hour", "hours", nullptr};
    // clang-format on
    static const double scales[] = {1, 1e3, 1e6, 1e9, 60e9, 3600e9};

    return parse_quantity(text, units, 5, scales, ns);
}

int ucsprof_text_to_flag(ucsprof_text_t word)
{
    static const char *const words[] = {"0",     "1",    "no", "yes", "off",  "on",
                                        "false", "true", "n",  "y",   "none", nullptr};
    int index = ucsprof_text_find(word, words);

    return index < 0 ? -1 : index % 2;
}

bool ucsprof_text_to_bits_with_default(ucsprof_text_t list, const char *const *words,
                                       unsigned default_bits, unsigned *bits)
{
    ucsprof_text_t word;
    bool is_valid = true;

    *bits = 0;
    while (ucsprof_text_next(&list, UCSPROF_SEPARATORS " \t", &word)) {
        int index = ucsprof_text_find(word, words);
        int flag = ucsprof_text_to_flag(word);
        unsigned word_bits = index >= 0 ? 1U << index : flag == 1 ? default_bits : 0;

        *bits |= word_bits;
        is_valid &= word_bits != 0 || flag == 0;
    }
    return is_valid;
}

bool ucsprof_text_to_bits(ucsprof_text_t list, const char *const *words, unsigned *bits)
{
    return ucsprof_text_to_bits_with_default(list, words, 0, bits);
}
