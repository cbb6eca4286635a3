#include "server/store/named.h"

#include <errno.h>
#include <openssl/crypto.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"
#include "common/memory.h"

#define PREFIX "named-"
#define PREFIX_LENGTH (sizeof PREFIX - 1)

void named_file(const char *name, char file[FILE_NAME_MAX]) {
  memcpy(file, PREFIX, sizeof PREFIX);
  OPENSSL_buf2hexstr_ex(file + PREFIX_LENGTH, FILE_NAME_MAX - PREFIX_LENGTH, NULL,
                        (const unsigned char *)name, strlen(name), '\0');
}

void named_add(json_t *list, const char *name, const struct checkpoint_header *header) {
  json_object_set_new(
      list, name,
      json_pack("{ss sI sI sI ss sI}", "name", name, "generation", (json_int_t)header->generation,
                "width", (json_int_t)header->shape.grid.width, "height",
                (json_int_t)header->shape.grid.height, "rule", header->shape.rule.name, "saved",
                (json_int_t)header->saved));
}

struct loading {
  struct folder *folder;
  json_t *list;
};

static void load_one(void *context, const char *file, uint64_t size) {
  (void)size;
  struct loading *loading = context;
  char name[NAME_MAX_BYTES + 1] = "";
  if (strncmp(file, PREFIX, PREFIX_LENGTH) != 0 ||
      !OPENSSL_hexstr2buf_ex((unsigned char *)name, NAME_MAX_BYTES, NULL, file + PREFIX_LENGTH,
                             '\0'))
    return;
  struct checkpoint_header header;
  if (checkpoint_read_header(loading->folder, file, &header) == SIGNATURE_GOOD)
    named_add(loading->list, name, &header);
  else
    log_line("warning: the checkpoint \"%s\" (%s/%s) is damaged or from a newer version", name,
             folder_name(loading->folder), file);
}

json_t *named_load(struct folder *folder) {
  struct loading loading = {folder, json_object()};
  folder_list(folder, load_one, &loading);
  return loading.list;
}

bool named_exists(json_t *list, const char *name, struct error *error) {
  return json_object_get(list, name) || fail(error, "there is no checkpoint named \"%s\"", name);
}

bool named_is_free(json_t *list, struct folder *folder, const char *name, struct error *error) {
  if (!folder_is_durable(folder))
    return fail(error, "this server has no state folder to save in; start it with --state DIR");
  if (json_object_get(list, name))
    return fail(error, "there is already a checkpoint named \"%s\"; delete it or use another name",
                name);
  return json_object_size(list) < MAX_NAMED_CHECKPOINTS ||
         fail(error, "there are already %d named checkpoints; delete one", MAX_NAMED_CHECKPOINTS);
}

bool named_delete(json_t *list, struct folder *folder, const char *name, struct error *error) {
  if (!named_exists(list, name, error)) return false;
  char file[FILE_NAME_MAX];
  named_file(name, file);
  if ((!folder_remove(folder, file) && errno != ENOENT) || !folder_sync(folder))
    return fail(error, "cannot delete the checkpoint \"%s\": %m", name);
  json_object_del(list, name);
  return true;
}

static json_int_t saved(const json_t *entry) {
  return json_integer_value(json_object_get(entry, "saved"));
}

json_t *named_describe(json_t *list) {
  json_t *array = json_array(), *entry;
  const char *name;
  json_object_foreach(list, name, entry) {
    size_t index = json_array_size(array);
    while (index && saved(json_array_get(array, index - 1)) > saved(entry)) index--;
    json_array_insert_new(array, index, json_deep_copy(entry)); /* it leaves this thread */
  }
  return array;
}
