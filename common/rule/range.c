/* Larger than Life: its neighbourhoods and its four notations. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/buffer.h"
#include "common/rule/notation.h"

static const char shape_letters[] = "MNC";

int rule_reach(const struct rule *rule, int offset) {
  int range = (int)rule->range;
  if (rule->shape == SHAPE_SQUARE) return range;
  if (rule->shape == SHAPE_DIAMOND) return range - abs(offset);
  /* Nearer than range + 1/2. The root of so small an integer rounds down exactly. */
  return (int)sqrt(range * range + range - offset * offset);
}

uint32_t rule_area(const struct rule *rule) {
  uint32_t area = 0;
  for (int offset = -(int)rule->range; offset <= (int)rule->range; offset++)
    area += 2 * (uint32_t)rule_reach(rule, offset) + 1;
  return area;
}

/* Adds a span, merging it with those that it touches. */
static bool add_span(struct count_set *set, struct count_span added, struct error *error) {
  if (added.low > added.high)
    return fail(error, "the counts from %u to %u run backwards", added.low, added.high);
  unsigned first = 0;
  while (first < set->size && set->spans[first].high + 1 < added.low) first++;
  unsigned end = first;
  for (; end < set->size && set->spans[end].low <= added.high + 1; end++) {
    added.low = MIN(added.low, set->spans[end].low);
    added.high = MAX(added.high, set->spans[end].high);
  }
  if (end == first && set->size == RULE_MAX_SPANS)
    return fail(error, "a list can have at most %d separate spans", RULE_MAX_SPANS);
  memmove(set->spans + first + 1, set->spans + end, (set->size - end) * sizeof added);
  set->spans[first] = added;
  set->size = set->size + 1 - (end - first);
  return true;
}

/* "2..3" or "2-3,5,", or nothing. */
static bool parse_counts(const char **at, struct count_set *set, struct error *error) {
  struct count_span span;
  while (scan_number(at, &span.low)) {
    span.high = span.low;
    if ((scan_word(at, "..") || scan_word(at, "-")) && !scan_number(at, &span.high))
      return fail(error, "the counts from %u have no end", span.low);
    if (!add_span(set, span, error)) return false;
    scan_word(at, ",");
  }
  return true;
}

/* What the spelling says beyond the rule itself. */
struct spelling {
  bool has_middle; /* MCell's M0 or M1; HROT has neither */
  uint32_t middle;
};

static bool parse_shape(const char **at, struct rule *rule, struct error *error) {
  for (rule->shape = 0; shape_letters[rule->shape]; rule->shape++)
    if (scan_word(at, (char[]){shape_letters[rule->shape], '\0'})) return true;
  return fail(error, "the neighbourhood must be NM (square), NN (diamond) or NC (circle)");
}

static bool parse_field(const char **at, struct rule *rule, struct spelling *spelling,
                        struct error *error) {
  const char *field = (*at)++;
  if (*field == 's') return parse_counts(at, &rule->survival, error);
  if (*field == 'b') return parse_counts(at, &rule->birth, error);
  if (*field == 'n') return parse_shape(at, rule, error);
  if (*field == 'r' && scan_number(at, &rule->range)) return true;
  if (*field == 'c' && scan_number(at, &rule->states)) return true;
  spelling->has_middle = *field == 'm' && scan_number(at, &spelling->middle);
  return spelling->has_middle ||
         fail(error, "expected R, C, M, S, B or N and its value at \"%.20s\"", field);
}

static bool parse_fields(const char *at, struct rule *rule, struct spelling *spelling,
                         struct error *error) {
  char seen[8] = "";
  for (size_t count = 0; *at; count++) {
    char label = *at;
    if (strchr(seen, label)) return fail(error, "\"%c\" is given twice", label - 'a' + 'A');
    if (!parse_field(&at, rule, spelling, error)) return false;
    seen[count] = label;
    scan_word(&at, ",");
  }
  return (strchr(seen, 's') && strchr(seen, 'b')) ||
         fail(error, "Larger than Life needs S and B, as in R5,C0,M1,S34..58,B34..45,NM");
}

/* Kellie Evans's five numbers: the range, then the limits for birth and for survival. Catagolue
 * puts a letter before each, and any number of states in front. */
