/* Internet addresses. All are held as IPv6, with IPv4 mapped into it. */
#ifndef GLIDERCAST_ADDRESS_H
#define GLIDERCAST_ADDRESS_H

#include <netinet/in.h>
#include <stdbool.h>
#include <sys/socket.h>

struct in6_addr address_of(const struct sockaddr *socket);
/* Either family, in numbers. */
bool address_parse(const char *text, struct in6_addr *address);

bool address_is_loopback(struct in6_addr address);
bool address_is_any(struct in6_addr address);

void address_text(struct in6_addr address, char text[INET6_ADDRSTRLEN]);
/* What limits count by: an IPv4 address, or the /64 that one IPv6 customer has to itself. */
void address_group(struct in6_addr address, char text[INET6_ADDRSTRLEN]);

/* The address at which others on a network would reach this machine. False if there is none. */
bool address_on_network(struct in6_addr *address);

#endif
