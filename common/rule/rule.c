/* Takes a rule's text apart (name, History or Super, grid suffix) and picks its notation. */
#include "common/rule/rule.h"

#include <ctype.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <string.h>

#include "common/memory.h"
#include "common/rule/notation.h"

#define MAX_TEXT 1024
#define MAX_QUOTED 120

static bool looks_like_lists(const char *text) {
  if (strchr(text, '/')) return true;
  if (!*text || text[strspn(text, "0123456789_-bsgvhaceijknqrtwyz")]) return false;
  return strchr("bsg", text[0]) ? isdigit((unsigned char)text[1]) || strchr("bs_", text[1])
                                : strchr(text, '_') != NULL;
}

static bool looks_like_range(const char *text) {
  uint32_t number;
  if (isdigit((unsigned char)*text)) return strchr(text, ',');
  if (scan_word(&text, "g") && !scan_number(&text, &number)) return false;
  return scan_word(&text, "r") && scan_number(&text, &number);
}

/* Families that LifeViewer runs, whose rules would otherwise read as misspelt lists. */
static bool check_family(const char *text, struct error *error) {
  static const struct {
    const char *glob, *family;
  } unsupported[] = {
      {"*investigator", "Investigator"},
      {"*/*|*", "alternating"},
      {"b*/s*[0-9]l", "triangular"},
      {"b*/s*[0-9]l[eivo]", "triangular"},
      {"b*[0-9-][omp]*h", "isotropic hexagonal"},
      {"m[0-9]*,*", "Margolus"},
  };
  for (size_t i = 0; i < COUNT_OF(unsupported); i++)
    if (fnmatch(unsupported[i].glob, text, 0) == 0)
      return fail(error, "%s rules are not supported", unsupported[i].family);
  return true;
}

static bool parse_notation(const char *text, struct rule *rule, struct error *error) {
  *rule = (struct rule){.states = 2, .range = 1};
  const char *named = notation_find_name(text);
  if (named) text = named;
  if (scan_word(&text, "map")) return notation_parse_map(text, rule, error);

  /* ASCII only, so that an error can quote any part of it. */
  char lower[MAX_TEXT] = "";
  for (size_t i = 0; text[i]; i++)
    lower[i] = (char)(isascii(text[i]) ? tolower((unsigned char)text[i]) : '?');
  if (!check_family(lower, error)) return false;
  if (lower[0] == 'w' && isdigit((unsigned char)lower[1]))
    return notation_parse_wolfram(lower + 1, rule, error);
  if (looks_like_range(lower)) return notation_parse_range(lower, rule, error);
  if (looks_like_lists(lower)) return notation_parse_lists(lower, rule, error);
  return fail(error,
              "unknown rule; give a well-known name such as HighLife or a notation such as B36/S23 "
              "(rule tables are not supported)");
}

/* A MAP may happen to end in "Super", so the whole text gets the first try. */
static bool parse_marked(char *text, struct rule *rule, struct rule_extras *extras,
                         struct error *error) {
  static const struct {
    const char *suffix;
    unsigned states;
  } marks[] = {{"History", 7}, {"Super", 26}};
  if (parse_notation(text, rule, error)) return true;
  for (size_t i = 0; i < COUNT_OF(marks); i++) {
    size_t length = strlen(text), suffix_length = strlen(marks[i].suffix);
    if (length <= suffix_length) continue;
    char *suffix = text + length - suffix_length;
    if (strcasecmp(suffix, marks[i].suffix) != 0) continue;
    *suffix = '\0';
    extras->marked_states = marks[i].states;
    return parse_notation(text, rule, error) &&
           (rule->states == 2 || fail(error, "%s needs a two-state rule", marks[i].suffix));
  }
  return false;
}

/* One side of a grid, such as "30" or "30+5". Left out, it keeps its value. */
static bool parse_side(const char **at, uint32_t *side, struct error *error) {
  uint32_t shift = 0;
  scan_number(at, side);
  if (scan_word(at, "+") || scan_word(at, "-")) scan_number(at, &shift);
  if (shift) return fail(error, "a shifted torus is not supported");
  if (*side <= GRID_MAX_SIDE) return true;
  return fail(error, "a grid's side can be at most %" PRId64 " cells", GRID_MAX_SIDE);
}

static bool parse_grid(const char *at, const struct rule *rule, struct rule_extras *extras,
                       struct error *error) {
  if (scan_word(&at, "k")) return fail(error, "a Klein bottle grid is not supported");
  if (scan_word(&at, "c")) return fail(error, "a cross-surface grid is not supported");
  if (scan_word(&at, "s")) return fail(error, "a sphere grid is not supported");
  bool torus = scan_word(&at, "t"), plane = !torus && scan_word(&at, "p");
  uint32_t width = 0;
  if (!parse_side(&at, &width, error)) return false;
  uint32_t height = width;
  if (scan_word(&at, ",") && !parse_side(&at, &height, error)) return false;
  if (*at || !(torus || plane))
    return fail(error, "a grid is written :Tw,h for a torus or :Pw,h for dead edges");

  if (rule->larger_than_life) {
    width = MAX(width, 2 * rule->range);
    height = MAX(height, 2 * rule->range);
  }
  if (!width != !height) return fail(error, "a half-infinite grid is not supported");
  extras->has_grid = width > 0; /* Golly reads :T0,0 as no bounds at all */
  extras->grid = (struct grid){width, height, torus ? EDGES_TORUS : EDGES_DEAD};
  return true;
}

static bool parse_text(const char *text, struct rule *rule, struct rule_extras *extras,
                       struct error *error) {
  char packed[MAX_TEXT] = "";
  for (size_t length = 0; *text; text++) {
    if (length == MAX_TEXT - 1) return fail(error, "longer than %d characters", MAX_TEXT - 1);
    if (!isspace((unsigned char)*text)) packed[length++] = *text;
  }
  char *grid = packed;
  char *body = strsep(&grid, ":");
  if (!*body) return fail(error, "the rule is empty");
  return parse_marked(body, rule, extras, error) &&
         (!grid || !*grid || parse_grid(grid, rule, extras, error));
}

bool rule_parse(const char *text, struct rule *rule, struct rule_extras *extras,
                struct error *error) {
  *extras = (struct rule_extras){0};
  if (parse_text(text, rule, extras, error)) return true;
  size_t quoted = strnlen(text, MAX_QUOTED);
  while (quoted && (text[quoted] & 0xc0) == 0x80) quoted--; /* not within a UTF-8 character */
  return fail(error, "rule \"%.*s%s\": %s", (int)quoted, text, text[quoted] ? "..." : "",
              error->message);
}

bool rule_fits(const struct rule *rule, struct grid grid, struct error *error) {
  unsigned side = 2 * rule->range;
  if (!rule->larger_than_life || MIN(grid.width, grid.height) >= side) return true;
  return fail(error, "%s needs a world of at least %ux%u", rule->name, side, side);
}
