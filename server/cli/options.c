#include "server/cli/options.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/memory.h"
#include "common/progress.h"
#include "server/store/change.h"

#define SERVE (1u << ACTION_SERVE)
#define RUN (1u << ACTION_RUN)
#define RELAY (1u << ACTION_RELAY)
#define NOT_GIVEN UINT64_MAX

static const char *const action_names[] = {"serve", "run", "relay", "devices"};

/* Where a value goes: into `struct options` at an offset, or into its `world` object. */
enum kind { TEXT, COUNT, FLAG, WORLD_TEXT, WORLD_NUMBER, WORLD_FLAG, WORLD_SIZE };

#define AT(field) .offset = offsetof(struct options, field)

static const struct option_syntax {
  const char *name, *value, *help;
  unsigned actions;
  enum kind kind;
  size_t offset;
  uint64_t least; /* of a COUNT */
} table[] = {
    {"size", "WxH", "in cells (4096x4096, or what the pattern needs)", SERVE | RUN,
     .kind = WORLD_SIZE},
    {"rule", "RULE", "such as B36/S23 or HighLife (B3/S23)", SERVE | RUN, .kind = WORLD_TEXT},
    {"edges", "torus|dead", "what lies beyond the edges (torus)", SERVE | RUN, .kind = WORLD_TEXT},
    {"seed", "N", "of the soup (a fresh one)", SERVE | RUN, .kind = WORLD_NUMBER},
    {"density", "0..1", "of the soup (0.5)", SERVE | RUN, .kind = WORLD_NUMBER},
    {"style", "STYLE", "of the soup: uniform, clouds or patch (uniform)", SERVE | RUN,
     .kind = WORLD_TEXT},
    {"mirror", "none|x|y|xy", "the soup's symmetry (none)", SERVE | RUN, .kind = WORLD_TEXT},
    {"pattern", "FILE|-", "begin with this pattern instead of a soup", SERVE | RUN, TEXT,
     AT(pattern)},
    {"device", "N|gpu|software", "what to step on (the best there is)", SERVE | RUN, TEXT,
     AT(device)},

    {"generations", "N", "how many to step", RUN, COUNT, AT(generations)},
    {"out", "FILE|-", "write the result as RLE, gzipped if it ends in .gz", RUN, TEXT, AT(out)},
    {"json", NULL, "print the summary as JSON", RUN, FLAG, AT(json)},

    {"speed", "N|max", "generations a second (60)", SERVE, .kind = WORLD_NUMBER},
    {"paused", NULL, "start paused", SERVE, .kind = WORLD_FLAG},
    {"auto-reseed", NULL, "reseed whenever the world has gone stale", SERVE, .kind = WORLD_FLAG},
    {"guests", "ROLE", "without a token: none, watch, draw or control (watch)", SERVE, TEXT,
     AT(net.guests)},
    {"state", "DIR|none", "where the world is saved (~/.local/state/glidercast/PORT)", SERVE, TEXT,
     AT(state)},
    {"history", "MIB", "room for what can be rewound to (1024; 128 in memory)", SERVE, COUNT,
     AT(history_mebibytes), .least = 1},

    {"listen", "HOST:PORT", "(127.0.0.1:8080); 0.0.0.0:8080 opens it to the network", SERVE | RELAY,
     TEXT, AT(net.listen)},
    {"cert", "FILE", "the TLS certificate, in PEM", SERVE | RELAY, TEXT, AT(net.cert)},
    {"key", "FILE", "its private key", SERVE | RELAY, TEXT, AT(net.key)},
    {"public-url", "URL", "where people reach the page, if through a proxy", SERVE | RELAY, TEXT,
     AT(net.public_url)},
    {"trusted-proxy", "ADDR,...", "whose X-Forwarded-For to believe", SERVE | RELAY, TEXT,
     AT(net.trusted_proxy)},
    {"viewer-budget", "BYTES", "a second, for each viewer (5000000)", SERVE | RELAY, COUNT,
     AT(net.viewer_budget), .least = 1},
    {"max-connections", "N", "at once (20000)", SERVE | RELAY, COUNT, AT(net.max_connections),
     .least = 1},
    {"nats", "URL", "the broker between a server and its relays", SERVE | RELAY, TEXT,
     AT(net.nats_url)},
    {"nats-world", "NAME", "this world's name on the broker (main)", SERVE | RELAY, TEXT,
     AT(net.nats_world)},
    {"nats-credentials", "FILE", "a .creds file for the broker", SERVE | RELAY, TEXT,
     AT(net.nats_credentials)},
    {"nats-ca", "FILE", "the authority that signed the broker's certificate", SERVE | RELAY, TEXT,
     AT(net.nats_ca)},
    {"nats-cert", "FILE", "a client certificate for the broker", SERVE | RELAY, TEXT,
     AT(net.nats_cert)},
    {"nats-key", "FILE", "its private key", SERVE | RELAY, TEXT, AT(net.nats_key)},
};

