#include "server/authority/tokens.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <openssl/crypto.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/entropy.h"
#include "common/log.h"
#include "server/store/folder.h"

#define TOKEN_MARK "#token="
#define ENVIRONMENT_MARK "GLIDERCAST_TOKEN="
#define LOCKED_LINE "locked\n"

static void generate(char token[TOKEN_BYTES]) {
  snprintf(token, TOKEN_BYTES, "%011" PRIx64 "%011" PRIx64 "%010" PRIx64, random_number(44),
           random_number(44), random_number(40));
}

void tokens_link(const struct tokens *tokens, enum role role, struct buffer *out) {
  buffer_printf(out, "%s" TOKEN_MARK, tokens->page_url);
  for (const unsigned char *next = (const unsigned char *)tokens->of[role]; *next; next++) {
    buffer_printf(out, isalnum(*next) || strchr("-._~", *next) ? "%c" : "%%%02X", *next);
  }
}

static void read_token(const char *text, char token[TOKEN_BYTES]) {
  size_t length = 0;
  for (; isgraph((unsigned char)*text) && length < TOKEN_BYTES - 1; length++) {
    if (text[0] == '%' && text[1] && text[2]) {
      token[length] = (char)strtol((char[]){text[1], text[2], 0}, NULL, 16);
      text += 3;
    } else {
      token[length] = *text++;
    }
  }
  token[length] = 0;
}

static struct buffer describe(const struct tokens *tokens) {
  struct buffer text = {0};
  for (enum role role = ROLE_CONTROL; role > ROLE_NONE; role--) {
    buffer_printf(&text, "%s ", role_name(role));
    tokens_link(tokens, role, &text);
    buffer_printf(&text, "\n");
  }
  if (tokens->from_environment[0]) {
    buffer_printf(&text, ENVIRONMENT_MARK "%s\n", tokens->from_environment);
  }
  if (tokens->locked) buffer_printf(&text, LOCKED_LINE);
  return text;
}

