#include "server/net/guard.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "server/net/connection.h"

const char *header_read(struct lws *socket, enum lws_token_indexes name, struct header *header) {
  if (lws_hdr_copy(socket, header->text, sizeof header->text, name) <= 0) header->text[0] = 0;
  return header->text;
}

/* NULL unless the scheme is http or https. */
static const char *after_scheme(const char *url) {
  if (strncasecmp(url, "http://", 7) == 0) return url + 7;
  return strncasecmp(url, "https://", 8) == 0 ? url + 8 : NULL;
}

static bool ends_with(const char *text, const char *end) {
  return strlen(text) >= strlen(end) && strcasecmp(text + strlen(text) - strlen(end), end) == 0;
}

static bool read_public_url(struct net *net, const char *url, struct error *error) {
  const char *host = after_scheme(url);
  bool plain = host && *host && *host != '/' && strlen(url) < 1024 && !strpbrk(url, "#?@");
  for (const char *next = url; *next; next++) plain = plain && isgraph((unsigned char)*next);
  if (!plain) {
    return fail(error,
                "--public-url takes an address such as https://example.org/life/, not \"%s\"", url);
  }
  buffer_printf(&net->page_url, "%s%s", url, ends_with(url, "/") ? "" : "/");
  buffer_printf(&net->public_host, "%.*s", (int)strcspn(host, "/"), host);
  char *text = (char *)net->public_host.data;
  if (ends_with(text, host == url + 7 ? ":80" : ":443")) *strrchr(text, ':') = 0;
  return true;
}

static bool read_proxies(struct net *net, const char *list, struct error *error) {
  for (const char *next = list; next; next = strchr(next, ',') ? strchr(next, ',') + 1 : NULL) {
    char text[64];
    snprintf(text, sizeof text, "%.*s", (int)strcspn(next, ","), next);
    struct in6_addr address;
    if (!address_parse(text, &address)) {
      return fail(error, "--trusted-proxy takes IP addresses between commas, not \"%s\"", text);
    }
    buffer_append(&net->proxies, &address, sizeof address);
  }
  return true;
}

bool guard_configure(struct net *net, struct error *error) {
  const char *url = net->options.public_url;
  return (!url || read_public_url(net, url, error)) &&
         read_proxies(net, net->options.trusted_proxy, error);
}

/* Only the last entry is the proxy's own word; a client can write those before it. */
static void find_client(struct connection *connection) {
  struct header forwarded;
  const char *list = header_read(connection->socket, WSI_TOKEN_X_FORWARDED_FOR, &forwarded);
  const char *last = list + strlen(list);
  while (last > list && last[-1] != ',' && last[-1] != ' ') last--;
  struct in6_addr address;
  if (address_parse(last, &address)) connection_set_address(connection, address);
}

static bool is_public_host(const struct net *net, const char *host) {
  return net->public_host.size && strcasecmp(host, (const char *)net->public_host.data) == 0;
}

/* Whether a stranger could not have pointed this name here. Cuts the port off `host`. */
static bool is_own_name(const struct net *net, char *host) {
  if (host[0] == '[' || is_public_host(net, host)) return true;
  host[strcspn(host, ":")] = 0;
  struct in6_addr address;
  char machine[256] = "";
  gethostname(machine, sizeof machine - 1);
  return address_parse(host, &address) || !strchr(host, '.') || strcasecmp(host, machine) == 0 ||
         ends_with(host, ".localhost") || ends_with(host, ".local") ||
         ends_with(host, ".home.arpa") || ends_with(host, ".internal");
}

/* DNS rebinding gives a stranger's page what a guest has. That matters if the server is meant to be
 * this machine's alone, or guests can change things. Under TLS the browser checks it. */
static bool needs_own_name(const struct connection *connection) {
  const struct net *net = connection->net;
  if (net->options.cert) return false;
  return address_is_loopback(net->listener.address) || net->guests > ROLE_WATCH;
}

enum status guard_check(struct connection *connection, struct error *error) {
  if (connection->from_proxy) find_client(connection);
  if (!connection_is_welcome(connection, error)) return STATUS_UNAVAILABLE;

  struct header host, origin;
  header_read(connection->socket, WSI_TOKEN_HOST, &host);
  const char *page = after_scheme(header_read(connection->socket, WSI_TOKEN_ORIGIN, &origin));
  if (origin.text[0] &&
      !(page && (strcasecmp(page, host.text) == 0 || is_public_host(connection->net, page)))) {
    fail(error,
         "a page whose Origin is %.100s may not use this server; behind a proxy, set --public-url",
         origin.text);
    return STATUS_FORBIDDEN;
  }
  if (needs_own_name(connection) && !is_own_name(connection->net, host.text)) {
    fail(error, "this server is not known as %.100s; to use that name, give it in --public-url",
         host.text);
    return STATUS_FORBIDDEN;
  }
  return STATUS_OK;
}
