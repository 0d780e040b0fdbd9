/* A filtered-out scope loses its placeholder after some calls without data. If a data macro further
 * down in its function runs only after that, it may lie in the scope, which then gets a placeholder
 * for good. Functions share an entry by a hash, which only costs speed. All of this is lock-free.
 */
#ifndef UCSPROF_RUNTIME_SITE_LATE_DATA_H
#define UCSPROF_RUNTIME_SITE_LATE_DATA_H

#include <stdint.h>
#include <ucsprof/api.h>

#pragma GCC visibility push(hidden)

/* Notes that `scope` has lost its placeholder in `generation`. */
void ucsprof_late_data_note_empty_scope(const ucsprof_site_t *scope, uint32_t generation);

/* Notes the first record in `generation` of the volume, argument or phase at `location`. If that
 * makes ucsprof_late_data_may_lie_in() true for more scopes, it invalidates all sites. */
void ucsprof_late_data_note_record(const ucsprof_site_t *location, uint32_t generation);

bool ucsprof_late_data_may_lie_in(const ucsprof_site_t *scope);

#pragma GCC visibility pop

#endif
