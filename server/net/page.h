/* The viewer's files, as they are served. Each is gzipped once, when it is first asked for. */
#ifndef GLIDERCAST_PAGE_H
#define GLIDERCAST_PAGE_H

#include "common/assets.h"
#include "common/buffer.h"

struct page_file {
  const struct asset *asset;
  const char *type;
  char etag[32];
  struct buffer gzipped;
};

struct page;

struct page *page_create(void);
/* Accepts NULL. */
void page_destroy(struct page *page);

/* NULL if there is nothing at that path of a URL. */
const struct page_file *page_find(struct page *page, const char *path);

#endif
