/* The shape of a world, and rectangles in it.
 *
 * Users see Golly's coordinates, in which the top-left cell is
 * (-floor(width/2), -floor(height/2)). Inside the server, "grid coordinates"
 * put that cell at (0, 0). */
#ifndef GLIDERCAST_GRID_H
#define GLIDERCAST_GRID_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/param.h>

#define GRID_MAX_SIDE (INT64_C(1) << 21)

enum edges { EDGES_TORUS, EDGES_DEAD };

struct grid {
  int64_t width, height;
  enum edges edges;
};

struct rect {
  int64_t x, y, width, height;
};

static inline const char *edges_name(enum edges edges) {
  return edges == EDGES_TORUS ? "torus" : "dead";
}

static inline struct rect grid_rect(struct grid grid) {
  return (struct rect){0, 0, grid.width, grid.height};
}

static inline bool rect_is_empty(struct rect rect) { return rect.width <= 0 || rect.height <= 0; }

static inline struct rect rect_intersect(struct rect a, struct rect b) {
  int64_t x = MAX(a.x, b.x), y = MAX(a.y, b.y);
  return (struct rect){x, y, MIN(a.x + a.width, b.x + b.width) - x,
                       MIN(a.y + a.height, b.y + b.height) - y};
}

/* The smallest rectangle that holds both; an empty one adds nothing. */
static inline struct rect rect_union(struct rect a, struct rect b) {
  if (rect_is_empty(a)) return b;
  if (rect_is_empty(b)) return a;
  int64_t x = MIN(a.x, b.x), y = MIN(a.y, b.y);
  return (struct rect){x, y, MAX(a.x + a.width, b.x + b.width) - x,
                       MAX(a.y + a.height, b.y + b.height) - y};
}

/* For value >= 0. */
static inline int64_t divide_up(int64_t value, int64_t by) { return (value + by - 1) / by; }

/* In [0, size), for negative values too. */
static inline int64_t wrap(int64_t value, int64_t size) { return (value % size + size) % size; }

#endif
