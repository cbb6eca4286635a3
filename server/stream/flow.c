/* The window follows delay, as TCP Vegas does: each ack scales it toward the amount that would
 * have come back within the link's own delay plus a small queue. */
#include "server/stream/flow.h"

#include <sys/param.h>

#include "common/clock.h"

#define MIN_WINDOW 24000.0
#define FIRST_WINDOW 64000.0
#define TOLERATED_QUEUE (120 * MILLISECOND)
/* A link that only ever carries large frames never shows its own delay. */
#define MAX_BASE_DELAY (400 * MILLISECOND)
/* An ack costs more system calls than a frame does. */
#define ASK_PERIOD SECOND
#define STALL (1500 * MILLISECOND)
/* How far ahead of its budget a viewer may get. */
#define BURST (250 * MILLISECOND)

void flow_start(struct flow *flow, uint64_t budget, int64_t now) {
  *flow = (struct flow){.budget = (double)budget,
                        .paid_until = now,
                        .window = FIRST_WINDOW,
                        .rate = (double)budget,
                        .base_delay = MAX_BASE_DELAY,
                        .first_ask = 1,
                        .next_ask = 1};
}

static double in_flight(const struct flow *flow) {
  return (double)(flow->sent - flow->acknowledged);
}

int64_t flow_opens_at(const struct flow *flow, int64_t now) {
  uint32_t unanswered = flow->next_ask - flow->first_ask;
  if (unanswered && (unanswered == FLOW_MAX_ASKS || in_flight(flow) >= flow->window ||
                     now - flow->asks[flow->first_ask % FLOW_MAX_ASKS].at > STALL))
    return INT64_MAX;
  return flow->paid_until - BURST;
}

size_t flow_room(const struct flow *flow) {
  return (size_t)MIN(flow->window / 3, flow->budget * BURST / SECOND);
}

uint32_t flow_send(struct flow *flow, size_t bytes, int64_t now) {
  flow->paid_until = MAX(flow->paid_until, now) + (int64_t)((double)bytes * SECOND / flow->budget);
  flow->sent += bytes;
  if ((double)(flow->sent - flow->asked) < flow->window / 3 && now - flow->asked_at < ASK_PERIOD)
    return 0;
  size_t place = flow->next_ask % FLOW_MAX_ASKS;
  flow->asks[place].at = flow->asked_at = now;
  flow->asks[place].sent = flow->asked = flow->sent;
  flow->asks[place].in_flight = flow->sent - flow->acknowledged;
  return flow->next_ask++;
}

bool flow_acknowledge(struct flow *flow, uint64_t number, int64_t now) {
  if (!number || number >= flow->next_ask) return false;
  if (number < flow->first_ask) return true;
  size_t place = number % FLOW_MAX_ASKS;
  flow->first_ask = (uint32_t)number + 1;
  flow->acknowledged = flow->asks[place].sent;

  int64_t delay = MAX(now - flow->asks[place].at, MILLISECOND);
  double carried = (double)flow->asks[place].in_flight;
  flow->rate = carried * SECOND / (double)delay;
  flow->base_delay = MIN(flow->base_delay, delay);
  int64_t target = flow->base_delay + TOLERATED_QUEUE;
  double fitting = flow->rate * (double)target / SECOND;
  /* It grows only as far as it is used, so that a burst cannot flood a link never tried. */
  flow->window = delay > target ? MAX(MIN_WINDOW, MIN(flow->window, fitting))
                                : MAX(flow->window, MIN(fitting, 4 * carried));
  flow->window = MIN(flow->window, MAX(FIRST_WINDOW, flow->budget / 2));
  return true;
}

int64_t flow_time_for(const struct flow *flow, size_t bytes) {
  return (int64_t)((double)bytes * SECOND / MIN(flow->budget, flow->rate));
}
