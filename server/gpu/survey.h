/* Looks through blocks on the device, and brings back a few numbers for each. */
#ifndef GLIDERCAST_SURVEY_H
#define GLIDERCAST_SURVEY_H

#include "server/gpu/blocks.h"

/* The values of TEST in shaders/survey.comp. */
enum survey_test { SURVEY_ALIVE, SURVEY_ALIVE_IN_EITHER, SURVEY_CHANGED };

/* Holds the last results, and scratch space. Zeroed, it is ready. */
struct survey {
  size_t count, done;
  bool under_way; /* clear it to abandon a survey whose cells have changed */
  enum survey_test test;
  int64_t time; /* that it has taken */
  struct buffer blocks, findings;
  struct scratch list, results;
};

/* survey_run() does this when needed. */
struct program survey_compile(struct gpu *gpu, const struct field *field, enum survey_test test);

/* False if a huge world needs more time than until `deadline`: the next call carries on. */
bool survey_run(struct survey *survey, struct gpu *gpu, const struct field *field,
                const struct blocks *blocks, enum survey_test test, int64_t deadline);
void survey_free(struct survey *survey);

/* The bounds of the cells that passed in the index-th block; empty if none did. */
struct rect survey_bounds(const struct survey *survey, size_t index);
/* After SURVEY_ALIVE: how many cells passed in all. */
uint64_t survey_total(const struct survey *survey);

#endif
