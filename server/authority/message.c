#include "server/authority/message.h"

#include <stdarg.h>
#include <string.h>

json_t *valid_text(const char *text) {
  json_t *string = json_string(text);
  if (string) return string;
  struct error ascii;
  fail(&ascii, "%s", text);
  for (char *next = ascii.message; *next; next++) {
    if (*next & 0x80) *next = '?';
  }
  return json_string(ascii.message);
}

json_t *refusal(const char *cause, const json_t *message) {
  json_t *reply = json_pack("{sb so}", "ok", false, "error", valid_text(cause));
  copy_id(reply, message);
  return reply;
}

void copy_id(json_t *reply, const json_t *message) {
  const json_t *id = json_object_get(message, "id");
  if (id) json_object_set_new(reply, "id", json_deep_copy(id));
}

json_t *parse_object(const void *bytes, size_t size, struct error *error) {
  json_error_t problem;
  json_t *value = json_loadb(size ? bytes : "", size, JSON_REJECT_DUPLICATES, &problem);
  if (json_is_object(value)) return value;
  if (value) {
    fail(error, "a command is a JSON object, such as {\"op\":\"step\"}");
  } else {
    fail(error, "not JSON, at byte %d: %s", problem.position, problem.text);
  }
  json_decref(value);
  return NULL;
}

static int append_piece(const char *piece, size_t size, void *out) {
  buffer_append(out, piece, size);
  return 0;
}

void append_json(struct buffer *out, const json_t *value) {
  /* With 15 digits, 0.1 comes back as it was written. */
  json_dump_callback(value, append_piece, out, JSON_COMPACT | JSON_REAL_PRECISION(15));
}

bool has_fields(const json_t *message) {
  return json_object_size(message) > (json_object_get(message, "id") ? 2 : 1);
}

bool read_fields(json_t *message, struct error *error, const char *format, ...) {
  json_t *fields = json_copy(message);
  json_object_del(fields, "op");
  json_object_del(fields, "id");
  json_error_t problem;
  va_list arguments;
  va_start(arguments, format);
  bool valid = !json_vunpack_ex(fields, &problem, JSON_STRICT, format, arguments);
  va_end(arguments);
  json_decref(fields);
  if (valid) return true;
  const char *op = json_string_value(json_object_get(message, "op"));
  const char *name = strrchr(problem.text, ':');
  if (name && json_error_code(&problem) == json_error_end_of_input_expected) {
    return fail(error, "%s has an unknown field%s", op, name);
  }
  if (name && json_error_code(&problem) == json_error_item_not_found) {
    return fail(error, "%s needs the field%s", op, name);
  }
  return fail(error, "%s has a field of the wrong type: %s", op, problem.text);
}
