/* Macrocell: a quadtree whose equal squares are written once. A few lines can describe more cells
 * than any memory holds, so each node learns its bounds and cost as it is read, and nothing is
 * drawn until the root's are known. */
#include "common/buffer.h"
#include "common/pattern/reader.h"

#define BLOCK_LEVEL 3
#define MEASURED_LEVEL 53 /* larger squares have no bounds */
#define MAX_LEVEL 65535

enum { NW, NE, SW, SE };

struct node {
  uint16_t level;
  uint8_t planes; /* 0 if every cell is dead */
  bool used;
  uint32_t chunks; /* how many the canvas needs for it; saturates */
  struct rect live;
  union {
    uint64_t block[MAX_PLANES]; /* up to BLOCK_LEVEL: the cells, a byte to a row */
    uint32_t children[4];
  };
};

struct tree {
  struct reader *reader;
  struct buffer nodes; /* node 0 is the empty square of every level */
  uint32_t count;
};

static struct node *node_at(const struct tree *tree, uint32_t index) {
  return (struct node *)(void *)tree->nodes.data + index;
}

static void set_cell(struct node *node, unsigned x, unsigned y, unsigned state) {
  if (state) node->live = rect_union(node->live, (struct rect){x, y, 1, 1});
  for (unsigned plane = 0; state >> plane; plane++) {
    node->block[plane] |= (uint64_t)(state >> plane & 1) << (8 * y + x);
    node->planes = (uint8_t)MAX(node->planes, plane + 1);
  }
}

static bool parse_picture(struct reader *reader, struct span line, struct node *node) {
  node->level = BLOCK_LEVEL;
  for (unsigned x = 0, y = 0; !span_is_empty(line); line.at++) {
    if (*line.at == '$') {
      x = 0;
      y += y < 8;
    } else if (*line.at != '.' && *line.at != '*') {
      return reader_expected(reader, line, "'.', '*' or '$' in a leaf");
    } else if (x >= 8 || y >= 8) {
      return reader_fail(reader, line.at, "a leaf is larger than 8x8 cells");
    } else {
      set_cell(node, x++, y, *line.at == '*');
    }
  }
  return true;
}

static void add_child(const struct tree *tree, struct node *node, unsigned corner, uint32_t index) {
  struct node *child = node_at(tree, index);
  child->used = true;
  if (!child->planes) return;
  node->planes = MAX(node->planes, child->planes);
  node->chunks = node->level <= CANVAS_CHUNK_LEVEL
                     ? 1
                     : (uint32_t)MIN((uint64_t)node->chunks + child->chunks, UINT32_MAX);
  if (node->level > BLOCK_LEVEL) node->children[corner] = index;
  if (node->level > MEASURED_LEVEL) return;

  int64_t x = (int64_t)(corner & 1) << child->level, y = (int64_t)(corner / 2) << child->level;
  struct rect live = child->live;
  node->live =
      rect_union(node->live, (struct rect){x + live.x, y + live.y, live.width, live.height});
  if (node->level <= BLOCK_LEVEL)
    for (unsigned plane = 0; plane < child->planes; plane++)
      node->block[plane] |= child->block[plane] << (8 * y + x);
}

static bool parse_square(const struct tree *tree, struct span line, struct node *node) {
  struct reader *reader = tree->reader;
  struct span rest = line;
  int64_t level, parts[4];
  bool valid = take_integer(&rest, &level) && level >= 1 && level <= MAX_LEVEL;
  for (unsigned i = 0; valid && i < 4; i++)
    valid = take_integer(&rest, &parts[i]) && parts[i] >= 0 && parts[i] <= UINT32_MAX;
  if (!valid || !span_is_empty(rest))
    return reader_expected(reader, line, "a leaf, or a node's level and its four quarters");

  node->level = (uint16_t)level;
  for (unsigned corner = NW; corner <= SE; corner++) {
    uint32_t part = (uint32_t)parts[corner];
    if (level == 1) {
      int state = reader_state(reader, part);
      if (state < 0) return reader_refuse_state(reader, line.at, part);
      set_cell(node, corner & 1, corner / 2, (unsigned)state);
    } else if (part >= tree->count) {
      return reader_fail(reader, line.at, "node %u is used before it is defined", part);
    } else if (part && node_at(tree, part)->level != level - 1) {
      return reader_fail(reader, line.at, "node %u has level %u, so it is no quarter of level %u",
                         part, node_at(tree, part)->level, node->level);
    } else {
      add_child(tree, node, corner, part);
    }
  }
  return true;
}

