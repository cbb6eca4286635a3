/* The columns that a pass steps, cut so that the device's lanes finish together. */
#ifndef GLIDERCAST_PLAN_H
#define GLIDERCAST_PLAN_H

#include "server/gpu/activity.h"
#include "server/gpu/shape.h"

/* Zeroed, it is empty. */
struct plan {
  uint64_t version; /* of the activity that it was made for */
  struct buffer columns;
  size_t count;
  int64_t column_cost; /* cell updates in the tallest column, counting the rows around it */
  struct scratch list;
};

/* Does nothing if the plan is already that of this activity. */
void plan_update(struct plan *plan, const struct gpu *gpu, const struct field *field,
                 const struct activity *activity, struct shape shape, const struct rule *rule);
void plan_free(struct plan *plan);

#endif
