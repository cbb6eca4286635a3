/* Reading and writing the JSON of docs/protocol.md. Any thread. */
#ifndef GLIDERCAST_MESSAGE_H
#define GLIDERCAST_MESSAGE_H

#include <jansson.h>

#include "common/buffer.h"
#include "common/error.h"

/* A JSON string even of text that quotes a user's bytes, or is cut short inside a character. */
json_t *valid_text(const char *text);

/* {"ok":false,"error":...}, with the `id` of `message`, which may be NULL or have none. */
json_t *refusal(const char *cause, const json_t *message);
void copy_id(json_t *reply, const json_t *message);

/* NULL, and why, unless the bytes are a JSON object. */
json_t *parse_object(const void *bytes, size_t size, struct error *error);
/* Appends compact JSON. */
void append_json(struct buffer *out, const json_t *value);

/* Whether it holds anything but `op` and `id`. */
bool has_fields(const json_t *message);
/* json_unpack() of every field but `op` and `id`. Others are errors. */
bool read_fields(json_t *message, struct error *error, const char *format, ...);

#endif
