#include "server/gpu/plan.h"

#include <stdlib.h>

#define SHORTEST_COLUMN 8

/* Short columns waste the `extra_rows` that each must also step; tall ones leave lanes idle. */
static int32_t best_height(const struct column *runs, size_t count, int64_t lanes,
                           int64_t extra_rows, int64_t limit) {
  int64_t best_time = INT64_MAX;
  int32_t best = SHORTEST_COLUMN;
  for (int32_t height = (int32_t)limit; height >= SHORTEST_COLUMN;) {
    int64_t columns = 0;
    int32_t tallest = 0, rows = 0, parts = 0;
    for (size_t i = 0; i < count; i++) {
      if (runs[i].rows != rows) {
        rows = runs[i].rows;
        parts = (rows + height - 1) / height;
        tallest = MAX(tallest, (rows + parts - 1) / parts);
      }
      columns += parts;
    }
    int64_t time = divide_up(columns, lanes) * (tallest + extra_rows);
    if (time < best_time) {
      best_time = time;
      best = height;
    }
    /* With few columns, one part more or less decides whether the last round is full. */
    height = tallest - tallest / (columns < 16 * lanes ? 64 : 8) - 1;
  }
  return best;
}

/* In reading order: neighbouring lanes touch neighbouring memory, and cores share few rows. */
static int compare_columns(const void *a, const void *b) {
  const struct column *left = a, *right = b;
  return left->top != right->top ? left->top - right->top : left->word - right->word;
}

void plan_update(struct plan *plan, const struct gpu *gpu, const struct field *field,
                 const struct activity *activity, struct shape shape, const struct rule *rule) {
  if (plan->version == activity->version) return;
  plan->version = activity->version;
  int64_t extra_rows = INT64_C(2) * shape.depth * rule->range;
  struct buffer cover = {0};
  blocks_cover(&activity->awake, field, shape.words, extra_rows, &cover);
  const struct column *runs = (const struct column *)cover.data;
  size_t run_count = cover.size / sizeof *runs;
  /* Each band is a dispatch of its own. Starting a column costs about as much as two rows. */
  int64_t lanes = gpu->lanes * (activity->everything ? field->band_count : 1);
  int32_t height = best_height(runs, run_count, lanes, extra_rows + 2, shape_tallest_column(rule));

  plan->columns.size = 0;
  int32_t tallest = 0;
  for (size_t i = 0; i < run_count; i++) {
    int32_t rows = (int32_t)divide_up(runs[i].rows, MAX(divide_up(runs[i].rows, height), 1));
    tallest = MAX(tallest, rows);
    for (int32_t done = 0; done < runs[i].rows; done += rows) {
      struct column part = {runs[i].word, runs[i].top + done, MIN(rows, runs[i].rows - done)};
      buffer_append(&plan->columns, &part, sizeof part);
    }
  }
  buffer_free(&cover);
  plan->count = plan->columns.size / sizeof(struct column);
  plan->column_cost = (tallest + extra_rows) * shape.words * 32 * shape.depth;
  if (!plan->count) return;
  qsort(plan->columns.data, plan->count, sizeof(struct column), compare_columns);
  scratch_upload(&plan->list, plan->columns.data, plan->columns.size);
}

void plan_free(struct plan *plan) {
  buffer_free(&plan->columns);
  scratch_free(&plan->list);
  *plan = (struct plan){0};
}
