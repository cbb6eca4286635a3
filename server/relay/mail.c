/* A part is a line of JSON, {from,lane,kind,number,fields,file,size,offset}, then bytes of the
 * body. */
#include "server/relay/mail.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/pattern/pattern.h"

#define PART_BYTES ((size_t)512 << 10)
#define ABANDON_AFTER (10 * SECOND)

struct envelope {
  struct mail *mail;
  struct letter letter;
  enum lane lane;
  bool left;

  json_t *heading; /* of one being received; it holds the letter's kind */
  int64_t heard_at;
  LIST_ENTRY(envelope) link;
};

struct mail {
  struct broker *broker;
  uint64_t address;
  struct mail_hooks hooks;
  struct tasks *lanes[LANE_COUNT];
  natsSubscription *own, *everyones;
  atomic_bool closing;
  LIST_HEAD(, envelope) partial; /* the delivery thread's */
};

struct topic {
  char text[32];
};

static struct topic topic_of(uint64_t address) {
  struct topic topic;
  snprintf(topic.text, sizeof topic.text, "mail.%" PRIu64, address);
  return topic;
}

static void envelope_free(struct envelope *envelope) {
  json_decref(envelope->heading);
  json_decref(envelope->letter.fields);
  body_free(&envelope->letter.body);
  free(envelope);
}

static void report_sent(void *argument) {
  struct envelope *envelope = argument;
  struct mail *mail = envelope->mail;
  if (!mail->closing) mail->hooks.sent(mail->hooks.context, &envelope->letter, envelope->left);
  envelope_free(envelope);
}

static bool send_part(const struct envelope *envelope, uint64_t offset, struct buffer *part) {
  const struct letter *letter = &envelope->letter;
  struct mail *mail = envelope->mail;
  uint64_t size = body_size(&letter->body);
  json_t *heading = json_pack(
      "{sI si ss sI sO* sb sI sI}", "from", (json_int_t)mail->address, "lane", envelope->lane,
      "kind", letter->kind, "number", (json_int_t)letter->number, "fields", letter->fields, "file",
      letter->body.in_file, "size", (json_int_t)size, "offset", (json_int_t)offset);
  part->size = 0;
  append_json(part, heading);
  json_decref(heading);
  buffer_append(part, "\n", 1);
  if (!body_read(&letter->body, offset, MIN(size - offset, PART_BYTES), part)) return false;
  struct topic topic = topic_of(letter->peer);
  if (size <= PART_BYTES) return broker_publish(mail->broker, topic.text, part);
  return !mail->closing && broker_hand_over(mail->broker, topic.text, part);
}

static void send_parts(void *argument) {
  struct envelope *envelope = argument;
  struct buffer part = {0};
  uint64_t offset = 0, size = body_size(&envelope->letter.body);
  bool sent;
  do {
    sent = send_part(envelope, offset, &part);
    offset += PART_BYTES;
  } while (sent && offset < size);
  /* After the last of several parts, it may be only the confirmation that went missing. */
  envelope->left = sent || (size > PART_BYTES && offset >= size);
  buffer_free(&part);
  body_free(&envelope->letter.body);
  if (envelope->letter.number) {
    tasks_post(envelope->mail->hooks.tasks, report_sent, envelope);
  } else {
    envelope_free(envelope);
  }
}

void mail_send(struct mail *mail, enum lane lane, struct letter letter) {
  struct envelope *envelope = allocate(1, sizeof *envelope);
  *envelope = (struct envelope){.mail = mail, .letter = letter, .lane = lane};
  if (mail->closing) {
    envelope_free(envelope);
  } else {
    tasks_post(mail->lanes[lane], send_parts, envelope);
  }
}

void mail_send_json(struct mail *mail, uint64_t to, const char *kind, const json_t *message) {
  struct letter letter = {.peer = to, .kind = kind};
  append_json(&letter.body.bytes, message);
  mail_send(mail, LANE_PROMPT, letter);
}

json_t *letter_json(const struct letter *letter) {
  return json_loadb((const char *)letter->body.bytes.data, letter->body.bytes.size, 0, NULL);
}

bool letter_is(const struct letter *letter, const char *kind) {
  return strcmp(letter->kind, kind) == 0;
}

static void deliver(void *argument) {
  struct envelope *envelope = argument;
  struct mail *mail = envelope->mail;
  if (!mail->closing) mail->hooks.received(mail->hooks.context, &envelope->letter);
  envelope_free(envelope);
}

static bool open_file(struct body *body) {
  FILE *file = tmpfile();
  if (!file) return false;
  body->fd = fcntl(fileno(file), F_DUPFD_CLOEXEC, 0);
  body->in_file = body->fd >= 0;
  fclose(file);
  return body->in_file;
}

