#include "server/store/timeline.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

void timeline_free(struct timeline *timeline) {
  free(timeline->revisions);
  free(timeline->checkpoints);
  *timeline = (struct timeline){0};
}

/* How many revisions are older than `number`. */
static size_t revisions_before(const struct timeline *timeline, uint64_t number) {
  size_t low = 0, high = timeline->count;
  while (low < high) {
    size_t middle = low + (high - low) / 2;
    if (timeline->revisions[middle].number < number)
      low = middle + 1;
    else
      high = middle;
  }
  return low;
}

struct revision *timeline_find(const struct timeline *timeline, uint64_t number) {
  size_t index = revisions_before(timeline, number);
  bool found = index < timeline->count && timeline->revisions[index].number == number;
  return found ? &timeline->revisions[index] : NULL;
}

static struct revision *insert(struct timeline *timeline, struct revision revision) {
  if (timeline->count == timeline->capacity) {
    timeline->capacity = 2 * timeline->capacity + 64;
    timeline->revisions = reallocate(timeline->revisions, timeline->capacity, sizeof revision);
  }
  size_t index = revisions_before(timeline, revision.number);
  struct revision *at = &timeline->revisions[index];
  memmove(at + 1, at, (timeline->count++ - index) * sizeof *at);
  *at = revision;
  return at;
}

static bool spans(const struct revision *revision, uint64_t generation) {
  return revision && revision->reachable <= generation && generation <= revision->last;
}

static bool has_parent(const struct revision *revision) {
  return revision->recorded && !op_is_fresh(revision->op) && revision->op != OP_RESTORE;
}

/* What the revision's record and ancestors make reachable, without checkpoints of its own. */
static void inherit(const struct timeline *timeline, struct revision *revision) {
  const struct revision *parent =
      has_parent(revision) ? timeline_find(timeline, revision->parent.revision) : NULL;
  bool fresh = revision->recorded && op_is_fresh(revision->op);
  revision->reachable =
      fresh || spans(parent, revision->parent.generation) ? revision->first : UNREACHABLE;
  if (parent) revision->era = parent->era;
}

void timeline_add(struct timeline *timeline, const struct change *change,
                  struct journal_place place) {
  struct position before = {change->start.revision - 1, change->ended};
  if (timeline_find(timeline, before.revision)) timeline_reach(timeline, before);
  struct revision revision = {.number = change->start.revision,
                              .first = change->start.generation,
                              .last = change->start.generation,
                              .parent = change->op == OP_REWIND ? change->source : before,
                              .era = change->start.revision,
                              .place = place,
                              .op = change->op,
                              .recorded = true};
  inherit(timeline, insert(timeline, revision));
}

void timeline_reach(struct timeline *timeline, struct position position) {
  struct revision *revision = timeline_find(timeline, position.revision);
  if (!revision)
    revision = insert(timeline, (struct revision){.number = position.revision,
                                                  .era = position.revision,
                                                  .reachable = UNREACHABLE,
                                                  .op = OP_RECOVER});
  revision->last = MAX(revision->last, position.generation);
}

/* How many checkpoints are at `position` or before. */
static size_t checkpoints_through(const struct timeline *timeline, struct position position) {
  size_t count = timeline->checkpoint_count;
  while (count && position_compare(timeline->checkpoints[count - 1].position, position) > 0)
    count--;
  return count;
}

void timeline_add_checkpoint(struct timeline *timeline, struct kept_checkpoint checkpoint) {
  timeline_reach(timeline, checkpoint.position);
  size_t index = checkpoints_through(timeline, checkpoint.position);
  if (index && !position_compare(timeline->checkpoints[index - 1].position, checkpoint.position))
    timeline_drop_checkpoint(timeline, --index);
  timeline->checkpoints =
      reallocate(timeline->checkpoints, timeline->checkpoint_count + 1, sizeof checkpoint);
  struct kept_checkpoint *at = &timeline->checkpoints[index];
  memmove(at + 1, at, (timeline->checkpoint_count++ - index) * sizeof *at);
  *at = checkpoint;
}

void timeline_drop_checkpoint(struct timeline *timeline, size_t index) {
  struct kept_checkpoint *at = &timeline->checkpoints[index];
  memmove(at, at + 1, (--timeline->checkpoint_count - index) * sizeof *at);
}

void timeline_forget_before(struct timeline *timeline, struct position horizon) {
  while (timeline->checkpoint_count &&
         position_compare(timeline->checkpoints[0].position, horizon) < 0)
    timeline_drop_checkpoint(timeline, 0);
  size_t old = revisions_before(timeline, horizon.revision);
  timeline->count -= old;
  if (old)
    memmove(timeline->revisions, timeline->revisions + old,
            timeline->count * sizeof *timeline->revisions);
  struct revision *oldest = timeline_find(timeline, horizon.revision);
  if (oldest) oldest->recorded = false;
}

