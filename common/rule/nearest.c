/* The notations for rules on a cell's eight nearest neighbours. Each ends in the same table. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>

#include "common/memory.h"
#include "common/rule/notation.h"

#define CENTRE 16U

/* Written in octal, a neighbourhood has one digit for each row. */
static const struct neighbourhood {
  const char *suffix;
  unsigned cells; /* with the centre */
  size_t map_length;
} neighbourhoods[] = {{"", 0777, 86}, {"H", 0673, 22}, {"V", 0272, 6}};

/* Hensel's letters for up to four neighbours, each with one of its arrangements as a ring:
 * N = 1, NE = 2, E = 4 and so on clockwise. */
static const struct {
  const char *letters;
  uint8_t rings[13];
} arrangements[] = {
    {"", {0}},
    {"ce", {2, 1}},
    {"aceikn", {3, 10, 5, 17, 9, 34}},
    {"aceijknqry", {7, 42, 21, 14, 13, 37, 11, 35, 19, 41}},
    {"aceijknqrtwyz", {15, 170, 85, 27, 53, 45, 46, 39, 23, 57, 54, 43, 51}},
};

enum field { SURVIVAL, BIRTH, STATES, UNLABELLED };

/* A birth or survival list: for each count, a bit for each letter that it includes. */
struct list {
  unsigned letters[9];
};

static const char *letters_of(unsigned count) {
  return arrangements[MIN(count, 8 - count)].letters;
}

/* Counts 0 and 8 have one arrangement, with no letter. */
static unsigned all_letters(unsigned count) {
  return (1U << MAX(strlen(letters_of(count)), 1)) - 1;
}

/* The index of the letter that describes these neighbours. */
static unsigned classify(unsigned neighbours) {
  static const unsigned clockwise[] = {0200, 0100, 010, 01, 02, 04, 040, 0400};
  unsigned count = (unsigned)__builtin_popcount(neighbours);
  if (count > 4) neighbours = ~neighbours;
  for (unsigned symmetry = 0; symmetry < 8; symmetry++) {
    unsigned ring = 0;
    for (unsigned i = 0; i < 8; i++)
      if (neighbours & clockwise[(2 * symmetry + (symmetry < 4 ? i : 8 - i)) % 8]) ring |= 1U << i;
    for (unsigned letter = 0; letters_of(count)[letter]; letter++)
      if (arrangements[MIN(count, 8 - count)].rings[letter] == ring) return letter;
  }
  return 0;
}

static bool parse_list(const char *at, const struct neighbourhood *neighbourhood, struct list *list,
                       struct error *error) {
  unsigned most = (unsigned)__builtin_popcount(neighbourhood->cells) - 1;
  unsigned counts = 0, negated = 0, named[9] = {0};
  while (*at) {
    if (!isdigit((unsigned char)*at))
      return fail(error, "expected a neighbour count at \"%s\"", at);
    unsigned count = (unsigned)(*at++ - '0');
    if (count > most) return fail(error, "a count of %u exceeds the %u neighbours", count, most);
    counts |= 1U << count;
    if (scan_word(&at, "-")) negated |= 1U << count;
    for (; islower((unsigned char)*at); at++) {
      if (*at == 'v' || *at == 'h') return fail(error, "V or H must come last");
      if (most < 8) return fail(error, "letters cannot be combined with %s", neighbourhood->suffix);
      const char *letter = strchr(letters_of(count), *at);
      if (!letter) return fail(error, "%u neighbours have no arrangement \"%c\"", count, *at);
      named[count] |= 1U << (letter - letters_of(count));
    }
  }
  for (unsigned count = 0; count <= 8; count++) {
    bool excludes = negated >> count & 1 || (counts >> count & 1 && !named[count]);
    list->letters[count] = excludes ? all_letters(count) & ~named[count] : named[count];
  }
  return true;
}

/* Sorted and shortest; a tie avoids the minus sign. */
static void format_list(const struct list *list, char *out) {
  for (unsigned count = 0; count <= 8; count++) {
    unsigned shown = list->letters[count], missing = all_letters(count) & ~shown;
    if (!shown) continue;
    *out++ = (char)('0' + count);
    if (!missing) continue;
    if (1 + __builtin_popcount(missing) < __builtin_popcount(shown)) {
      *out++ = '-';
      shown = missing;
    }
    for (; shown; shown &= shown - 1) *out++ = letters_of(count)[__builtin_ctz(shown)];
  }
  *out = '\0';
}

static bool parse_states(const char *at, struct rule *rule, struct error *error) {
  if (scan_number(&at, &rule->states) && !*at && rule->states >= 2 &&
      rule->states <= RULE_MAX_STATES)
    return true;
  return fail(error, "the number of states must be from 2 to %d", RULE_MAX_STATES);
}

/* Fills the rule's tables from what it literally says. Under B0 the background would be live for
 * ever, or on every other generation. Golly shows those generations inverted, and so do we. */
static bool set_tables(struct rule *rule, const uint8_t literal[512], bool generations,
                       struct error *error) {
  if (literal[0] && generations) return fail(error, "a Generations rule cannot have B0");
  unsigned inverted[2] = {literal[0] && literal[511], literal[0]};
  for (unsigned odd = 0; odd < 2; odd++)
    for (unsigned cells = 0; cells < 512; cells++)
      rule->table[odd][cells] = (uint8_t)(literal[cells ^ 511 * inverted[odd]] ^ inverted[!odd]);
  return true;
}

static enum field scan_label(const char **at) {
  if (scan_word(at, "s")) return SURVIVAL;
  if (scan_word(at, "b")) return BIRTH;
  return scan_word(at, "g") || scan_word(at, "c") ? STATES : UNLABELLED;
}

