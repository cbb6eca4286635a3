/* Any JSON is either refused with a cause, or resolves to a change that stays inside the world and
 * that the journal gives back as it was written. */
#include <assert.h>
#include <string.h>

#include "server/world/board.h"
#include "server/world/resolve.h"

#define MAX_PATTERN_BYTES ((size_t)256 << 10)

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_chunk(void *context, const struct pattern_chunk *chunk) {
  struct rect live = ((const struct change *)context)->live;
  struct rect both =
      rect_union(live, (struct rect){chunk->x, chunk->y, chunk->cells.width, chunk->cells.height});
  assert(!memcmp(&both, &live, sizeof live));
}

static void check_change(struct change *change) {
  struct grid grid = change->shape.grid;
  struct rect rects[MAX_CHANGE_RECTS];
  for (size_t i = change_rects(change, rects); i--;)
    assert(rects[i].x >= 0 && rects[i].x + rects[i].width <= grid.width && rects[i].y >= 0 &&
           rects[i].y + rects[i].height <= grid.height);

  struct buffer first = {0}, second = {0};
  struct change copy = {0};
  change_code(&(struct codec){.out = &first}, change);
  struct codec reader = codec_reader(&first);
  change_code(&reader, &copy);
  assert(!reader.bad);
  change_code(&(struct codec){.out = &second}, &copy);
  assert(first.size == second.size && !memcmp(first.data, second.data, first.size));
  bool unpacked = !copy.stamp_size || stamp_unpack(copy.stamp, copy.stamp_size, check_chunk, &copy);
  assert(unpacked);
  buffer_free(&first);
  buffer_free(&second);
}

static void try_on(const struct command *command, enum edges edges) {
  static struct shape shape;
  if (!shape.rule.states) shape = default_shape();
  shape.grid = (struct grid){601, 300, edges};
  struct controls controls = default_controls();
  struct change change = change_after(OP_CONFIG, (struct position){1, 5}, &shape, &controls);
  struct buffer scratch = {0};
  struct error error = {""};
  if (resolve(command, &change, &scratch, &error))
    check_change(&change);
  else
    assert(error.message[0]);
  buffer_free(&scratch);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  json_t *object = json_loadb((const char *)bytes, size, JSON_DECODE_ANY | JSON_ALLOW_NUL, NULL);
  if (!object) return 0;
  struct error error = {""};
  struct command *command = command_parse(object, MAX_PATTERN_BYTES, &error);
  json_decref(object);
  assert(command || error.message[0]);
  if (!command) return 0;
  command_edited_cells(command);
  try_on(command, EDGES_TORUS);
  try_on(command, EDGES_DEAD);
  command_free(command);
  return 0;
}
