/* Gives each request one number across threads, for a caller that replays one thread at a time. */
#ifndef UCSPROF_ANALYSIS_REQUEST_NUMBERS_H
#define UCSPROF_ANALYSIS_REQUEST_NUMBERS_H

#include "model/replay.h"

typedef struct request_numbers request_numbers_t;

request_numbers_t *request_numbers_new(const profile_t *profile);
void request_numbers_free(request_numbers_t *numbers);

G_DEFINE_AUTOPTR_CLEANUP_FUNC(request_numbers_t, request_numbers_free)

/* Prepares for a replay of `context` with `options`, whose `to` and `pinned` must be equal in all
 * calls. The first context of each process causes a pass over all logs of that process. */
void request_numbers_start_context(request_numbers_t *numbers, const thread_context_t *context,
                                   const replay_options_t *options);

/* Returns the number of the replay's next request event; 0 after an error. */
uint64_t request_numbers_read_next(request_numbers_t *numbers);

/* The failure of the temporary file, or nullptr. */
const GError *request_numbers_get_error(const request_numbers_t *numbers);

#endif
