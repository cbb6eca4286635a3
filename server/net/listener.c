#include "server/net/listener.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/pem.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The kernel cuts this to net.core.somaxconn. */
#define BACKLOG 65535
/* Without a low-water mark, the kernel queues megabytes of old frames for a stalled viewer. */
#define UNSENT_BYTES 65536

static void set_option(int fd, int level, int name, int value) {
  setsockopt(fd, level, name, &value, sizeof value);
}

static struct addrinfo *resolve(const char *where, struct error *error) {
  const char *colon = strrchr(where, ':');
  char *end = NULL;
  long port = colon ? strtol(colon + 1, &end, 10) : -1;
  if (port < 0 || port > 65535 || colon == where || end == colon + 1 || *end) {
    fail(error, "--listen takes HOST:PORT, such as 127.0.0.1:8080, not \"%s\"", where);
    return NULL;
  }
  int brackets = where[0] == '[' && colon[-1] == ']';
  char host[NI_MAXHOST];
  snprintf(host, sizeof host, "%.*s", (int)(colon - where) - 2 * brackets, where + brackets);

  struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV}, *found;
  int code = getaddrinfo(host, colon + 1, &hints, &found);
  if (!code) return found;
  fail(error, "cannot listen on %s: %s", where, gai_strerror(code));
  return NULL;
}

bool listener_open(const char *where, struct listener *listener, struct error *error) {
  struct addrinfo *found = resolve(where, error);
  if (!found) return false;
  /* Of a name's addresses, IPv4 is the one that every client tries. */
  const struct addrinfo *chosen = found;
  while (chosen && chosen->ai_family != AF_INET) chosen = chosen->ai_next;
  if (!chosen) chosen = found;

  int fd = socket(chosen->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
  struct sockaddr_in6 bound = {0}; /* whose port is where that of IPv4 is */
  socklen_t size = sizeof bound;
  bool listening = fd >= 0 && !bind(fd, chosen->ai_addr, chosen->ai_addrlen) &&
                   !listen(fd, BACKLOG) && !getsockname(fd, (struct sockaddr *)&bound, &size);
  if (listening) {
    *listener = (struct listener){fd, address_of(chosen->ai_addr), ntohs(bound.sin6_port)};
  } else {
    fail(error, "cannot listen on %s: %s%s", where, strerror(errno),
         errno == EADDRINUSE ? " (choose another port with --listen)" : "");
    if (fd >= 0) close(fd);
  }
  freeaddrinfo(found);
  return listening;
}

int listener_accept(const struct listener *listener, struct in6_addr *peer) {
  struct sockaddr_storage from = {0};
  socklen_t size = sizeof from;
  int fd = accept4(listener->fd, (struct sockaddr *)&from, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
  if (fd < 0) return -1;
  *peer = address_of((struct sockaddr *)&from);
  set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
  set_option(fd, IPPROTO_TCP, TCP_NOTSENT_LOWAT, UNSENT_BYTES);
  return fd;
}

bool certificate_check(const char *cert, const char *key, struct error *error) {
  FILE *file = fopen(cert, "re");
  if (!file) return fail(error, "cannot read --cert %s: %s", cert, strerror(errno));
  X509 *certificate = PEM_read_X509(file, NULL, NULL, NULL);
  fclose(file);
  if (!certificate) return fail(error, "--cert %s holds no PEM certificate", cert);

  file = fopen(key, "re");
  bool good = file || fail(error, "cannot read --key %s: %s", key, strerror(errno));
  if (good) {
    EVP_PKEY *secret = PEM_read_PrivateKey(file, NULL, NULL, "");
    fclose(file);
    good = (secret || fail(error, "--key %s holds no PEM key without a password", key)) &&
           (X509_check_private_key(certificate, secret) ||
            fail(error, "--key %s does not belong to --cert %s", key, cert));
    EVP_PKEY_free(secret);
  }
  X509_free(certificate);
  return good;
}
