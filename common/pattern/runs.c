/* In a soup no branch on the next byte can be predicted, so the inner loop has none. Every byte
 * goes through the same arithmetic, steered by a table, and stamps its state on a strip that holds
 * a byte per cell. Only a cell's letter moves the pen; what was stamped beyond the end of its run
 * is covered by the next stamp. Anything rare leaves the loop for step(). */
#include "common/pattern/runs.h"

#include <string.h>

#include "common/memory.h"

#define STRIP_CELLS 4096
#define STAMP_CELLS 16
#define LONGEST_SKIP 255
#define WRITTEN_STATES 512 /* more than two prefixes can add up to */
#define REFUSED 0x100

struct symbol {
  uint8_t scale, digit; /* count = count * scale + digit */
  uint8_t value;        /* added to the written state */
  uint8_t ends_prefix;  /* all ones unless it may follow a prefix */
  int8_t ends_run;      /* all ones for a cell's letter */
  int16_t longest;      /* the largest count that the inner loop takes; -1 if it takes none */
};

struct runs {
  struct reader *reader;
  enum runs_dialect dialect;
  struct symbol symbols[256];
  uint16_t states[WRITTEN_STATES]; /* by written state; or REFUSED */
  int64_t count;
  unsigned prefix;
  const uint8_t *last; /* for messages */
  int64_t left, y;     /* where the strip lies */
  size_t pen;
  uint8_t strip[STRIP_CELLS + LONGEST_SKIP + 32];
};

static struct symbol cell_symbol(unsigned value, bool follows_prefix) {
  return (struct symbol){.scale = 1,
                         .value = (uint8_t)value,
                         .ends_prefix = follows_prefix ? 0 : 0xff,
                         .ends_run = -1,
                         .longest = value ? STAMP_CELLS : LONGEST_SKIP};
}

struct runs *runs_create(struct reader *reader, enum runs_dialect dialect) {
  struct runs *runs = allocate(1, sizeof *runs);
  runs->reader = reader;
  runs->dialect = dialect;
  runs->last = reader->rest.at;
  for (unsigned written = 0; written < WRITTEN_STATES; written++) {
    int state = reader_state(reader, written);
    runs->states[written] = state < 0 ? REFUSED : (uint16_t)state;
  }

  struct symbol *symbols = runs->symbols;
  const struct symbol blank = {.scale = 1, .longest = LONGEST_SKIP};
  for (unsigned i = 0; i < 256; i++) symbols[i] = (struct symbol){.longest = -1};
  symbols[' '] = symbols['\t'] = symbols['\r'] = symbols['\n'] = blank;
  for (uint8_t i = 0; i < 10; i++) {
    symbols['0' + i] = (struct symbol){10, i, .ends_prefix = 0xff, .longest = LONGEST_SKIP};
    symbols[(dialect == RUNS_RLE ? 'p' : 'a') + i] = (struct symbol){
        1, .value = (uint8_t)(RUNS_LETTERS * (i + 1)), .ends_prefix = 0xff, .longest = STAMP_CELLS};
  }
  for (unsigned i = 0; i < RUNS_LETTERS; i++) symbols['A' + i] = cell_symbol(i + 1, true);
  symbols['.'] = cell_symbol(0, false);
  if (dialect == RUNS_RLE) {
    symbols['b'] = symbols['.'];
    symbols['o'] = cell_symbol(1, false);
  }
  return runs;
}

/* Returns the first byte that it cannot take. */
static const uint8_t *decode_common(struct runs *runs, struct span text) {
  int64_t count = runs->count;
  unsigned prefix = runs->prefix;
  size_t pen = runs->pen;
  for (; text.at < text.end && pen < STRIP_CELLS; text.at++) {
    const struct symbol *symbol = &runs->symbols[*text.at];
    int64_t counted = count * symbol->scale + symbol->digit, ends_run = (int64_t)symbol->ends_run;
    unsigned written = prefix + symbol->value, state = runs->states[written];
    if (counted > symbol->longest || (prefix & symbol->ends_prefix) || state == REFUSED) break;
    memset(runs->strip + pen, (int)state, STAMP_CELLS);
    pen += (size_t)((counted + !counted) & ends_run);
    count = counted & ~ends_run;
    prefix = written & ~(unsigned)ends_run;
  }
  runs->count = count;
  runs->prefix = prefix;
  runs->pen = pen;
  return text.at;
}