static bool save(const struct tokens *tokens, struct error *error) {
  char draft[PATH_MAX];
  snprintf(draft, sizeof draft, "%s/tokens.new", tokens->folder);
  struct buffer text = describe(tokens);
  errno = ENOSPC; /* what a short write means */
  int fd = open(draft, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
  bool saved = fd >= 0 && write(fd, text.data, text.size) == (ssize_t)text.size &&
               (tokens->temporary || fsync(fd) == 0) && rename(draft, tokens->path) == 0 &&
               (tokens->temporary || folder_sync_path(tokens->folder));
  if (!saved) {
    fail(error, "cannot write %s: %s", tokens->path, strerror(errno));
    unlink(draft);
  }
  if (fd >= 0) close(fd);
  buffer_free(&text);
  return saved;
}

/* Leaves the file's text in `text`. A missing file is as good as an empty one. */
static bool load(struct tokens *tokens, struct buffer *text, struct error *error) {
  FILE *file = fopen(tokens->path, "re");
  if (!file) {
    return errno == ENOENT || fail(error, "cannot read %s: %s", tokens->path, strerror(errno));
  }
  char line[4096];
  while (fgets(line, sizeof line, file)) {
    buffer_printf(text, "%s", line);
    if (strcmp(line, LOCKED_LINE) == 0) tokens->locked = true;
    sscanf(line, ENVIRONMENT_MARK "%256s", tokens->from_environment);
    char *link = line;
    enum role role;
    if (!role_parse(strsep(&link, " "), &role) || !link || !strchr(link, '\n')) continue;
    const char *mark = strstr(link, TOKEN_MARK);
    if (mark) read_token(mark + strlen(TOKEN_MARK), tokens->of[role]);
  }
  bool ours = !text->size || strstr((char *)text->data, TOKEN_MARK);
  if (ours) fchmod(fileno(file), 0600); /* a copy from a backup may have lost that */
  fclose(file);
  return ours || fail(error, "%s holds no glidercast links: move it away, or give another --state",
                      tokens->path);
}

static bool take_from_environment(struct tokens *tokens, struct error *error) {
  const char *token = getenv("GLIDERCAST_TOKEN");
  if (!token) token = "";
  bool fits = strlen(token) < TOKEN_BYTES;
  for (const char *next = token; *next; next++) fits = fits && isgraph((unsigned char)*next);
  if (!fits) {
    return fail(error, "GLIDERCAST_TOKEN must be at most %d ASCII characters, with no spaces",
                TOKEN_BYTES - 1);
  }
  /* A restart must neither revive a token that was replaced, nor keep one that was unset. */
  char *control = tokens->of[ROLE_CONTROL];
  bool replaced = *control && strcmp(control, tokens->from_environment) != 0;
  if (!replaced || (*token && strcmp(token, tokens->from_environment) != 0)) {
    snprintf(control, TOKEN_BYTES, "%s", token);
  } else if (*token) {
    log_line("GLIDERCAST_TOKEN was replaced, so it is not used: the control link is in %s",
             tokens->path);
  }
  snprintf(tokens->from_environment, TOKEN_BYTES, "%s", token);
  return true;
}

static bool choose_folder(struct tokens *tokens, const char *folder, struct error *error) {
  if (folder) {
    snprintf(tokens->folder, sizeof tokens->folder, "%s", folder);
    return true;
  }
  const char *parent = getenv("TMPDIR");
  snprintf(tokens->folder, sizeof tokens->folder, "%s/glidercast-XXXXXX",
           parent && *parent ? parent : P_tmpdir);
  tokens->temporary = mkdtemp(tokens->folder) != NULL;
  return tokens->temporary || fail(error, "cannot make %s: %s", tokens->folder, strerror(errno));
}

bool tokens_open(struct tokens *tokens, const char *folder, const char *page_url,
                 struct error *error) {
  *tokens = (struct tokens){.page_url = page_url};
  if (!choose_folder(tokens, folder, error)) return false;
  snprintf(tokens->path, sizeof tokens->path, "%s/tokens", tokens->folder);

  struct buffer before = {0};
  bool opened = load(tokens, &before, error) && take_from_environment(tokens, error);
  for (enum role role = ROLE_WATCH; opened && role < ROLE_COUNT; role++) {
    if (tokens->of[role][0]) continue;
    if (before.size)
      log_line("%s has no %s token: making a new one", tokens->path, role_name(role));
    generate(tokens->of[role]);
  }
  struct buffer after = describe(tokens);
  bool unchanged = before.size && strcmp((char *)before.data, (char *)after.data) == 0;
  buffer_free(&before);
  buffer_free(&after);
  return opened && (unchanged || save(tokens, error));
}

void tokens_close(struct tokens *tokens) {
  if (!tokens->temporary) return;
  unlink(tokens->path);
  rmdir(tokens->folder);
}

enum role tokens_role(const struct tokens *tokens, const char *token) {
  enum role found = ROLE_NONE;
  for (enum role role = ROLE_WATCH; role < ROLE_COUNT; role++) {
    /* Padded to one length, so that not even the length shows. */
    char given[TOKEN_BYTES] = {0}, real[TOKEN_BYTES] = {0};
    strncpy(given, token, TOKEN_BYTES - 1);
    memcpy(real, tokens->of[role], strlen(tokens->of[role]));
    if (CRYPTO_memcmp(given, real, TOKEN_BYTES) == 0) found = role;
  }
  return found;
}

bool tokens_replace(struct tokens *tokens, enum role role, struct error *error) {
  struct tokens changed = *tokens;
  generate(changed.of[role]);
  if (!save(&changed, error)) return false;
  *tokens = changed;
  return true;
}

void tokens_lock(struct tokens *tokens, bool locked) {
  if (tokens->locked == locked) return;
  tokens->locked = locked;
  struct error error;
  if (!save(tokens, &error)) log_line("the lock will not survive a restart: %s", error.message);
}
