/* A random soup. Whether a cell lives depends on these fields and on its Golly
 * coordinates alone (a patch also on the world's size), in integer arithmetic.
 * Journals store soups, so shaders/seed.comp is part of the stored format. */
#ifndef GLIDERCAST_SOUP_H
#define GLIDERCAST_SOUP_H

#include <stdint.h>

#define SOUP_FULL_DENSITY 65536

enum soup_style { SOUP_UNIFORM, SOUP_CLOUDS, SOUP_PATCH };

/* Bits: left-right and top-bottom, about the world's middle. */
enum soup_mirror { MIRROR_NONE, MIRROR_X, MIRROR_Y, MIRROR_XY };

struct soup {
  uint64_t seed;
  uint32_t density; /* 0 to SOUP_FULL_DENSITY */
  enum soup_style style;
  enum soup_mirror mirror;
};

#endif
