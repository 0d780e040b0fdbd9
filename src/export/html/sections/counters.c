/* The "counters" section: each counter's range and last value. */
#include "analysis/counters.h"
#include "export/html/sections/sections.h"
#include "text/number_format.h"
#include "text/values.h"

constexpr int MAX_ROWS = 2000;

/* As a string, because a JavaScript number holds only 53 bits, and JSON has no infinity or NaN. */
static void put_value(page_data_t *data, const char *key, counter_number_t number)
{
    char text[NUMBER_BUFFER_SIZE + 1];

    *format_scalar(text, scalar_decode(number.type, &number.value, 0)) = '\0';
    data_put_string(data, key, text);
}

void put_counters_section(page_data_t *data)
{
    g_autoptr(counters_t) counters = counters_compute(data->analysis);
    size_t row_count = data_begin_section(data, "counters", counters->rows->len, MAX_ROWS);

    for (size_t i = 0; i < row_count; i++) {
        const counter_row_t *row = counters->rows->pdata[i];

        data_begin_object(data, nullptr);
        data_put_site(data, "site", row->site);
        data_put_number(data, "count", row->count);
        put_value(data, "min", row->min);
        put_value(data, "max", row->max);
        put_value(data, "last", row->last);
        data_end_object(data);
    }
    data_end_array(data);
    notes_add_coverage(data->notes, data->analysis, &counters->coverage);
    data_end_section(data);
}
