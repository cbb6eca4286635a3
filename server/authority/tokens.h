/* The token of each role, and the drawing lock, kept in a private file that shows each role's link.
 * One thread. */
#ifndef GLIDERCAST_TOKENS_H
#define GLIDERCAST_TOKENS_H

#include <limits.h>

#include "server/authority/request.h"

struct tokens {
  char of[ROLE_COUNT][TOKEN_BYTES];
  bool locked;
  char from_environment[TOKEN_BYTES]; /* GLIDERCAST_TOKEN as it was at the last start */
  const char *page_url;
  char folder[PATH_MAX - 32], path[PATH_MAX];
  bool temporary;
};

/* Reads those in `folder` and makes any that are missing; GLIDERCAST_TOKEN sets the control
 * token, unless that very value has been replaced. With no folder, the file is a temporary one.
 * Borrows `page_url`. Close even on failure. */
bool tokens_open(struct tokens *tokens, const char *folder, const char *page_url,
                 struct error *error);
void tokens_close(struct tokens *tokens);

/* ROLE_NONE if it is no role's token. The time taken says nothing about the real ones. */
enum role tokens_role(const struct tokens *tokens, const char *token);

/* Nothing changes unless it could be saved. */
bool tokens_replace(struct tokens *tokens, enum role role, struct error *error);
/* Takes effect even if it could not be saved, since a full disk must not leave vandals in. */
void tokens_lock(struct tokens *tokens, bool locked);

/* Appends the page's address with the role's token. */
void tokens_link(const struct tokens *tokens, enum role role, struct buffer *out);

#endif
