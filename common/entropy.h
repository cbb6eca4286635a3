/* Unpredictable numbers, for tokens, identities and fresh seeds. Any thread. */
#ifndef GLIDERCAST_ENTROPY_H
#define GLIDERCAST_ENTROPY_H

#include <stdint.h>

/* `bits` is 1 to 64. */
uint64_t random_number(unsigned bits);

#endif
