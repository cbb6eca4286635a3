#include "server/authority/allowance.h"

#include <stdio.h>
#include <sys/param.h>

static int64_t time_to_earn(struct allowance allowance, double amount) {
  return (int64_t)(amount / allowance.per_second * (double)SECOND);
}

int64_t allowance_spend(struct allowance allowance, int64_t account, double amount, int64_t now) {
  return MAX(account, now) + time_to_earn(allowance, amount);
}

int64_t allowance_wait(struct allowance allowance, int64_t account, double amount, int64_t now) {
  int64_t debt = allowance_spend(allowance, account, amount, now) - now;
  return MAX(0, debt - time_to_earn(allowance, allowance.burst));
}

struct key {
  char text[128];
};

static struct key key_of(struct allowance allowance, const char *who) {
  struct key key;
  snprintf(key.text, sizeof key.text, "%s %s", allowance.name, who);
  return key;
}

int64_t ledger_wait(json_t *ledger, struct allowance allowance, const char *who, double amount) {
  int64_t account = json_integer_value(json_object_get(ledger, key_of(allowance, who).text));
  return allowance_wait(allowance, account, amount, clock_now());
}

void ledger_spend(json_t *ledger, struct allowance allowance, const char *who, double amount) {
  struct key key = key_of(allowance, who);
  int64_t account = json_integer_value(json_object_get(ledger, key.text));
  json_object_set_new_nocheck(
      ledger, key.text, json_integer(allowance_spend(allowance, account, amount, clock_now())));
}

void ledger_prune(json_t *ledger) {
  int64_t now = clock_now();
  const char *key;
  json_t *account;
  void *next;
  json_object_foreach_safe(ledger, next, key, account) {
    if (json_integer_value(account) <= now) json_object_del(ledger, key);
  }
}
