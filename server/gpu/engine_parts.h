/* What an engine is made of, for engine.c and for the tests that look inside one. */
#ifndef GLIDERCAST_ENGINE_PARTS_H
#define GLIDERCAST_ENGINE_PARTS_H

#include "server/gpu/shelf.h"
#include "server/gpu/stepper.h"
#include "server/gpu/transfer.h"

struct engine {
  struct gpu gpu;
  struct field field;
  struct stepper stepper;
  struct transfer transfer;
  struct shelf shelf;
  unsigned helpers_compiled[MAX_PLANES + 1]; /* ahead of time, by the number of planes */

  struct survey census;
  bool census_is_current;
};

#endif
