/* One value in a table. */
#ifndef UCSPROF_REPORT_CELL_H
#define UCSPROF_REPORT_CELL_H

#include <stdint.h>

/* Text that is escaped once, however many rows show it. */
typedef struct {
    char *raw;
    char *escaped; /* followed by LABEL_PADDING readable bytes */
    uint32_t size;
    uint32_t width; /* on a terminal */
} label_t;

constexpr int LABEL_PADDING = 32;

typedef enum : uint16_t {
    CELL_EMPTY,
    CELL_NUMBER,
    CELL_SIGNED,
    CELL_DOUBLE,
    CELL_FLAG,
    CELL_LABEL,
    CELL_TEXT
} cell_type_t;

/* Style flags, which only the text format shows. */
enum {
    CELL_ESTIMATE = 1,
    CELL_AT_LEAST = 2,
    CELL_BAD = 4,
    CELL_GOOD = 8,
    CELL_FAINT = 16
};

typedef struct {
    union {
        uint64_t number;
        int64_t integer;
        double real;
        const label_t *label;
        const char *text; /* must stay valid until table_add_row() returns */
    };
    cell_type_t type;
    uint16_t style;
    uint32_t indent; /* of text, in levels */
} cell_t;

/* GCC builds a compound literal in two stores and copies it in one load, which stalls. */
static inline cell_t cell_create(cell_type_t type, uint64_t number)
{
    cell_t cell;

    cell.number = number;
    cell.type = type;
    cell.style = 0;
    cell.indent = 0;
    return cell;
}

static inline cell_t cell_empty(void)
{
    return cell_create(CELL_EMPTY, 0);
}

static inline cell_t cell_number(uint64_t number)
{
    return cell_create(CELL_NUMBER, number);
}

static inline cell_t cell_number_if(bool is_known, uint64_t number)
{
    return cell_create(is_known ? CELL_NUMBER : CELL_EMPTY, is_known ? number : 0);
}

static inline cell_t cell_signed(int64_t integer)
{
    return cell_create(CELL_SIGNED, (uint64_t)integer);
}

static inline cell_t cell_double(double real)
{
    cell_t cell = cell_create(CELL_DOUBLE, 0);

    cell.real = real;
    return cell;
}

static inline cell_t cell_flag(bool flag)
{
    return cell_create(CELL_FLAG, flag);
}

/* In cell_text() and cell_label(), nullptr gives an empty cell. */
static inline cell_t cell_text(const char *text)
{
    cell_t cell = cell_create(text != nullptr ? CELL_TEXT : CELL_EMPTY, 0);

    cell.text = text;
    return cell;
}

static inline cell_t cell_label(const label_t *label)
{
    cell_t cell = cell_create(label != nullptr ? CELL_LABEL : CELL_EMPTY, 0);

    cell.label = label;
    return cell;
}

static inline cell_t cell_with_style(cell_t cell, unsigned style)
{
    cell.style |= style;
    return cell;
}

static inline cell_t cell_indented(cell_t cell, uint32_t levels)
{
    cell.indent = levels;
    return cell;
}

#endif
