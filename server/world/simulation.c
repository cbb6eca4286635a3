#include "server/world/simulation.h"

#include "common/log.h"
#include "server/world/resolve.h"

#define LONGEST_SLEEP SECOND
#define SHORTEST_AUTOMATIC_LIFE (3 * SECOND)

/* At full speed, frames come this often at most, and take one part in so many of the time. */
#define SPRINT_FRAME_INTERVAL (33 * MILLISECOND)
#define SPRINT_FRAME_PARTS 50
/* A step that is over this soon shows only its end, and gets there the sooner. */
#define BRIEF_STEP (120 * MILLISECOND)
/* As at full speed, while a set speed is out of reach. */
#define BEHIND_FRAME_INTERVAL (15 * MILLISECOND)
#define BEHIND_FRAME_PARTS 4

int64_t simulation_spent(struct world *world, enum stage stage, int64_t began) {
  int64_t time = clock_now() - began;
  world->meters.stage_time[stage] += time;
  return time;
}

void simulation_warn(struct world *world, const char *text) {
  log_line("warning: %s", text);
  pthread_mutex_lock(&world->listener_lock);
  if (world->listener.warning) world->listener.warning(world->listener.context, text);
  pthread_mutex_unlock(&world->listener_lock);
}

void simulation_fail(struct world *world, const char *cause) {
  struct error error;
  fail(&error, "the simulation has stopped: %s", cause);
  simulation_warn(world, error.message);
  world->failed = true;
  world->meters.heartbeat = 0;
}

void simulation_ring(struct world *world) {
  pthread_mutex_lock(&world->mailbox.lock);
  world->mailbox.ringing = true;
  pthread_cond_signal(&world->mailbox.rung);
  pthread_mutex_unlock(&world->mailbox.lock);
}

static void sleep_until(struct world *world, int64_t time) {
  struct mailbox *mailbox = &world->mailbox;
  struct timespec until = {time / SECOND, time % SECOND};
  pthread_mutex_lock(&mailbox->lock);
  while (!mailbox->ringing &&
         !pthread_cond_clockwait(&mailbox->rung, &mailbox->lock, CLOCK_MONOTONIC, &until)) {
  }
  pthread_mutex_unlock(&mailbox->lock);
}

/* Queries go to the front of `waiting`, where answer_queries() finds them. */
static void read_mail(struct world *world) {
  struct mailbox *mailbox = &world->mailbox;
  struct frames *frames = &world->frames;
  pthread_mutex_lock(&mailbox->lock);
  for (struct request *request; (request = TAILQ_FIRST(&mailbox->requests));) {
    TAILQ_REMOVE(&mailbox->requests, request, link);
    if (request->kind == REQUEST_DESCRIBE || request->kind == REQUEST_HISTORY)
      TAILQ_INSERT_HEAD(&world->waiting, request, link);
    else
      TAILQ_INSERT_TAIL(&world->waiting, request, link);
  }
  if (mailbox->watch_changed) {
    frames->watched.size = 0;
    buffer_append(&frames->watched, mailbox->watched.data, mailbox->watched.size);
    buffer_append(&frames->once, mailbox->once.data, mailbox->once.size);
    mailbox->once.size = 0;
    frames_note_watch(world);
  }
  world->stopping = mailbox->stopping;
  mailbox->watch_changed = mailbox->ringing = false;
  pthread_mutex_unlock(&mailbox->lock);
}

static void answer_queries(struct world *world) {
  for (struct request *request; (request = TAILQ_FIRST(&world->waiting));) {
    if (request->kind == REQUEST_DESCRIBE) frames_count_for_query(world);
    if (request->kind != REQUEST_DESCRIBE && request->kind != REQUEST_HISTORY) return;
    if (!world->away && engine_lost(world->board.engine)) return;
    TAILQ_REMOVE(&world->waiting, request, link);
    (request->kind == REQUEST_DESCRIBE ? reply_describe : reply_history)(world, request);
  }
}

static void check_in(struct world *world) {
  read_mail(world);
  if (world->failed) return;
  world->meters.heartbeat = clock_now();
  world->meters.generation = world->position.generation;
  world->meters.revision = world->position.revision;
  answer_queries(world);
}

static void publish(struct world *world) {
  frames_begin(world);
  frames_finish(world);
}

void simulation_attend(struct world *world) {
  if (!world->started) return;
  check_in(world);
  publish(world);
}

uint64_t simulation_advance(struct world *world, uint64_t generation, uint64_t count) {
  int64_t began = clock_now();
  uint64_t done = engine_advance(world->board.engine, generation, count, SLICE);
  int64_t work = simulation_spent(world, STAGE_STEP, began);
  world->keyframes.work += work;
  world->saving.work += work;
  return done;
}

static bool is_running(const struct world *world) {
  return !world->controls.paused && world->position.generation < MAX_INTEGER;
}

bool simulation_is_mid_generation(const struct world *world) {
  if (world->frames.counting) return true;
  return (world->step.request || is_running(world)) && engine_mid_generation(world->board.engine);
}

bool simulation_is_sprinting(const struct world *world) {
  return world->step.request || (is_running(world) && world->controls.speed == SPEED_MAX);
}

static bool watches_for_staleness(const struct world *world) {
  return world->controls.auto_reseed && !world->step.request;
}

