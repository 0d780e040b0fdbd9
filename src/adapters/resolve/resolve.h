/* Fills the table of sites from the symbol library. Each adapter that links this directory has a
 * table and a copy of that library of its own. Safe across fork. */
#ifndef UCSPROF_ADAPTERS_RESOLVE_RESOLVE_H
#define UCSPROF_ADAPTERS_RESOLVE_RESOLVE_H

#include "adapters/resolve/table.h"
#include "adapters/symbols/symbols.h"

/* Loads the symbol library, once. Returns nullptr, or the cause of a failure. */
const char *resolve_load(void);

/* Returns the site for SYMBOLS_DESCRIBE. It is nullptr for a call that the profiler itself caused,
 * and unless resolve_load() has succeeded. Safe in signal handlers. */
ucsprof_site_t *resolve_request(symbols_op_t op, void *address);

/* What a program calls: the fields that its sites have at every caller. */
typedef struct {
    const char *name;
    const char *domain;
    ucsprof_kind_t kind;
    uint16_t id;               /* unique among the adapter's callees, and not 0 */
    bool has_location_in_name; /* a site is named like "name file.c:12" */
} callee_t;

static inline uintptr_t resolve_make_call_key(const callee_t *callee, void *return_address)
{
    return (uintptr_t)return_address ^ (uintptr_t)callee->id << (8 * sizeof(uintptr_t) - 16);
}

ucsprof_site_t *resolve_call_site_slow(const callee_t *callee, void *return_address);

/* Returns the site, never nullptr, with the file, line and function of the call of `callee` that
 * returns to `return_address`. Without a line table, or without the symbol library, the file is the
 * module and offset. Loads the library at its first call, so it is not for signal handlers. */
static inline ucsprof_site_t *resolve_call_site(const callee_t *callee, void *return_address)
{
    return table_find(resolve_make_call_key(callee, return_address))
               ?: resolve_call_site_slow(callee, return_address);
}

#endif
