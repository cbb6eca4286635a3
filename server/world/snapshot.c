#include "server/world/snapshot.h"

#include <stdlib.h>

#include "common/memory.h"

struct snapshot *snapshot_create(const struct world_status *status, const struct tile_id *tiles,
                                 size_t count) {
  struct snapshot *snapshot = allocate(1, sizeof *snapshot);
  atomic_init(&snapshot->references, 1);
  snapshot->status = *status;
  snapshot->tile_count = count;
  snapshot->tiles = allocate(count, sizeof *tiles);
  snapshot->cells = allocate(count + 1, sizeof *snapshot->cells);
  unsigned planes = rule_planes(&status->rule);
  size_t bytes = 0;
  for (size_t i = 0; i < count; i++) bytes += tile_bytes(tiles[i].level, planes);
  snapshot->cells[0] = reallocate(NULL, bytes, 1);
  for (size_t i = 0; i < count; i++) {
    snapshot->tiles[i] = tiles[i];
    snapshot->cells[i + 1] = snapshot->cells[i] + tile_bytes(tiles[i].level, planes);
  }
  return snapshot;
}

struct snapshot *snapshot_retain(struct snapshot *snapshot) {
  atomic_fetch_add(&snapshot->references, 1);
  return snapshot;
}

void snapshot_release(struct snapshot *snapshot) {
  if (!snapshot || atomic_fetch_sub(&snapshot->references, 1) > 1) return;
  free(snapshot->cells[0]);
  free(snapshot->cells);
  free(snapshot->tiles);
  free(snapshot);
}

int snapshot_compare_tiles(const void *a, const void *b) {
  uint64_t left = tile_key(*(const struct tile_id *)a),
           right = tile_key(*(const struct tile_id *)b);
  return (left > right) - (left < right);
}
