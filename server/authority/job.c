#include "server/authority/job.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"
#include "server/authority/allowance.h"
#include "server/authority/feed.h"
#include "server/authority/host_commands.h"
#include "server/authority/runs.h"

/* docs/access.md states these. */
#define GUEST_PATTERN_BYTES ((size_t)4 << 20)
#define GUEST_RUNS 50000
#define CONTROL_RUNS 500000
#define MAX_ID_BYTES 64

static const struct allowance feed_lines = {"feed", 20, 4};
static const struct allowance edits_told = {"edits in the feed", 1, 0.1};

struct job {
  struct origin *origin;
  struct request *request;
  enum status status;
  struct error error;

  const char *action;
  json_t *message;  /* of a command, without its id */
  json_t *envelope; /* an object that holds the id */
  struct command *command;
  bool is_edit;
  json_t *reply;
};

static bool is(const struct job *job, const char *action) {
  return strcmp(job->action, action) == 0;
}

static void job_free(struct job *job) {
  json_decref(job->message);
  json_decref(job->envelope);
  command_free(job->command);
  free(job);
}

/* Hands the request back with the job's reply, or with its refusal. Any thread. */
static void finish(struct job *job) {
  if (job->status != STATUS_OK && !job->reply) job->reply = refusal(job->error.message, NULL);
  if (job->reply) copy_id(job->reply, job->envelope);
  struct request *request = job->request;
  enum status status = job->status;
  json_t *reply = job->reply;
  job_free(job);
  request_reply(request, status, reply);
}

static void refuse(struct job *job) {
  job->origin->refused++;
  finish(job);
}

static bool check(struct job *job, enum status status) {
  job->status = status;
  return status == STATUS_OK;
}

static bool check_valid(struct job *job, bool valid) {
  return check(job, valid ? STATUS_OK : STATUS_BAD_REQUEST);
}

static bool admit(struct job *job) {
  if (job->origin->stopping) {
    fail(&job->error, "the server is shutting down");
    return check(job, STATUS_UNAVAILABLE);
  }
  return check(job, gate_identify(&job->origin->gate, job->request, &job->error)) &&
         check(job, gate_permit(job->request, job->action, &job->error));
}

/* The feed stays short however fast people act, and a stroke of the pen is one line. */
static void tell_feed(const struct job *job) {
  const struct caller *caller = &job->request->caller;
  json_t *ledger = job->origin->gate.ledger;
  if (job->is_edit) {
    char who[32];
    snprintf(who, sizeof who, "%llu", (unsigned long long)caller->viewer);
    if (ledger_wait(ledger, edits_told, who, 1)) return;
    /* Edits leave half of the feed to the changes that matter more. */
    if (ledger_wait(ledger, feed_lines, "", feed_lines.burst / 2)) return;
    ledger_spend(ledger, edits_told, who, 1);
  }
  json_t *text =
      ledger_wait(ledger, feed_lines, "", 1) ? NULL : feed_text(job->action, job->message);
  if (!text) return;
  ledger_spend(ledger, feed_lines, "", 1);
  origin_notify(job->origin, json_pack("{ss ss so}", "type", "event", "name",
                                       caller->name[0] ? caller->name : "A script", "text", text));
}

static void conclude_command(void *argument) {
  struct job *job = argument;
  if (!check_valid(job,
                   job->status == STATUS_OK && !json_is_false(json_object_get(job->reply, "ok")))) {
    refuse(job);
    return;
  }
  job->origin->accepted++;
  tell_feed(job);
  finish(job);
}

static void on_command_reply(void *context, json_t *reply) {
  struct job *job = context;
  job->reply = reply;
  tasks_post(job->request->tasks, conclude_command, job);
}

/* Back on the network thread. The caller is checked again: its token may have been replaced. */
static void carry_out(void *argument) {
  struct job *job = argument;
  struct origin *origin = job->origin;
  if (job->status != STATUS_OK || !admit(job)) {
    refuse(job);
  } else if (!job->command) {
    check_valid(
        job, host_command(origin, &job->request->caller, job->message, &job->reply, &job->error));
    conclude_command(job);
  } else {
    uint64_t cells = command_edited_cells(job->command);
    job->is_edit = cells > 0;
    if (cells && !check(job, gate_charge_edit(&origin->gate, job->request, cells, &job->error))) {
      refuse(job);
      return;
    }
    struct command *command = job->command;
    job->command = NULL;
    world_submit(origin->world, command, on_command_reply, job);
  }
}

static bool open_envelope(struct job *job, struct error *error) {
  struct buffer *bytes = &job->request->body.bytes;
  job->message = parse_object(bytes->data, bytes->size, error);
  if (!job->message) return false;
  json_t *id = json_object_get(job->message, "id");
  if (id && !json_is_number(id) &&
      !(json_is_string(id) && json_string_length(id) <= MAX_ID_BYTES)) {
    return fail(error, "id must be a number, or a string of at most %d bytes", MAX_ID_BYTES);
  }
  job->envelope = json_pack("{sO*}", "id", id);
  json_object_del(job->message, "id");
  return json_is_string(json_object_get(job->message, "op")) ||
         fail(error, "a command needs an op, such as {\"op\":\"step\"}");
}

