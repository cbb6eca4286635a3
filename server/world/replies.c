/* The JSON that requests are answered with. */
#include <math.h>
#include <stdlib.h>

#include "common/memory.h"
#include "server/store/named.h"
#include "server/world/simulation.h"

/* The history lists this many of the newest revisions, and as many older ones that are no edits. */
#define LISTED_REVISIONS 500

static void release(struct request *request) {
  command_free(request->command);
  free(request);
}

static void answer(struct request *request, json_t *reply) {
  request->reply(request->context, reply);
  release(request);
}

void reply_refuse(struct request *request, const char *cause) {
  if (request->kind == REQUEST_EXPORT) {
    request->exported(request->context, -1, 0, cause);
    release(request);
    return;
  }
  json_t *text = json_string(cause); /* NULL if a path in it is no UTF-8 */
  answer(request, json_pack("{sb so}", "ok", false, "error",
                            text ? text : json_string("it failed; the server's log says why")));
}

struct held_reply {
  struct world *world;
  struct request *request;
  json_t *reply;
};

static void send_held(void *context, const char *failure) {
  struct held_reply *held = context;
  if (failure) {
    struct error error;
    fail(&error, "the change was made, but may not survive a restart: %s", failure);
    held->world->meters.failures++;
    simulation_warn(held->world, error.message);
    reply_refuse(held->request, error.message);
    json_decref(held->reply);
  } else {
    answer(held->request, held->reply);
  }
  free(held);
}

void reply_when_safe(struct world *world, struct request *request, struct position position,
                     json_t *extra) {
  struct held_reply *held = allocate(1, sizeof *held);
  *held = (struct held_reply){
      world, request,
      json_pack("{sb sI sI}", "ok", true, "generation", (json_int_t)position.generation, "revision",
                (json_int_t)position.revision)};
  if (extra) json_object_update_new(held->reply, extra);
  journal_when_safe(world->store->journal, send_held, held);
}

static json_t *speed_json(double speed) {
  if (speed == SPEED_MAX) return json_string("max");
  return speed <= MAX_INTEGER && speed == floor(speed) ? json_integer((json_int_t)speed)
                                                       : json_real(speed);
}

void reply_describe(struct world *world, struct request *request) {
  struct world_status status = frames_status(world);
  answer(request,
         json_pack("{sI sI ss ss sI sI sI so sb sb}", "width", (json_int_t)status.grid.width,
                   "height", (json_int_t)status.grid.height, "rule", status.rule.name, "edges",
                   edges_name(status.grid.edges), "generation", (json_int_t)status.generation,
                   "revision", (json_int_t)status.revision, "population",
                   (json_int_t)status.population, "speed", speed_json(status.speed), "paused",
                   status.paused, "auto_reseed", status.auto_reseed));
}

static bool is_landmark(enum op op) {
  return op != OP_STEP && op != OP_PASTE && op != OP_DRAW && op != OP_FILL;
}

void reply_history(struct world *world, struct request *request) {
  const struct timeline *timeline = &world->store->timeline;
  json_t *revisions = json_array();
  const struct revision *oldest = timeline->revisions, *end = oldest + timeline->count;
  while (oldest < end && oldest->reachable == UNREACHABLE) oldest++;
  for (const struct revision *revision = end; revision-- > oldest;) {
    size_t listed = json_array_size(revisions);
    bool worth_listing = listed < LISTED_REVISIONS || revision == oldest ||
                         (listed < (size_t)2 * LISTED_REVISIONS && is_landmark(revision->op));
    if (revision->reachable == UNREACHABLE || !worth_listing) continue;
    json_array_insert_new(revisions, 0,
                          json_pack("{sI ss sI sI}", "revision", (json_int_t)revision->number, "op",
                                    op_name(revision->op), "first", (json_int_t)revision->reachable,
                                    "last", (json_int_t)revision->last));
  }
  answer(request, json_pack("{so so}", "revisions", revisions, "checkpoints",
                            named_describe(world->store->named)));
}
