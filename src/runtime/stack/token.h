/* The value of a scope's token. It lets a scope be counted after its frame is gone.
 *
 * An untimed scope's token is its site id. Any other has the id in its low 22 bits, two flags, and
 * bits 8 to 47 of the begin time, which wrap after 31 hours at 2.5 GHz. */
#ifndef UCSPROF_RUNTIME_STACK_TOKEN_H
#define UCSPROF_RUNTIME_STACK_TOKEN_H

#include "runtime/state/process.h"

constexpr uint64_t UCSPROF_TOKEN_PLACEHOLDER = 1U << 22;
constexpr uint64_t UCSPROF_TOKEN_TIMED = 1U << 23;

static_assert(UCSPROF_MAX_IDS <= UCSPROF_TOKEN_PLACEHOLDER);

UCSPROF_HOT ucsprof_scope_t ucsprof_make_token(uint32_t site, uint64_t begin)
{
    return begin >> 8 << 24 | UCSPROF_TOKEN_TIMED | site;
}

UCSPROF_HOT bool ucsprof_token_is_untimed(ucsprof_scope_t token)
{
    return token < UCSPROF_TOKEN_PLACEHOLDER;
}

static inline uint32_t ucsprof_token_get_site(ucsprof_scope_t token)
{
    return (uint32_t)(token % UCSPROF_TOKEN_PLACEHOLDER);
}

/* Returns the ticks from the begin of a timed scope to `now`, to within 256. */
static inline uint64_t ucsprof_token_get_age(ucsprof_scope_t token, uint64_t now)
{
    return ((now >> 8 << 24) - (token >> 24 << 24)) >> 16;
}

#endif
