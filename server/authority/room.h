/* Who is present at every site, and who leads. authority.h gives the shapes. One thread. */
#ifndef GLIDERCAST_ROOM_H
#define GLIDERCAST_ROOM_H

#include "server/authority/request.h"

struct room;

struct room *room_create(void);
void room_destroy(struct room *room);

/* Copies the fields that `presence` has; the others stay as the site last gave them. */
void room_report(struct room *room, uint32_t site, json_t *presence);
void room_forget(struct room *room, uint32_t site);

/* Takes `lead`, which is the message of docs/protocol.md, or NULL when leading ends. */
void room_lead(struct room *room, json_t *lead);
/* Fails if the viewer is known not to be here. */
bool room_remove(struct room *room, uint64_t viewer, struct error *error);

json_int_t room_viewers(const struct room *room);
/* The caller owns these. The state has the fields "viewers", "cursors", "lead" and "removed". */
json_t *room_roster(const struct room *room);
json_t *room_state(const struct room *room);

#endif
