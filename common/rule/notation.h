/* The notations behind rule_parse(), private to common/rule/.
 *
 * Each parser gets a rule's text without spaces or grid suffix, in lower case unless it says
 * otherwise, and a two-state rule of range 1 to fill in. An error gives the cause alone. */
#ifndef GLIDERCAST_NOTATION_H
#define GLIDERCAST_NOTATION_H

#include "common/rule/rule.h"

/* B/S with V, H or Hensel's letters, and Generations. */
bool notation_parse_lists(const char *text, struct rule *rule, struct error *error);
/* What follows "MAP", in its own case. */
bool notation_parse_map(const char *text, struct rule *rule, struct error *error);
/* What follows "W". */
bool notation_parse_wolfram(const char *text, struct rule *rule, struct error *error);
/* Larger than Life, as MCell, HROT, Evans or Catagolue spells it. */
bool notation_parse_range(const char *text, struct rule *rule, struct error *error);

/* The rule that a well-known name stands for, or NULL. Case and punctuation do not matter. */
const char *notation_find_name(const char *name);

/* Steps over `word` if the text continues with it. */
bool scan_word(const char **at, const char *word);
/* Steps over digits, if there are any. A number too large for anything reads as 10^9. */
bool scan_number(const char **at, uint32_t *number);

#endif
