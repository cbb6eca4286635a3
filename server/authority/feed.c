#include "server/authority/feed.h"

#include <string.h>

#include "common/memory.h"

static const struct {
  const char *action, *text;
  const char *field; /* whose value ends the text */
} deeds[] = {
    {"reseed", "reseeded the world", NULL},
    {"clear", "cleared the world", NULL},
    {ACTION_CLEAR_RECTANGLE, "cleared an area", NULL},
    {ACTION_UPLOAD, "opened a pattern", NULL},
    {"draw", "drew", NULL},
    {"paste", "placed a pattern", NULL},
    {"fill", "filled an area", NULL},
    {"cancel", "cancelled a step", NULL},
    {"rewind", "rewound the world", NULL},
    {"save", "saved the checkpoint ", "name"},
    {"restore", "restored the checkpoint ", "name"},
    {"delete", "deleted the checkpoint ", "name"},
};

static const struct {
  const char *field, *text, *if_false;
} settings[] = {
    {"rule", "set the rule to ", NULL},
    {"width", "set the width to ", NULL},
    {"height", "set the height to ", NULL},
    {"edges", "set the edges to ", NULL},
    {"speed", "set the speed to ", NULL},
    {"paused", "paused", "resumed"},
    {"auto_reseed", "turned reseeding on", "turned reseeding off"},
    {"locked", "locked drawing", "unlocked drawing"},
};

static void append_value(struct buffer *text, const json_t *value) {
  if (json_is_string(value)) buffer_printf(text, "%.256s", json_string_value(value));
  if (json_is_number(value)) buffer_printf(text, "%.10g", json_number_value(value));
}

static void describe_settings(struct buffer *text, const json_t *command) {
  for (size_t i = 0; i < COUNT_OF(settings); i++) {
    const json_t *value = json_object_get(command, settings[i].field);
    if (!value) continue;
    buffer_printf(text, "%s%s", text->size ? ", " : "",
                  json_is_false(value) ? settings[i].if_false : settings[i].text);
    append_value(text, value);
  }
}

json_t *feed_text(const char *action, const json_t *command) {
  struct buffer text = {0};
  if (strcmp(action, "config") == 0 || strcmp(action, "lock") == 0)
    describe_settings(&text, command);
  for (size_t i = 0; i < COUNT_OF(deeds); i++) {
    if (strcmp(action, deeds[i].action) != 0) continue;
    buffer_printf(&text, "%s", deeds[i].text);
    if (deeds[i].field) append_value(&text, json_object_get(command, deeds[i].field));
  }
  json_t *string = json_string((const char *)text.data);
  buffer_free(&text);
  return string;
}
