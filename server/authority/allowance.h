/* Rates with a burst. An account is a single time: that at which all it has spent is paid off. */
#ifndef GLIDERCAST_ALLOWANCE_H
#define GLIDERCAST_ALLOWANCE_H

#include <jansson.h>
#include <stdint.h>

#include "common/clock.h"

struct allowance {
  const char *name;
  double burst, per_second;
};

/* Nanoseconds until the account can afford `amount`; 0 if it can now. */
int64_t allowance_wait(struct allowance allowance, int64_t account, double amount, int64_t now);
/* Returns the account after spending. */
int64_t allowance_spend(struct allowance allowance, int64_t account, double amount, int64_t now);

/* The same for the account of `who` in a ledger, which is a JSON object used as a hash table. */
int64_t ledger_wait(json_t *ledger, struct allowance allowance, const char *who, double amount);
void ledger_spend(json_t *ledger, struct allowance allowance, const char *who, double amount);
/* Forgets the accounts that are paid off, which keeps the ledger small. */
void ledger_prune(json_t *ledger);

#endif