void timeline_survey(struct timeline *timeline) {
  size_t next = 0;
  for (size_t i = 0; i < timeline->count; i++) {
    struct revision *revision = &timeline->revisions[i];
    inherit(timeline, revision);
    for (; next < timeline->checkpoint_count; next++) {
      struct position position = timeline->checkpoints[next].position;
      if (position.revision > revision->number) break;
      revision->reachable = MIN(revision->reachable, position.generation);
    }
  }
}

bool timeline_newest(const struct timeline *timeline, struct position *position) {
  for (size_t i = timeline->count; i--;) {
    const struct revision *revision = &timeline->revisions[i];
    *position = (struct position){revision->number, revision->last};
    if (spans(revision, revision->last)) return true;
  }
  return false;
}

/* A generation alone is looked for in the present's own past, then in what was undone since the
 * world was last replaced, then in earlier worlds. */
static const struct revision *revision_with(const struct timeline *timeline, uint64_t generation) {
  const struct revision *newest = &timeline->revisions[timeline->count - 1], *elsewhere = NULL;
  for (const struct revision *at = newest; at;
       at = has_parent(at) ? timeline_find(timeline, at->parent.revision) : NULL)
    if (spans(at, generation)) return at;
  for (size_t i = timeline->count; i--;) {
    const struct revision *at = &timeline->revisions[i];
    if (!spans(at, generation)) continue;
    if (at->era == newest->era) return at;
    if (!elsewhere) elsewhere = at;
  }
  return elsewhere;
}

bool timeline_locate(const struct timeline *timeline, const uint64_t *revision,
                     const uint64_t *generation, struct position *position, struct error *error) {
  const struct revision *found =
      revision ? timeline_find(timeline, *revision) : revision_with(timeline, *generation);
  if (!found || found->reachable == UNREACHABLE)
    return fail(error, "%s %" PRIu64 " is not in the retained history",
                revision ? "revision" : "generation", revision ? *revision : *generation);
  *position = (struct position){found->number, generation ? *generation : found->last};
  return spans(found, position->generation) ||
         fail(error,
              "generation %" PRIu64 " is not in the retained history of revision %" PRIu64
              ", which spans generations %" PRIu64 " to %" PRIu64,
              position->generation, found->number, found->reachable, found->last);
}

/* Looks for the latest base within one revision, at `until` or before. */
static bool find_base(const struct timeline *timeline, const struct revision *revision,
                      struct position until, const struct position *extra, size_t extra_count,
                      struct plan *plan) {
  bool found = revision->recorded && op_is_fresh(revision->op);
  plan->base = BASE_FRESH;
  plan->start = (struct position){revision->number, revision->first};
  size_t count = checkpoints_through(timeline, until);
  if (count && timeline->checkpoints[count - 1].position.revision == revision->number) {
    found = true;
    plan->base = BASE_CHECKPOINT;
    plan->index = count - 1;
    plan->start = timeline->checkpoints[count - 1].position;
  }
  for (size_t i = 0; i < extra_count; i++) {
    if (position_compare(extra[i], plan->start) < 0 || position_compare(extra[i], until) > 0)
      continue;
    found = true;
    plan->base = BASE_EXTRA;
    plan->index = i;
    plan->start = extra[i];
  }
  return found;
}

bool timeline_plan(const struct timeline *timeline, struct position target,
                   const struct position *extra, size_t extra_count, struct plan *plan) {
  *plan = (struct plan){0};
  struct buffer backwards = {0};
  bool found = false;
  for (struct position at = target; !found;) {
    const struct revision *revision = timeline_find(timeline, at.revision);
    if (!revision) break;
    buffer_append(&backwards, &at, sizeof at);
    found = find_base(timeline, revision, at, extra, extra_count, plan);
    if (at.generation < plan->start.generation || !(found || has_parent(revision))) {
      found = false;
      break;
    }
    plan->generations += at.generation - plan->start.generation;
    at = revision->parent;
  }
  if (found) {
    plan->leg_count = backwards.size / sizeof target;
    plan->legs = allocate(plan->leg_count, sizeof target);
    for (size_t i = 0; i < plan->leg_count; i++)
      memcpy(&plan->legs[i], backwards.data + backwards.size - (i + 1) * sizeof target,
             sizeof target);
  }
  buffer_free(&backwards);
  return found;
}
