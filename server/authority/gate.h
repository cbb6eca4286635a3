/* Decides who a caller is, and whether it may and can afford what it asks.
 * Each check returns STATUS_OK, or the status of a refusal with its cause. One thread. */
#ifndef GLIDERCAST_GATE_H
#define GLIDERCAST_GATE_H

#include "server/authority/tokens.h"

struct gate {
  struct tokens tokens;
  enum role guests;
  json_t *ledger;
  uint64_t failed_tokens;
};

/* Sets the request's role. A wrong token counts against the caller's address. */
enum status gate_identify(struct gate *gate, struct request *request, struct error *error);

/* Whether an identified caller may do `action`. Any thread. */
enum status gate_permit(const struct request *request, const char *action, struct error *error);

/* Each of these spends from the caller's allowance, unless it refuses. */
enum status gate_charge_request(struct gate *gate, const struct request *request,
                                struct error *error);
enum status gate_charge_edit(struct gate *gate, const struct request *request, uint64_t cells,
                             struct error *error);
enum status gate_charge_export(struct gate *gate, const struct request *request, double cells,
                               struct error *error);

#endif