static void append(struct tree *tree, const struct node *node) {
  buffer_append(&tree->nodes, node, sizeof *node);
  tree->count++;
}

static bool read_node(struct tree *tree, struct span line) {
  struct reader *reader = tree->reader;
  struct node node = {0};
  if (tree->nodes.size + sizeof node > reader->max_bytes)
    return reader_fail(reader, line.at,
                       "the pattern is too large: its nodes need over the limit of %.4g MiB",
                       mebibytes(reader->max_bytes));
  if (!(is_digit(*line.at) ? parse_square(tree, line, &node) : parse_picture(reader, line, &node)))
    return false;
  append(tree, &node);
  return true;
}

static bool read_remark(struct tree *tree, struct span line) {
  struct reader *reader = tree->reader;
  if (take_word(&line, "#FRAME"))
    return reader_fail(reader, line.at, "timelines are not supported: save a single generation");
  if (take_word(&line, "#G")) return reader_take_generation(reader, &line);
  if (!take_word(&line, "#R")) return true;
  if (tree->count > 1) return reader_fail(reader, line.at, "the rule must come before the cells");
  return reader_set_rule(reader, line);
}

/* Replaces a root with the square of half its side around the same centre, if that loses nothing.
 */
static bool shrink(struct tree *tree, struct node *root) {
  struct node inner = {.level = root->level - 1};
  for (unsigned corner = NW; corner <= SE; corner++) {
    const struct node *quarter = node_at(tree, root->children[corner]);
    for (unsigned part = NW; part <= SE; part++)
      if (part != SE - corner && quarter->children[part]) return false;
    add_child(tree, &inner, corner, quarter->children[SE - corner]);
  }
  *root = inner;
  return true;
}

/* NOLINTNEXTLINE(misc-no-recursion): at most MEASURED_LEVEL deep. */
static bool draw(const struct tree *tree, const struct node *node, int64_t x, int64_t y) {
  if (!node->planes) return true;
  if (node->level <= BLOCK_LEVEL)
    return canvas_add_block(tree->reader->canvas, x, y, node->block, node->planes);
  int64_t half = INT64_C(1) << (node->level - 1);
  for (unsigned corner = NW; corner <= SE; corner++)
    if (!draw(tree, node_at(tree, node->children[corner]), x + (corner & 1) * half,
              y + (corner / 2) * half))
      return false;
  return true;
}

static bool draw_root(struct tree *tree) {
  struct reader *reader = tree->reader;
  struct node root = *node_at(tree, tree->count - 1);
  if (!root.planes) return true;
  while (root.level > MEASURED_LEVEL)
    if (!shrink(tree, &root))
      return fail(reader->error, "the pattern is too large: it reaches past 2^%u cells",
                  root.level - 2u);
  int64_t half = INT64_C(1) << (root.level - 1);
  reader->pattern->has_position = true;
  reader->pattern->x = -half;
  reader->pattern->y = 1 - half;
  return reader_check_size(reader, root.live) &&
         canvas_reserve(reader->canvas, root.chunks, root.planes) && draw(tree, &root, 0, 0);
}

/* A file that was cut short still parses, but leaves a square as large as its last one unused. */
static bool check_whole(const struct tree *tree) {
  const struct node *last = node_at(tree, tree->count - 1);
  for (uint32_t i = 1; i + 1 < tree->count; i++) {
    const struct node *node = node_at(tree, i);
    if (node->planes && !node->used && node->level >= last->level)
      return reader_fail(tree->reader, tree->reader->file.end,
                         "the file is cut short: no later node holds node %u", i);
  }
  return true;
}

bool read_macrocell(struct reader *reader) {
  struct tree tree = {.reader = reader};
  append(&tree, &(struct node){0});
  bool ok = true;
  struct span line;
  while (ok && take_line(&reader->rest, &line))
    if (!span_is_empty(line))
      ok = *line.at == '#' ? read_remark(&tree, line) : read_node(&tree, line);
  ok = ok && check_whole(&tree) && draw_root(&tree);
  buffer_free(&tree.nodes);
  return ok;
}
