/* viewer-load: a crowd of full-HD viewers, to measure a server of your own.
 *
 *   viewer_load.c          options, the timed window and the result
 *   viewer_load_socket.c   just enough WebSocket and HTTP
 *   viewer_load_check.c    decodes what the sample kept, and compares it with the server's cells
 *
 * It shares the processor with the server, so a message costs one recv() and a walk over its
 * record headers. A WebSocket library would cost as much as the server does. */
#ifndef GLIDERCAST_VIEWER_LOAD_H
#define GLIDERCAST_VIEWER_LOAD_H

#include <netdb.h>

#include "common/buffer.h"
#include "common/pattern/pattern.h"

struct address {
  struct addrinfo *resolved;
  char host[256]; /* with its port */
  char path[256]; /* of the page, ending in a slash */
};

enum link_state { LINK_CLOSED, LINK_CONNECTING, LINK_UPGRADING, LINK_OPEN };

struct link {
  int fd;
  enum link_state state;
  struct buffer unread;    /* the start of a WebSocket frame */
  struct buffer fragments; /* the start of a binary message */
};

struct link_events {
  void (*opened)(struct link *link);
  void (*message)(struct link *link, bool binary, const uint8_t *bytes, size_t size);
};

/* Prints the cause and exits. */
_Noreturn void give_up(const char *format, ...) __attribute__((format(printf, 1, 2)));

struct address address_parse(const char *url);
/* The body of `name`, under the page's path. Blocks. */
struct buffer address_get(const struct address *address, const char *name);

/* Starts connecting, and adds the link to `epoll`. */
void link_open(struct link *link, const struct address *address, int epoll);
/* Handles one event. If the server has closed the link, so does this. */
void link_serve(struct link *link, const struct address *address, int epoll,
                const struct link_events *events);
void link_send(struct link *link, const char *format, ...) __attribute__((format(printf, 2, 3)));
void link_close(struct link *link);

/* Each recording is a viewer's messages, each after its size as a u32, and ends no earlier than
 * `world`. Returns the number of tiles that are wrong. */
unsigned count_mismatches(const struct buffer *recordings, size_t count,
                          const struct pattern *world);

#endif
