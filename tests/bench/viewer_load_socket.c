#include <errno.h>
#include <netinet/tcp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#include "tests/bench/viewer_load.h"

#define READ_BYTES ((size_t)1 << 20)
#define MAX_SHORT_PAYLOAD 125

enum { CONTINUATION, TEXT, BINARY, CLOSE = 8, PING, PONG, FINAL = 0x80, MASKED = 0x80 };

struct address address_parse(const char *url) {
  struct address address = {0};
  size_t length = 0;
  if (sscanf(url, "ws://%255[^/]%255s", address.host, address.path) == 2)
    length = strlen(address.path);
  const char *colon = strrchr(address.host, ':');
  if (!colon || length < 3 || strcmp(address.path + length - 3, "/ws") != 0)
    give_up("--url must look like ws://127.0.0.1:8080/ws");
  address.path[length - 2] = 0;

  int bracket = address.host[0] == '[';
  char name[sizeof address.host];
  snprintf(name, sizeof name, "%.*s", (int)(colon - address.host) - 2 * bracket,
           address.host + bracket);
  int failure = getaddrinfo(name, colon + 1, &(struct addrinfo){.ai_socktype = SOCK_STREAM},
                            &address.resolved);
  if (failure) give_up("cannot find %s: %s", address.host, gai_strerror(failure));
  return address;
}

static int dial(const struct address *address, int flags) {
  const struct addrinfo *to = address->resolved;
  int fd = socket(to->ai_family, SOCK_STREAM | flags, 0);
  if (fd < 0 || (connect(fd, to->ai_addr, to->ai_addrlen) < 0 && errno != EINPROGRESS))
    give_up("cannot connect to %s: %s", address->host, strerror(errno));
  setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
  return fd;
}

/* The size of an HTTP response's head, or 0 if it is not all there. */
static size_t head_size(const uint8_t *bytes, size_t size, const char *status) {
  const uint8_t *end = memmem(bytes, size, "\r\n\r\n", 4);
  if (!end) return 0;
  if (end - bytes < 12 || memcmp(bytes + 9, status, 3) != 0)
    give_up("the server answered %.*s", (int)strcspn((const char *)bytes, "\r"), bytes);
  return (size_t)(end + 4 - bytes);
}

struct buffer address_get(const struct address *address, const char *name) {
  int fd = dial(address, 0);
  setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 60}, sizeof(struct timeval));
  dprintf(fd, "GET %s%s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n", address->path, name,
          address->host);
  struct buffer reply = {0};
  for (ssize_t got; (got = read(fd, buffer_reserve(&reply, READ_BYTES), READ_BYTES)) > 0;)
    reply.size += (size_t)got;
  close(fd);
  size_t head = head_size(reply.data, reply.size, "200");
  if (!head) give_up("no answer for %s", name);
  reply.size -= head;
  memmove(reply.data, reply.data + head, reply.size);
  return reply;
}

void link_open(struct link *link, const struct address *address, int epoll) {
  *link = (struct link){.fd = dial(address, SOCK_NONBLOCK), .state = LINK_CONNECTING};
  epoll_ctl(epoll, EPOLL_CTL_ADD, link->fd, &(struct epoll_event){EPOLLOUT, {.ptr = link}});
}

void link_close(struct link *link) {
  if (link->state != LINK_CLOSED) close(link->fd);
  buffer_free(&link->unread);
  buffer_free(&link->fragments);
  link->state = LINK_CLOSED;
}

/* The mask is zero, which leaves the payload as it is. */
static void send_frame(const struct link *link, unsigned opcode, const void *payload, size_t size) {
  uint8_t frame[6 + MAX_SHORT_PAYLOAD] = {FINAL | opcode, MASKED | size};
  memcpy(frame + 6, payload, size);
  send(link->fd, frame, 6 + size, MSG_NOSIGNAL);
}

void link_send(struct link *link, const char *format, ...) {
  char text[MAX_SHORT_PAYLOAD + 1];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(text, sizeof text, format, arguments);
  va_end(arguments);
  send_frame(link, TEXT, text, strlen(text));
}

/* Handles one WebSocket frame and returns its size, or 0 if it is not all there. */
static size_t take_frame(struct link *link, const uint8_t *bytes, size_t size,
                         const struct link_events *events) {
  if (size < 2) return 0;
  size_t payload = bytes[1], head = payload == 127 ? 10 : payload == 126 ? 4 : 2;
  if (size < head) return 0;
  if (head > 2) payload = 0;
  for (size_t i = 2; i < head; i++) payload = payload << 8 | bytes[i];
  if (size - head < payload) return 0;
  unsigned opcode = bytes[0] & 15;
  bool last = bytes[0] & FINAL;
  if (opcode == PING) send_frame(link, PONG, bytes + head, MIN(payload, MAX_SHORT_PAYLOAD));
  if (opcode == TEXT || (opcode == BINARY && last)) {
    events->message(link, opcode == BINARY, bytes + head, payload);
  } else if (opcode == BINARY || opcode == CONTINUATION) {
    buffer_append(&link->fragments, bytes + head, payload);
    if (last) events->message(link, true, link->fragments.data, link->fragments.size);
    if (last) buffer_free(&link->fragments);
  }
  return head + payload;
}

static size_t take_bytes(struct link *link, const uint8_t *bytes, size_t size,
                         const struct link_events *events) {
  size_t used = 0;
  if (link->state == LINK_UPGRADING) {
    used = head_size(bytes, size, "101");
    if (!used) return 0;
    link->state = LINK_OPEN;
    events->opened(link);
  }
  for (size_t taken; (taken = take_frame(link, bytes + used, size - used, events));) used += taken;
  return used;
}

void link_serve(struct link *link, const struct address *address, int epoll,
                const struct link_events *events) {
  if (link->state == LINK_CONNECTING) {
    dprintf(link->fd,
            "GET %sws HTTP/1.1\r\nHost: %s\r\nUpgrade: websocket\r\nConnection: Upgrade\r\n"
            "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\nSec-WebSocket-Version: 13\r\n\r\n",
            address->path, address->host);
    link->state = LINK_UPGRADING;
    epoll_ctl(epoll, EPOLL_CTL_MOD, link->fd, &(struct epoll_event){EPOLLIN, {.ptr = link}});
    return;
  }
  static uint8_t fresh[READ_BYTES];
  ssize_t got = recv(link->fd, fresh, sizeof fresh, 0);
  if (got == 0 || (got < 0 && errno != EAGAIN)) link_close(link);
  if (got <= 0) return;

  struct buffer *unread = &link->unread;
  if (!unread->size) {
    size_t used = take_bytes(link, fresh, (size_t)got, events);
    buffer_append(unread, fresh + used, (size_t)got - used);
    return;
  }
  buffer_append(unread, fresh, (size_t)got);
  size_t used = take_bytes(link, unread->data, unread->size, events);
  unread->size -= used;
  if (used) memmove(unread->data, unread->data + used, unread->size);
  if (!unread->size) buffer_free(unread);
}
