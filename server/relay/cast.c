#include "server/relay/cast.h"

#include <stdio.h>
#include <stdlib.h>

#include "common/bitmap.h"
#include "common/memory.h"
#include "common/wire/bytes.h"
#include "server/authority/message.h"

/* A tile's message starts with these, little-endian, and goes on with tile_encode_by()'s data. */
enum {
  AT_ORIGIN = 0,
  AT_SEQUENCE = 8,
  AT_BUILDS_ON = 16,
  AT_KEY = 24,
  AT_PLANES = 30,
  AT_BASE = 31,
  AT_GROUPED = 32,
  TILE_HEADER = 33
};

static struct tile_id id_of(uint64_t key) {
  return (struct tile_id){
      .level = (uint16_t)(key >> 32), .row = (uint16_t)(key >> 16), .column = (uint16_t)key};
}

static size_t position_of(const struct cast_table *table, struct tile_id id) {
  size_t low = 0, high = table->count;
  while (low < high) {
    size_t middle = (low + high) / 2;
    if (tile_key(table->tiles[middle].id) < tile_key(id)) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

struct cast_tile *cast_find(struct cast_table *table, struct tile_id id) {
  size_t at = position_of(table, id);
  return at < table->count && tile_key(table->tiles[at].id) == tile_key(id) ? &table->tiles[at]
                                                                            : NULL;
}

struct cast_tile *cast_add(struct cast_table *table, struct tile_id id) {
  struct cast_tile *tile = cast_find(table, id);
  if (tile) return tile;
  size_t at = position_of(table, id);
  table->tiles = reallocate(table->tiles, table->count + 1, sizeof *tile);
  tile = &table->tiles[at];
  memmove(tile + 1, tile, (table->count++ - at) * sizeof *tile);
  *tile = (struct cast_tile){.id = id};
  return tile;
}

void cast_expire(struct cast_table *table, int64_t now, void (*leaving)(struct cast_tile *tile)) {
  size_t kept = 0;
  for (size_t i = 0; i < table->count; i++) {
    struct cast_tile *tile = &table->tiles[i];
    if (tile->wanted_until >= now) {
      table->tiles[kept++] = *tile;
      continue;
    }
    if (leaving) leaving(tile);
    free(tile->held);
    free(tile->prior);
  }
  table->count = kept;
  if (kept) return;
  free(table->tiles);
  table->tiles = NULL;
}

struct cast_topic cast_topic(struct tile_id id) {
  struct cast_topic topic;
  snprintf(topic.text, sizeof topic.text, "tile.%u.%u.%u", id.level, id.column, id.row);
  return topic;
}

static struct tile_past past_of(const struct cast_tile *tile) {
  return (struct tile_past){tile->held, tile->has_prior ? tile->prior : NULL, tile->id.level};
}

/* A key starts afresh, since it may be for a relay that holds nothing. */
static void advance(struct cast_tile *tile, struct tile_method method, const uint8_t *cells,
                    size_t size, uint64_t sequence) {
  uint8_t *last = tile->held;
  tile->held = memcpy(reallocate(tile->prior, size, 1), cells, size);
  tile->prior = last;
  tile->has_prior = method.base != BASE_ZERO;
  tile->size = size;
  tile->sequence = sequence;
}

void cast_write_tile(struct cast_tile *tile, struct tile_codec *codec, uint64_t origin,
                     const struct snapshot *frame, const uint8_t *cells, struct buffer *out) {
  unsigned planes = rule_planes(&frame->status.rule);
  size_t size = tile_bytes(tile->id.level, planes);
  /* Zoomed-out tiles come only when some relay asks, and it may hold none of the last. */
  bool builds = tile->size == size && !tile->id.level;
  struct tile_past past = builds ? past_of(tile) : (struct tile_past){0};
  struct tile_method method = tile_choose_method(cells, past, size);

  uint8_t header[TILE_HEADER] = {
      [AT_PLANES] = (uint8_t)planes, [AT_BASE] = method.base, [AT_GROUPED] = method.grouped};
  put_number(header + AT_ORIGIN, origin, 8);
  put_number(header + AT_SEQUENCE, frame->sequence, 8);
  put_number(header + AT_BUILDS_ON, tile->sequence, 8);
  put_number(header + AT_KEY, tile_key(tile->id), AT_PLANES - AT_KEY);
  buffer_append(out, header, sizeof header);
  tile_encode_by(codec, method, past, cells, size, out);
  advance(tile, method, cells, size, frame->sequence);
}

static bool can_follow(const struct cast_tile *tile, struct tile_method method, size_t size,
                       uint64_t builds_on) {
  if (method.base == BASE_ZERO) return !method.grouped;
  return tile->size == size && tile->sequence == builds_on &&
         (tile->has_prior || (method.base == BASE_HELD && !method.grouped));
}

void cast_read_tile(struct cast_table *table, struct tile_codec *codec, uint64_t origin,
                    const uint8_t *message, size_t size) {
  if (size < TILE_HEADER || get_number(message + AT_ORIGIN, 8) != origin) return;
  struct cast_tile *tile =
      cast_find(table, id_of(get_number(message + AT_KEY, AT_PLANES - AT_KEY)));
  unsigned planes = message[AT_PLANES];
  if (!tile || planes < 1 || planes > MAX_PLANES || message[AT_BASE] >= BASE_COUNT) return;

  struct tile_method method = {message[AT_BASE], message[AT_GROUPED]};
  size_t bytes = tile_bytes(tile->id.level, planes);
  uint8_t cells[MAX(MAX_PLANES * TILE_PLANE_BYTES, TILE_SHADE_BYTES)];
  if (can_follow(tile, method, bytes, get_number(message + AT_BUILDS_ON, 8)) &&
      tile_decode_by(codec, method, past_of(tile), message + TILE_HEADER, size - TILE_HEADER, cells,
                     bytes)) {
    advance(tile, method, cells, bytes, get_number(message + AT_SEQUENCE, 8));
  } else {
    tile->size = 0;
  }
}

void cast_write_frame(const struct snapshot *snapshot, uint64_t origin, struct buffer *out) {
  const struct world_status *status = &snapshot->status;
  json_t *edits = json_array();
  for (const struct rect *edit = snapshot->edits; edit < snapshot->edits + snapshot->edit_count;
       edit++) {
    json_array_append_new(edits, json_pack("[IIII]", (json_int_t)edit->x, (json_int_t)edit->y,
                                           (json_int_t)edit->width, (json_int_t)edit->height));
  }
  json_t *frame = json_pack(
      "{sI sI sI sb so sI sI si ss sI sI sI sf sb sb sI sI ss}", "origin", (json_int_t)origin,
      "sequence", (json_int_t)snapshot->sequence, "due", (json_int_t)snapshot->due, "continuous",
      snapshot->continuous, "edits", edits, "width", (json_int_t)status->grid.width, "height",
      (json_int_t)status->grid.height, "edges", status->grid.edges, "rule", status->rule.name,
      "generation", (json_int_t)status->generation, "revision", (json_int_t)status->revision,
      "population", (json_int_t)status->population, "speed", status->speed, "paused",
      status->paused, "auto_reseed", status->auto_reseed, "steps_left",
      (json_int_t)status->steps_left, "steps_total", (json_int_t)status->steps_total, "task",
      status->task);
  append_json(out, frame);
  json_decref(frame);
}

static int64_t number(const json_t *object, const char *field) {
  return json_integer_value(json_object_get(object, field));
}

static bool is_side(int64_t cells) { return cells >= 1 && cells <= GRID_MAX_SIDE; }

static bool read_rule(const char *name, struct rule *rule) {
  if (!name || !*name) return false;
  if (strcmp(name, rule->name) == 0) return true;
  struct rule parsed;
  struct rule_extras extras;
  struct error error;
  if (!rule_parse(name, &parsed, &extras, &error)) return false;
  *rule = parsed;
  return true;
}

static bool read_edits(const json_t *edits, struct snapshot *frame) {
  frame->edit_count = json_array_size(edits);
  if (frame->edit_count > SNAPSHOT_MAX_EDITS) return false;
  for (size_t i = 0; i < frame->edit_count; i++) {
    json_int_t x, y, width, height;
    if (json_unpack(json_array_get(edits, i), "[IIII]", &x, &y, &width, &height)) return false;
    frame->edits[i] = (struct rect){x, y, width, height};
  }
  return true;
}

bool cast_read_frame(const uint8_t *message, size_t size, uint64_t origin, struct snapshot *frame) {
  json_t *fields = json_loadb((const char *)message, size, 0, NULL);
  struct world_status *status = &frame->status;
  struct grid grid = {number(fields, "width"), number(fields, "height"),
                      number(fields, "edges") == EDGES_DEAD ? EDGES_DEAD : EDGES_TORUS};
  bool valid = (uint64_t)number(fields, "origin") == origin && is_side(grid.width) &&
               is_side(grid.height) && read_edits(json_object_get(fields, "edits"), frame) &&
               read_rule(json_string_value(json_object_get(fields, "rule")), &status->rule);
  if (valid) {
    frame->sequence = (uint64_t)number(fields, "sequence");
    frame->due = number(fields, "due");
    frame->continuous = json_is_true(json_object_get(fields, "continuous"));
    status->grid = grid;
    status->generation = (uint64_t)number(fields, "generation");
    status->revision = (uint64_t)number(fields, "revision");
    status->population = (uint64_t)number(fields, "population");
    status->speed = json_number_value(json_object_get(fields, "speed"));
    status->paused = json_is_true(json_object_get(fields, "paused"));
    status->auto_reseed = json_is_true(json_object_get(fields, "auto_reseed"));
    status->steps_left = (uint64_t)number(fields, "steps_left");
    status->steps_total = (uint64_t)number(fields, "steps_total");
    const char *task = json_string_value(json_object_get(fields, "task"));
    snprintf(status->task, sizeof status->task, "%s", task ? task : "");
  }
  json_decref(fields);
  return valid;
}

void cast_list_add(json_t *list, struct tile_id id) {
  json_array_append_new(list, json_integer((json_int_t)tile_key(id)));
}

void cast_list_read(const json_t *list, struct buffer *tiles) {
  for (size_t i = 0; i < json_array_size(list); i++) {
    struct tile_id id = id_of((uint64_t)json_integer_value(json_array_get(list, i)));
    if (id.level <= TILE_MAX_LEVEL) buffer_append(tiles, &id, sizeof id);
  }
}
