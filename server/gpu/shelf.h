/* One-generation kernels that are not in use: one compiled ahead of a change, so that the world
 * need not stop for it, and those lately replaced, which an undo would want again. */
#ifndef GLIDERCAST_SHELF_H
#define GLIDERCAST_SHELF_H

#include "server/gpu/kernel.h"

#define SHELF_SIZE 4

struct shelved {
  struct kernel kernel;
  char rule[RULE_NAME_MAX]; /* empty for a free place */
  struct grid grid;
};

/* Zeroed, it is empty. */
struct shelf {
  struct shelved places[SHELF_SIZE], coming;
  size_t oldest;
  struct kernel_job *job; /* for `coming` */
};

/* Whether shelf_take() would not have to compile. If not, sees to that in the background. */
bool shelf_request(struct shelf *shelf, const struct gpu *gpu, const struct rule *rule,
                   struct grid grid);
/* As kernel_compile(). */
struct kernel shelf_take(struct shelf *shelf, const struct gpu *gpu, const struct rule *rule,
                         struct grid grid, struct error *error);
/* Takes `kernel`. */
void shelf_put(struct shelf *shelf, const struct gpu *gpu, struct kernel kernel, const char *rule,
               struct grid grid);
void shelf_free(struct shelf *shelf, const struct gpu *gpu);

#endif
