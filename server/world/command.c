#include "server/world/command.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/memory.h"
#include "server/world/command_fields.h"
#include "server/world/snapshot.h"

#define BIT(name) (1u << FIELD_##name)
#define PLACE (BIT(X) | BIT(Y))
#define RECTANGLE (PLACE | BIT(WIDTH) | BIT(HEIGHT))
#define SOUP (BIT(SEED) | BIT(DENSITY) | BIT(STYLE) | BIT(MIRROR))
#define CONFIG \
  (BIT(WIDTH) | BIT(HEIGHT) | BIT(RULE) | BIT(EDGES) | BIT(SPEED) | BIT(PAUSED) | BIT(AUTO_RESEED))

/* Fields in `together` come all or not at all. */
static const struct syntax {
  enum op op;
  uint32_t allowed, required, together;
} syntaxes[] = {
    {OP_RESEED, SOUP, 0, 0},
    {OP_CONFIG, CONFIG, 0, 0},
    {OP_STEP, BIT(GENERATIONS), 0, 0},
    {OP_CANCEL, 0, 0, 0},
    {OP_CLEAR, RECTANGLE, 0, RECTANGLE},
    {OP_PASTE, BIT(PATTERN) | PLACE | BIT(FLIP) | BIT(TURNS) | BIT(MODE), BIT(PATTERN), PLACE},
    {OP_DRAW, BIT(CELLS) | BIT(STATE), BIT(CELLS), 0},
    {OP_FILL, RECTANGLE | BIT(DENSITY) | BIT(SEED), RECTANGLE, 0},
    {OP_REWIND, BIT(GENERATION) | BIT(REVISION), 0, 0},
    {OP_SAVE, BIT(NAME), BIT(NAME), 0},
    {OP_RESTORE, BIT(NAME), BIT(NAME), 0},
    {OP_DELETE, BIT(NAME), BIT(NAME), 0},
};

struct parsing {
  struct command *command;
  size_t max_pattern_bytes;
  enum field field;
  char label[40]; /* how messages spell that field */
  struct error *error;
};

typedef bool field_parser(struct parsing *parsing, json_t *value);
static field_parser parse_integer, parse_flag, parse_word, parse_density, parse_speed, parse_rule,
    parse_pattern, parse_cells, parse_name;

static const struct field_syntax {
  const char *name;
  field_parser *parse;
  int64_t low, high;
  const char *words[5]; /* in the order of the field's enum */
} fields[FIELD_COUNT] = {
    [FIELD_WIDTH] = {"width", parse_integer, .low = 1, .high = GRID_MAX_SIDE},
    [FIELD_HEIGHT] = {"height", parse_integer, .low = 1, .high = GRID_MAX_SIDE},
    [FIELD_RULE] = {"rule", .parse = parse_rule},
    [FIELD_EDGES] = {"edges", parse_word, .words = {"torus", "dead"}},
    [FIELD_SEED] = {"seed", parse_integer, .high = MAX_INTEGER},
    [FIELD_DENSITY] = {"density", .parse = parse_density},
    [FIELD_STYLE] = {"style", parse_word, .words = {"uniform", "clouds", "patch"}},
    [FIELD_MIRROR] = {"mirror", parse_word, .words = {"none", "x", "y", "xy"}},
    [FIELD_PATTERN] = {"pattern", .parse = parse_pattern},
    [FIELD_SPEED] = {"speed", .parse = parse_speed},
    [FIELD_PAUSED] = {"paused", .parse = parse_flag},
    [FIELD_AUTO_RESEED] = {"auto_reseed", .parse = parse_flag},
    [FIELD_GENERATIONS] = {"generations", parse_integer, .low = 1, .high = MAX_INTEGER},
    [FIELD_GENERATION] = {"generation", parse_integer, .high = MAX_INTEGER},
    [FIELD_REVISION] = {"revision", parse_integer, .high = MAX_INTEGER},
    [FIELD_X] = {"x", parse_integer, .low = -MAX_INTEGER, .high = MAX_INTEGER},
    [FIELD_Y] = {"y", parse_integer, .low = -MAX_INTEGER, .high = MAX_INTEGER},
    [FIELD_FLIP] = {"flip", .parse = parse_flag},
    [FIELD_TURNS] = {"turns", parse_integer, .high = 3},
    [FIELD_MODE] = {"mode", parse_word, .words = {"or", "copy"}},
    [FIELD_CELLS] = {"cells", .parse = parse_cells},
    [FIELD_STATE] = {"state", parse_integer, .high = 255},
    [FIELD_NAME] = {"name", .parse = parse_name},
};

static bool keep(struct parsing *parsing, int64_t value) {
  parsing->command->values[parsing->field] = value;
  return true;
}

/* JSON has one kind of number, so 1e6 and 5.0 are integers too. */
static bool is_integer(const json_t *value, int64_t low, int64_t high) {
  double number = json_number_value(value);
  return json_is_number(value) && number >= (double)low && number <= (double)high &&
         number == floor(number);
}