void options_print_help(void) {
  puts(
      "glidercast: one huge Game of Life on the GPU, shared with every browser\n\n"
      "  glidercast serve [options]                 serve a world (the default)\n"
      "  glidercast run --generations N [options]   step a world, with no network\n"
      "  glidercast relay --nats URL [options]      pass a world on to more viewers\n"
      "  glidercast devices                         list what can step a world\n"
      "  glidercast --help | --version");
  for (size_t i = 0; i < COUNT_OF(table); i++) {
    const struct option_syntax *option = &table[i];
    if (!i || option->actions != table[i - 1].actions) {
      const char *joint = "\nFor";
      for (size_t action = 0; action < COUNT_OF(action_names); action++) {
        if (!(option->actions >> action & 1)) continue;
        printf("%s %s", joint, action_names[action]);
        joint = " and";
      }
      puts(":");
    }
    int width = printf("  --%s %s", option->name, option->value ? option->value : "");
    printf("%*s%s\n", 28 - width, "", option->help);
  }
  puts("\nGLIDERCAST_TOKEN sets the control token; without it, one is generated.");
}

/* What is no number stays text, for the command's parser to accept ("max") or explain. */
static json_t *number_or_text(const char *text) {
  char *end;
  double number = strtod(text, &end);
  bool is_number = end != text && !*end && isfinite(number);
  return is_number ? json_real(number) : json_string_nocheck(text);
}

static bool take_size(json_t *world, const char *text, struct error *error) {
  size_t width = strspn(text, "0123456789");
  const char *height = text + width + 1;
  if (!width || !text[width] || !strchr("xX", text[width]) || !height[0] ||
      height[strspn(height, "0123456789")])
    return fail(error, "--size must be WIDTHxHEIGHT, such as 1920x1080, not \"%s\"", text);
  json_object_set_new(world, "width", json_integer(strtoll(text, NULL, 10)));
  json_object_set_new(world, "height", json_integer(strtoll(height, NULL, 10)));
  return true;
}

static bool take_count(const struct option_syntax *option, const char *text, uint64_t *count,
                       struct error *error) {
  char *end;
  double number = strtod(text, &end);
  if (end == text || *end || !(number >= (double)option->least && number <= MAX_INTEGER) ||
      number != floor(number))
    return fail(error, "--%s must be a whole number from %" PRIu64 " to %" PRId64 ", not \"%s\"",
                option->name, option->least, MAX_INTEGER, text);
  *count = (uint64_t)number;
  return true;
}

static bool take(struct options *options, const struct option_syntax *option, const char *text,
                 struct error *error) {
  if (!(option->actions >> options->action & 1))
    return fail(error, "%s has no option --%s", action_names[options->action], option->name);
  void *field = (char *)options + option->offset;
  switch (option->kind) {
    case TEXT:
      *(const char **)field = text;
      break;
    case COUNT:
      return take_count(option, text, field, error);
    case FLAG:
      *(bool *)field = true;
      break;
    case WORLD_TEXT:
      json_object_set_new(options->world, option->name, json_string_nocheck(text));
      break;
    case WORLD_NUMBER:
      json_object_set_new(options->world, option->name, number_or_text(text));
      break;
    case WORLD_FLAG: {
      char key[32];
      snprintf(key, sizeof key, "%s", option->name);
      for (char *dash; (dash = strchr(key, '-'));) *dash = '_';
      json_object_set_new(options->world, key, json_true());
      break;
    }
    case WORLD_SIZE:
      return take_size(options->world, text, error);
  }
  return true;
}

