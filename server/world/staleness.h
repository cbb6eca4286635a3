/* Tells when a world has gone stale, from its population alone. Oscillators and circling gliders
 * leave that periodic, while anything chaotic moves it by about its square root. */
#ifndef GLIDERCAST_STALENESS_H
#define GLIDERCAST_STALENESS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Generations between samples: a multiple of the common periods. */
#define STALENESS_INTERVAL 120
#define STALENESS_SAMPLES 64

/* Zeroed is a world that nothing is known of. */
struct staleness {
  uint64_t populations[STALENESS_SAMPLES]; /* newest first */
  size_t count;
};

/* Takes the next sample, and returns whether the world is stale. */
bool staleness_sample(struct staleness *staleness, uint64_t population);

#endif
