/* Each format as people save and paste it, and the message for each way it can be broken. */
#include "tests/support/patterns.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "common/memory.h"
#include "common/pattern/gzip.h"

#define GLIDER "B3/S23 bo$2bo$3o!"
#define HIGHLIFE_GLIDER "B36/S23 bo$2bo$3o!"
#define NBSP "\xc2\xa0"
#define BOM "\xef\xbb\xbf"

/* A file and what it holds: the rule, the cells, then any position and generation. */
static const char *const readable[][2] = {
    {"#N Glider\nx = 3, y = 3, rule = B3/S23\nbo$2b\no$3o!\n", GLIDER},
    {"X = 3, Y = 3, RULE = B36/S23\nbo$2bo$3o!", HIGHLIFE_GLIDER},
    {"x=3,y=3,rule=23/36,\nbo$2bo$3o!", HIGHLIFE_GLIDER},
    {"x = 3; y = 3; rule = B36/S23; color = red\nbo$2bo$3o!", HIGHLIFE_GLIDER},
    {"x = 3 y = 3 rule = B36/S23\nbo$2bo$3o!", HIGHLIFE_GLIDER},
    {"x = 3, y = 3,\nrule = B36/S23\nbo$2bo$3o!", HIGHLIFE_GLIDER},
    {"x" NBSP "= 3, y = 3, rule =" NBSP "B36/S23\nbo$" NBSP "2bo$3o!", HIGHLIFE_GLIDER},
    {"x = 3, y = 3, rule = B36/S23 bo$2bo$ 3o!", HIGHLIFE_GLIDER},
    {"x = 3, y = 3 bo$2bo$3o!", GLIDER},
    {"x = 3, y = 3, rule =\nbo$2bo$3o!", GLIDER},
    {"x = 3, y = 3, rule = Day & Night\nbo$2bo$3o!", "B3678/S34678 bo$2bo$3o!"},
    {"x = 1, y = 1, rule = Brian\xe2\x80\x99s Brain\nAB!", "/2/3 AB!"},
    {"#r 23/36\n#R 5 5\nbo$2bo$3o!", HIGHLIFE_GLIDER},
    {"#R B36/S23\nx = 3, y = 3\nbo$2bo$3o!", HIGHLIFE_GLIDER},
    {"#r B2/S\nx = 3, y = 3, rule = B36/S23\nbo$2bo$3o!", HIGHLIFE_GLIDER},
    {"#Life 1.05\n#P 4 4\nx = 3, y = 3\nbo$2bo$3o!", GLIDER},
    {"Look at this!\n\nCode: Select all\nx = 3, y = 3\nbo$2bo$3o!\nNice, isn't it?", GLIDER},
    {"OK!\nx = 3, y = 3\nbo$2bo$3o!", GLIDER},
    {"p30!\nx = 3, y = 3\nbo$2bo$3o!", GLIDER},
    {"3o!\nx = 3, y = 3\nbo$2bo$3o!", "B3/S23 3o!"},
    {"!Name: Glider\n!\nbo$2bo$3o!", GLIDER},
    {"!Name: Blinker\n3o", "B3/S23 3o!"},
    {"A.2B!", "B3/S23 A.2B!"},
    {"#Rule B36/S23\n#Rule of thumb\nx = 3, y = 3\nbo$2bo$3o!", HIGHLIFE_GLIDER},
    {"\u200ex = 3, y = 3\nbo$2b\u00ado$\u200c3o\u2060!", GLIDER},
    {"```rle\nbo$2bo$3o\n```\n", GLIDER},
    {"[code]x = 3, y = 3\nbo$2bo$3o![/code]", GLIDER},
    {"`bo$2bo$3o!`", GLIDER},
    {"x = 3, y = 3\nbo$\n#C 3o! is no data\n2bo$3o!2o$2o!", GLIDER},
    {"x = 3, y = 3\nb0ob$ 2 b o $3o5b$$3!\x1a", GLIDER},
    {"x = 3, y = 3\n.A$2.A$3A!", GLIDER},
    {"x = 3, y = 3\nb\nx$2by$x\n2x", GLIDER},
    {"3o", "B3/S23 3o!"},
    {"2\n0o\n$o!", "B3/S23 20o$o!"},
    {"x = 0, y = 0, rule = B3/S23\n!", "B3/S23 !"},
    {"x = 0, y = 0\no999999b300o999999$!", "B3/S23 o999999b300o!"},
    {"x = 9, y = 1, rule = 345/2/256\n2p\nAyO20qX!", "345/2/256 2pAyO20qX!"},
    {"2A$B.C!", "B3/S23 2A$B.C!"},
    {"x = 3, y = 3, rule = B36/S23History\nBA$2DC$E2A300B!", HIGHLIFE_GLIDER},
    {"#C first\n#CXRLE Gen=1,000 Pos=-5,7\nx = 3, y = 3\n$2bo!", "B3/S23 o! at -3,8 gen 1000"},

    {"!Name: Glider\n.O.\n..O\nOOO\n", GLIDER},
    {".*\n..*\n! a remark\n***", GLIDER},
    {"[code].O.\n..O\nOOO[/code]", GLIDER},
    {"#####\n# Glider.\n.O.\n..O\nOOO", GLIDER},
    {".o.\n..o\nooo", GLIDER},
    {".O\n\n\nO\n", "B3/S23 bo3$o!"},
    {" O\n  O\nOOO\n", GLIDER},

    {"#Life 1.05\n#N\n#P -1 -1\n.*\n..*\n***\n", GLIDER " at -1,-1"},
    {"#Life 1.05\n#R 23/36\n.*\n..*\n***\n", HIGHLIFE_GLIDER},
    {"#P 300 -300\n**\n#P 301 -300\n.*\n", "B3/S23 3o! at 300,-300"},

    {"#Life 1.06\n0 -1\n1\t0\n\n#D remark\n-1  1\n0,1\n+1 1\n", GLIDER " at -1,-1"},
    {"5 5\n6 5\n", "B3/S23 2o! at 5,5"},
    {"#Life 1.06\n9000000000000 -1\n", "B3/S23 o! at 9000000000000,-1"},

    {"[M2] (golly 3.3)\n#R B36/S23\n#G 7\n.*$..*$***$\n4 0 0 0 1\n",
     HIGHLIFE_GLIDER " at 0,1 gen 7"},
    {"[M2]\n#R 345/2/4\n1 1 2 0 3\n2 1 0 0 1\n3 0 0 0 2\n4 0 0 0 3\n",
     "345/2/4 AB$.C$2.AB$3.C! at 4,5"},
    {"[M2]\n#R LifeHistory\n1 1 2 4 5\n1 2 2 2 2\n2 1 2 0 0\n", "B3/S23 o$bo! at -2,-1"},
    {"[M2]\n#R B3/S23\n", "B3/S23 !"},

    {"#MCell 4.20\n#GAME Life\n#RULE 23/36\n#D 3A\n#L .A$2\n#L .A$3A\n", HIGHLIFE_GLIDER},
    {"#MCell 4.20\n#GAME Life\n#RULE 23/3\n#CCOLORS 9\n#L .A$..B$2CaA\n", GLIDER},
    {"#MCell 4.20\n#GAME Generations\n#RULE 345/2/4\n#L ABCD20E\n", "345/2/4 ABC21A!"},
    {"#MCell 4.00\n#GAME Generations\n#RULE 2/3/60\n#L 2aAbB\n", "2/3/60 2pAqB!"},

    {"xq4_153\n", "B3/S23 3o$2bo$bo!"},
    {"xs4_33/b36s23", "B36/S23 2o$2o!"},
    {"`xs4_33`", "B3/S23 2o$2o!"},
    {"https://catagolue.hatsya.com/object/xs4_33/b36s23", "B36/S23 2o$2o!"},
    {"xs3_1w1yz1zz1", "B3/S23 o2bo39bo10$o!"},
};

