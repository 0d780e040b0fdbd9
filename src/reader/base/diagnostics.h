/* Collects the problems and notes of a profile, and forwards progress to the caller. */
#ifndef UCSPROF_READER_BASE_DIAGNOSTICS_H
#define UCSPROF_READER_BASE_DIAGNOSTICS_H

#include "model/profile.h"

typedef struct {
    GPtrArray *problems;
    GPtrArray *notes;
    profile_progress_t *progress; /* or nullptr */
    void *progress_data;
    uint64_t log_bytes;      /* of all processes: the total for a replay's progress */
    uint64_t replayed_bytes; /* starts again after it reaches log_bytes */
} diagnostics_t;

void diagnostics_init(diagnostics_t *diagnostics, const profile_options_t *options);
void diagnostics_clear(diagnostics_t *diagnostics);

/* Adds the line "`path`: message". A problem means that data is lost; a note means that none is. */
[[gnu::format(printf, 3, 4)]]
void diagnostics_add_problem(diagnostics_t *diagnostics, const char *path, const char *format, ...);
[[gnu::format(printf, 3, 4)]]
void diagnostics_add_note(diagnostics_t *diagnostics, const char *path, const char *format, ...);

void diagnostics_report_progress(const diagnostics_t *diagnostics, const char *task, uint64_t done,
                                 uint64_t total);

/* Reports that a replay has loaded `size` more bytes of log. */
void diagnostics_report_replay_progress(diagnostics_t *diagnostics, uint64_t size);

#endif