/* Cuts the text at separators and labels. Fields without a label take the places left over, in the
 * order survival, birth, states. */
static bool split_fields(const char *at, const char *end, char fields[3][RULE_NAME_MAX],
                         bool given[3], struct error *error) {
  struct {
    enum field field;
    const char *text;
    int length;
  } parts[3];
  size_t count = 0;
  do {
    if (count && strchr("/_", *at)) at++;
    if (count == COUNT_OF(parts)) return fail(error, "too many parts");
    enum field field = scan_label(&at);
    if (field != UNLABELLED) {
      if (given[field]) return fail(error, "\"%c\" is given twice", toupper(at[-1]));
      given[field] = true;
    }
    parts[count].field = field;
    parts[count].text = at;
    at = MIN(at + strcspn(at, "/_bsg"), end);
    parts[count].length = (int)(at - parts[count].text);
    if (parts[count++].length >= RULE_NAME_MAX) return fail(error, "a list is too long");
  } while (at < end);

  for (size_t i = 0; i < count; i++) {
    enum field field = parts[i].field;
    if (field == UNLABELLED) field = !given[SURVIVAL] ? SURVIVAL : !given[BIRTH] ? BIRTH : STATES;
    given[field] = true;
    snprintf(fields[field], RULE_NAME_MAX, "%.*s", parts[i].length, parts[i].text);
  }
  return true;
}

bool notation_parse_lists(const char *text, struct rule *rule, struct error *error) {
  const char *end = text + strlen(text);
  const struct neighbourhood *neighbourhood = neighbourhoods;
  for (size_t i = 1; i < COUNT_OF(neighbourhoods); i++)
    if (strcasecmp(end - 1, neighbourhoods[i].suffix) == 0) neighbourhood = &neighbourhoods[i];

  char fields[3][RULE_NAME_MAX] = {""};
  bool given[3] = {false};
  struct list lists[2] = {0};
  if (!split_fields(text, end - strlen(neighbourhood->suffix), fields, given, error) ||
      !parse_list(fields[BIRTH], neighbourhood, &lists[BIRTH], error) ||
      !parse_list(fields[SURVIVAL], neighbourhood, &lists[SURVIVAL], error) ||
      (given[STATES] && !parse_states(fields[STATES], rule, error)))
    return false;

  char birth[64], survival[64];
  format_list(&lists[BIRTH], birth);
  format_list(&lists[SURVIVAL], survival);
  if (given[STATES])
    snprintf(rule->name, sizeof rule->name, "%s/%s/%u%s", survival, birth, rule->states,
             neighbourhood->suffix);
  else
    snprintf(rule->name, sizeof rule->name, "B%s/S%s%s", birth, survival, neighbourhood->suffix);

  uint8_t literal[512];
  for (unsigned cells = 0; cells < 512; cells++) {
    unsigned neighbours = cells & neighbourhood->cells & ~CENTRE;
    const struct list *list = &lists[cells & CENTRE ? SURVIVAL : BIRTH];
    literal[cells] = list->letters[__builtin_popcount(neighbours)] >> classify(neighbours) & 1;
  }
  return set_tables(rule, literal, given[STATES], error);
}

static const char base64[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

static uint8_t map_entry(const char *map, const struct neighbourhood *neighbourhood,
                         bool generations, unsigned cells) {
  /* Outside Generations, Golly indexes a hexagonal map by S, SE, W, centre, E, NW, N. */
  if (neighbourhood->suffix[0] == 'H' && !generations)
    cells = (cells & 03) << 7 | (cells & 070) | cells >> 7;
  unsigned index = 0;
  for (int bit = 8; bit >= 0; bit--)
    if (neighbourhood->cells >> bit & 1) index = index << 1 | (cells >> bit & 1);
  return (strchr(base64, map[index / 6]) - base64) >> (5 - index % 6) & 1;
}

bool notation_parse_map(const char *text, struct rule *rule, struct error *error) {
  /* The slash before a number of states is a base64 character too, so only lengths tell. */
  for (size_t i = 0; i < COUNT_OF(neighbourhoods); i++) {
    size_t length = neighbourhoods[i].map_length;
    if (strspn(text, base64) < length) continue;
    const char *at = text + length;
    scan_word(&at, "==");
    bool generations = scan_word(&at, "/c") || scan_word(&at, "/g") || scan_word(&at, "/");
    if (generations ? strlen(at) > 4 : *at) break;
    if (generations && !parse_states(at, rule, error)) return false;

    int used = snprintf(rule->name, sizeof rule->name, "MAP%.*s", (int)length, text);
    if (generations) snprintf(rule->name + used, sizeof rule->name - used, "/%u", rule->states);
    uint8_t literal[512];
    for (unsigned cells = 0; cells < 512; cells++)
      literal[cells] = map_entry(text, &neighbourhoods[i], generations, cells);
    return set_tables(rule, literal, generations, error);
  }
  return fail(error, "MAP takes 86 base64 characters (22 for hexagonal, 6 for von Neumann)");
}

/* Each row is the generation after the row above it, and live cells stay. */
bool notation_parse_wolfram(const char *text, struct rule *rule, struct error *error) {
  uint32_t number = 0;
  if (!scan_number(&text, &number) || *text || number > 254 || number % 2)
    return fail(error, "a Wolfram rule is W and an even number up to 254");
  snprintf(rule->name, sizeof rule->name, "W%u", number);
  uint8_t literal[512];
  for (unsigned cells = 0; cells < 512; cells++)
    literal[cells] = cells & CENTRE || number >> (cells >> 6) & 1;
  return set_tables(rule, literal, false, error);
}
