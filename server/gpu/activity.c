#include "server/gpu/activity.h"

#include <string.h>

#include "common/clock.h"

#define MIN_REACH INT64_C(32)
#define MAX_REACH INT64_C(2048)
/* While everything is awake, stepping gets this many times as long as surveying. */
#define BUSY_STEP_RATIO 64
/* A guess, until a survey has been timed. */
#define FIRST_SURVEY_CELLS_PER_NANOSECOND 64

void activity_free(struct activity *activity) {
  blocks_free(&activity->awake);
  blocks_free(&activity->touched);
  survey_free(&activity->survey);
}

static int64_t expected_survey_time(const struct field *field) {
  return field->grid.width * field->grid.height * field->planes /
             FIRST_SURVEY_CELLS_PER_NANOSECOND +
         MILLISECOND / 20;
}

void activity_reset(struct activity *activity, const struct field *field) {
  activity_free(activity);
  *activity = (struct activity){.awake = blocks_create(field),
                                .touched = blocks_create(field),
                                .version = activity->version + 1,
                                .disturbed = true,
                                .reach = 2 * MIN_REACH};
}

void activity_disturb(struct activity *activity, const struct field *field, struct rect area) {
  blocks_add(&activity->touched, field, area);
  activity->disturbed = true;
  activity->survey.under_way = false;
  activity->last_depth = 0;
}

void activity_wake_all(struct activity *activity, const struct field *field) {
  activity->step_time = 0;
  if (activity->everything) return;
  blocks_add(&activity->awake, field, grid_rect(field->grid));
  blocks_merge(&activity->touched, &activity->awake);
  activity->everything = true;
  activity->version++;
}

static bool mostly_awake(const struct blocks *awake) {
  int64_t count = 0;
  for (size_t i = 0; i < bitmap_bytes(&awake->bits) / sizeof(uint32_t); i++)
    count += __builtin_popcount(awake->bits.words[i]);
  /* Scattered blocks cost more each, for the rows around them and for the surveys. */
  return count * 10 > awake->bits.width * awake->bits.height * 7;
}

/* Looks further ahead when surveys take much of the time, and less far when they take little. */
static void adapt_reach(struct activity *activity) {
  if (activity->survey_time * 3 > activity->step_time)
    activity->reach = MIN(activity->reach * 2, MAX_REACH);
  else if (activity->survey_time * 12 < activity->step_time)
    activity->reach = MAX(activity->reach / 2, MIN_REACH);
}

static bool has_run_out(const struct activity *activity, int64_t travel) {
  return !activity->everything && activity->reach_left < travel;
}

static bool survey(struct activity *activity, struct gpu *gpu, const struct field *field,
                   enum survey_test test, int64_t travel, int64_t deadline) {
  bool changes = test == SURVEY_CHANGED;
  if (!survey_run(&activity->survey, gpu, field, changes ? &activity->awake : &activity->touched,
                  test, deadline))
    return false;
  if (changes && has_run_out(activity, travel)) adapt_reach(activity);
  int64_t started = clock_now();
  int64_t reach = activity->reach_left = divide_up(activity->reach, travel) * travel;
  blocks_clear(&activity->awake);
  if (!changes) blocks_clear(&activity->touched);
  for (size_t i = 0; i < activity->survey.count; i++) {
    struct rect found = survey_bounds(&activity->survey, i);
    if (rect_is_empty(found)) continue;
    blocks_add(&activity->awake, field,
               (struct rect){found.x - reach, found.y - reach, found.width + 2 * reach,
                             found.height + 2 * reach});
  }
  blocks_merge(&activity->touched, &activity->awake);
  activity->version++;
  activity->everything = false;
  activity->step_time = 0;
  activity->survey_time = activity->survey.time + clock_now() - started;
  if (mostly_awake(&activity->awake)) activity_wake_all(activity, field);
  return true;
}

bool activity_is_current(const struct activity *activity, const struct field *field,
                         const struct rule *rule, unsigned depth) {
  if (activity->everything) {
    int64_t cost = activity->survey_time ? activity->survey_time : expected_survey_time(field);
    return activity->step_time < BUSY_STEP_RATIO * cost;
  }
  return !activity->disturbed && (!activity->valid_depth || activity->valid_depth == depth) &&
         !has_run_out(activity, (int64_t)depth * rule->range);
}

bool activity_update(struct activity *activity, struct gpu *gpu, const struct field *field,
                     const struct rule *rule, unsigned depth, int64_t deadline) {
  int64_t travel = (int64_t)depth * rule->range;
  /* B0 rules alternate between two tables, so an odd pass differs from the one before it. */
  bool alternates = depth % 2 && memcmp(rule->table[0], rule->table[1], sizeof rule->table[0]) != 0;
  bool repeats = activity->last_depth == depth && !alternates;
  enum survey_test test = repeats ? SURVEY_CHANGED : SURVEY_ALIVE_IN_EITHER;
  if (!repeats && !rule_keeps_empty(rule))
    activity_wake_all(activity, field);
  else if (!survey(activity, gpu, field, test, travel, deadline))
    return false;
  activity->valid_depth = repeats ? depth : 0;
  activity->disturbed = false;
  return true;
}

void activity_after_pass(struct activity *activity, const struct rule *rule, unsigned depth) {
  activity->last_depth = depth;
  activity->reach_left = MAX(activity->reach_left - (int64_t)depth * rule->range, 0);
}