static uint64_t generations_owed(struct world *world) {
  uint64_t generation = world->position.generation, count = MAX_INTEGER - generation;
  if (world->step.request) return world->step.left;
  if (!is_running(world)) return 0;
  uint64_t owed = pace_owed(&world->pace, clock_now());
  count = MIN(MIN(count, owed), MAX(frames_leeway(world), 1));
  if (watches_for_staleness(world))
    count = MIN(count, STALENESS_INTERVAL - generation % STALENESS_INTERVAL);
  return count;
}

static void reseed_if_stale(struct world *world) {
  frames_count(world);
  if (!staleness_sample(&world->staleness, world->frames.population) ||
      clock_now() - world->changed_at < SHORTEST_AUTOMATIC_LIFE || engine_lost(world->board.engine))
    return;
  struct change change =
      change_after(OP_RESEED, world->position, &world->board.shape, &world->controls);
  resolve_automatic_reseed(&change);
  struct error error;
  orders_change(world, &change, &error); /* a failure to save has raised its own warning */
}

static void schedule_frame(struct world *world, uint64_t done) {
  struct pace *pace = &world->pace;
  int64_t due = pace_next(pace);
  if (!world->step.request) pace->done += done;
  world->frames.stepped += done;
  if (simulation_is_sprinting(world)) {
    frames_want(world, SPRINT_FRAME_INTERVAL, SPRINT_FRAME_PARTS);
  } else if (pace_is_behind(pace, clock_now())) {
    frames_want(world, BEHIND_FRAME_INTERVAL, BEHIND_FRAME_PARTS);
    if (!frames_leeway(world)) frames_want(world, 0, 0);
    world->frames.due = due;
  } else if (pace->done % pace->batch == 0) {
    frames_want(world, 0, 0);
    world->frames.due = due;
  }
}

static bool is_step_young(const struct world *world) {
  return world->step.request && clock_now() - world->step.began < BRIEF_STEP;
}

static void advance(struct world *world, uint64_t count) {
  /* At full speed nobody waits for a given frame, so its tiles come back while the engine works. */
  if (simulation_is_sprinting(world) && !world->frames.urgent && !is_step_young(world))
    frames_begin(world);
  uint64_t done = simulation_advance(world, world->position.generation, count);
  frames_finish(world);
  if (!done) return;
  world->position.generation += done;
  world->meters.stepped += done;
  timeline_reach(&world->store->timeline, world->position);
  schedule_frame(world, done);
  if (watches_for_staleness(world) && world->position.generation % STALENESS_INTERVAL == 0)
    reseed_if_stale(world);
  if (world->step.request && !(world->step.left -= done)) orders_end_step(world);
}

/* One round of everything. Returns when the next is due. */
static int64_t take_turn(struct world *world) {
  bool commands_wait = orders_serve(world);
  if (world->failed) return 0;
  /* A change is shown before the world moves on, unless it is the start of a step. */
  if (world->frames.urgent && world->step.left == 0) publish(world);
  uint64_t count = generations_owed(world);
  if (commands_wait && simulation_is_mid_generation(world)) count = 1;
  if (world->frames.counting)
    frames_count_some(world);
  else if (count)
    advance(world, count);
  if (!is_step_young(world) && (world->frames.urgent || !count || !simulation_is_sprinting(world)))
    publish(world);
  keyframes_tend(world, world->position);
  saving_tend(world);
  if (commands_wait || world->step.request || world->frames.counting) return 0;
  int64_t next = MIN(world->frames.wanted_at, is_running(world) ? pace_next(&world->pace) : NEVER);
  /* What is left waits for a checkpoint, an export or the compiler, which may soon be done. */
  return TAILQ_EMPTY(&world->waiting) ? next : MIN(next, clock_now() + 2 * MILLISECOND);
}

static void refuse_all(struct world *world, const char *cause) {
  for (struct request *request; (request = TAILQ_FIRST(&world->waiting));) {
    TAILQ_REMOVE(&world->waiting, request, link);
    reply_refuse(request, cause);
  }
}

static bool save_for_exit(struct world *world, struct error *error) {
  saving_wait(world, error); /* a failure is of no account if the next one succeeds */
  if (!folder_is_durable(world->store->folder)) return true;
  if (!saving_mark(world, true, error)) return false;
  if (world->failed || !position_compare(world->saving.saved, world->position)) return true;
  saving_begin(world, NULL, NULL);
  return saving_wait(world, error);
}

void simulation_run(struct world *world) {
  for (check_in(world); !world->stopping; check_in(world)) {
    if (!world->failed && engine_lost(world->board.engine)) rebuild_engine(world);
    int64_t next = NEVER;
    if (world->failed) {
      if (world->step.request) orders_end_step(world);
      refuse_all(world, "the simulation has stopped; the server's log says why");
    } else {
      next = take_turn(world);
    }
    if (next && !world->stopping) sleep_until(world, MIN(next, clock_now() + LONGEST_SLEEP));
  }
  if (world->step.request) orders_end_step(world);
  struct error error;
  if (!save_for_exit(world, &error)) {
    log_line("the final save failed: %s", error.message);
    world->failed = true;
  }
  refuse_all(world, "the server is stopping");
}
