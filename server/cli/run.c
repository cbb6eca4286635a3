#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/clock.h"
#include "server/cli/actions.h"
#include "server/world/batch.h"

static bool is_standard_output(const char *path) { return path && strcmp(path, "-") == 0; }

/* Opened before the run, so that a bad path costs no time, but emptied only after it. */
static bool open_output(const char *path, int *fd, struct error *error) {
  if (!path) return true;
  *fd = is_standard_output(path) ? dup(STDOUT_FILENO) : open(path, O_WRONLY | O_CREAT, 0666);
  return *fd >= 0 || fail(error, "cannot write to %s: %m", path);
}

static bool write_output(struct batch *batch, const char *path, int fd, struct error *error) {
  if (!path) return true;
  struct stat file;
  if (!is_standard_output(path) && !fstat(fd, &file) && S_ISREG(file.st_mode) && ftruncate(fd, 0))
    return fail(error, "cannot write to %s: %m", path);
  const char *suffix = strrchr(path, '.');
  return batch_write(batch, fd, suffix && strcmp(suffix, ".gz") == 0, error) ||
         fail(error, "%s: %s", path, error->message);
}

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
    fprintf(is_standard_output(options->out) ? stderr : stdout,
            "Generation %" PRIu64 ", population %" PRIu64
            "\n%.3f s, %.3g billion cell updates a second, on %s%s\n",
            batch->generation, summary.population, summary.seconds, rate / 1e9, device->name,
            device->software ? " (software, not a GPU)" : "");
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

static bool step_and_report(const struct options *options, struct batch *batch, int fd,
                            int64_t launched, struct error *error) {
  if (options->generations > MAX_INTEGER - batch->generation)
    return fail(error, "that would pass generation %" PRId64 ", the last", MAX_INTEGER);
  engine_prepare(batch->board.engine, options->generations);
  int64_t began = clock_now();
  if (!batch_step(batch, options->generations, error)) return false;
  int64_t stepping = clock_now() - began;
  struct summary summary = {.population = engine_population(batch->board.engine),
                            .seconds = (double)stepping / SECOND};
  if (!write_output(batch, options->out, fd, error)) return false;
  summary.setup_seconds = (double)(clock_now() - launched - stepping) / SECOND;
  print_summary(options, batch, summary);
  return true;
}

bool action_run(const struct options *options, struct error *error) {
  int64_t launched = clock_now();
  struct command *start = options_start_command(options, error);
  if (!start) return false;
  struct batch batch;
  bool good = batch_open(&batch, options->device, start, error);
  command_free(start);
  int fd = -1;
  good = good && open_output(options->out, &fd, error) &&
         step_and_report(options, &batch, fd, launched, error);
  if (fd >= 0 && close(fd) && good) good = fail(error, "cannot write to %s: %m", options->out);
  batch_close(&batch);
  return good;
}
