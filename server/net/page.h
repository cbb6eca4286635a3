/* The viewer's files, as they are served. Each is gzipped once, when it is first asked for.
 *
 * A page load is mostly round trips. To save them, the front page carries the shaders, lists the
 * modules, and puts a version in every file's path, so that browsers can cache them for good. */
#ifndef GLIDERCAST_PAGE_H
#define GLIDERCAST_PAGE_H

#include <stdbool.h>

#include "common/buffer.h"

struct page_file {
  const char *type;
  char etag[32];
  struct buffer plain, gzipped;
};

struct page;

struct page *page_create(void);
/* Accepts NULL. */
void page_destroy(struct page *page);

/* NULL if there is nothing at that path of a URL. */
const struct page_file *page_find(struct page *page, const char *path);
/* Whether what is at that path can never change. */
bool page_is_permanent(const struct page *page, const char *path);

#endif
