/* The ELF files that are mapped into the process, which the tools need to unwind a stack. They are
 * found without the dynamic loader's lock, which a stalled thread may hold, and which a child would
 * inherit locked. */
#ifndef UCSPROF_RUNTIME_STALLS_MODULES_H
#define UCSPROF_RUNTIME_STALLS_MODULES_H

#include "runtime/stalls/slots.h"

#pragma GCC visibility push(hidden)

constexpr unsigned UCSPROF_MAX_MODULES = 2048;

typedef struct {
    uint64_t start;
    uint64_t end;
    uint64_t inode;
    uint64_t unwind_index; /* the address of its .eh_frame_hdr, or 0 */
} ucsprof_module_t;

/* Starts zeroed. */
typedef struct {
    uint64_t fingerprint;       /* of the loader's list at the last scan */
    uint64_t next_refresh_time; /* in ticks */
    uint32_t count;
    bool is_preloaded; /* `modules` have no MODULE entries */
    ucsprof_slot_pool_t slots;
    ucsprof_slot_writer_t writer;
    ucsprof_module_t modules[UCSPROF_MAX_MODULES]; /* by INDEX */
} ucsprof_module_table_t;

/* Fills the empty `table` for ucsprof_module_table_find(), without using the live file. */
void ucsprof_module_table_preload(ucsprof_module_table_t *table);

/* Writes a MODULE entry for each file that has been loaded since the last call. Returns the number
 * of entries so far. */
uint32_t ucsprof_module_table_refresh(ucsprof_module_table_t *table);

/* False while another refresh would take more than a small share of the time since the last. */
bool ucsprof_module_table_is_refresh_due(const ucsprof_module_table_t *table);

/* Returns the latest module that contains `address`, or nullptr. */
const ucsprof_module_t *ucsprof_module_table_find(const ucsprof_module_table_t *table,
                                                  uint64_t address);

/* True if `address` lay in another module when the table had `earlier_count` entries. */
bool ucsprof_module_table_was_replaced(const ucsprof_module_table_t *table, uint32_t earlier_count,
                                       uint64_t address);

#pragma GCC visibility pop

#endif
