#include "tests/support/theatre.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "tests/support/random.h"
#include "tests/support/reference.h"

/* Last, since its fail() would take the place of ours. */
#include <cmocka.h>

#define NOISE_WORDS 65521

/* A message on its way to a viewer or, with no bytes, an ack on its way back. */
struct parcel {
  struct parcel *next;
  int64_t arrives;
  uint32_t ack;
  size_t size;
  uint8_t bytes[];
};

static int64_t read_clock(void *context) {
  struct theatre *theatre = context;
  return theatre->now += theatre->clock_step;
}

static void wake(void *context) { ((struct theatre *)context)->next_service = 0; }

static void ready(void *context, void *connection) {
  (void)context;
  ((struct seat *)connection)->ready = true;
}

static void watch(void *context, const struct tile_id *tiles, size_t count,
                  const struct tile_id *once, size_t once_count) {
  struct theatre *theatre = context;
  theatre->watched = reallocate(theatre->watched, count + 1, sizeof *tiles);
  memcpy(theatre->watched, tiles, count * sizeof *tiles);
  theatre->watched_count = count;
  theatre->once = reallocate(theatre->once, theatre->once_count + once_count + 1, sizeof *once);
  memcpy(theatre->once + theatre->once_count, once, once_count * sizeof *once);
  theatre->once_count += once_count;
  theatre->publish = true;
}

static size_t list_tiles(const struct theatre *theatre, struct tile_id *tiles) {
  size_t all = theatre->watched_count + theatre->once_count, count = 0;
  for (size_t i = 0; i < all; i++)
    tiles[i] = i < theatre->once_count ? theatre->once[i] : theatre->watched[all - 1 - i];
  qsort(tiles, all, sizeof *tiles, snapshot_compare_tiles);
  struct grid grid = theatre->status.grid;
  for (size_t i = 0; i < all; i++)
    if (tiles[i].column < tiles_across(grid.width, tiles[i].level) &&
        tiles[i].row < tiles_across(grid.height, tiles[i].level) &&
        (!count || snapshot_compare_tiles(&tiles[i], &tiles[count - 1])))
      tiles[count++] = tiles[i];
  return count;
}

/* About as hard to compress as a young soup, and empty beyond the world's bottom edge. */
static void fill_with_noise(struct theatre *theatre, struct tile_id tile, uint8_t *out) {
  static uint32_t noise[NOISE_WORDS];
  for (size_t i = noise[0] ? NOISE_WORDS : 0; i < NOISE_WORDS; i++) {
    noise[i] = i ? UINT32_MAX : 1;
    for (int thinning = 0; thinning < 4 && i; thinning++) noise[i] &= random_next(&theatre->random);
  }
  size_t size = tile_bytes(tile.level, 1), used = size;
  int64_t side = (int64_t)TILE_SIDE << tile.level;
  if (side > theatre->status.grid.height) used = size * theatre->status.grid.height / side;
  uint64_t place = theatre->status.generation * 7919 + tile_key(tile) % 9973 * 131;
  memcpy(out, noise + place % (NOISE_WORDS - size / 4), used);
  memset(out + used, 0, size - used);
}

static void publish(struct theatre *theatre) {
  struct tile_id *tiles = allocate(theatre->watched_count + theatre->once_count + 1, sizeof *tiles);
  size_t count = list_tiles(theatre, tiles);
  struct snapshot *snapshot = snapshot_create(&theatre->status, tiles, count);
  for (size_t i = 0; i < count; i++) {
    theatre->coarse_reads += tiles[i].level > 0;
    if (theatre->sham)
      fill_with_noise(theatre, tiles[i], snapshot->cells[i]);
    else
      picture_cut_tile(&theatre->cells, tiles[i], snapshot->cells[i]);
  }
  free(tiles);
  struct snapshot *pending = &theatre->pending;
  snapshot->sequence = ++pending->sequence;
  snapshot->due = theatre->now;
  snapshot->late = theatre->late;
  if (theatre->once_count) theatre->once_at = theatre->now;
  snapshot->reading = (struct reading){
      .has_once = theatre->once_count,
      .strained = theatre->affordable_tiles && theatre->watched_count > theatre->affordable_tiles,
      .respite = MAX(theatre->once_at + theatre->respite - theatre->now, 0)};
  snapshot->continuous = pending->continuous;
  snapshot->edit_count = pending->edit_count;
  memcpy(snapshot->edits, pending->edits, sizeof pending->edits);
  pending->continuous = true;
  pending->edit_count = theatre->once_count = 0;

  if (!theatre->lose_next && !theatre->sham) {
    const struct bitmap *cells = &theatre->cells;
    theatre->past = reallocate(theatre->past, theatre->past_count + 1, sizeof *cells);
    struct bitmap *copy = &theatre->past[theatre->past_count++];
    *copy = bitmap_create(cells->width, cells->height, cells->planes);
    memcpy(copy->words, cells->words, bitmap_bytes(cells));
  }
  if (!theatre->lose_next) stream_offer(theatre->stream, snapshot);
  theatre->publish = theatre->lose_next;
  theatre->lose_next = false;
  snapshot_release(snapshot);
}

