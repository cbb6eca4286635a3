/* Well-known rules. The viewer lists them in this order. */
#include <ctype.h>
#include <string.h>

#include "common/memory.h"
#include "common/rule/notation.h"

const struct named_rule named_rules[] = {
    {"Life", "B3/S23", "Conway's original: gliders, blinkers and still lifes", 0.5},
    {"HighLife", "B36/S23", "Like Life, with a small pattern that copies itself", 0.5},
    {"Day & Night", "B3678/S34678", "Live and dead regions behave alike", 0.5},
    {"Seeds", "B2/S", "No cell survives, yet nearly everything explodes", 0.02},
    {"Morley", "B368/S245", "Slow, tall spaceships in a thinning soup", 0.5},
    {"2x2", "B36/S125", "Patterns of 2x2 blocks stay made of blocks", 0.4},
    {"34 Life", "B34/S34", "Small oscillators, and blobs that boil over", 0.12},
    {"DryLife", "B37/S23", "Life that never quite settles", 0.4},
    {"Pedestrian Life", "B38/S23", "Life with natural guns and puffers", 0.4},
    {"Amoeba", "B357/S1358", "Seething blobs with restless outlines", 0.18},
    {"Diamoeba", "B35678/S5678", "Solid diamonds with flickering edges", 0.48},
    {"Anneal", "B4678/S35678", "Regions merge and their borders grow smooth", 0.5},
    {"Coral", "B3/S45678", "Slow growth with a coral's texture", 0.28},
    {"Maze", "B3/S12345", "Sparks grow into corridors", 0.03},
    {"Mazectric", "B3/S1234", "A maze with longer, straighter corridors", 0.03},
    {"Life without Death", "B3/S012345678", "Ink blots that send out ladders", 0.02},
    {"Coagulations", "B378/S235678", "Chaos that clots as it spreads", 0.06},
    {"Walled Cities", "B45678/S2345", "Busy districts inside fixed walls", 0.2},
    {"LongLife", "B345/S5", "Oscillators with very long periods", 0.2},
    {"Serviettes", "B234/S", "Small seeds unfold into lace", 0.005},
    {"Replicator", "B1357/S1357", "Every pattern makes copies of itself", 0.0005},
    {"Gnarl", "B1/S1", "Single cells grow into knotted squares", 0.0005},
    {"AntiLife", "B0123478/S01234678", "Life with live and dead exchanged, shown as Life", 0.5},
    {"tlife", "B3/S2-i34q", "Life in which the T-tetromino flies", 0.4},
    {"Just Friends", "B2-a/S12", "Births need two neighbours that are not side by side", 0.2},
    {"Snowflakes", "B2ci3ai4c8/S02ae3eijkq4iz5ar6i7e",
     "Settles quickly; its snowflakes reflect gliders", 0.3},
    {"Hex Life", "B2/S34H", "A relative of Life on six neighbours", 0.3},
    {"Brian's Brain", "/2/3", "Endless traffic of small spaceships", 0.2},
    {"Star Wars", "345/2/4", "Spaceships that build and raid fortresses", 0.3},
    {"Frogs", "12/34/3", "Hopping clusters", 0.3},
    {"Caterpillars", "124567/378/4", "Crawling, branching bodies", 0.3},
    {"Sticks", "3456/2/6", "Ships that leave straight walls behind", 0.3},
    {"Transers", "345/26/5", "Ships that run along rails", 0.3},
    {"Banners", "2367/3457/5", "Rippling sheets", 0.3},
    {"Lava", "12345/45678/8", "Glowing flows with a crust", 0.25},
    {"Bloomerang", "234/34678/24", "Soft, curling blooms", 0.3},
    {"Fireworks", "2/13/21", "Bursts with long afterglows", 0.002},
    {"Bugs", "R5,C0,M1,S34..58,B34..45,NM", "Hollow creatures that swim about", 0.5},
    {"Bugsmovie", "R10,C0,M1,S123..212,B123..170,NM", "Bugs at twice the size", 0.5},
    {"Majority", "R4,C0,M1,S41..81,B41..81,NM", "Each cell joins the local majority", 0.5},
    {"Waffle", "R7,C0,M1,S100..200,B75..170,NM", "Growing discs with a lattice inside", 0.29},
    {"Globe", "R8,C0,M0,S163..223,B74..252,NM", "Pulsing, planet-like discs", 0.22},
    {"ModernArt", "R10,C255,M1,S2..3,B3..3,NM", "Overlapping, fading rectangles", 0.001},
};
const size_t named_rule_count = COUNT_OF(named_rules);

static const struct {
  const char *alias, *name;
} aliases[] = {
    {"Conway", "Life"},
    {"Conway's Life", "Life"},
    {"Game of Life", "Life"},
    {"Conway's Game of Life", "Life"},
    {"Move", "Morley"},
    {"Flakes", "Life without Death"},
    {"Persian Rug", "Serviettes"},
    {"Brain", "Brian's Brain"},
    {"Bosco", "Bugs"},
    {"Bosco's Rule", "Bugs"},
};

/* Steps over what people spell in many ways: spaces, apostrophes, "&" and "and". */
static const char *skip_filler(const char *at) {
  while (*at) {
    if (scan_word(&at, "and")) continue;
    if (isalnum((unsigned char)*at)) break;
    at++;
  }
  return at;
}

static bool same_name(const char *a, const char *b) {
  for (;; a++, b++) {
    a = skip_filler(a);
    b = skip_filler(b);
    if (tolower((unsigned char)*a) != tolower((unsigned char)*b)) return false;
    if (!*a) return true;
  }
}

const char *notation_find_name(const char *name) {
  for (size_t i = 0; i < COUNT_OF(aliases); i++)
    if (same_name(name, aliases[i].alias)) name = aliases[i].name;
  for (size_t i = 0; i < named_rule_count; i++)
    if (same_name(name, named_rules[i].name)) return named_rules[i].rule;
  return NULL;
}
