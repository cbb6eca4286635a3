#include "server/net/banner.h"

#include <qrencode.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "server/authority/tokens.h"

#define QUIET_MODULES 2
#define SHORT_TOKEN 16

static void append_url(const struct net *net, struct in6_addr address, struct buffer *out) {
  char host[INET6_ADDRSTRLEN];
  address_text(address, host);
  buffer_printf(out, strchr(host, ':') ? "%s://[%s]:%u/" : "%s://%s:%u/",
                net->options.cert ? "https" : "http", host, net->listener.port);
}

void banner_choose_url(struct net *net) {
  if (net->page_url.size) return;
  struct in6_addr address = net->listener.address;
  if (address_is_any(address) && !address_on_network(&address))
    address_parse("127.0.0.1", &address);
  append_url(net, address, &net->page_url);
}

static bool is_dark(const QRcode *code, int x, int y) {
  return x >= 0 && y >= 0 && x < code->width && y < code->width &&
         code->data[y * code->width + x] & 1;
}

/* Two modules to a character. Light ones are ink, which suits the dark background of a log; a
 * terminal is told the colours. */
static void print_qr_code(const char *link, bool terminal) {
  static const char *const blocks[] = {"█", "▄", "▀", " "};
  QRcode *code = QRcode_encodeString8bit(link, 0, QR_ECLEVEL_L);
  if (!code) return;
  for (int y = -QUIET_MODULES; y < code->width + QUIET_MODULES; y += 2) {
    printf("  %s", terminal ? "\033[97;40m" : "");
    for (int x = -QUIET_MODULES; x < code->width + QUIET_MODULES; x++) {
      fputs(blocks[is_dark(code, x, y) + 2 * is_dark(code, x, y + 1)], stdout);
    }
    puts(terminal ? "\033[0m" : "");
  }
  QRcode_free(code);
}

/* Returns whether the link could be shown, and leaves it in `link`. */
static bool print_link(const struct net *net, const char *label, enum role role, bool terminal,
                       struct buffer *link) {
  bool secret = net->tokens && role > net->guests;
  if (secret && !terminal) {
    printf("%-8s the %s link is in %s\n", label, role_name(role), net->tokens->path);
    return false;
  }
  link->size = 0;
  if (secret) {
    tokens_link(net->tokens, role, link);
  } else {
    buffer_printf(link, "%s", (const char *)net->page_url.data);
  }
  printf("%-8s %s\n", label, (const char *)link->data);
  return true;
}

void net_print_links(struct net *net) {
  bool terminal = isatty(STDOUT_FILENO);
  bool on_network = net->options.public_url || !address_is_loopback(net->listener.address);
  struct buffer link = {0};
  if (print_link(net, "Watch:", ROLE_WATCH, terminal, &link) && on_network) {
    print_qr_code((const char *)link.data, terminal);
  }
  if (net->tokens) {
    print_link(net, "Draw:", ROLE_DRAW, terminal, &link);
    print_link(net, "Control:", ROLE_CONTROL, terminal, &link);
    if (net->tokens->locked) puts("Drawing is locked.");
    if (on_network && strlen(net->tokens->of[ROLE_CONTROL]) < SHORT_TOKEN) {
      puts(
          "The control token is short enough to guess: make GLIDERCAST_TOKEN longer, or unset it.");
    }
  }
  if (!on_network) {
    printf("Only this machine can connect. To open it to a network: --listen 0.0.0.0:%u\n",
           net->listener.port);
  }
  link.size = 0;
  append_url(net, net->listener.address, &link);
  printf("Listening on %s\n", (const char *)link.data);
  fflush(stdout);
  buffer_free(&link);
}
