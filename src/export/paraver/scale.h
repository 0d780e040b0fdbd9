/* Paraver's values are signed 64-bit integers, so an event type with fractions is scaled by a power
 * of ten. */
#ifndef UCSPROF_EXPORT_PARAVER_SCALE_H
#define UCSPROF_EXPORT_PARAVER_SCALE_H

#include "timeline/model.h"

/* Starts as all zero. */
typedef struct {
    bool has_floating;
    double max_magnitude;
    int decimal_count; /* that its numbers need */
    /* 10^decimal_count, and 10^exponent; each is 0 until it is needed. The smallest and largest
     * doubles need powers that only a long double holds. */
    long double decimal_factor;
    long double factor;
} scale_t;

/* Every finite number of the type must be added before the first is converted. */
void scale_add_number(scale_t *scale, scalar_t number);

/* Values are the numbers times 10^exponent. */
int scale_get_exponent(const scale_t *scale);

/* Returns the value for `number`. Sets *is_exact to false if `number` is an integer that the value
 * only approximates. */
int64_t scale_convert(scale_t *scale, scalar_t number, bool *is_exact);

#endif