static int64_t pen_x(const struct runs *runs) { return runs->left + (int64_t)runs->pen; }

/* Empties the strip onto the canvas and lays it down again under a cell. */
static bool move_pen(struct runs *runs, int64_t x, int64_t y) {
  if (MAX(x, y) >= TEXT_NUMBER_LIMIT)
    return reader_fail(runs->reader, runs->last, "the pattern is too large: it passes 2^53 cells");
  size_t used = (runs->pen + 31) / 32 * 32;
  memset(runs->strip + runs->pen, 0, 32);
  if (!canvas_add_row(runs->reader->canvas, runs->left, runs->y, runs->strip, used)) return false;
  memset(runs->strip, 0, used);
  runs->left = x & -32;
  runs->pen = (size_t)(x & 31);
  runs->y = y;
  return true;
}

/* As in Golly, a count of 0 is no count. */
static int64_t take_count(struct runs *runs) {
  int64_t count = MAX(runs->count, 1);
  runs->count = 0;
  runs->prefix = 0;
  return count;
}

static bool add_run(struct runs *runs, unsigned written) {
  struct reader *reader = runs->reader;
  unsigned state = runs->states[written];
  if (state == REFUSED) return reader_refuse_state(reader, runs->last, written);
  int64_t length = take_count(runs), x = pen_x(runs);
  if (state && !reader_check_size(reader, (struct rect){.width = length, .height = 1}))
    return reader_fail(reader, runs->last, "%s", reader->error->message);
  return canvas_add_run(reader->canvas, x, runs->y, length, state) &&
         move_pen(runs, x + length, runs->y);
}

/* Older RLE marks live cells with other letters, such as x and y. */
static bool add_lone_prefix(struct runs *runs) {
  if (runs->dialect == RUNS_RLE) return add_run(runs, 1);
  return reader_fail(runs->reader, runs->last, "a state's prefix lacks its capital letter");
}

/* Passes over a remark, a margin or an unusual blank. */
static bool skip_filler(const struct runs *runs, struct span *text) {
  const uint8_t *start = text->at, *before = start, *first = runs->reader->file.at;
  while (before > first && (before[-1] == ' ' || before[-1] == '\t')) before--;
  struct span rest = *text, line;
  if (before > first && !is_line_break(before[-1]))
    take_blanks(text);
  else if (take_line(&rest, &line) && !span_is_empty(line) && *line.at != '#')
    text->at = line.at;
  else
    text->at = rest.at;
  return text->at > start;
}

/* Makes progress on any byte. */
static bool step(struct runs *runs, struct span *text) {
  const struct symbol *symbol = &runs->symbols[*text->at];
  int byte = *text->at;
  runs->last = text->at;
  if (symbol->longest < 0 && byte != '$' && byte != '!')
    return skip_filler(runs, text) ||
           reader_expected(runs->reader, *text, "a count, a cell such as b or o, '$' or '!'");
  if (runs->prefix && (symbol->ends_prefix || symbol->longest < 0)) return add_lone_prefix(runs);

  text->at++;
  if (byte == '$') return move_pen(runs, 0, runs->y + take_count(runs));
  if (byte == '!') {
    runs->count = 0;
    text->at = text->end;
    return true;
  }
  runs->count = runs->count * symbol->scale + symbol->digit;
  runs->prefix += symbol->value;
  if (runs->count >= TEXT_NUMBER_LIMIT)
    return reader_fail(runs->reader, runs->last, "a count is too large: it passes 2^53");
  return !symbol->ends_run || add_run(runs, runs->prefix);
}

bool runs_decode(struct runs *runs, struct span text) {
  while (!span_is_empty(text)) {
    runs->last = text.end - 1;
    text.at = decode_common(runs, text);
    if (runs->pen >= STRIP_CELLS) {
      if (!move_pen(runs, pen_x(runs), runs->y)) return false;
    } else if (!span_is_empty(text) && !step(runs, &text)) {
      return false;
    }
  }
  return true;
}

bool runs_finish(struct runs *runs) {
  if (runs->prefix && !add_lone_prefix(runs)) return false;
  if (runs->count)
    return reader_fail(runs->reader, runs->last, "the pattern is cut short: it ends in a count");
  return move_pen(runs, 0, 0);
}