/* NULL unless it is a string without a NUL. */
static const char *text_of(const json_t *value) {
  const char *text = json_string_value(value);
  return text && strlen(text) == json_string_length(value) ? text : NULL;
}

static bool parse_integer(struct parsing *parsing, json_t *value) {
  const struct field_syntax *field = &fields[parsing->field];
  if (is_integer(value, field->low, field->high))
    return keep(parsing, (int64_t)json_number_value(value));
  return fail(parsing->error, "%s must be a whole number from %" PRId64 " to %" PRId64,
              parsing->label, field->low, field->high);
}

static bool parse_flag(struct parsing *parsing, json_t *value) {
  if (json_is_boolean(value)) return keep(parsing, json_is_true(value));
  return fail(parsing->error, "%s must be true or false", parsing->label);
}

static bool parse_word(struct parsing *parsing, json_t *value) {
  const char *const *words = fields[parsing->field].words, *text = text_of(value);
  fail(parsing->error, "%s must be", parsing->label);
  for (int i = 0; words[i]; i++) {
    if (text && strcmp(text, words[i]) == 0) return keep(parsing, i);
    const char *joint = words[i + 1] ? "," : " or";
    fail(parsing->error, "%s%s %s", parsing->error->message, i ? joint : "", words[i]);
  }
  return false;
}

static bool parse_density(struct parsing *parsing, json_t *value) {
  double density = json_number_value(value);
  if (json_is_number(value) && density >= 0 && density <= 1)
    return keep(parsing, llround(density * SOUP_FULL_DENSITY));
  return fail(parsing->error, "%s must be a number from 0 to 1", parsing->label);
}

static bool parse_speed(struct parsing *parsing, json_t *value) {
  bool max = text_of(value) && strcmp(text_of(value), "max") == 0;
  parsing->command->speed = max ? SPEED_MAX : json_number_value(value);
  return max || parsing->command->speed >= SLOWEST_SPEED ||
         fail(parsing->error, "%s must be max, or %g or more generations a second", parsing->label,
              SLOWEST_SPEED);
}

static bool parse_rule(struct parsing *parsing, json_t *value) {
  if (!text_of(value)) return fail(parsing->error, "%s must be text", parsing->label);
  return rule_parse(text_of(value), &parsing->command->rule, &parsing->command->extras,
                    parsing->error);
}

static bool parse_pattern(struct parsing *parsing, json_t *value) {
  if (!json_is_string(value)) return fail(parsing->error, "%s must be text", parsing->label);
  struct pattern pattern;
  if (!pattern_read((const uint8_t *)json_string_value(value), json_string_length(value),
                    parsing->max_pattern_bytes, &pattern, parsing->error))
    return false;
  parsing->command->pattern = pattern;
  return true;
}

static bool parse_cells(struct parsing *parsing, json_t *value) {
  size_t numbers = json_array_size(value);
  if (numbers / 2 > MAX_DRAWN_CELLS)
    return fail(parsing->error, "%s may hold %d cells at most", parsing->label, MAX_DRAWN_CELLS);
  bool good = numbers && numbers % 2 == 0;
  for (size_t i = 0; good && i < numbers; i++)
    good = is_integer(json_array_get(value, i), -MAX_INTEGER, MAX_INTEGER);
  if (!good)
    return fail(parsing->error, "%s must list whole numbers in pairs: [x0,y0,x1,y1,...]",
                parsing->label);
  struct command *command = parsing->command;
  command->cell_count = numbers / 2;
  command->cells = allocate(command->cell_count, sizeof *command->cells);
  for (size_t i = 0; i < command->cell_count; i++)
    command->cells[i] =
        (struct point){(int64_t)json_number_value(json_array_get(value, 2 * i)),
                       (int64_t)json_number_value(json_array_get(value, 2 * i + 1))};
  return true;
}

static bool parse_name(struct parsing *parsing, json_t *value) {
  const char *text = text_of(value);
  if (!text || !text[0] || strlen(text) > NAME_MAX_BYTES)
    return fail(parsing->error, "%s must be text of 1 to %d bytes", parsing->label, NAME_MAX_BYTES);
  memcpy(parsing->command->name, text, strlen(text) + 1);
  return true;
}

static void label_field(struct parsing *parsing) {
  const char *name = fields[parsing->field].name;
  if (parsing->command->op != OP_START)
    snprintf(parsing->label, sizeof parsing->label, "\"%s\"", name);
  else if (parsing->field <= FIELD_HEIGHT)
    snprintf(parsing->label, sizeof parsing->label, "the %s in --size", name);
  else
    snprintf(parsing->label, sizeof parsing->label, "--%s", name);
}

