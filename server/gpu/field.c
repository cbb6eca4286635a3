#include "server/gpu/field.h"

#include <inttypes.h>
#include <stdlib.h>

#include "common/memory.h"

#define MAX_STRIP_WORDS 128
#define MAX_BLOCKS (1 << 18)
/* A kernel takes several rows at a time, so it may read a few past those that it needs. */
#define OVERSHOOT_ROWS 8
#define GIGABYTE 1e9

static size_t strip_row_bytes(const struct field *field) {
  return (size_t)field->strip_words * field->planes * sizeof(uint32_t);
}

static size_t strip_bytes(const struct field *field, const struct band *band) {
  return (size_t)(band->end - band->top + 2 * field->apron) * strip_row_bytes(field);
}

static size_t band_bytes(const struct field *field, const struct band *band) {
  return (size_t)field->strips * strip_bytes(field, band);
}

static bool lay_out(struct field *field, const struct gpu *gpu, struct error *error) {
  struct grid grid = field->grid;
  int64_t words = divide_up(grid.width, 32);
  field->strips = divide_up(words, MAX_STRIP_WORDS);
  field->strip_words = divide_up(words, field->strips * WIDEST_COLUMN_WORDS) * WIDEST_COLUMN_WORDS;
  int64_t row_bytes = field->strips * (int64_t)strip_row_bytes(field);
  int64_t most_rows = (int64_t)gpu->max_block_bytes / row_bytes - 2 * field->apron;
  field->block_rows = 32;
  while (divide_up(words, BLOCK_WORDS) * divide_up(grid.height, field->block_rows) > MAX_BLOCKS &&
         field->block_rows < MIN(most_rows / 2, 4096))
    field->block_rows *= 2;
  if (most_rows < field->block_rows)
    return fail(error, "a world %" PRId64 " cells wide is too wide for %s under this rule",
                grid.width, gpu->display.info.name);
  int64_t blocks_down = divide_up(grid.height, field->block_rows);
  field->band_count = divide_up(blocks_down, most_rows / field->block_rows);
  field->band_rows = divide_up(blocks_down, field->band_count) * field->block_rows;
  field->band_count = divide_up(grid.height, field->band_rows);

  double needed =
      2.0 * (double)row_bytes * (double)(grid.height + 2 * field->apron * field->band_count);
  /* The rest is for staging, compiling and everybody else. */
  double available = 0.95 * (double)display_free_memory(&gpu->display);
  return needed <= available ||
         fail(error,
              "a %" PRId64 "x%" PRId64 " world needs %.1f GB of memory, and %s has %.1f GB free",
              grid.width, grid.height, needed / GIGABYTE, gpu->display.info.name,
              available / GIGABYTE);
}

bool field_create(struct field *field, struct gpu *gpu, struct grid grid, unsigned planes,
                  int64_t travel, struct reporter reporter, struct error *error) {
  *field = (struct field){.grid = grid, .planes = planes, .apron = travel + OVERSHOOT_ROWS};
  if (MIN(grid.width, grid.height) < 1 || MAX(grid.width, grid.height) > GRID_MAX_SIDE)
    return fail(error, "a world's sides must be 1 to %" PRId64 " cells", GRID_MAX_SIDE);
  if (gpu_failed(gpu)) return fail(error, "the graphics context was lost");
  if (!lay_out(field, gpu, error)) return false;

  field->bands = allocate((size_t)field->band_count, sizeof *field->bands);
  for (int64_t i = 0; i < field->band_count; i++) {
    struct band *band = &field->bands[i];
    band->top = i * field->band_rows;
    band->end = MIN(band->top + field->band_rows, grid.height);
    glGenBuffers(2, band->generations);
    for (int g = 0; g < 2; g++) {
      glBindBuffer(GL_COPY_WRITE_BUFFER, band->generations[g]);
      glBufferData(GL_COPY_WRITE_BUFFER, (GLsizeiptr)(band_bytes(field, band) | ODD_SIZE_BITS),
                   NULL, GL_DYNAMIC_COPY);
      if (glGetError() != GL_NO_ERROR) {
        field_destroy(field);
        return fail(error, "%s has too little memory for a %" PRId64 "x%" PRId64 " world",
                    gpu->display.info.name, grid.width, grid.height);
      }
      gpu_zero(gpu, band->generations[g], band_bytes(field, band));
      reporter_tell(reporter, g ? band->end : (band->top + band->end) / 2, grid.height);
    }
  }
  return true;
}

