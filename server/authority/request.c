#include "server/authority/request.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/memory.h"

static bool is_control_character(const char *character) {
  static const char *const ranges[][2] = {
      {"\x01", "\x1f"},
      {"\x7f", "\x7f"},
      {"\xc2\x80", "\xc2\x9f"},         /* U+0080 to U+009F */
      {"\xe2\x80\xa8", "\xe2\x80\xae"}, /* line breaks and overrides, U+2028 to U+202E */
      {"\xe2\x81\xa6", "\xe2\x81\xa9"}, /* isolates, U+2066 to U+2069 */
  };
  for (size_t i = 0; i < COUNT_OF(ranges); i++) {
    size_t size = strlen(ranges[i][0]);
    if (strncmp(character, ranges[i][0], size) >= 0 && strncmp(character, ranges[i][1], size) <= 0)
      return true;
  }
  return false;
}

void caller_set_name(struct caller *caller, const char *name) {
  json_t *valid = json_string(name);
  size_t length = 0;
  for (size_t size; valid && *name; name += size) {
    for (size = 1; (name[size] & 0xc0) == 0x80;) size++;
    if (length + size >= NAME_BYTES) break;
    if (is_control_character(name) || (*name == ' ' && !length)) continue;
    memcpy(caller->name + length, name, size);
    length += size;
  }
  caller->name[length] = 0;
  json_decref(valid);
}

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
