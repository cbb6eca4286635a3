#include "server/net/page.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "common/memory.h"

#define SHADERS "/shaders/viewer/"
#define GZIP_WINDOW (MAX_WBITS + 16)

struct page {
  size_t count;
  struct page_file *files; /* in the order of `assets` */
};

static const char *type_of(const char *path) {
  static const char *const types[][2] = {
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".css", "text/css; charset=utf-8"},
      {".json", "application/json"},
      {".svg", "image/svg+xml"},
      {".png", "image/png"},
  };
  const char *extension = strrchr(path, '.');
  for (size_t i = 0; extension && i < COUNT_OF(types); i++) {
    if (strcmp(extension, types[i][0]) == 0) return types[i][1];
  }
  return "text/plain; charset=utf-8";
}

static void prepare(struct page_file *file, const struct asset *asset) {
  file->asset = asset;
  file->type = type_of(asset->path);
  z_stream zlib = {.next_in = (const Bytef *)asset->data, .avail_in = (uInt)asset->size};
  snprintf(file->etag, sizeof file->etag, "W/\"%zx-%lx\"", asset->size,
           crc32(0, zlib.next_in, zlib.avail_in));
  deflateInit2(&zlib, Z_BEST_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY);
  zlib.avail_out = (uInt)deflateBound(&zlib, asset->size);
  zlib.next_out = buffer_reserve(&file->gzipped, zlib.avail_out);
  deflate(&zlib, Z_FINISH);
  file->gzipped.size = zlib.total_out;
  deflateEnd(&zlib);
}

struct page *page_create(void) {
  struct page *page = allocate(1, sizeof *page);
  while (assets[page->count].path) page->count++;
  page->files = allocate(page->count, sizeof *page->files);
  return page;
}

void page_destroy(struct page *page) {
  if (!page) return;
  for (size_t i = 0; i < page->count; i++) buffer_free(&page->files[i].gzipped);
  free(page->files);
  free(page);
}

const struct page_file *page_find(struct page *page, const char *path) {
  char name[256];
  if (strncmp(path, SHADERS, strlen(SHADERS)) == 0) {
    snprintf(name, sizeof name, "%s", path + 1);
  } else {
    snprintf(name, sizeof name, "client_web%s", strcmp(path, "/") == 0 ? "/index.html" : path);
  }
  const struct asset *asset = asset_find(name);
  if (!asset) return NULL;
  struct page_file *file = &page->files[asset - assets];
  if (!file->asset) prepare(file, asset);
  return file;
}