/* A file and part of its message. */
static const char *const broken[][2] = {
    {"\n \n", "no pattern"},
    {"#C only a remark\n", "no pattern"},
    {"404: Not Found", "line 1: expected a pattern"},
    {"sorry!", "line 1: expected a pattern"},
    {"{\"error\": \"$3 due!\"}", "line 1: expected a pattern"},
    {"\n<pre>\nx = 1, y = 1\no!\n", "line 2: this is a web page"},
    {"PK\x03\x04", "zip archive"},
    {"@RULE WireWorld\n", "rule table"},
    {"A title\nbo$2bo$3o!", "line 1: expected a pattern"},
    {"bo$2bz$3o!", "line 1: expected a count, a cell such as b or o, '$' or '!', found \"z$3o!\""},
    {"x = 3, y = 3\nbo$\n2bo#$3o!", "line 3: expected a count"},
    {"x = 3, y = 3\nbo$\n\xe9", "line 3: expected a count"},
    {"x = 3, y = 3\nbo$\nx = 3, y = 3\no!", "line 3: expected a count"},
    {"x = 3, y = 3\nbo$\n2bo$3", "line 3: the pattern is cut short"},
    {"#N Glider\nx = 3, y = 3, rule = B3/S23\n", "line 2: the pattern is cut short"},
    {"x = 3, y = 33o$o!", "line 1: expected a size"},
    {"x = 3.5, y = 3\no!", "line 1: expected a size"},
    {"x = 3, y = -1\no!", "line 1: expected a size"},
    {"x = , y = 3\no!", "line 1: expected a size"},
    {"x = 3, y = 3, rul = B36/S23\no!", "line 1: expected x, y or rule"},
    {"x = 3, y = 3, B36/S23\no!", "line 1: expected a header"},
    {"#C\nx = 1, y = 1, rule = WireWorld\nA!", "line 2: "},
    {"x = 1, y = 1, rule = B3/S23\nA$\nB!", "line 3: a cell has state 2"},
    {"x = 1, y = 1, rule = 345/2/40\npP!", "line 2: a cell has state 40"},
    {"x = 1, y = 1\nyP!", "line 2: no rule has a state 256"},
    {"x = 1, y = 1, rule = LifeHistory\nG!", "line 2: a cell has state 7"},
    {"x = 1, y = 1, rule = LifeSuper\n300F!", "line 2: boundary cells"},
    {"#CXRLE Pos=1\no!", "line 1: expected a position"},
    {"#CXRLE Gen=-1\no!", "line 1: expected a generation"},
    {"#CXRLE Gen=1e9\no!", "line 1: expected a generation"},
    {"#CXRLE Gen=9007199254740992\no!", "line 1: expected a generation"},
    {"x = 1, y = 1\n99999999999999999999o!", "line 2: a count is too large"},
    {"x = 1, y = 1\n4294967297o!", "needs a world of 4294967297x1"},
    {"x = 1, y = 1\no4294967296$o!", "needs a world of 1x4294967297"},
    {"x = 1, y = 1\n9007199254740991$9$o!", "line 2: the pattern is too large"},
    {"!Name\n.O\n.#O\n", "line 3: expected '.'"},
    {"##..\n##..\n....\n", "line 1: expected '.'"},
    {"O. O\n", "line 1: expected '.'"},
    {"#Life 1.05\n#P 1\n*\n", "line 2: expected a position"},
    {"#Life 1.06\n1 2\n3\n", "line 3: expected a cell's x and y"},
    {"#Life 1.06\n1 2 3\n", "line 2: expected a cell's x and y"},
    {"#Life 1.06\n1 2\n1.5 2\n", "line 3: expected a cell's x and y"},
    {"#Life 1.06\n0 0\n3000000000 0\n", "needs a world of 3000000001x1"},
    {"[M2]\n*$\n4 1 0 0 2\n", "line 3: node 2 is used before it is defined"},
    {"[M2]\n*$\n5 1 0 0 0\n", "line 3: node 1 has level 3"},
    {"[M2]\n*********$\n", "line 2: a leaf is larger"},
    {"[M2]\n*$\n4 1 0\n", "line 3: expected a leaf"},
    {"[M2]\n*$\n4 1 0 0 0\n.*$\n", "line 4: the file is cut short"},
    {"[M2]\n#R LifeHistory\n1 1 6 0 0\n", "line 3: boundary cells"},
    {"[M2]\n#R B3/S23\n1 1 2 0 0\n", "line 3: a cell has state 2"},
    {"#MCell 4.20\n#GAME Rules table\n#L A\n", "line 2: expected the MCell game"},
    {"#MCell 4.20\n#BOARD 0x5\n#L A\n", "line 2: expected a board size"},
    {"#MCell 4.20\n#L A$\n2A\n", "line 3: expected a line that starts with \"#L\""},
    {"#MCell 4.20\n#L Aa.\n", "line 2: a state's prefix"},
    {"xs4_3y", "line 1: expected an apgcode's"},
    {"xs4_", "line 1: expected an apgcode's"},
    {"xq1_3_03", "more than two states"},
    {"xs4_33\nxs4_33\n", "line 2: expected one apgcode"},
};