void field_destroy(struct field *field) {
  for (int64_t i = 0; i < field->band_count; i++) glDeleteBuffers(2, field->bands[i].generations);
  free(field->bands);
  *field = (struct field){0};
}

bool field_allows_travel(const struct field *field, int64_t travel) {
  return travel + OVERSHOOT_ROWS <= field->apron;
}

void field_zero(const struct field *field, struct gpu *gpu) {
  for (int64_t i = 0; i < field->band_count; i++)
    for (int g = 0; g < 2; g++)
      gpu_zero(gpu, field->bands[i].generations[g], band_bytes(field, &field->bands[i]));
}

static size_t row_position(const struct field *field, const struct band *band, int64_t strip,
                           int64_t y) {
  return (size_t)strip * strip_bytes(field, band) +
         (size_t)(y - band->top + field->apron) * strip_row_bytes(field);
}

/* Rows beyond the world are those of a torus. */
void field_copy_rows(const struct field *field, int64_t strip, int64_t y, int64_t end, GLuint to,
                     size_t offset) {
  while (y < end) {
    int64_t original = wrap(y, field->grid.height);
    const struct band *owner = &field->bands[original / field->band_rows];
    int64_t rows = MIN(end - y, owner->end - original);
    size_t bytes = (size_t)rows * strip_row_bytes(field);
    gpu_copy(owner->generations[field->current], row_position(field, owner, strip, original), to,
             offset, bytes);
    offset += bytes;
    y += rows;
  }
}

/* Rows beyond a dead edge are left as they are: kernels ignore them. */
static void fill_apron(const struct field *field, const struct band *band, int64_t y, int64_t end) {
  if (field->grid.edges == EDGES_DEAD) {
    y = MAX(y, 0);
    end = MIN(end, field->grid.height);
  }
  for (int64_t strip = 0; strip < field->strips; strip++)
    field_copy_rows(field, strip, y, end, band->generations[field->current],
                    row_position(field, band, strip, y));
}

void field_refresh_aprons(const struct field *field, int64_t rows) {
  for (int64_t i = 0; i < field->band_count; i++) {
    const struct band *band = &field->bands[i];
    fill_apron(field, band, band->top - rows, band->top);
    fill_apron(field, band, band->end, band->end + rows);
  }
}

void field_run(const struct field *field, const struct band *band, struct program program,
               size_t invocations) {
  program_set(program, "world_width", field->grid.width);
  program_set(program, "world_height", field->grid.height);
  program_set(program, "band_top", band->top);
  program_set(program, "strip_words", field->strip_words);
  program_set(program, "strip_stride", (int64_t)(strip_bytes(field, band) / sizeof(uint32_t)));
  program_set(program, "apron", field->apron);
  program_run(program, invocations, band->generations[field->current],
              band->generations[!field->current]);
}

void field_cover(const struct field *field, struct program program, struct rect area,
                 int64_t rows) {
  int64_t first_quad = area.x / 128, quads = divide_up(area.x + area.width, 128) - first_quad;
  program_set(program, "area_quad", first_quad);
  program_set(program, "area_quads", quads);
  program_set(program, "area_rows", rows);
  for (int64_t y = area.y; y < area.y + area.height;) {
    const struct band *band = &field->bands[y / field->band_rows];
    int64_t end = MIN(area.y + area.height, band->end);
    program_set(program, "area_top", y);
    program_set(program, "area_end", end);
    field_run(field, band, program, (size_t)(quads * divide_up(end - y, rows)));
    y = end;
  }
}

void field_walk(const struct field *field, struct program program, const struct column *columns,
                GLuint list, size_t first, size_t count, GLuint results) {
  gpu_bind(2, list);
  for (size_t end = first + count; first < end;) {
    const struct band *band = &field->bands[columns[first].top / field->band_rows];
    size_t past = first;
    while (past < end && columns[past].top < band->end) past++;
    gpu_bind(1, band->generations[!field->current]);
    gpu_bind(3, results ? results : band->generations[field->current]);
    program_set(program, "first_column", (int64_t)first);
    field_run(field, band, program, past - first);
    first = past;
  }
}
