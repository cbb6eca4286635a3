/* Letters between an origin and its relays: a JSON heading and a body of any size. Each arrives
 * whole or not at all. A large one goes in parts, each confirmed before the next, so it fits the
 * broker's limit and never floods it.
 *
 * Threads: the one that runs `tasks`, which also gets the callbacks. Nothing here blocks it. */
#ifndef GLIDERCAST_MAIL_H
#define GLIDERCAST_MAIL_H

#include "server/authority/request.h"
#include "server/relay/broker.h"

#define MAIL_EVERYONE 0

/* Letters in one lane keep their order, and do not hold up those in another. Commands have their
 * own because they may be large, yet must stay in order. */
enum lane { LANE_PROMPT, LANE_COMMANDS, LANE_BULK, LANE_COUNT };

struct letter {
  uint64_t peer; /* the other side's address */
  const char *kind;
  uint64_t number; /* of the request that it concerns, if any */
  json_t *fields;  /* may be NULL */
  struct body body;
};

struct mail_hooks {
  void *context;
  struct tasks *tasks;
  /* Borrowed, but the callee may take the body and leave an empty one. */
  void (*received)(void *context, struct letter *letter);
  /* For a letter with a number: `left` is false only if it certainly did not arrive. */
  void (*sent)(void *context, const struct letter *letter, bool left);
};

struct mail;

/* Receives what is sent to `address` or to everyone. Takes the broker. */
struct mail *mail_open(struct broker *broker, uint64_t address, const struct mail_hooks *hooks);
/* Sends the small letters that wait, and closes the broker. No callback comes once it is called. */
void mail_close(struct mail *mail);

/* Takes the fields and the body. The kind is a literal. */
void mail_send(struct mail *mail, enum lane lane, struct letter letter);
/* A prompt letter whose body is `message`, which is borrowed. This one may come from any thread. */
void mail_send_json(struct mail *mail, uint64_t to, const char *kind, const json_t *message);
/* The caller owns the result; NULL if the body is not JSON. */
json_t *letter_json(const struct letter *letter);
bool letter_is(const struct letter *letter, const char *kind);

#endif