/* What can happen to any file without changing its meaning. */
static const struct disguise {
  const char *start, *before_line, *after_line, *end;
  unsigned zips;
} disguises[] = {
    {"", "", "\n", "", 0},        {"", "", "\r\n", "", 0},  {"", "", "\r", "", 0},
    {"", "", "\r\r\n", "", 0},    {BOM, "", "\n", "", 0},   {"", "    ", " \t\n", "", 0},
    {"", NBSP, NBSP "\n", "", 0}, {"", "> ", "\n", "", 0},  {"", "\t", "\n", "\n\n\x1a", 0},
    {"", "", "\n", "", 1},        {BOM, "", "\r\n", "", 2},
};

static struct buffer disguise(const char *text, const struct disguise *how) {
  struct buffer file = {0};
  buffer_printf(&file, "%s", how->start);
  while (*text) {
    int size = (int)strcspn(text, "\n");
    buffer_printf(&file, "%s%.*s%s", how->before_line, size, text,
                  text[size] ? how->after_line : "");
    text += size + (text[size] != 0);
  }
  buffer_printf(&file, "%s", how->end);
  for (unsigned i = 0; i < how->zips; i++) {
    struct buffer packed = {0};
    struct gzip_packer *packer = gzip_packer_create();
    gzip_pack(packer, file.data, file.size, true, &packed);
    gzip_packer_destroy(packer);
    buffer_free(&file);
    file = packed;
  }
  return file;
}