static bool choose_action(const char *word, struct options *options, struct error *error) {
  for (size_t i = 0; i < COUNT_OF(action_names); i++) {
    options->action = (enum action)i;
    if (strcmp(word, action_names[i]) == 0) return true;
  }
  return fail(error, "unknown command \"%s\": use serve, run, relay or devices", word);
}

static bool check_together(const struct options *options, struct error *error) {
  if (options->action == ACTION_RUN && options->generations == NOT_GIVEN)
    return fail(error, "run needs --generations N");
  if (options->action == ACTION_RELAY && !options->net.nats_url)
    return fail(error, "relay needs --nats URL");
  if (options->json && options->out && strcmp(options->out, "-") == 0)
    return fail(error, "--json and --out - would both write to standard output");
  return true;
}

bool options_parse(int argc, char **argv, struct options *options, struct error *error) {
  *options = (struct options){.world = json_object(), .generations = NOT_GIVEN};
  if (argc > 1 && argv[1][0] != '-') {
    if (!choose_action(argv[1], options, error)) return false;
    optind = 2;
  }
  enum { FIRST_CODE = 256 };
  struct option known[COUNT_OF(table) + 3] = {{"help", no_argument, NULL, 'h'},
                                              {"version", no_argument, NULL, 'V'}};
  for (size_t i = 0; i < COUNT_OF(table); i++)
    known[i + 2] = (struct option){table[i].name, table[i].value ? required_argument : no_argument,
                                   NULL, FIRST_CODE + (int)i};
  for (int code; (code = getopt_long(argc, argv, "+:hV", known, NULL)) != -1;) {
    if (code == 'h' || code == 'V') {
      options->action = code == 'h' ? ACTION_HELP : ACTION_VERSION;
      return true;
    }
    if (code == ':') return fail(error, "%s needs a value", argv[optind - 1]);
    if (code == '?' && optopt >= FIRST_CODE)
      return fail(error, "--%s takes no value", table[optopt - FIRST_CODE].name);
    if (code == '?' && optopt) return fail(error, "unknown option -%c", optopt);
    if (code == '?') return fail(error, "unknown option %s", argv[optind - 1]);
    if (!take(options, &table[code - FIRST_CODE], optarg, error)) return false;
  }
  if (optind < argc) return fail(error, "unexpected argument \"%s\"", argv[optind]);
  return check_together(options, error);
}

void options_free(struct options *options) { json_decref(options->world); }

#define READING "Reading the pattern"
#define READ_STEP ((size_t)1 << 20)

/* Stops just past the limit, which is enough for the pattern reader to refuse it. */
static bool read_file(const char *path, struct buffer *bytes, struct error *error) {
  FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
  if (!file) return fail(error, "cannot open %s: %m", path);
  while (!feof(file) && !ferror(file) && bytes->size <= PATTERN_MAX_FILE_BYTES)
    bytes->size += fread(buffer_reserve(bytes, READ_STEP), 1, READ_STEP, file);
  bool good = !ferror(file) || fail(error, "cannot read %s: %m", path);
  if (file != stdin) fclose(file);
  return good;
}

struct command *options_start_command(const struct options *options, struct error *error) {
  /* Without the file first, so that a bad option is neither slow to show nor blamed on the file. */
  struct command *command = command_from_options(options->world, NULL, error);
  if (!command || !options->pattern) return command;
  command_free(command);
  command = NULL;
  struct buffer file = {0};
  bool is_standard = strcmp(options->pattern, "-") == 0;
  /* While a pipe is read, the terminal belongs to whatever fills it. */
  struct stat status;
  bool is_file = !is_standard && stat(options->pattern, &status) == 0 && S_ISREG(status.st_mode);
  struct ticker *ticker = is_file ? ticker_start(READING) : NULL;
  bool was_read = read_file(options->pattern, &file, error);
  if (!is_file) ticker = ticker_start(READING);
  if (was_read && !(command = command_from_options(options->world, &file, error)))
    fail(error, "%s: %s", is_standard ? "standard input" : options->pattern, error->message);
  ticker_stop(ticker);
  buffer_free(&file);
  return command;
}
