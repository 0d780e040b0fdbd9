/* Corrects the clocks of different hosts, so that no logged message arrives before it was sent. */
#ifndef UCSPROF_READER_CLOCK_CORRECTION_H
#define UCSPROF_READER_CLOCK_CORRECTION_H

#include "model/profile.h"

/* `profile` is complete and aligned by real time. Changes the timebases and all times of the model,
 * and sets profile->clock_correction. */
void correct_clocks(profile_t *profile);

#endif
