#include "server/store/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/log.h"
#include "common/memory.h"
#include "server/store/named.h"

#define SMALLEST_BUDGET (UINT64_C(1) << 20)
#define JOURNAL_FILES 16 /* to a budget, so that pruning is fine-grained */
#define LARGEST_JOURNAL_FILE (UINT64_C(4) << 20)
#define MAX_CHECKPOINTS 4096
#define MAX_CHECKPOINTS_IN_MEMORY 128 /* each holds a descriptor */
#define CHANGES_PER_CHECKPOINT 5000
#define SPARE_BYTES 4096 /* kept in reserve for urgent marks */

enum record_kind { RECORD_CHANGE, RECORD_MARK };

struct mark {
  struct position position, horizon;
  struct controls controls;
};

static void mark_code(struct codec *codec, struct mark *mark) {
  position_code(codec, &mark->position);
  position_code(codec, &mark->horizon);
  controls_code(codec, &mark->controls);
}

static enum record_kind kind_code(struct codec *codec, enum record_kind kind) {
  return (enum record_kind)codec_number(codec, kind, RECORD_CHANGE, RECORD_MARK);
}

static uint64_t journal_file_bytes(const struct store *store) {
  return MIN(store->budget / JOURNAL_FILES, LARGEST_JOURNAL_FILE);
}

void store_checkpoint_file(struct position position, char file[FILE_NAME_MAX]) {
  snprintf(file, FILE_NAME_MAX, "checkpoint-%" PRIu64 "-%" PRIu64, position.revision,
           position.generation);
}

static struct journal_file *journal_file(struct store *store, uint64_t number) {
  if (!store->file_count || store->files[store->file_count - 1].number != number) {
    store->files = reallocate(store->files, store->file_count + 1, sizeof *store->files);
    store->files[store->file_count++] = (struct journal_file){.number = number};
  }
  return &store->files[store->file_count - 1];
}

static void note_record(struct store *store, struct journal_place place, size_t bytes,
                        struct position position, const struct controls *controls) {
  struct journal_file *file = journal_file(store, place.file);
  file->bytes = MAX(file->bytes, place.offset + bytes);
  file->end = position;
  store->controls = *controls;
  store->has_controls = true;
}

/* Opening. */

struct opening {
  struct store *store;
  struct change change; /* kept from record to record, with its parsed rule */
  bool too_new;
};

static uint64_t newest_revision(const struct timeline *timeline) {
  return timeline->count ? timeline->revisions[timeline->count - 1].number : 0;
}

static bool index_record(void *context, struct journal_place place, const struct buffer *body) {
  struct opening *opening = context;
  struct store *store = opening->store;
  struct codec codec = codec_reader(body);
  if (kind_code(&codec, 0) == RECORD_CHANGE) {
    struct change *change = &opening->change;
    change_code(&codec, change);
    if (codec.bad || change->start.revision <= newest_revision(&store->timeline)) return false;
    timeline_add(&store->timeline, change, place);
    note_record(store, place, body->size, change->start, &change->controls);
    return true;
  }
  struct mark mark = {0};
  mark_code(&codec, &mark);
  if (codec.bad || mark.position.revision < MAX(newest_revision(&store->timeline), 1)) return false;
  timeline_reach(&store->timeline, mark.position);
  store->horizon = mark.horizon;
  note_record(store, place, body->size, mark.position, &mark.controls);
  return true;
}