static void tick(struct theatre *theatre) {
  struct world_status *status = &theatre->status;
  if (!status->paused) {
    if (!theatre->sham)
      reference_step(&theatre->cells, &status->rule, status->grid.edges, status->generation,
                     theatre->pace);
    status->generation += theatre->pace;
  }
  if ((!status->paused && theatre->watched_count) || theatre->publish) publish(theatre);
}

static void step_picture(void *context, struct bitmap *cells, const struct rule *rule,
                         uint64_t generation, unsigned count) {
  (void)context;
  reference_step(cells, rule, EDGES_DEAD, generation, count);
}

static void check_picture(void *context, const struct picture *picture) {
  struct seat *seat = context;
  seat->frames++;
  if (seat->faulty) return;
  assert_in_range(picture->frame.sequence, 1, seat->theatre->past_count);
  const struct bitmap *world = &seat->theatre->past[picture->frame.sequence - 1];
  assert_int_equal(picture->grid.width, world->width);
  assert_int_equal(picture->grid.height, world->height);
  static uint8_t expected[MAX_PLANES * TILE_PLANE_BYTES];
  for (size_t slot = 0; slot < range_slots(picture->range); slot++) {
    struct tile_id tile = range_tile(picture->range, picture->grid, slot);
    picture_cut_tile(world, tile, expected);
    if (memcmp(expected, picture->tiles[slot].cells, tile_bytes(tile.level, world->planes)) != 0)
      fail_msg("frame %u is wrong in tile (%u, %u) of level %u", picture->frame.sequence,
               tile.column, tile.row, tile.level);
  }
  assert_int_equal(picture->mismatches, 0);
}

static void skim(struct seat *seat, const struct parcel *parcel) {
  struct picture *picture = &seat->picture;
  struct record record;
  for (const uint8_t *next = parcel->bytes;
       record_read(&next, parcel->bytes + parcel->size, &record);) {
    picture->records[record.type]++;
    seat->frames += record.type == RECORD_FRAME;
    if (record.type == RECORD_FRAME) picture->frame = record_frame(&record);
    if (record.type == RECORD_VIEW) picture->range = record_view(&record);
    if (record.type == RECORD_ASK) picture->ask = (uint32_t)get_number(record.body, 4);
  }
}

static void tell(struct seat *seat, json_t *message) {
  struct error error;
  if (!stream_handle(seat->viewer, message, &error)) fail_msg("%s", error.message);
  json_decref(message);
  seat->theatre->next_service = 0;
}

static struct parcel *post(struct seat *seat, int64_t arrives, size_t size) {
  struct parcel *parcel = allocate(1, sizeof *parcel + size), **place = &seat->parcels;
  while (*place && (*place)->arrives <= arrives) place = &(*place)->next;
  *parcel = (struct parcel){.next = *place, .arrives = arrives, .size = size};
  return *place = parcel;
}

static void receive(struct seat *seat, const struct parcel *parcel) {
  struct picture *picture = &seat->picture;
  struct error error;
  picture->ask = 0;
  if (seat->theatre->sham)
    skim(seat, parcel);
  else if (!picture_apply(picture, parcel->bytes, parcel->size, &error))
    fail_msg("%s", error.message);
  if (picture->ask) post(seat, seat->theatre->now + seat->delay, 0)->ack = picture->ask;
  if (picture->mismatches) tell(seat, json_pack("{ss}", "op", "resync"));
  picture->mismatches = 0;
}

static void serve_seat(struct seat *seat) {
  struct theatre *theatre = seat->theatre;
  if (seat->ready) {
    seat->ready = false;
    theatre->next_service = 0;
    struct rope rope = stream_next_message(seat->viewer);
    size_t size = rope_size(&rope);
    if (size) {
      struct buffer message = {0};
      while (rope_size(&rope)) rope_read(&rope, 1 + (size + message.size) % 3001, &message);
      seat->link_free_at = MAX(seat->link_free_at, theatre->now) +
                           (seat->rate ? (int64_t)size * SECOND / seat->rate : 0);
      memcpy(post(seat, seat->link_free_at + seat->delay, size)->bytes, message.data, size);
      buffer_free(&message);
      seat->bytes += size;
      seat->messages++;
    }
  }
  while (!seat->stalled && seat->parcels && seat->parcels->arrives <= theatre->now) {
    struct parcel *parcel = seat->parcels;
    seat->parcels = parcel->next;
    if (parcel->size)
      receive(seat, parcel);
    else
      tell(seat, json_pack("{ss sI}", "op", "ack", "number", (json_int_t)parcel->ack));
    free(parcel);
  }
  seat->worst_age = MAX(seat->worst_age, theatre->now - (int64_t)seat->picture.frame.due * 1000);
}

