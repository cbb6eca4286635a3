#include "server/gpu/survey.h"

#include "common/clock.h"

/* Blocks to each lane between looks at the clock. */
#define BATCH_ROUNDS 512

/* As shaders/survey.comp writes it. */
struct finding {
  uint32_t cells;
  uint16_t left, right;
  int32_t top, end;
};

struct program survey_compile(struct gpu *gpu, const struct field *field, enum survey_test test) {
  return gpu_program(gpu, field->planes, "columns.glsl", "survey.comp", "#define TEST %d", test);
}

static void begin(struct survey *survey, const struct field *field, const struct blocks *blocks,
                  enum survey_test test) {
  survey->blocks.size = 0;
  blocks_list(blocks, field, &survey->blocks);
  survey->count = survey->blocks.size / sizeof(struct column);
  survey->done = 0;
  survey->time = 0;
  survey->test = test;
  scratch_upload(&survey->list, survey->blocks.data, survey->blocks.size);
  scratch_reserve(&survey->results, survey->count * sizeof(struct finding));
}

bool survey_run(struct survey *survey, struct gpu *gpu, const struct field *field,
                const struct blocks *blocks, enum survey_test test, int64_t deadline) {
  struct program program = survey_compile(gpu, field, test);
  gpu_wait();
  int64_t started = clock_now();
  if (!survey->under_way || survey->test != test) begin(survey, field, blocks, test);
  do {
    size_t count = MIN(survey->count - survey->done, gpu->lanes * BATCH_ROUNDS);
    field_walk(field, program, (const struct column *)survey->blocks.data, survey->list.id,
               survey->done, count, survey->results.id);
    survey->done += count;
    survey->under_way = survey->done < survey->count;
    if (survey->under_way) gpu_wait();
  } while (survey->under_way && clock_now() < deadline);
  size_t bytes = survey->under_way ? 0 : survey->count * sizeof(struct finding);
  gpu_download(gpu, survey->results.id, buffer_reserve(&survey->findings, bytes), bytes);
  survey->time += clock_now() - started;
  return !survey->under_way;
}

void survey_free(struct survey *survey) {
  buffer_free(&survey->blocks);
  buffer_free(&survey->findings);
  scratch_free(&survey->list);
  scratch_free(&survey->results);
}

struct rect survey_bounds(const struct survey *survey, size_t index) {
  struct column block = ((const struct column *)survey->blocks.data)[index];
  struct finding found = ((const struct finding *)survey->findings.data)[index];
  return (struct rect){(int64_t)block.word * 32 + found.left, block.top + found.top,
                       found.right - found.left, found.end - found.top};
}

uint64_t survey_total(const struct survey *survey) {
  const struct finding *findings = (const struct finding *)survey->findings.data;
  uint64_t total = 0;
  for (size_t i = 0; i < survey->count; i++) total += findings[i].cells;
  return total;
}
