#include "server/authority/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/memory.h"

uint64_t body_size(const struct body *body) {
  return body->in_file ? body->file_size : body->bytes.size;
}

bool body_read(const struct body *body, uint64_t offset, size_t size, struct buffer *out) {
  if (!body->in_file) {
    if (size) buffer_append(out, body->bytes.data + offset, size);
    return true;
  }
  if (pread(body->fd, buffer_reserve(out, size), size, (off_t)offset) != (ssize_t)size)
    return false;
  out->size += size;
  return true;
}

void body_free(struct body *body) {
  buffer_free(&body->bytes);
  if (body->in_file) close(body->fd);
  *body = (struct body){0};
}

struct request *request_create(const char *action, const struct caller *caller, struct tasks *tasks,
                               void (*done)(void *request), void *context) {
  struct request *request = allocate(1, sizeof *request);
  *request = (struct request){.caller = *caller, .tasks = tasks, .done = done, .context = context};
  snprintf(request->action, sizeof request->action, "%s", action);
  return request;
}

void request_free(struct request *request) {
  if (!request) return;
  body_free(&request->body);
  free(request);
}

void request_answer(struct request *request, enum status status, struct body body) {
  body_free(&request->body);
  request->body = body;
  request->status = status;
  tasks_post(request->tasks, request->done, request);
}

void request_reply(struct request *request, enum status status, json_t *reply) {
  struct body body = {0};
  if (reply) append_json(&body.bytes, reply);
  json_decref(reply);
  request_answer(request, status, body);
}
