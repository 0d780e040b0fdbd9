/* Keeps the macros' state words current, so that a site that records nothing makes no call.
 *
 * Some sites must call the library even while they are paused or filtered out, because they end
 * something that began earlier. They are disabled too once nothing of their kind can be open. */
#ifndef UCSPROF_RUNTIME_RECORD_SITE_WORD_H
#define UCSPROF_RUNTIME_RECORD_SITE_WORD_H

#include "runtime/site/sites.h"

#pragma GCC visibility push(hidden)

typedef enum {
    UCSPROF_OPEN_REQUESTS,
    UCSPROF_OPEN_PHASES,
    UCSPROF_OPEN_UNNAMED_SCOPES,
    UCSPROF_OPEN_SCOPES, /* that are recorded, of any kind: data needs one */
    UCSPROF_OPEN_KIND_COUNT
} ucsprof_open_kind_t;

/* Returns the state of `site`, or 0 if its record can be skipped. Updates *word accordingly, unless
 * `word` is nullptr. */
uint64_t ucsprof_refresh_site(uint64_t *word, ucsprof_site_t *site);

/* The same for a site that begins a scope. Its kind does not tell it from a SCOPE_END. */
uint64_t ucsprof_refresh_scope_site(uint64_t *word, ucsprof_site_t *site);

/* The same for the macros. */
void ucsprof_refresh_word(uint64_t *word, ucsprof_site_t *site);

/* Updates the `word` of the UCS_PROFILE_VOLUME at `location`, which is never registered. */
void ucsprof_refresh_volume(uint64_t *word, const ucsprof_site_t *location);

/* Updates the `word` of a macro with a run-time name. It disables the macro if no name would be
 * recorded at `location`. */
void ucsprof_refresh_location(uint64_t *word, const ucsprof_site_t *location, int begins_scope);

/* Call it before something of `kind` begins on the slow path, as each thread's first one does. */
void ucsprof_note_open(ucsprof_open_kind_t kind);

/* True if nothing of `kind` has ever begun. Every site's state is computed again when that changes.
 */
bool ucsprof_has_never_opened(ucsprof_open_kind_t kind);

/* True if sites of `kind` have been disabled, so that an end may have no begin. */
bool ucsprof_has_skipped(ucsprof_open_kind_t kind);

#pragma GCC visibility pop

#endif