/* The number after `prefix`; `*rest` is what follows it. */
static uint64_t number_after(const char *prefix, const char *name, char **rest) {
  size_t length = strncmp(name, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
  return MIN(strtoull(name + length, rest, 10), (uint64_t)MAX_INTEGER);
}

static void index_journal(void *context, const char *name, uint64_t size) {
  struct opening *opening = context;
  struct store *store = opening->store;
  char expected[FILE_NAME_MAX], *rest;
  uint64_t number = number_after("journal-", name, &rest);
  journal_file_name(number, expected);
  if (strcmp(name, expected) != 0) return;
  journal_file(store, number)->bytes = size;
  enum signature result = journal_scan(store->folder, number, index_record, opening);
  opening->too_new |= result == SIGNATURE_NEWER;
  store->found_damage |= result == SIGNATURE_DAMAGED && size;
  if (result == SIGNATURE_DAMAGED)
    log_line("warning: %s/%s is damaged or was cut short; only its intact beginning is used",
             folder_name(store->folder), name);
}

static void index_checkpoint(void *context, const char *name, uint64_t size) {
  struct opening *opening = context;
  struct store *store = opening->store;
  char expected[FILE_NAME_MAX], *rest;
  struct position position;
  position.revision = number_after("checkpoint-", name, &rest);
  position.generation = number_after("-", rest, &rest);
  store_checkpoint_file(position, expected);
  if (strcmp(name, expected) != 0 || !position.revision) return;
  timeline_add_checkpoint(&store->timeline, (struct kept_checkpoint){position, size});
}

/* The newest checkpoint tells the version and the controls when no journal is left to. */
static void consult_newest_checkpoint(struct opening *opening) {
  struct store *store = opening->store;
  for (size_t i = store->timeline.checkpoint_count; i--;) {
    char file[FILE_NAME_MAX];
    struct checkpoint_header header;
    store_checkpoint_file(store->timeline.checkpoints[i].position, file);
    enum signature result = checkpoint_read_header(store->folder, file, &header);
    if (result == SIGNATURE_DAMAGED) continue;
    opening->too_new |= result == SIGNATURE_NEWER;
    if (!store->has_controls) store->controls = header.controls;
    store->has_controls = true;
    return;
  }
}

struct store *store_open(const char *path, uint64_t budget, struct error *error) {
  struct folder *folder = folder_open(path, error);
  if (!folder) return NULL;
  struct store *store = allocate(1, sizeof *store);
  store->folder = folder;
  struct opening opening = {.store = store};
  folder_list(folder, index_journal, &opening);
  folder_list(folder, index_checkpoint, &opening);
  consult_newest_checkpoint(&opening);
  /* History alone must never fill a small disk. */
  uint64_t affordable = store_bytes(store) / 2 + folder_room(folder) / 2;
  store->budget = MIN(budget, MAX(affordable, SMALLEST_BUDGET));
  uint64_t next_file = store->file_count ? store->files[store->file_count - 1].number + 1 : 1;
  store->journal = journal_open(folder, next_file, journal_file_bytes(store));
  if (opening.too_new) {
    fail(error, "the state in %s was saved by a newer version of glidercast", path);
    store_close(store);
    return NULL;
  }
  store->named = named_load(folder);
  folder_remove(folder, CHECKPOINT_UNFINISHED);
  store_forget_before(store, store->horizon);
  return store;
}

void store_close(struct store *store) {
  if (!store) return;
  journal_close(store->journal);
  folder_close(store->folder);
  timeline_free(&store->timeline);
  json_decref(store->named);
  buffer_free(&store->record);
  free(store->files);
  free(store);
}

/* Writing. */

static bool append(struct store *store, struct position position, const struct controls *controls,
                   struct journal_place *place, struct error *error) {
  bool written = journal_append(store->journal, &store->record, place, error);
  note_record(store, *place, store->record.size, position, controls);
  store->bytes_since_checkpoint += store->record.size;
  if (store->record.capacity > LARGEST_JOURNAL_FILE) buffer_free(&store->record);
  return written;
}

bool store_prepare(struct store *store, const struct change *change, struct error *error) {
  if (change->stamp_size > INT32_MAX / 2) return fail(error, "the pattern is too large to store");
  return journal_is_sound(store->journal, error) &&
         journal_reserve(store->journal, change->stamp_size + sizeof *change + SPARE_BYTES, error);
}

bool store_commit(struct store *store, const struct change *change, struct error *error) {
  struct change copy = *change;
  struct codec codec = file_record_begin(&store->record);
  kind_code(&codec, RECORD_CHANGE);
  change_code(&codec, &copy);
  struct journal_place place;
  bool written = append(store, change->start, &change->controls, &place, error);
  store->changes_since_checkpoint++;
  timeline_add(&store->timeline, change, place);
  if (change->op != OP_RESTORE) return written;
  char file[FILE_NAME_MAX];
  store_checkpoint_file(change->start, file);
  int fd = folder_read(store->folder, file);
  store_add_checkpoint(
      store, (struct kept_checkpoint){change->start, (uint64_t)MAX(lseek(fd, 0, SEEK_END), 0)});
  close(fd);
  return written;
}

bool store_adopt(struct store *store, const char *file, struct position position,
                 struct error *error) {
  char second_name[FILE_NAME_MAX];
  store_checkpoint_file(position, second_name);
  folder_remove(store->folder, second_name);
  if (!folder_link(store->folder, file, second_name))
    return fail(error, "cannot link a checkpoint in %s: %m", folder_name(store->folder));
  journal_folder_changed(store->journal);
  return true;
}

bool store_mark(struct store *store, struct position position, const struct controls *controls,
                bool urgent, struct error *error) {
  struct mark mark = {position, store->horizon, *controls};
  struct codec codec = file_record_begin(&store->record);
  kind_code(&codec, RECORD_MARK);
  mark_code(&codec, &mark);
  struct journal_place place;
  return journal_reserve(store->journal, store->record.size + (urgent ? 0 : SPARE_BYTES), error) &&
         append(store, position, controls, &place, error);
}

/* Pruning. */

uint64_t store_bytes(const struct store *store) {
  uint64_t bytes = 0;
  for (size_t i = 0; i < store->file_count; i++) bytes += store->files[i].bytes;
  for (size_t i = 0; i < store->timeline.checkpoint_count; i++)
    bytes += store->timeline.checkpoints[i].bytes;
  return bytes;
}

void store_forget_before(struct store *store, struct position horizon) {
  char name[FILE_NAME_MAX];
  store->horizon = horizon;
  for (size_t i = 0; i < store->timeline.checkpoint_count; i++) {
    if (position_compare(store->timeline.checkpoints[i].position, horizon) >= 0) break;
    store_checkpoint_file(store->timeline.checkpoints[i].position, name);
    journal_remove_when_safe(store->journal, name);
  }
  while (horizon.revision && store->file_count > 1 &&
         position_compare(store->files[0].end, horizon) <= 0) {
    journal_file_name(store->files[0].number, name);
    journal_remove_when_safe(store->journal, name);
    memmove(store->files, store->files + 1, --store->file_count * sizeof *store->files);
  }
  timeline_forget_before(&store->timeline, horizon);
  timeline_survey(&store->timeline);
}

static bool is_too_much(const struct store *store) {
  size_t most = folder_is_durable(store->folder) ? MAX_CHECKPOINTS : MAX_CHECKPOINTS_IN_MEMORY;
  return store_bytes(store) > store->budget || store->timeline.checkpoint_count > most ||
         store->timeline.count > MAX_REVISIONS;
}

/* The horizon moves from checkpoint to checkpoint. It spares the two newest, so that one can stand
 * in for the other, and whatever the present would be rebuilt from. */
static void prune(struct store *store) {
  const struct timeline *timeline = &store->timeline;
  struct position present;
  struct plan plan;
  if (!is_too_much(store) || !timeline_newest(timeline, &present) ||
      !timeline_plan(timeline, present, NULL, 0, &plan))
    return;
  free(plan.legs);
  struct position before = store->horizon;
  while (is_too_much(store) && timeline->checkpoint_count >= 2) {
    size_t next = position_compare(timeline->checkpoints[0].position, store->horizon) > 0 ? 0 : 1;
    struct position horizon = timeline->checkpoints[next].position;
    if (next + 2 > timeline->checkpoint_count || position_compare(horizon, plan.start) > 0) break;
    store_forget_before(store, horizon);
  }
  struct error ignored; /* a horizon that was never stored only leaves more history to rewind to */
  if (position_compare(before, store->horizon))
    store_mark(store, present, &store->controls, false, &ignored);
}

void store_add_checkpoint(struct store *store, struct kept_checkpoint checkpoint) {
  timeline_add_checkpoint(&store->timeline, checkpoint);
  timeline_survey(&store->timeline);
  store->bytes_since_checkpoint = store->changes_since_checkpoint = 0;
  prune(store);
}

bool store_wants_checkpoint(const struct store *store) {
  struct error error;
  return !journal_is_sound(store->journal, &error) ||
         store->bytes_since_checkpoint >= journal_file_bytes(store) ||
         store->changes_since_checkpoint >= CHANGES_PER_CHECKPOINT;
}

/* Reading back. */

bool store_read_change(struct store *store, uint64_t revision, struct change *change,
                       struct buffer *body) {
  if (!journal_read(store->journal, timeline_find(&store->timeline, revision)->place, body))
    return false;
  struct codec codec = codec_reader(body);
  if (kind_code(&codec, 0) != RECORD_CHANGE) return false;
  change_code(&codec, change);
  return !codec.bad && change->start.revision == revision;
}

static bool verify_checkpoint(struct store *store, size_t index) {
  char file[FILE_NAME_MAX];
  struct checkpoint_header header;
  struct position position = store->timeline.checkpoints[index].position;
  store_checkpoint_file(position, file);
  if (checkpoint_read(store->folder, file, &header, NULL, NULL) &&
      header.generation == position.generation)
    return true;
  log_line("warning: %s/%s is damaged; falling back to what was saved before it",
           folder_name(store->folder), file);
  timeline_drop_checkpoint(&store->timeline, index);
  return false;
}

static bool verify_changes(struct store *store, const struct plan *plan) {
  struct buffer body = {0};
  struct change change = {0};
  size_t leg = plan->base == BASE_FRESH ? 0 : 1;
  while (leg < plan->leg_count &&
         store_read_change(store, plan->legs[leg].revision, &change, &body))
    leg++;
  buffer_free(&body);
  if (leg == plan->leg_count) return true;
  log_line("warning: the record of revision %" PRIu64 " in %s is damaged", plan->legs[leg].revision,
           folder_name(store->folder));
  timeline_find(&store->timeline, plan->legs[leg].revision)->recorded = false;
  return false;
}

bool store_plan(struct store *store, struct position target, const struct position *extra,
                size_t extra_count, struct plan *plan) {
  while (timeline_plan(&store->timeline, target, extra, extra_count, plan)) {
    if ((plan->base != BASE_CHECKPOINT || verify_checkpoint(store, plan->index)) &&
        verify_changes(store, plan))
      return true;
    free(plan->legs);
    timeline_survey(&store->timeline);
  }
  return false;
}

bool store_newest_intact(struct store *store, struct position *position) {
  struct plan plan;
  while (timeline_newest(&store->timeline, position)) {
    if (!store_plan(store, *position, NULL, 0, &plan)) continue;
    free(plan.legs);
    return true;
  }
  return false;
}
