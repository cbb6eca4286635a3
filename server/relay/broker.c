#include "server/relay/broker.h"

#include <errno.h>
#include <openssl/crypto.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/entropy.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/metric.h"
#include "server/authority/tokens.h"

/* The number is that of the format of the messages. */
#define SUBJECT_PREFIX "glidercast.1"
#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_"
#define MAX_WORLD_NAME 64

/* Milliseconds, chosen so that any fault is noticed and mended within five seconds. */
#define PATIENCE 2000
#define PING_INTERVAL 1000
#define RECONNECT_WAIT 100
#define RECONNECT_JITTER_BITS 7

struct broker {
  natsConnection *connection;
  char world[MAX_WORLD_NAME + 1];
  atomic_bool connected, closing;
  _Atomic uint64_t sent_bytes, sent_messages, reconnects;
  _Atomic natsStatus logged; /* the last failure to reconnect */

  pthread_mutex_t lock;
  pthread_cond_t changed;
  int callers; /* the connection and subscriptions from which a callback may yet come */
};

struct subject {
  char text[160];
};

/* A thread of libnats may still be freeing its TLS context at exit, so OpenSSL must not tear itself
 * down. Only the first call to initialise it can say so, which is why this comes before main(). */
__attribute__((constructor)) static void forgo_openssl_cleanup(void) {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, NULL);
}

static struct subject subject_of(const struct broker *broker, const char *topic) {
  struct subject subject;
  snprintf(subject.text, sizeof subject.text, SUBJECT_PREFIX ".%s.%s", broker->world, topic);
  return subject;
}

static bool is_readable(const char *option, const char *path, struct error *error) {
  return !path || access(path, R_OK) == 0 ||
         fail(error, "cannot read %s %s: %s", option, path, strerror(errno));
}

bool broker_check_options(const struct broker_options *options, struct error *error) {
  const char *world = options->world;
  if (!options->url && (world || options->credentials || options->ca || options->cert)) {
    return fail(error, "the other --nats options need --nats URL");
  }
  if (world &&
      (!*world || world[strspn(world, NAME_CHARACTERS)] || strlen(world) > MAX_WORLD_NAME)) {
    return fail(error, "--nats-world takes up to %d letters, digits, - and _", MAX_WORLD_NAME);
  }
  if (!options->cert != !options->key) return fail(error, "--nats-cert and --nats-key go together");
  return is_readable("--nats-credentials", options->credentials, error) &&
         is_readable("--nats-ca", options->ca, error) &&
         is_readable("--nats-cert", options->cert, error) &&
         is_readable("--nats-key", options->key, error);
}

static void count_callers(struct broker *broker, int change) {
  pthread_mutex_lock(&broker->lock);
  broker->callers += change;
  pthread_cond_signal(&broker->changed);
  pthread_mutex_unlock(&broker->lock);
}

static void on_unsubscribed(void *broker) { count_callers(broker, -1); }

static void on_connected(natsConnection *connection, void *context) {
  (void)connection;
  struct broker *broker = context;
  broker->connected = true;
  broker->reconnects++;
  broker->logged = NATS_OK;
  log_line("connected to the broker");
}

static void on_disconnected(natsConnection *connection, void *context) {
  (void)connection;
  struct broker *broker = context;
  if (atomic_exchange(&broker->connected, false) && !broker->closing) {
    log_line("lost the broker: trying again");
  }
}

/* The library stops trying only when the same credentials have been refused twice running. */
static void on_closed(natsConnection *connection, void *context) {
  (void)connection;
  struct broker *broker = context;
  broker->connected = false;
  if (!broker->closing) log_line("the broker refuses these credentials: mend them and restart");
  count_callers(broker, -1);
}

/* Also the only chance to say why a broker that answers is still of no use. */
static int64_t choose_delay(natsConnection *connection, int attempts, void *context) {
  (void)attempts;
  struct broker *broker = context;
  const char *text;
  natsStatus status = natsConnection_GetLastError(connection, &text);
  if (status && atomic_exchange(&broker->logged, status) != status) {
    log_line("cannot use the broker yet: %s", natsStatus_GetText(status));
  }
  return RECONNECT_WAIT + (int64_t)random_number(RECONNECT_JITTER_BITS);
}

static void on_error(natsConnection *connection, natsSubscription *subscription, natsStatus status,
                     void *context) {
  (void)connection, (void)subscription, (void)context;
  log_line("the broker reports: %s", natsStatus_GetText(status));
}

static natsStatus set_urls(natsOptions *settings, const char *list) {
  struct buffer copy = {0};
  buffer_printf(&copy, "%s", list);
  const char **urls = allocate(copy.size + 1, sizeof *urls);
  int count = 0;
  for (char *rest = (char *)copy.data; rest;) urls[count++] = strsep(&rest, ",");
  natsStatus status = natsOptions_SetServers(settings, urls, count);
  free(urls);
  buffer_free(&copy);
  return status;
}