static bool parse_numbers(const char *at, struct rule *rule, struct spelling *spelling,
                          struct error *error) {
  static const char *const commas[] = {"", ",", ",", ",", ","};
  static const char *const letters[] = {"r", "b", "t", "s", "t"};
  const char *const *before = strchr(at, ',') ? commas : letters;
  if (scan_word(&at, "g")) scan_number(&at, &rule->states);
  uint32_t numbers[5];
  for (int i = 0; i < 5; i++)
    if (!scan_word(&at, before[i]) || !scan_number(&at, &numbers[i]) || (i == 4 && *at))
      return fail(error, "expected five numbers, as in 5,34,45,34,58 or r5b34t45s34t58");
  rule->range = numbers[0];
  *spelling = (struct spelling){true, 1};
  return add_span(&rule->birth, (struct count_span){numbers[1], numbers[2]}, error) &&
         add_span(&rule->survival, (struct count_span){numbers[3], numbers[4]}, error);
}

static uint32_t highest(const struct count_set *set) {
  return set->size ? set->spans[set->size - 1].high : 0;
}

static bool check_limits(const struct rule *rule, struct spelling spelling, struct error *error) {
  if (rule->range < 1 || rule->range > RULE_MAX_RANGE)
    return fail(error, "the range must be from 1 to %d", RULE_MAX_RANGE);
  if (rule->states > RULE_MAX_STATES)
    return fail(error, "the number of states can be at most %d", RULE_MAX_STATES);
  if (spelling.middle > 1) return fail(error, "M must be 0 or 1");
  uint32_t most = rule_area(rule) - 1 + spelling.middle;
  uint32_t count = MAX(highest(&rule->birth), highest(&rule->survival));
  return count <= most || fail(error, "a count of %u exceeds the %u neighbours", count, most);
}

/* As HROT lists them, each count reduced by `less`. */
static void print_counts(struct buffer *out, const struct count_set *set, uint32_t less) {
  for (unsigned i = 0; i < set->size; i++) {
    struct count_span span = set->spans[i];
    buffer_printf(out, "%s%u", i ? "," : "", span.low - less);
    if (span.high > span.low) buffer_printf(out, "-%u", span.high - less);
  }
}

/* MCell's spelling, which every Golly reads, wherever it can say the rule; otherwise HROT's. */
static bool set_name(struct rule *rule, struct spelling spelling, struct error *error) {
  struct buffer name = {0};
  char shape = shape_letters[rule->shape];
  if (rule->birth.size == 1 && rule->survival.size <= 1) {
    /* A live cell that counts itself never has 0, so M1,S0..0 says that nothing survives. */
    struct count_span birth = rule->birth.spans[0], survival = rule->survival.spans[0];
    uint32_t less = spelling.has_middle && !spelling.middle;
    buffer_printf(&name, "R%u,C%u,M%u,S%u..%u,B%u..%u,N%c", rule->range,
                  rule->states > 2 ? rule->states : 0, !less, survival.low - less,
                  survival.high - less, birth.low, birth.high, shape);
  } else {
    buffer_printf(&name, "R%u,C%u,S", rule->range, rule->states);
    print_counts(&name, &rule->survival, 1);
    buffer_printf(&name, ",B");
    print_counts(&name, &rule->birth, 0);
    if (rule->shape != SHAPE_SQUARE) buffer_printf(&name, ",N%c", shape);
  }
  bool fits = snprintf(rule->name, sizeof rule->name, "%s", (char *)name.data) < RULE_NAME_MAX;
  buffer_free(&name);
  return fits || fail(error, "the lists take more than %d characters", RULE_NAME_MAX - 1);
}

bool notation_parse_range(const char *text, struct rule *rule, struct error *error) {
  struct spelling spelling = {0};
  rule->larger_than_life = true;
  bool has_fields = *text == 'r' && !strchr(text, 't');
  if (!(has_fields ? parse_fields : parse_numbers)(text, rule, &spelling, error) ||
      !check_limits(rule, spelling, error))
    return false;
  if (spelling.has_middle && (rule->birth.size != 1 || rule->survival.size != 1))
    return fail(error, "with M, S and B take one span each; leave M out to give lists");
  rule->states = MAX(rule->states, 2);
  for (unsigned i = 0; i < rule->survival.size && !spelling.middle; i++) {
    rule->survival.spans[i].low++;
    rule->survival.spans[i].high++;
  }
  return set_name(rule, spelling, error);
}
