/* Parses the values of settings: lists, keywords in any case, patterns, and numbers with units. No
 * function depends on the locale or allocates memory. */
#ifndef UCSPROF_COMMON_TEXT_H
#define UCSPROF_COMMON_TEXT_H

#include <stddef.h>
#include <stdint.h>

/* A string view. `data` need not be terminated. */
typedef struct {
    const char *data;
    size_t size;
} ucsprof_text_t;

/* The separators of list items in every setting. */
#define UCSPROF_SEPARATORS ",;"

/* Returns the empty text if `string` is nullptr. */
ucsprof_text_t ucsprof_text_from_string(const char *string);

ucsprof_text_t ucsprof_text_trim(ucsprof_text_t text);

/* Removes the next non-empty item from *list and stores it, trimmed, in *item. Returns false at the
 * end of the list. */
bool ucsprof_text_next(ucsprof_text_t *list, const char *separators, ucsprof_text_t *item);

/* Splits `text` at its last `separator` and trims both parts. Returns false if it has none. */
bool ucsprof_text_split(ucsprof_text_t text, char separator, ucsprof_text_t *left,
                        ucsprof_text_t *right);

/* Returns the index of `word` in `words`, or -1. `words` is in lower case and ends with nullptr.
 * Ignores case, and `_` matches `-`. */
int ucsprof_text_find(ucsprof_text_t word, const char *const *words);

/* In `pattern`, `*` matches any sequence of bytes and `?` any one byte. Ignores case. */
bool ucsprof_text_matches(ucsprof_text_t pattern, const char *string);

/* Parses a size such as `65536`, `4m`, `4 MiB` or `1.5GB`. Units are powers of 1024. */
bool ucsprof_text_to_bytes(ucsprof_text_t text, uint64_t *bytes);

/* Parses a duration such as `5ms`, `250 us` or `1.5s`. The unit is required. */
bool ucsprof_text_to_ns(ucsprof_text_t text, uint64_t *ns);

/* Returns 1 for `1`, `on`, `yes` and the like, 0 for their opposites, and else -1. */
int ucsprof_text_to_flag(ucsprof_text_t word);

/* Sets bit i of *bits if `list` has words[i]. Returns false if it also has an unknown word. */
bool ucsprof_text_to_bits(ucsprof_text_t list, const char *const *words, unsigned *bits);

/* As ucsprof_text_to_bits(), but a true flag such as `on` sets `default_bits`. */
bool ucsprof_text_to_bits_with_default(ucsprof_text_t list, const char *const *words,
                                       unsigned default_bits, unsigned *bits);

#endif