/* True if it answered the request. */
static bool parse_message(struct job *job) {
  /* Even a caller that is already refused is owed its id. */
  struct error error = {0};
  bool opened = open_envelope(job, &error);
  if (job->status != STATUS_OK) return false;
  job->error = error;
  if (!check_valid(job, opened)) return false;

  job->action = json_string_value(json_object_get(job->message, "op"));
  bool controls = job->request->role == ROLE_CONTROL;
  size_t max_bytes = controls ? 0 : GUEST_PATTERN_BYTES;
  if (is(job, "clear") && json_object_get(job->message, "width")) {
    job->action = ACTION_CLEAR_RECTANGLE;
  }
  if (!check(job, gate_permit(job->request, job->action, &job->error))) return false;
  if (is(job, "parse")) {
    job->reply =
        runs_reply(job->message, max_bytes, controls ? CONTROL_RUNS : GUEST_RUNS, &job->error);
    if (!check_valid(job, job->reply != NULL)) return false;
    finish(job);
    return true;
  }
  if (!is_host_command(job->action)) {
    job->command = command_parse(job->message, max_bytes, &job->error);
    check_valid(job, job->command != NULL);
  }
  return false;
}

static void parse(void *argument) {
  struct job *job = argument;
  struct body *body = &job->request->body;
  if (job->origin->stopping) {
    /* carry_out() refuses it. */
  } else if (is(job, ACTION_UPLOAD)) {
    job->command = command_from_file(body->bytes.data, body->bytes.size, &job->error);
    check_valid(job, job->command != NULL);
  } else if (parse_message(job)) {
    return;
  }
  body_free(body);
  tasks_post(job->request->tasks, carry_out, job);
}

static void conclude_query(void *argument) {
  struct job *job = argument;
  if (json_is_false(json_object_get(job->reply, "ok"))) {
    job->status = STATUS_UNAVAILABLE;
  } else if (is(job, ACTION_WORLD)) {
    origin_count_own(job->origin, false);
    json_object_set_new(job->reply, "viewers", json_integer(room_viewers(job->origin->room)));
  }
  finish(job);
}

static void on_query_reply(void *context, json_t *reply) {
  struct job *job = context;
  job->reply = reply;
  tasks_post(job->request->tasks, conclude_query, job);
}

static void on_export(void *context, int fd, uint64_t size, const char *cause) {
  struct job *job = context;
  if (!check_valid(job, fd >= 0 || fail(&job->error, "%s", cause))) {
    finish(job);
    return;
  }
  struct request *request = job->request;
  job_free(job);
  request_answer(request, STATUS_OK, (struct body){.in_file = true, .fd = fd, .file_size = size});
}

/* The body holds the query of GET /api/pattern, as integers. */
static bool start_export(struct job *job) {
  struct buffer *bytes = &job->request->body.bytes;
  job->message = parse_object(bytes->data, bytes->size, &job->error);
  json_int_t x = 0, y = 0, width = 0, height = 0, gzip = 0;
  json_t *query = job->message;
  bool whole = !json_unpack(query, "{s?I !}", "gzip", &gzip);
  bool valid = whole || !json_unpack(query, "{sI sI sI sI s?I !}", "x", &x, "y", &y, "width",
                                     &width, "height", &height, "gzip", &gzip);
  if (!valid || (!whole && (width < 1 || height < 1))) {
    fail(&job->error,
         "the query takes gzip, and all or none of x, y, width and height (1 or more)");
    return check_valid(job, false);
  }
  double cells = (double)job->origin->world_cells;
  if (!whole) cells = MIN(cells, (double)width * (double)height);
  if (!check(job, gate_charge_export(&job->origin->gate, job->request, cells, &job->error))) {
    return false;
  }
  world_export(job->origin->world, whole ? NULL : &(struct rect){x, y, width, height}, gzip != 0,
               on_export, job);
  return true;
}

static json_t *rule_list(void) {
  json_t *list = json_array();
  for (const struct named_rule *rule = named_rules; rule < named_rules + named_rule_count; rule++) {
    json_array_append_new(
        list, json_pack("{ss ss ss sf}", "name", rule->name, "rule", rule->rule, "description",
                        rule->description, "density", rule->density));
  }
  return list;
}

void job_start(struct origin *origin, struct request *request) {
  struct job *job = allocate(1, sizeof *job);
  *job = (struct job){.origin = origin, .request = request, .action = request->action};
  bool admitted = admit(job);
  if (request->only_check) {
    (admitted ? finish : refuse)(job);
    return;
  }
  /* Every page asks for the rules once, and a class opens its pages together. */
  admitted = admitted && (is(job, ACTION_RULES) ||
                          check(job, gate_charge_request(&origin->gate, request, &job->error)));

  if (is(job, ACTION_COMMAND) && !origin->stopping) {
    tasks_post(origin->parsers[request->role], parse, job);
  } else if (!admitted) {
    refuse(job);
  } else if (is(job, ACTION_UPLOAD)) {
    tasks_post(origin->upload_parser, parse, job);
  } else if (is(job, ACTION_WORLD)) {
    world_describe(origin->world, on_query_reply, job);
  } else if (is(job, ACTION_HISTORY)) {
    world_history(origin->world, on_query_reply, job);
  } else if (is(job, ACTION_EXPORT)) {
    if (!start_export(job)) refuse(job);
  } else {
    job->reply = is(job, ACTION_RULES) ? rule_list() : NULL;
    finish(job);
  }
}
