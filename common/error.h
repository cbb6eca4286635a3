/* The one way a failure travels: a sentence for a person, naming the cause. */
#ifndef GLIDERCAST_ERROR_H
#define GLIDERCAST_ERROR_H

#include <stdbool.h>

struct error {
  char message[512];
};

/* Always returns false, so that `return fail(error, ...)` reads naturally.
 * The arguments may include `error->message`, to add context to it. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
