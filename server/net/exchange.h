/* One HTTP request and its response, as bytes on a socket. routes.h decides what they mean.
 * Functions that return a bool return false when the connection should close. */
#ifndef GLIDERCAST_EXCHANGE_H
#define GLIDERCAST_EXCHANGE_H

#include "server/net/parts.h"

struct exchange {
  const struct route *route;
  struct request *request; /* being put together; NULL once asked or refused */
  bool is_upload, wants_gzip;

  bool head_only, expects_continue, keep_alive, body_ended;
  uint64_t length, received; /* of the request's body */

  struct buffer head; /* that is yet to be sent */
  bool responding;
  struct body body;
  uint64_t sent;
};

/* Gives the connection an exchange. STATUS_OK, or a refusal of how the body is framed. */
enum status exchange_begin(struct connection *connection, int method, struct error *error);
/* Accepts a connection that has none. */
void exchange_free(struct connection *connection);

/* Stops reading while the authority thinks, and starts again to get the body. */
void exchange_wait(struct connection *connection);
void exchange_invite_body(struct connection *connection);
void exchange_count_body(struct connection *connection, size_t size);
bool exchange_end_body(struct connection *connection);

/* `headers` are whole lines. Nothing is cached unless they say so. Takes the body. */
void exchange_respond(struct connection *connection, enum status status, const char *type,
                      const char *headers, struct body body);
void exchange_refuse(struct connection *connection, enum status status, const char *cause);
void exchange_refuse_with(struct connection *connection, enum status status, const char *headers,
                          const char *cause);
bool exchange_write(struct connection *connection);

#endif
