/* One viewer's pace: the operator's budget, and a window of unacknowledged bytes that follows what
 * the link and the viewer really take, so that a queue never builds up in front of either. */
#ifndef GLIDERCAST_STREAM_FLOW_H
#define GLIDERCAST_STREAM_FLOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FLOW_MAX_ASKS 8

struct flow {
  double budget;                      /* bytes a second */
  int64_t paid_until;                 /* when the budget will have covered all that was sent */
  uint64_t sent, asked, acknowledged; /* bytes */
  double window;
  double rate; /* bytes a second, at least, that the link carried when last measured */
  int64_t base_delay, asked_at;
  uint32_t first_ask, next_ask; /* those between are unanswered */
  struct {
    int64_t at;
    uint64_t sent, in_flight;
  } asks[FLOW_MAX_ASKS];
};

void flow_start(struct flow *flow, uint64_t budget, int64_t now);

/* When the next message may go: `now` or before, later, or INT64_MAX for after an ack. */
int64_t flow_opens_at(const struct flow *flow, int64_t now);

/* How large that message should be, where there is a choice. */
size_t flow_room(const struct flow *flow);

/* Counts a message. Returns the number of an ASK to end it with, or 0 for none. */
uint32_t flow_send(struct flow *flow, size_t bytes, int64_t now);

/* Covers earlier ASKs too, and ignores one answered before. False if it was never asked. */
bool flow_acknowledge(struct flow *flow, uint64_t number, int64_t now);

/* How long this many bytes take, by the budget or the link. */
int64_t flow_time_for(const struct flow *flow, size_t bytes);

#endif
