#include <inttypes.h>
#include <stdio.h>

#include "common/clock.h"
#include "common/progress.h"
#include "server/cli/actions.h"
#include "server/cli/output.h"

struct summary {
  uint64_t population;
  double seconds, setup_seconds;
};

static void print_summary(const struct options *options, const struct batch *batch,
                          struct summary summary) {
  const struct shape *shape = &batch->board.shape;
  const struct device_info *device = engine_device(batch->board.engine);
  double updates =
      (double)shape->grid.width * (double)shape->grid.height * (double)options->generations;
  double rate = updates > 0 ? updates / summary.seconds : 0;
  if (!options->json) {
    FILE *out = output_is_standard(options->out) ? stderr : stdout;
    fprintf(out, "Generation %" PRIu64 ", population %" PRIu64, batch->generation,
            summary.population);
    if (!options->pattern) fprintf(out, ", from seed %" PRIu64, shape->soup.seed);
    fprintf(out, "\n%.3f s, %.3g billion cell updates a second, on %s%s\n", summary.seconds,
            rate / 1e9, device->name, device->software ? " (software, not a GPU)" : "");
    return;
  }
  json_t *object =
      json_pack("{sI sI sf sf sf ss sI sI ss ss sI}", "generation", (json_int_t)batch->generation,
                "population", (json_int_t)summary.population, "seconds", summary.seconds,
                "setup_seconds", summary.setup_seconds, "cell_updates_per_second", rate, "device",
                device->name, "width", (json_int_t)shape->grid.width, "height",
                (json_int_t)shape->grid.height, "rule", shape->rule.name, "edges",
                edges_name(shape->grid.edges), "seed", (json_int_t)shape->soup.seed);
  if (options->pattern) json_object_del(object, "seed");
  json_dumpf(object, stdout, JSON_COMPACT | JSON_REAL_PRECISION(9));
  putchar('\n');
  json_decref(object);
}

static bool step_and_report(const struct options *options, struct batch *batch, int64_t launched,
                            struct error *error) {
  if (options->generations > MAX_INTEGER - batch->generation)
    return fail(error, "that would pass generation %" PRId64 ", the last", MAX_INTEGER);
  struct ticker *ticker = ticker_start("Compiling the rule");
  engine_prepare(batch->board.engine, options->generations);
  ticker_stop(ticker);
  int64_t began = clock_now();
  if (!batch_step(batch, options->generations, error)) return false;
  int64_t stepping = clock_now() - began;
  struct summary summary = {.population = engine_population(batch->board.engine),
                            .seconds = (double)stepping / SECOND};
  if (options->out && !output_write(options->out, batch, error)) return false;
  summary.setup_seconds = (double)(clock_now() - launched - stepping) / SECOND;
  print_summary(options, batch, summary);
  return fflush(stdout) == 0 || fail(error, "cannot write to standard output: %m");
}

bool action_run(const struct options *options, struct error *error) {
  int64_t launched = clock_now();
  if (options->out && !output_check(options->out, error)) return false;
  struct command *start = options_start_command(options, error);
  if (!start) return false;
  struct batch batch;
  bool good = batch_open(&batch, options->device, start, error);
  command_free(start);
  good = good && step_and_report(options, &batch, launched, error);
  batch_close(&batch);
  return good;
}