void theatre_run(struct theatre *theatre, int64_t duration) {
  for (int64_t end = theatre->now + duration; theatre->now < end; theatre->now += MILLISECOND) {
    if (theatre->now >= theatre->next_tick) {
      theatre->next_tick += THEATRE_TICK;
      tick(theatre);
    }
    /* Only when it asked to be, so that a forgotten timer shows. */
    if (theatre->now >= theatre->next_service)
      theatre->next_service = stream_service(theatre->stream);
    for (size_t i = 0; i < THEATRE_SEATS; i++)
      if (theatre->seats[i].viewer) serve_seat(&theatre->seats[i]);
  }
}

void theatre_scatter(struct theatre *theatre, struct rect area, unsigned percent) {
  area = rect_intersect(area, grid_rect(theatre->status.grid));
  for (int64_t y = area.y; y < area.y + area.height; y++)
    for (int64_t x = area.x; x < area.x + area.width; x++)
      bitmap_set(&theatre->cells, x, y, random_next(&theatre->random) % 100 < percent);
  struct snapshot *pending = &theatre->pending;
  if (pending->edit_count == SNAPSHOT_MAX_EDITS)
    pending->continuous = false;
  else
    pending->edits[pending->edit_count++] = area;
  theatre->status.revision++;
  theatre->publish = true;
}

void theatre_reshape(struct theatre *theatre, struct grid grid, const char *rule) {
  struct rule_extras extras;
  struct error error;
  assert_true(rule_parse(rule, &theatre->status.rule, &extras, &error));
  theatre->status.grid = grid;
  bitmap_free(&theatre->cells);
  theatre->cells = bitmap_create(grid.width, grid.height, rule_planes(&theatre->status.rule));
  theatre_scatter(theatre, theatre->sham ? (struct rect){0} : grid_rect(grid), 40);
  theatre->status.generation = 0;
  theatre->pending.continuous = false;
}

void theatre_pause(struct theatre *theatre, bool paused) {
  theatre->status.paused = paused;
  theatre->publish = true;
}

struct theatre *theatre_open(struct grid grid, const char *rule, uint64_t budget, uint64_t seed) {
  struct theatre *theatre = allocate(1, sizeof *theatre);
  struct stream_hooks hooks = {theatre, wake, ready, watch, read_clock};
  theatre->clock_step = 20000;
  theatre->stream = stream_create(&hooks, budget);
  theatre->now = theatre->next_tick = 1000 * SECOND;
  theatre->random = seed;
  theatre->pace = 1;
  theatre->status.speed = 60;
  theatre->sham = !rule;
  theatre_reshape(theatre, grid, rule ? rule : "B3/S23");
  return theatre;
}

void theatre_close(struct theatre *theatre) {
  for (size_t i = 0; i < THEATRE_SEATS; i++) seat_leave(&theatre->seats[i]);
  stream_destroy(theatre->stream);
  for (size_t i = 0; i < theatre->past_count; i++) bitmap_free(&theatre->past[i]);
  bitmap_free(&theatre->cells);
  free(theatre->past);
  free(theatre->watched);
  free(theatre->once);
  free(theatre);
}

double theatre_metric(struct theatre *theatre, const char *name) {
  struct buffer text = {0};
  stream_metrics(theatre->stream, &text);
  char line[100];
  int length = snprintf(line, sizeof line, "\nglidercast_%s ", name);
  const char *found = strstr((const char *)text.data, line);
  assert_non_null(found);
  double value = found ? strtod(found + length, NULL) : 0;
  buffer_free(&text);
  return value;
}

struct seat *theatre_join(struct theatre *theatre, size_t index) {
  struct seat *seat = &theatre->seats[index];
  seat_leave(seat);
  seat->theatre = theatre;
  seat->picture.context = seat;
  seat->picture.step = step_picture;
  seat->picture.show = check_picture;
  seat->viewer = stream_join(theatre->stream, seat);
  return seat;
}

void seat_leave(struct seat *seat) {
  if (!seat->viewer) return;
  stream_leave(seat->viewer);
  seat->theatre->next_service = 0;
  picture_free(&seat->picture);
  for (struct parcel *parcel = seat->parcels, *next; parcel; parcel = next) {
    next = parcel->next;
    free(parcel);
  }
  memset(seat, 0, sizeof *seat);
}

void seat_view(struct seat *seat, struct rect area, unsigned level, bool predict, bool overview) {
  tell(seat, json_pack("{ss sI sI sI sI si sb sb}", "op", "view", "x", (json_int_t)area.x, "y",
                       (json_int_t)area.y, "width", (json_int_t)area.width, "height",
                       (json_int_t)area.height, "level", level, "predict", predict, "overview",
                       overview));
}
