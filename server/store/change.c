#include "server/store/change.h"

#include <math.h>
#include <string.h>

const char *op_name(enum op op) {
  static const char *const names[] = {"start",   "load",    "reseed", "config", "step",
                                      "clear",   "paste",   "draw",   "fill",   "rewind",
                                      "restore", "recover", "cancel", "save",   "delete"};
  return names[op];
}

void position_code(struct codec *codec, struct position *position) {
  CODEC_FIELD(codec, position->revision, 0, MAX_INTEGER);
  CODEC_FIELD(codec, position->generation, 0, MAX_INTEGER);
}

static void soup_code(struct codec *codec, struct soup *soup) {
  CODEC_FIELD(codec, soup->seed, 0, MAX_INTEGER);
  CODEC_FIELD(codec, soup->density, 0, SOUP_FULL_DENSITY);
  CODEC_FIELD(codec, soup->style, SOUP_UNIFORM, SOUP_PATCH);
  CODEC_FIELD(codec, soup->mirror, MIRROR_NONE, MIRROR_XY);
}

static void rule_code(struct codec *codec, struct rule *rule) {
  /* A journal names the same rule in record after record, and parsing is the costly part. */
  char name[RULE_NAME_MAX];
  memcpy(name, rule->name, sizeof name);
  codec_text(codec, name, sizeof name);
  if (name[0] && strcmp(name, rule->name) == 0) return;
  struct rule_extras extras;
  struct error error;
  if (rule_parse(name, rule, &extras, &error)) return;
  rule->name[0] = '\0';
  codec->bad = true;
}

void shape_code(struct codec *codec, struct shape *shape) {
  CODEC_FIELD(codec, shape->grid.width, 1, GRID_MAX_SIDE);
  CODEC_FIELD(codec, shape->grid.height, 1, GRID_MAX_SIDE);
  CODEC_FIELD(codec, shape->grid.edges, EDGES_TORUS, EDGES_DEAD);
  rule_code(codec, &shape->rule);
  CODEC_FIELD(codec, shape->size_chosen, 0, 1);
  soup_code(codec, &shape->soup);
}

void controls_code(struct codec *codec, struct controls *controls) {
  int64_t bits;
  memcpy(&bits, &controls->speed, sizeof bits);
  CODEC_FIELD(codec, bits, 0, INT64_MAX);
  memcpy(&controls->speed, &bits, sizeof bits);
  if (bits && !(isfinite(controls->speed) && controls->speed >= SLOWEST_SPEED)) codec->bad = true;
  CODEC_FIELD(codec, controls->paused, 0, 1);
  CODEC_FIELD(codec, controls->auto_reseed, 0, 1);
  CODEC_FIELD(codec, controls->origin, 0, UINT32_MAX);
}

#define FAR (4 * MAX_INTEGER)

static void rect_code(struct codec *codec, struct rect *rect) {
  CODEC_FIELD(codec, rect->x, -FAR, FAR);
  CODEC_FIELD(codec, rect->y, -FAR, FAR);
  CODEC_FIELD(codec, rect->width, 0, GRID_MAX_SIDE);
  CODEC_FIELD(codec, rect->height, 0, GRID_MAX_SIDE);
}

void change_code(struct codec *codec, struct change *change) {
  CODEC_FIELD(codec, change->op, OP_START, OP_RESTORE);
  position_code(codec, &change->start);
  CODEC_FIELD(codec, change->ended, 0, MAX_INTEGER);
  position_code(codec, &change->source);
  shape_code(codec, &change->shape);
  controls_code(codec, &change->controls);
  CODEC_FIELD(codec, change->clears, 0, 1);
  CODEC_FIELD(codec, change->seeds, 0, 1);
  CODEC_FIELD(codec, change->erases, 0, 1);
  rect_code(codec, &change->area);
  soup_code(codec, &change->soup);
  CODEC_FIELD(codec, change->x, -FAR, FAR);
  CODEC_FIELD(codec, change->y, -FAR, FAR);
  rect_code(codec, &change->live);
  if (codec->out) {
    buffer_append(codec->out, change->stamp, change->stamp_size);
    return;
  }
  change->stamp = codec->at;
  change->stamp_size = (size_t)(codec->end - codec->at);
  change->pattern = NULL;
  if (!change->start.revision || change->source.revision >= change->start.revision)
    codec->bad = true;
}