static bool add_bytes(struct body *body, const char *bytes, size_t size) {
  if (body->in_file) {
    body->file_size += size;
    return write(body->fd, bytes, size) == (ssize_t)size;
  }
  buffer_append(&body->bytes, bytes, size);
  return body->bytes.size <= PATTERN_MAX_FILE_BYTES;
}

/* Takes out the letter that is under way in that lane, and drops those that were abandoned. */
static struct envelope *take_partial(struct mail *mail, uint64_t from, enum lane lane) {
  struct envelope *found = NULL;
  for (struct envelope *envelope = LIST_FIRST(&mail->partial), *next; envelope; envelope = next) {
    next = LIST_NEXT(envelope, link);
    bool matches = envelope->letter.peer == from && envelope->lane == lane;
    if (!matches && clock_now() - envelope->heard_at < ABANDON_AFTER) continue;
    LIST_REMOVE(envelope, link);
    if (matches) {
      found = envelope;
    } else {
      envelope_free(envelope);
    }
  }
  return found;
}

/* False if the part is malformed, out of place, or cannot be kept. The last sets `whole`. */
static bool take_part(struct mail *mail, json_t *heading, const char *bytes, size_t count,
                      struct envelope **whole) {
  json_int_t from, number, size, offset;
  int lane, in_file;
  const char *kind;
  json_t *fields = NULL;
  if (json_unpack(heading, "{sI si ss sI s?o sb sI sI}", "from", &from, "lane", &lane, "kind",
                  &kind, "number", &number, "fields", &fields, "file", &in_file, "size", &size,
                  "offset", &offset)) {
    return false;
  }
  struct envelope *envelope = take_partial(mail, (uint64_t)from, (enum lane)lane);
  bool fits = envelope && body_size(&envelope->letter.body) == (uint64_t)offset;
  if (!offset) {
    if (envelope) envelope_free(envelope);
    envelope = allocate(1, sizeof *envelope);
    *envelope =
        (struct envelope){.mail = mail, .lane = (enum lane)lane, .heading = json_incref(heading)};
    envelope->letter = (struct letter){.peer = (uint64_t)from,
                                       .kind = kind,
                                       .number = (uint64_t)number,
                                       .fields = json_incref(fields)};
    fits = !in_file || open_file(&envelope->letter.body);
  }
  if (!fits || !add_bytes(&envelope->letter.body, bytes, count)) {
    if (envelope) envelope_free(envelope);
    return false;
  }
  envelope->heard_at = clock_now();
  if (body_size(&envelope->letter.body) < (uint64_t)size) {
    LIST_INSERT_HEAD(&mail->partial, envelope, link);
  } else {
    *whole = envelope;
  }
  return true;
}

static void on_part(natsConnection *connection, natsSubscription *subscription, natsMsg *message,
                    void *context) {
  (void)connection, (void)subscription;
  struct mail *mail = context;
  const char *start = natsMsg_GetData(message);
  size_t size = (size_t)natsMsg_GetDataLength(message);
  const char *end = size ? memchr(start, '\n', size) : NULL;
  if (end) {
    size_t length = (size_t)(end - start);
    json_t *heading = json_loadb(start, length, 0, NULL);
    struct envelope *whole = NULL;
    bool taken = take_part(mail, heading, end + 1, size - length - 1, &whole);
    json_decref(heading); /* before another thread shares it */
    if (whole) tasks_post(mail->hooks.tasks, deliver, whole);
    if (taken) broker_confirm(mail->broker, message);
  }
  natsMsg_Destroy(message);
}

struct mail *mail_open(struct broker *broker, uint64_t address, const struct mail_hooks *hooks) {
  struct mail *mail = allocate(1, sizeof *mail);
  mail->broker = broker;
  mail->address = address;
  mail->hooks = *hooks;
  for (size_t i = 0; i < LANE_COUNT; i++) mail->lanes[i] = tasks_start("mail");
  mail->own = broker_subscribe(broker, topic_of(address).text, on_part, mail);
  mail->everyones = broker_subscribe(broker, topic_of(MAIL_EVERYONE).text, on_part, mail);
  return mail;
}

void mail_close(struct mail *mail) {
  mail->closing = true;
  for (size_t i = 0; i < LANE_COUNT; i++) tasks_destroy(mail->lanes[i]);
  natsSubscription_Destroy(mail->own);
  natsSubscription_Destroy(mail->everyones);
  broker_close(mail->broker);
  tasks_drain(mail->hooks.tasks);
  for (struct envelope *envelope = LIST_FIRST(&mail->partial), *next; envelope; envelope = next) {
    next = LIST_NEXT(envelope, link);
    envelope_free(envelope);
  }
  free(mail);
}
