#include "server/net/address.h"

#include <arpa/inet.h>
#include <ifaddrs.h>
#include <net/if.h>
#include <string.h>

#define IPV4_OFFSET 12

static struct in6_addr map_ipv4(struct in_addr ipv4) {
  struct in6_addr address = {.s6_addr = {[10] = 0xff, [11] = 0xff}};
  memcpy(address.s6_addr + IPV4_OFFSET, &ipv4, sizeof ipv4);
  return address;
}

struct in6_addr address_of(const struct sockaddr *socket) {
  if (socket->sa_family == AF_INET6) return ((const struct sockaddr_in6 *)socket)->sin6_addr;
  return map_ipv4(((const struct sockaddr_in *)socket)->sin_addr);
}

bool address_parse(const char *text, struct in6_addr *address) {
  struct in_addr ipv4;
  if (inet_pton(AF_INET, text, &ipv4) != 1) return inet_pton(AF_INET6, text, address) == 1;
  *address = map_ipv4(ipv4);
  return true;
}

bool address_is_loopback(struct in6_addr address) {
  return IN6_IS_ADDR_LOOPBACK(&address) ||
         (IN6_IS_ADDR_V4MAPPED(&address) && address.s6_addr[IPV4_OFFSET] == IN_LOOPBACKNET);
}

bool address_is_any(struct in6_addr address) {
  return IN6_IS_ADDR_UNSPECIFIED(&address) ||
         (IN6_IS_ADDR_V4MAPPED(&address) && !address.s6_addr32[3]);
}

void address_text(struct in6_addr address, char text[INET6_ADDRSTRLEN]) {
  if (IN6_IS_ADDR_V4MAPPED(&address)) {
    inet_ntop(AF_INET, address.s6_addr + IPV4_OFFSET, text, INET6_ADDRSTRLEN);
  } else {
    inet_ntop(AF_INET6, &address, text, INET6_ADDRSTRLEN);
  }
}

void address_group(struct in6_addr address, char text[INET6_ADDRSTRLEN]) {
  if (!IN6_IS_ADDR_V4MAPPED(&address) && !IN6_IS_ADDR_LOOPBACK(&address)) {
    memset(address.s6_addr + 8, 0, 8);
  }
  address_text(address, text);
}

bool address_on_network(struct in6_addr *address) {
  struct ifaddrs *list;
  if (getifaddrs(&list)) return false;
  const struct ifaddrs *entry = list;
  while (entry && !(entry->ifa_addr && entry->ifa_addr->sa_family == AF_INET &&
                    (entry->ifa_flags & (IFF_RUNNING | IFF_LOOPBACK)) == IFF_RUNNING)) {
    entry = entry->ifa_next;
  }
  bool found = entry != NULL;
  if (found) *address = address_of(entry->ifa_addr);
  freeifaddrs(list);
  return found;
}
