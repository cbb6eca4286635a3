/* The files of one server's state: a locked folder, or memory for a server that keeps nothing.
 *
 * Threads: any. Failures set errno. */
#ifndef GLIDERCAST_FOLDER_H
#define GLIDERCAST_FOLDER_H

#include <stdint.h>

#include "common/error.h"

#define FILE_NAME_MAX 256

struct folder;

/* Creates `path` and its parents, and locks it against a second server. NULL asks for memory. */
struct folder *folder_open(const char *path, struct error *error);
void folder_close(struct folder *folder);

/* For messages: the path, or "memory". */
const char *folder_name(const struct folder *folder);
bool folder_is_durable(const struct folder *folder);

/* Each returns a descriptor that the caller owns and uses with pread() and pwrite(), or -1. */
int folder_create(struct folder *folder, const char *name);
int folder_read(struct folder *folder, const char *name);

bool folder_rename(struct folder *folder, const char *from, const char *to);
bool folder_remove(struct folder *folder, const char *name);
/* A second name for a file on disk. */
bool folder_link(struct folder *folder, const char *from, const char *to);
/* Makes the names safe against a power cut. */
bool folder_sync(struct folder *folder);
/* Likewise for a folder that is not open. */
bool folder_sync_path(const char *path);

/* The free space on its disk; UINT64_MAX if that is unknown. */
uint64_t folder_room(struct folder *folder);

/* Calls `each` for the files on disk, in the order of their names and of the numbers in those. */
void folder_list(struct folder *folder,
                 void (*each)(void *context, const char *name, uint64_t size), void *context);

#endif
