#include "server/authority/gate.h"

#include <inttypes.h>
#include <math.h>
#include <openssl/sha.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "common/log.h"
#include "server/authority/allowance.h"

/* docs/access.md states all of these. */
static const struct allowance guesses = {"wrong tokens", 20, 1.0 / 3};
static const struct allowance same_guess = {"the same wrong token", 1, 1.0 / 60};
static const struct allowance control_requests = {"commands", 2000, 1000};
static const struct allowance guest_requests = {"requests", 200, 100};
static const struct allowance edited_cells = {"drawing", 65536, 4096};
static const struct allowance exported_cells = {"downloads", 1 << 30, 1 << 26};
#define CONNECTIONS_SHARING_AN_ADDRESS 32
#define BYTES_PER_REQUEST 16384

static enum status make_wait(struct allowance allowance, const char *whose, int64_t wait,
                             struct error *error) {
  fail(error, "%s limit on %s is reached: try again in %.0f s", whose, allowance.name,
       ceil((double)wait / SECOND));
  return STATUS_TOO_MANY;
}

/* A class that still has last week's link is one guess, not thirty. */
static void count_guess(struct gate *gate, const struct caller *caller) {
  uint64_t digest[SHA256_DIGEST_LENGTH / sizeof(uint64_t)];
  SHA256((const unsigned char *)caller->token, strlen(caller->token), (unsigned char *)digest);
  char who[80];
  snprintf(who, sizeof who, "%s %" PRIx64, caller->address, digest[0]);
  gate->failed_tokens++;
  if (ledger_wait(gate->ledger, same_guess, who, 1)) return;
  ledger_spend(gate->ledger, same_guess, who, 1);
  ledger_spend(gate->ledger, guesses, caller->address, 1);

  bool shut_out = ledger_wait(gate->ledger, guesses, caller->address, 1) > 0;
  if (!shut_out || ledger_wait(gate->ledger, same_guess, caller->address, 1)) return;
  ledger_spend(gate->ledger, same_guess, caller->address, 1);
  log_line("too many wrong tokens from %s", caller->address);
}

enum status gate_identify(struct gate *gate, struct request *request, struct error *error) {
  struct caller *caller = &request->caller;
  request->role = gate->guests;
  if (!caller->token[0]) return STATUS_OK;

  bool guessing = !caller->token_was_accepted;
  int64_t wait = guessing ? ledger_wait(gate->ledger, guesses, caller->address, 1) : 0;
  if (wait) return make_wait(guesses, "this address's", wait, error);
  enum role role = tokens_role(&gate->tokens, caller->token);
  if (role == ROLE_NONE) {
    if (guessing) count_guess(gate, caller);
    fail(error, "the token is wrong, or has been replaced");
    return STATUS_UNAUTHORIZED;
  }
  caller->token_was_accepted = true;
  request->role = MAX(role, gate->guests);
  return STATUS_OK;
}

enum status gate_permit(const struct request *request, const char *action, struct error *error) {
  if (role_allows(request->role, action, error)) return STATUS_OK;
  if (!action_exists(action)) return STATUS_BAD_REQUEST;
  return request->caller.token[0] ? STATUS_FORBIDDEN : STATUS_UNAUTHORIZED;
}

/* All the HTTP requests of one address count as one connection. */
static enum status charge(struct gate *gate, const struct request *request, struct allowance own,
                          double amount, struct error *error) {
  const struct caller *caller = &request->caller;
  char connection[80];
  snprintf(connection, sizeof connection, "%s %" PRIu64, caller->address, caller->viewer);
  struct allowance shared = {own.name, own.burst * CONNECTIONS_SHARING_AN_ADDRESS,
                             own.per_second * CONNECTIONS_SHARING_AN_ADDRESS};
  amount = MIN(amount, own.burst);

  int64_t wait = ledger_wait(gate->ledger, own, connection, amount);
  if (wait) return make_wait(own, "your", wait, error);
  wait = ledger_wait(gate->ledger, shared, caller->address, amount);
  if (wait) return make_wait(shared, "this address's", wait, error);
  ledger_spend(gate->ledger, own, connection, amount);
  ledger_spend(gate->ledger, shared, caller->address, amount);
  return STATUS_OK;
}

enum status gate_charge_request(struct gate *gate, const struct request *request,
                                struct error *error) {
  if (request->role == ROLE_CONTROL) return charge(gate, request, control_requests, 1, error);
  uint64_t weight = 1 + body_size(&request->body) / BYTES_PER_REQUEST;
  return charge(gate, request, guest_requests, (double)weight, error);
}

enum status gate_charge_edit(struct gate *gate, const struct request *request, uint64_t cells,
                             struct error *error) {
  if (request->role == ROLE_CONTROL) return STATUS_OK;
  if (gate->tokens.locked) {
    fail(error, "drawing is locked by a controller");
    return STATUS_FORBIDDEN;
  }
  if ((double)cells > edited_cells.burst) {
    fail(error, "the draw role may change %.0f cells at once, and this edit covers %" PRIu64,
         edited_cells.burst, cells);
    return STATUS_FORBIDDEN;
  }
  return charge(gate, request, edited_cells, (double)cells, error);
}

enum status gate_charge_export(struct gate *gate, const struct request *request, double cells,
                               struct error *error) {
  if (request->role == ROLE_CONTROL) return STATUS_OK;
  return charge(gate, request, exported_cells, cells, error);
}
