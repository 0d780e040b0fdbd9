/* Comparing and subtracting the model's numbers, which are mostly unsigned. */
#ifndef UCSPROF_MODEL_NUMBERS_H
#define UCSPROF_MODEL_NUMBERS_H

#include <stdint.h>

/* Three-way comparison: -1, 0 or 1. `ORDER(a, b) ?: ORDER(c, d)` compares by two keys. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

static inline uint64_t subtract_saturating(uint64_t from, uint64_t amount)
{
    return from > amount ? from - amount : 0;
}

#endif