static natsStatus configure(natsOptions *settings, const struct broker_options *options, bool batch,
                            struct broker *broker) {
  natsOptions_SetName(settings, "glidercast");
  natsOptions_SetTimeout(settings, PATIENCE);
  natsOptions_SetWriteDeadline(settings, PATIENCE);
  natsOptions_SetPingInterval(settings, PING_INTERVAL);
  natsOptions_SetMaxPingsOut(settings, 2);
  natsOptions_SetMaxReconnect(settings, -1);
  natsOptions_SetCustomReconnectDelay(settings, choose_delay, broker);
  natsOptions_SetFailRequestsOnDisconnect(settings, true);
  natsOptions_UseGlobalMessageDelivery(settings, true);
  natsOptions_SetSendAsap(settings, !batch);
  natsOptions_SetNoEcho(settings, true);
  natsOptions_SetDisconnectedCB(settings, on_disconnected, broker);
  natsOptions_SetReconnectedCB(settings, on_connected, broker);
  natsOptions_SetClosedCB(settings, on_closed, broker);
  natsOptions_SetErrorHandler(settings, on_error, broker);

  natsStatus status = set_urls(settings, options->url);
  if (!status && (options->ca || options->cert || strstr(options->url, "tls://"))) {
    status = natsOptions_SetSecure(settings, true);
  }
  if (!status && options->ca) status = natsOptions_LoadCATrustedCertificates(settings, options->ca);
  if (!status && options->cert) {
    status = natsOptions_LoadCertificatesChain(settings, options->cert, options->key);
  }
  if (!status && options->credentials) {
    status = natsOptions_SetUserCredentialsFromFiles(settings, options->credentials, NULL);
  }
  return status;
}

/* The library's text starts with its source line, and may quote a URL with a password in it. */
static void explain(natsStatus status, struct error *error) {
  const char *detail = nats_GetLastError(NULL), *start = detail ? strstr(detail, "): ") : NULL;
  bool usable = start && !strchr(start, '@');
  fail(error, "cannot use the broker of --nats: %s",
       usable ? start + 3 : natsStatus_GetText(status));
}

struct broker *broker_connect(const struct broker_options *options, bool batch,
                              struct error *error) {
  struct broker *broker = allocate(1, sizeof *broker);
  snprintf(broker->world, sizeof broker->world, "%s", options->world ? options->world : "main");
  pthread_mutex_init(&broker->lock, NULL);
  pthread_cond_init(&broker->changed, NULL);
  natsOptions *settings = NULL;
  natsStatus status = natsOptions_Create(&settings);
  if (!status) status = configure(settings, options, batch, broker);
  if (!status) status = natsConnection_Connect(&broker->connection, settings);
  if (!status) broker->connected = true;
  if (status == NATS_NO_SERVER || status == NATS_TIMEOUT || status == NATS_SYS_ERROR) {
    log_line("the broker is out of reach: trying again");
    natsOptions_SetRetryOnFailedConnect(settings, true, on_connected, broker);
    status = natsConnection_Connect(&broker->connection, settings);
    if (!status) broker->connected = true;
  }
  bool usable = !status || status == NATS_NOT_YET_CONNECTED;
  if (!usable) explain(status, error);
  natsOptions_Destroy(settings);
  if (usable) {
    count_callers(broker, 1);
    return broker;
  }
  broker_close(broker);
  return NULL;
}

/* nats_CloseAndWait() would do the waiting, but it leaks the last messages. */
void broker_close(struct broker *broker) {
  broker->closing = true;
  natsConnection_Destroy(broker->connection);
  pthread_mutex_lock(&broker->lock);
  while (broker->callers) pthread_cond_wait(&broker->changed, &broker->lock);
  pthread_mutex_unlock(&broker->lock);
  pthread_cond_destroy(&broker->changed);
  pthread_mutex_destroy(&broker->lock);
  free(broker);
}

natsSubscription *broker_subscribe(struct broker *broker, const char *topic, natsMsgHandler handler,
                                   void *context) {
  natsSubscription *subscription = NULL;
  natsConnection_Subscribe(&subscription, broker->connection, subject_of(broker, topic).text,
                           handler, context);
  if (subscription && !natsSubscription_SetOnCompleteCB(subscription, on_unsubscribed, broker)) {
    count_callers(broker, 1);
  }
  return subscription;
}

static bool count_if_connected(struct broker *broker, const struct buffer *message) {
  /* The flag lags a little, but the library keeps its lock while it tries to connect. */
  if (!broker->connected || natsConnection_Status(broker->connection) != NATS_CONN_STATUS_CONNECTED)
    return false;
  broker->sent_bytes += message->size;
  broker->sent_messages++;
  return true;
}

bool broker_publish(struct broker *broker, const char *topic, const struct buffer *message) {
  return count_if_connected(broker, message) &&
         !natsConnection_Publish(broker->connection, subject_of(broker, topic).text, message->data,
                                 (int)message->size);
}

bool broker_hand_over(struct broker *broker, const char *topic, const struct buffer *message) {
  natsMsg *reply = NULL;
  bool confirmed =
      count_if_connected(broker, message) &&
      !natsConnection_Request(&reply, broker->connection, subject_of(broker, topic).text,
                              message->data, (int)message->size, PATIENCE);
  natsMsg_Destroy(reply);
  return confirmed;
}

void broker_confirm(struct broker *broker, natsMsg *message) {
  const char *inbox = natsMsg_GetReply(message);
  if (inbox) natsConnection_PublishString(broker->connection, inbox, "+");
}

void broker_metrics(struct broker *broker, struct buffer *out) {
  metric(out, "broker_connected", "Whether the broker is within reach.", broker->connected);
  metric(out, "broker_reconnects_total", "Times that it came back.", (double)broker->reconnects);
  metric(out, "broker_sent_bytes_total", "Bytes published.", (double)broker->sent_bytes);
  metric(out, "broker_sent_messages_total", "Messages published.", (double)broker->sent_messages);
}
