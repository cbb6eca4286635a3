/* The links that the banner ends with. */
#ifndef GLIDERCAST_BANNER_H
#define GLIDERCAST_BANNER_H

#include "server/net/parts.h"

/* Unless --public-url has set it, sets the page's address from what is bound. */
void banner_choose_url(struct net *net);

#endif
