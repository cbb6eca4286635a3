/* Times the engine alone, on the best device. Prints "name<TAB>generations/s<TAB>cell updates/s".
 * Arguments choose the cases by name; without any, all run. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/pattern/pattern.h"
#include "server/gpu/engine_parts.h"

#define REPEATS 5
#define CASE_TIME (3 * SECOND)
#define GOSPER_GUN                                                                        \
  "24bo$22bobo$12b2o6b2o12b2o$11bo3bo4b2o12b2o$2o8bo5bo3b2o$2o8bo3bob2o4bobo$10bo5bo7bo$" \
  "11bo3bo$12b2o!"

struct benchmark {
  const char *name;
  struct grid grid;
  uint64_t from, to;   /* the generations that are timed */
  const char *pattern; /* NULL for a soup */
  bool one_at_a_time, gpu_only;
};

static const struct benchmark benchmarks[] = {
    {"soup-4096", {4096, 4096, EDGES_TORUS}, .to = 1000},
    {"soup-16384", {16384, 16384, EDGES_TORUS}, .to = 1000},
    {"soup-5000x3001", {5000, 3001, EDGES_TORUS}, .to = 1000},
    {"dead-4096", {4096, 4096, EDGES_DEAD}, .to = 1000},
    {"single-4096", {4096, 4096, EDGES_TORUS}, .to = 300, .one_at_a_time = true},
    {"single-16384", {16384, 16384, EDGES_TORUS}, .to = 30, .one_at_a_time = true},
    {"gun-16384", {16384, 16384, EDGES_TORUS}, .to = 10000, .pattern = GOSPER_GUN},
    {"settling-4096", {4096, 4096, EDGES_TORUS}, .from = 1000, .to = 10000},
    {"soup-65536", {65536, 65536, EDGES_TORUS}, .to = 64},
    {"soup-131072", {131072, 131072, EDGES_TORUS}, .to = 960, .gpu_only = true},
};

static void require(bool ok, const struct error *error) {
  if (ok) return;
  fprintf(stderr, "%s\n", error->message);
  exit(1);
}

static void populate(struct engine *engine, const struct benchmark *benchmark) {
  struct rect world = grid_rect(benchmark->grid);
  if (!benchmark->pattern) {
    engine_seed(engine, &(struct soup){.seed = 1, .density = SOUP_FULL_DENSITY / 2}, world);
    return;
  }
  struct pattern pattern;
  struct error error;
  require(pattern_read((const uint8_t *)benchmark->pattern, strlen(benchmark->pattern), 0, &pattern,
                       &error),
          &error);
  engine_clear(engine, world);
  engine_write(engine, &pattern.chunks[0].cells, world.width / 2, world.height / 2, WRITE_OVER);
  pattern_free(&pattern);
}

static void step(struct engine *engine, uint64_t from, uint64_t to, bool one_at_a_time) {
  while (from < to) from += engine_advance(engine, from, one_at_a_time ? 1 : to - from, SECOND);
}

/* What any world that runs for a while gets: the fastest kernel for this device. */
static void let_tuner_finish(struct engine *engine, const struct benchmark *benchmark) {
  const struct tuner *tuner = &engine->stepper.tuner;
  while (!tuner->decided && !benchmark->pattern && !engine_lost(engine)) {
    populate(engine, benchmark);
    step(engine, 0, 960, false);
  }
}

static void measure(struct engine *engine, const struct rule *rule,
                    const struct benchmark *benchmark) {
  struct error error;
  if (!engine_configure(engine, benchmark->grid, rule, false, (struct reporter){0}, &error)) {
    fprintf(stderr, "%s skipped: %s\n", benchmark->name, error.message);
    return;
  }
  let_tuner_finish(engine, benchmark);
  int64_t best = INT64_MAX, spent = 0;
  for (int repeat = 0; repeat < REPEATS && spent < CASE_TIME; repeat++) {
    populate(engine, benchmark);
    engine_prepare(engine, benchmark->to);
    step(engine, 0, benchmark->from, false);
    gpu_wait();
    int64_t started = clock_now();
    step(engine, benchmark->from, benchmark->to, benchmark->one_at_a_time);
    int64_t time = clock_now() - started;
    best = MIN(best, time);
    spent += time;
  }
  require(!engine_lost(engine), &(struct error){"the device was lost"});
  double rate = (double)(benchmark->to - benchmark->from) * SECOND / (double)best;
  printf("%s\t%.0f\t%.4g\n", benchmark->name, rate,
         rate * (double)(benchmark->grid.width * benchmark->grid.height));
  fflush(stdout);
}

int main(int argc, char **argv) {
  device_prepare_process();
  struct error error;
  struct rule rule;
  struct rule_extras extras;
  require(rule_parse("B3/S23", &rule, &extras, &error), &error);
  struct engine *engine = engine_create(NULL, &error);
  require(engine != NULL, &error);
  printf("%s\tgenerations/s\tcell updates/s\n", engine_device(engine)->name);
  for (size_t i = 0; i < COUNT_OF(benchmarks); i++) {
    bool chosen = argc == 1 && !(benchmarks[i].gpu_only && engine_device(engine)->software);
    for (int at = 1; at < argc; at++) chosen |= strcmp(argv[at], benchmarks[i].name) == 0;
    if (chosen) measure(engine, &rule, &benchmarks[i]);
  }
  engine_destroy(engine);
  return 0;
}