/* In the form of the tables above. */
static struct buffer describe(const char *text, const struct disguise *how) {
  struct buffer file = disguise(text, how), said = {0};
  struct pattern pattern;
  struct error error;
  if (pattern_read(file.data, file.size, 0, &pattern, &error)) {
    char *body = pattern_body(&pattern);
    buffer_printf(&said, "%s %s", pattern.rule.name, body);
    if (pattern.has_position)
      buffer_printf(&said, " at %" PRId64 ",%" PRId64, pattern.x + pattern.live.x,
                    pattern.y + pattern.live.y);
    if (pattern.generation) buffer_printf(&said, " gen %" PRIu64, pattern.generation);
    free(body);
  } else {
    buffer_printf(&said, "refused: %s", error.message);
  }
  pattern_free(&pattern);
  buffer_free(&file);
  return said;
}

static void check_table(const char *const (*table)[2], size_t count, bool refused) {
  unsigned wrong = 0;
  for (size_t i = 0; i < count; i++)
    for (size_t form = 0; form < COUNT_OF(disguises); form++) {
      struct buffer said = describe(table[i][0], &disguises[form]);
      const char *text = (const char *)said.data;
      if (refused ? strstr(text, "refused: ") != text || !strstr(text, table[i][1])
                  : strcmp(text, table[i][1]) != 0) {
        print_error("%s\nin disguise %zu gave: %s\n", table[i][0], form, text);
        wrong++;
      }
      buffer_free(&said);
    }
  assert_int_equal(wrong, 0);
}

static void every_form_gives_the_same_pattern(void **state) {
  (void)state;
  check_table(readable, COUNT_OF(readable), false);
}

static void every_fault_is_named_with_its_line(void **state) {
  (void)state;
  check_table(broken, COUNT_OF(broken), true);
}

static void utf16_is_read_in_either_byte_order(void **state) {
  (void)state;
  static const uint_least16_t text[] =
      u"\ufeff#C caf\u00e9 \U0001f680\r\nx = 3,\u00a0y = 3\r\nbo$2bo$3o!";
  uint8_t bytes[2 * (COUNT_OF(text) - 1)];
  for (unsigned order = 0; order < 2; order++) {
    for (size_t i = 0; i < sizeof bytes; i++)
      bytes[i] = (uint8_t)(text[i / 2] >> 8 * ((i + order) % 2));
    struct pattern pattern;
    struct error error;
    assert_true(pattern_read(bytes, sizeof bytes, 0, &pattern, &error));
    char *body = pattern_body(&pattern);
    assert_string_equal(body, "bo$2bo$3o!");
    free(body);
    pattern_free(&pattern);
    assert_false(pattern_read(bytes, sizeof bytes - 1, 0, &pattern, &error));
    assert_string_equal(error.message, "line 3: the UTF-16 text is damaged or cut short");
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {cmocka_unit_test(every_form_gives_the_same_pattern),
                                     cmocka_unit_test(utf16_is_read_in_either_byte_order),
                                     cmocka_unit_test(every_fault_is_named_with_its_line)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
