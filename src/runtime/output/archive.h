/* Moves the files of an earlier run out of the way, and bounds how many are kept. For the output
 * run.prof, the Nth crash becomes run.died-N.prof with run.died-N.trigger-K.prof, and the trigger
 * files of a run that exited become run.previous-N.trigger-K.prof. Each function prints one line
 * if it moves a file. */
#ifndef UCSPROF_RUNTIME_OUTPUT_ARCHIVE_H
#define UCSPROF_RUNTIME_OUTPUT_ARCHIVE_H

#pragma GCC visibility push(hidden)

/* Moves the dead process's profile at `output_path`, and its trigger files. Returns 0 or a negative
 * errno. */
int ucsprof_archive_crash(const char *output_path);

/* Moves the trigger files of `output_path`, if there are any. */
void ucsprof_archive_triggers(const char *output_path);

/* Removes the profile at `output_path` with its live file and trigger files, and prints nothing. */
void ucsprof_archive_remove_run(const char *output_path);

#pragma GCC visibility pop

#endif
