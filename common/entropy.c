#include "common/entropy.h"

#include <stdlib.h>
#include <sys/random.h>

#include "common/log.h"

uint64_t random_number(unsigned bits) {
  uint64_t number;
  if (getentropy(&number, sizeof number)) {
    log_line("the system has no source of random numbers");
    abort();
  }
  return number >> (64 - bits);
}
