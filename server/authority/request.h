/* A question for the authority, which comes back holding its answer. It is the same whether it
 * came over HTTP, a WebSocket or a broker. One thread at a time owns it. */
#ifndef GLIDERCAST_REQUEST_H
#define GLIDERCAST_REQUEST_H

#include <jansson.h>
#include <netinet/in.h>

#include "common/buffer.h"
#include "common/tasks.h"
#include "server/authority/message.h"
#include "server/authority/roles.h"

#define TOKEN_BYTES 257
#define NAME_BYTES 65

enum status {
  STATUS_OK = 200,
  STATUS_NOT_MODIFIED = 304,
  STATUS_BAD_REQUEST = 400,
  STATUS_UNAUTHORIZED = 401,
  STATUS_FORBIDDEN = 403,
  STATUS_NOT_FOUND = 404,
  STATUS_WRONG_METHOD = 405,
  STATUS_LENGTH_REQUIRED = 411,
  STATUS_TOO_LARGE = 413,
  STATUS_TOO_MANY = 429,
  STATUS_UNAVAILABLE = 503,
};

/* Bytes in memory or, for an export, in a nameless file. A zeroed struct is empty. */
struct body {
  struct buffer bytes;
  bool in_file;
  int fd;
  uint64_t file_size;
};

struct caller {
  uint64_t viewer; /* 0 over HTTP */
  char name[NAME_BYTES];
  char address[INET6_ADDRSTRLEN];
  char token[TOKEN_BYTES]; /* empty for a guest */
  bool token_was_accepted; /* on this connection, so presenting it is no guess */
};

struct request {
  char action[32];
  bool only_check; /* ask whether the caller may, without doing it */
  struct caller caller;
  struct body body; /* the question's, then the answer's */

  enum status status;
  enum role role; /* that the caller turned out to have */

  /* Gets the request back, on the thread that runs `tasks`, and never before the asking returns. */
  struct tasks *tasks;
  void (*done)(void *request);
  void *context;
  uint64_t tag; /* the asker's own */
};

/* Keeps what fits of `name`, in whole characters, but for those that steer a terminal or reorder
 * the text around them. Text that is not UTF-8 gives an empty name. */
void caller_set_name(struct caller *caller, const char *name);

uint64_t body_size(const struct body *body);
/* Appends that part of the body to `out`. False if the file cannot be read. */
bool body_read(const struct body *body, uint64_t offset, size_t size, struct buffer *out);
void body_free(struct body *body);

struct request *request_create(const char *action, const struct caller *caller, struct tasks *tasks,
                               void (*done)(void *request), void *context);
/* Accepts NULL. */
void request_free(struct request *request);

/* Each of these hands the request back, from any thread, and takes its last argument. */
void request_answer(struct request *request, enum status status, struct body body);
/* With NULL the body is empty. */
void request_reply(struct request *request, enum status status, json_t *reply);

#endif
