/* Checkpoints that people have named. They are never pruned. One thread. */
#ifndef GLIDERCAST_NAMED_H
#define GLIDERCAST_NAMED_H

#include <jansson.h>

#include "server/store/checkpoint.h"

#define NAME_MAX_BYTES 100
#define MAX_NAMED_CHECKPOINTS 1000

/* Spells the name in hexadecimal, so that no name can reach outside the folder. */
void named_file(const char *name, char file[FILE_NAME_MAX]);

/* The list is a JSON object whose values are the `checkpoints` of GET /api/history, by name. */
json_t *named_load(struct folder *folder);
void named_add(json_t *list, const char *name, const struct checkpoint_header *header);

/* Whether the name is in the list, or could be saved now; and if not, why. */
bool named_exists(json_t *list, const char *name, struct error *error);
bool named_is_free(json_t *list, struct folder *folder, const char *name, struct error *error);

bool named_delete(json_t *list, struct folder *folder, const char *name, struct error *error);

/* A new array, oldest first. */
json_t *named_describe(json_t *list);

#endif
