#include "server/net/page.h"

#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

#include "common/assets.h"
#include "common/memory.h"

#define CLIENT "client_web/"
#define FRONT_PAGE CLIENT "index.html"
#define SHADERS "shaders/viewer/"
#define VERSIONS "v/"
#define GZIP_WINDOW (MAX_WBITS + 16)

struct page {
  char version[16]; /* the prefix: "v/1234abcd/" */
  size_t count;
  struct page_file *files; /* in the order of `assets` */
};

static bool starts_with(const char *text, const char *start) {
  return strncmp(text, start, strlen(start)) == 0;
}

static const char *type_of(const char *path) {
  static const char *const types[][2] = {
      {".html", "text/html; charset=utf-8"},
      {".js", "text/javascript; charset=utf-8"},
      {".css", "text/css; charset=utf-8"},
      {".json", "application/json"},
      {".svg", "image/svg+xml"},
  };
  const char *extension = strrchr(path, '.');
  for (size_t i = 0; extension && i < COUNT_OF(types); i++) {
    if (strcmp(extension, types[i][0]) == 0) return types[i][1];
  }
  return "text/plain; charset=utf-8";
}

/* The file that `module` means by "./NAME" or "../NAME". */
static const struct asset *find_import(const struct asset *module, const char *relative) {
  char path[256];
  snprintf(path, sizeof path, "%s", module->path);
  char *folder = dirname(path);
  if (starts_with(relative, "../")) folder = dirname(folder);
  char name[512];
  snprintf(name, sizeof name, "%s%s", folder, relative + strcspn(relative, "/"));
  return asset_find(name);
}

/* Lists a module and all that it imports, which a browser would find only a level at a time. */
static void list_modules(const struct page *page, const struct asset *module, struct buffer *out) {
  if (!module) return; /* the browser will name it */
  const char *name = module->path + strlen(CLIENT);
  char link[320];
  snprintf(link, sizeof link, "<link rel=\"modulepreload\" href=\"%s%s\">\n", page->version, name);
  if (memmem(out->data, out->size, link, strlen(link))) return;
  buffer_printf(out, "%s", link);
  for (const char *line = module->data; line; line = strchr(line + 1, '\n')) {
    char relative[128];
    if (starts_with(line + (*line == '\n'), "import ") &&
        sscanf(line, "%*[^\"]\"%127[^\"]", relative) == 1)
      list_modules(page, find_import(module, relative), out);
  }
}

static void include_shaders(struct buffer *out) {
  for (const struct asset *asset = assets; asset->path; asset++) {
    if (starts_with(asset->path, SHADERS))
      buffer_printf(out, "<script type=\"text/plain\" id=\"%s\">%s</script>\n",
                    asset->path + strlen(SHADERS), asset->data);
  }
}

/* Fills in {{version}}, {{shaders}} and {{MODULE.js}}. */
static void compose(const struct page *page, const char *text, struct buffer *out) {
  for (const char *mark; (mark = strstr(text, "{{")); text = strstr(mark, "}}") + 2) {
    buffer_append(out, text, (size_t)(mark - text));
    char path[64] = CLIENT, *name = path + strlen(CLIENT);
    sscanf(mark, "{{%31[^}]", name);
    if (strcmp(name, "version") == 0)
      buffer_printf(out, "%s", page->version);
    else if (strcmp(name, "shaders") == 0)
      include_shaders(out);
    else
      list_modules(page, asset_find(path), out);
  }
  buffer_printf(out, "%s", text);
}

static void prepare(const struct page *page, struct page_file *file, const struct asset *asset) {
  file->type = type_of(asset->path);
  if (strcmp(asset->path, FRONT_PAGE) == 0)
    compose(page, asset->data, &file->plain);
  else
    buffer_append(&file->plain, asset->data, asset->size);
  z_stream zlib = {.next_in = file->plain.data, .avail_in = (uInt)file->plain.size};
  snprintf(file->etag, sizeof file->etag, "W/\"%zx-%lx\"", file->plain.size,
           crc32(0, zlib.next_in, zlib.avail_in));
  deflateInit2(&zlib, Z_BEST_COMPRESSION, Z_DEFLATED, GZIP_WINDOW, 8, Z_DEFAULT_STRATEGY);
  zlib.avail_out = (uInt)deflateBound(&zlib, zlib.avail_in);
  zlib.next_out = buffer_reserve(&file->gzipped, zlib.avail_out);
  deflate(&zlib, Z_FINISH);
  file->gzipped.size = zlib.total_out;
  deflateEnd(&zlib);
}

struct page *page_create(void) {
  struct page *page = allocate(1, sizeof *page);
  uLong digest = 0;
  for (const struct asset *asset = assets; asset->path; asset++, page->count++)
    digest = crc32(digest, (const Bytef *)asset->data, (uInt)asset->size);
  snprintf(page->version, sizeof page->version, VERSIONS "%08x/", (unsigned)digest);
  page->files = allocate(page->count, sizeof *page->files);
  return page;
}

void page_destroy(struct page *page) {
  if (!page) return;
  for (size_t i = 0; i < page->count; i++) {
    buffer_free(&page->files[i].plain);
    buffer_free(&page->files[i].gzipped);
  }
  free(page->files);
  free(page);
}

const struct page_file *page_find(struct page *page, const char *path) {
  if (*path++ != '/') return NULL;
  /* A page that is open across an upgrade gets what there is, which is better than nothing. */
  const char *slash = starts_with(path, VERSIONS) ? strchr(path + strlen(VERSIONS), '/') : NULL;
  if (slash) path = slash + 1;
  char name[256] = FRONT_PAGE;
  if (*path) snprintf(name, sizeof name, CLIENT "%s", path);
  const struct asset *asset = asset_find(name);
  if (!asset || (slash && strcmp(name, FRONT_PAGE) == 0)) return NULL;
  struct page_file *file = &page->files[asset - assets];
  if (!file->type) prepare(page, file, asset);
  return file;
}

bool page_is_permanent(const struct page *page, const char *path) {
  return starts_with(path + 1, page->version);
}
