/* A change to the world, whichever way it arrived. Parsing needs no world and may take as long as
 * its pattern is large, so it belongs on a thread that can wait. */
#ifndef GLIDERCAST_COMMAND_H
#define GLIDERCAST_COMMAND_H

#include <jansson.h>
#include <stdint.h>

#include "common/buffer.h"
#include "common/error.h"

struct command;

/* `max_pattern_bytes` is passed to pattern_read(). NULL, and why, if the command is not valid. */
struct command *command_parse(json_t *object, size_t max_pattern_bytes, struct error *error);
/* Replaces the world with a pattern file. */
struct command *command_from_file(const uint8_t *bytes, size_t size, struct error *error);
/* The first command of a world: command-line options as an object, such as
 * {"width":64,"rule":"Life"}, and a pattern file, or NULL for a soup. Messages spell the fields as
 * options. */
struct command *command_from_options(json_t *options, const struct buffer *file,
                                     struct error *error);
/* Accepts NULL. */
void command_free(struct command *command);

/* For draw, paste, fill and a clear of a rectangle, which only edit cells: how many they may
 * change, at least 1. For every other command, 0. */
uint64_t command_edited_cells(const struct command *command);

#endif