static bool parse_fields(struct parsing *parsing, json_t *object, const struct syntax *syntax) {
  struct command *command = parsing->command;
  const char *key;
  json_t *value;
  json_object_foreach(object, key, value) {
    if (strcmp(key, "op") == 0) continue;
    enum field field = 0;
    while (field < FIELD_COUNT && strcmp(key, fields[field].name) != 0) field++;
    if (!(syntax->allowed >> field & 1) || command_has(command, field))
      return fail(parsing->error, "unknown field \"%.64s\" in %s", key, op_name(command->op));
    parsing->field = field;
    label_field(parsing);
    if (!fields[field].parse(parsing, value)) return false;
    command->given |= 1u << field;
  }
  uint32_t needed = syntax->required | (command->given & syntax->together ? syntax->together : 0);
  uint32_t missing = needed & ~command->given;
  if (missing)
    return fail(parsing->error, "%s needs \"%s\"", op_name(command->op),
                fields[__builtin_ctz(missing)].name);
  if (command->op == OP_REWIND && !command->given)
    return fail(parsing->error, "rewind needs \"generation\", \"revision\" or both");
  return true;
}

static struct command *unless_bad(struct command *command, bool good) {
  if (good) return command;
  command_free(command);
  return NULL;
}

/* Compressing a large pattern takes a while, so it is done here rather than between generations. */
static struct command *pack(struct command *command) {
  if (!command || !command_has(command, FIELD_PATTERN)) return command;
  if (command->values[FIELD_FLIP] || command->values[FIELD_TURNS])
    pattern_transform(&command->pattern, command->values[FIELD_FLIP],
                      (unsigned)command->values[FIELD_TURNS]);
  stamp_pack(command->pattern.chunks, command->pattern.chunk_count, &command->stamp);
  return command;
}

static struct command *create(enum op op) {
  struct command *command = allocate(1, sizeof *command);
  command->op = op;
  return command;
}

struct command *command_parse(json_t *object, size_t max_pattern_bytes, struct error *error) {
  const char *op = text_of(json_object_get(object, "op"));
  if (!op) {
    fail(error, "a command is a JSON object with an \"op\"");
    return NULL;
  }
  for (size_t i = 0; i < COUNT_OF(syntaxes); i++) {
    if (strcmp(op, op_name(syntaxes[i].op)) != 0) continue;
    struct parsing parsing = {create(syntaxes[i].op), max_pattern_bytes, .error = error};
    return pack(unless_bad(parsing.command, parse_fields(&parsing, object, &syntaxes[i])));
  }
  fail(error, "unknown op \"%.64s\"", op);
  return NULL;
}

static bool read_file(struct command *command, const uint8_t *bytes, size_t size,
                      struct error *error) {
  struct pattern pattern;
  if (!pattern_read(bytes, size, 0, &pattern, error)) return false;
  command->pattern = pattern;
  command->given |= BIT(PATTERN);
  return true;
}

struct command *command_from_file(const uint8_t *bytes, size_t size, struct error *error) {
  struct command *command = create(OP_LOAD);
  return pack(unless_bad(command, read_file(command, bytes, size, error)));
}

/* Digests what the options mean, so that their order and spelling make no difference. It is
 * stored, so what goes into it is part of the format. */
static uint32_t digest_origin(const struct command *command, const struct buffer *file) {
  uint32_t given = command->given & (BIT(SPEED) - 1);
  if (!given) return 0;
  struct buffer text = {0};
  buffer_printf(&text, "%" PRIu32 " %s", given, command->rule.name);
  if (command->extras.has_grid)
    buffer_printf(&text, ":%s,%" PRId64 ",%" PRId64, edges_name(command->extras.grid.edges),
                  command->extras.grid.width, command->extras.grid.height);
  for (enum field field = 0; field < FIELD_SPEED; field++)
    buffer_printf(&text, " %" PRId64, command->values[field]);
  uLong digest = crc32_z(0, text.data, text.size);
  buffer_free(&text);
  return (uint32_t)(file ? crc32_z(digest, file->data, file->size) : digest) | 1;
}

struct command *command_from_options(json_t *options, const struct buffer *file,
                                     struct error *error) {
  static const struct syntax syntax = {OP_START, CONFIG | SOUP, 0, 0};
  struct parsing parsing = {create(OP_START), .error = error};
  bool good = parse_fields(&parsing, options, &syntax) &&
              (!file || read_file(parsing.command, file->data, file->size, error));
  if (good) parsing.command->origin = digest_origin(parsing.command, file);
  return unless_bad(parsing.command, good);
}

void command_free(struct command *command) {
  if (!command) return;
  pattern_free(&command->pattern);
  buffer_free(&command->stamp);
  free(command->cells);
  free(command);
}

uint64_t command_edited_cells(const struct command *command) {
  const struct pattern *pattern = &command->pattern;
  switch (command->op) {
    case OP_DRAW:
      return command->cell_count;
    case OP_PASTE:
      if (command->values[FIELD_MODE] == PASTE_OR) return MAX(pattern->population, 1);
      return (uint64_t)MAX(MIN(pattern->width, GRID_MAX_SIDE) * MIN(pattern->height, GRID_MAX_SIDE),
                           1);
    case OP_FILL:
    case OP_CLEAR:
      return (uint64_t)(command->values[FIELD_WIDTH] * command->values[FIELD_HEIGHT]);
    default:
      return 0;
  }
}
