#include "server/relay/cast.h"

#include <stdio.h>
#include <stdlib.h>
#include <zstd.h>

#include "common/bitmap.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/wire/bytes.h"
#include "common/wire/tile_codec.h"
#include "server/authority/message.h"

#define MAX_TILE_BYTES MAX(MAX_PLANES *TILE_PLANE_BYTES, TILE_SHADE_BYTES)

/* A tile's message starts with these, little-endian. It goes on with the tile XOR its base, or with
 * nothing if they are equal. Every watched tile crosses at every frame, so that is packed with
 * Zstandard, which is several times as fast as the viewers' deflate for about 40% more bytes. */
enum {
  AT_ORIGIN = 0,
  AT_SEQUENCE = 8,
  AT_BUILDS_ON = 16,
  AT_KEY = 24,
  AT_PLANES = 30,
  AT_BASE = 31,
  TILE_HEADER = 32
};

struct cast_codec {
  ZSTD_CCtx *packer;
  ZSTD_DCtx *unpacker;
  uint8_t difference[MAX_TILE_BYTES];
};

static void run_out_of_memory(void) {
  log_line("out of memory for Zstandard");
  abort();
}

struct cast_codec *cast_codec_create(void) {
  struct cast_codec *codec = allocate(1, sizeof *codec);
  codec->packer = ZSTD_createCCtx();
  codec->unpacker = ZSTD_createDCtx();
  if (!codec->packer || !codec->unpacker) run_out_of_memory();
  /* Life has few repeats, so short matches cost more than they save. */
  ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_minMatch, 7);
  ZSTD_CCtx_setParameter(codec->packer, ZSTD_c_hashLog, 6);
  return codec;
}

void cast_codec_destroy(struct cast_codec *codec) {
  ZSTD_freeCCtx(codec->packer);
  ZSTD_freeDCtx(codec->unpacker);
  free(codec);
}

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

/* Turns cells into their difference from the base, or back. */
static void apply_base(uint8_t *restrict bytes, const struct cast_tile *tile, enum tile_base base) {
  if (base == BASE_ZERO) return;
  const uint8_t *restrict cells = base == BASE_HELD ? tile->held : tile->prior;
  /* A plane at a time, since compilers vectorise a loop of known length. */
  for (size_t start = 0; start < tile->size; start += TILE_PLANE_BYTES) {
    for (size_t i = 0; i < TILE_PLANE_BYTES; i++) bytes[start + i] ^= cells[start + i];
  }
}

/* A key starts afresh, since it may be for a relay that holds nothing. */
static void advance(struct cast_tile *tile, enum tile_base base, const uint8_t *cells, size_t size,
                    uint64_t sequence) {
  uint8_t *last = tile->held;
  tile->held = memcpy(reallocate(tile->prior, size, 1), cells, size);
  tile->prior = last;
  tile->has_prior = base != BASE_ZERO;
  tile->size = size;
  tile->sequence = sequence;
}

void cast_write_tile(struct cast_tile *tile, struct cast_codec *codec, uint64_t origin,
                     const struct snapshot *frame, const uint8_t *cells, struct buffer *out) {
  unsigned planes = rule_planes(&frame->status.rule);
  size_t size = tile_bytes(tile->id.level, planes);
  /* Zoomed-out tiles come only when some relay asks, and it may hold none of the last. */
  bool builds = tile->size == size && !tile->id.level;
  struct tile_past past = {tile->held, tile->has_prior ? tile->prior : NULL, 0};
  enum tile_base base = builds ? tile_choose_method(cells, past, size).base : BASE_ZERO;

  uint8_t header[TILE_HEADER] = {[AT_PLANES] = (uint8_t)planes, [AT_BASE] = (uint8_t)base};
  put_number(header + AT_ORIGIN, origin, 8);
  put_number(header + AT_SEQUENCE, frame->sequence, 8);
  put_number(header + AT_BUILDS_ON, tile->sequence, 8);
  put_number(header + AT_KEY, tile_key(tile->id), AT_PLANES - AT_KEY);
  buffer_append(out, header, sizeof header);

  apply_base(memcpy(codec->difference, cells, size), tile, base);
  if (tile_estimate(codec->difference, NULL, size)) {
    size_t room = ZSTD_compressBound(size);
    size_t packed =
        ZSTD_compress2(codec->packer, buffer_reserve(out, room), room, codec->difference, size);
    if (ZSTD_isError(packed)) run_out_of_memory();
    out->size += packed;
  }
  advance(tile, base, cells, size, frame->sequence);
}

static bool unpack(struct cast_codec *codec, const uint8_t *data, size_t data_size, size_t size) {
  if (data_size)
    return ZSTD_decompressDCtx(codec->unpacker, codec->difference, size, data, data_size) == size;
  memset(codec->difference, 0, size);
  return true;
}

void cast_read_tile(struct cast_table *table, struct cast_codec *codec, uint64_t origin,
                    const uint8_t *message, size_t size) {
  if (size < TILE_HEADER || get_number(message + AT_ORIGIN, 8) != origin) return;
  struct cast_tile *tile =
      cast_find(table, id_of(get_number(message + AT_KEY, AT_PLANES - AT_KEY)));
  unsigned planes = message[AT_PLANES];
  if (!tile || planes < 1 || planes > MAX_PLANES || message[AT_BASE] >= BASE_COUNT) return;

  enum tile_base base = message[AT_BASE];
  size_t bytes = tile_bytes(tile->id.level, planes);
  bool follows = tile->size == bytes && tile->sequence == get_number(message + AT_BUILDS_ON, 8) &&
                 (base != BASE_PRIOR || tile->has_prior);
  if ((base == BASE_ZERO || follows) &&
      unpack(codec, message + TILE_HEADER, size - TILE_HEADER, bytes)) {
    apply_base(codec->difference, tile, base);
    advance(tile, base, codec->difference, bytes, get_number(message + AT_SEQUENCE, 8));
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
      "{sI sI sI sb so sI sI si ss sI sI sI sf sb sb sI sI ss sb sb sI}", "origin",
      (json_int_t)origin, "sequence", (json_int_t)snapshot->sequence, "due",
      (json_int_t)snapshot->due, "continuous", snapshot->continuous, "edits", edits, "width",
      (json_int_t)status->grid.width, "height", (json_int_t)status->grid.height, "edges",
      status->grid.edges, "rule", status->rule.name, "generation", (json_int_t)status->generation,
      "revision", (json_int_t)status->revision, "population", (json_int_t)status->population,
      "speed", status->speed, "paused", status->paused, "auto_reseed", status->auto_reseed,
      "steps_left", (json_int_t)status->steps_left, "steps_total", (json_int_t)status->steps_total,
      "task", status->task, "has_once", snapshot->reading.has_once, "strained",
      snapshot->reading.strained, "respite", (json_int_t)snapshot->reading.respite);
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
    frame->reading = (struct reading){json_is_true(json_object_get(fields, "has_once")),
                                      json_is_true(json_object_get(fields, "strained")),
                                      number(fields, "respite")};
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
