#include "server/net/loop.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <strings.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "common/log.h"
#include "server/net/connection.h"
#include "server/net/crowd.h"
#include "server/net/exchange.h"
#include "server/net/guard.h"
#include "server/net/routes.h"
#include "server/net/visitor.h"

#define PROTOCOL "glidercast"
/* What one round of the loop reads from a WebSocket, so a long paste takes many. */
#define READ_BYTES 16384
#define SWEEP_INTERVAL SECOND
#define FAREWELL_TIME (500 * MILLISECOND)
/* For the state folder, exports, the GPU and the broker. */
#define OTHER_DESCRIPTORS 192

/* A request for any upgrade that it does not get goes on as a plain one, once its Upgrade header
 * is blanked. HTTP/2 is among those: a connection here has one request at a time. */
static int confirm_upgrade(struct connection *connection, char *upgrade) {
  if (!lws_hdr_total_length(connection->socket, WSI_TOKEN_UPGRADE)) return -1;
  if (strcasecmp(upgrade, "websocket") != 0 || !routes_allow_upgrade(connection)) upgrade[0] = 0;
  return 0;
}

static int on_connection_event(struct connection *connection, enum lws_callback_reasons reason,
                               void *data, size_t size) {
  switch (reason) {
    case LWS_CALLBACK_SERVER_WRITEABLE:
      return session_write(connection->session) ? 0 : -1;
    case LWS_CALLBACK_RECEIVE:
      session_receive(connection->session, data, size);
      return 0;
    case LWS_CALLBACK_RECEIVE_PONG:
      session_heard(connection->session);
      return 0;
    case LWS_CALLBACK_WS_PEER_INITIATED_CLOSE:
      return connection->session->close_sent ? -1 : 0; /* an answer needs no echo */
    case LWS_CALLBACK_RAW_ADOPT:                       /* which is what becomes of a CONNECT */
      return -1;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
      return confirm_upgrade(connection, data);
    case LWS_CALLBACK_ESTABLISHED:
      session_open(connection);
      return 0;
    case LWS_CALLBACK_HTTP:
      if (connection->exchange) return -1;
      routes_begin(connection);
      return 0;
    case LWS_CALLBACK_HTTP_BODY:
      routes_receive(connection, data, size);
      return 0;
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
      return exchange_end_body(connection) ? 0 : -1;
    case LWS_CALLBACK_HTTP_WRITEABLE:
      return exchange_write(connection) ? 0 : -1;
    case LWS_CALLBACK_WSI_DESTROY:
      exchange_free(connection);
      session_free(connection);
      connection_closed(connection);
      return 0;
    default:
      return 0;
  }
}

static void on_readable(struct lws *file) {
  struct net *net = lws_context_user(lws_get_context(file));
  if (file == net->accepting) connections_accept(net);
  if (file == net->signals) {
    struct signalfd_siginfo signal;
    if (read(lws_get_socket_fd(file), &signal, sizeof signal) > 0) net->stopping = true;
  }
}

static int on_event(struct lws *socket, enum lws_callback_reasons reason, void *unused, void *data,
                    size_t size) {
  (void)unused;
  if (reason == LWS_CALLBACK_RAW_RX_FILE) on_readable(socket);
  struct connection *connection = socket ? lws_get_opaque_user_data(socket) : NULL;
  return connection ? on_connection_event(connection, reason, data, size) : 0;
}

static const struct lws_protocols protocols[] = {
    {.name = PROTOCOL,
     .callback = on_event,
     .rx_buffer_size = READ_BYTES,
     .tx_packet_size = 1 << 20},
    {0},
};

/* libwebsockets keeps its timers in a sorted list, too slow for one to a viewer: sweep() pings. */
static const lws_retry_bo_t no_pings = {0};

/* The library sizes its tables by the limit, so it is set to what is needed, and no higher. */
static void claim_descriptors(struct net *net) {
  uint64_t asked = net->options.max_connections, extra = SPARE_CONNECTIONS + OTHER_DESCRIPTORS;
  struct rlimit limit;
  getrlimit(RLIMIT_NOFILE, &limit);
  limit.rlim_cur =
      MIN(limit.rlim_max, MAX(1024, (asked ? asked : DEFAULT_MAX_CONNECTIONS) + extra));
  setrlimit(RLIMIT_NOFILE, &limit);
  uint64_t possible = MAX(limit.rlim_cur, extra + 16) - extra;
  net->options.max_connections = MIN(possible, asked ? asked : DEFAULT_MAX_CONNECTIONS);
  if (asked > possible) {
    log_line("the limit on open files (ulimit -Hn) allows only %llu connections",
             (unsigned long long)possible);
  }
}

/* Takes `fd`, and wakes the loop while it is readable. */
static struct lws *wait_on(struct net *net, int fd) {
  if (fd < 0) return NULL;
  return lws_adopt_descriptor_vhost(net->vhost, LWS_ADOPT_RAW_FILE_DESC,
                                    (lws_sock_file_fd_type){.filefd = fd}, PROTOCOL, NULL);
}

bool loop_open(struct net *net, struct error *error) {
  sigset_t endings;
  sigemptyset(&endings);
  sigaddset(&endings, SIGINT);
  sigaddset(&endings, SIGTERM);
  pthread_sigmask(SIG_BLOCK, &endings, NULL);
  signal(SIGPIPE, SIG_IGN);
  claim_descriptors(net);

  lws_set_log_level(0, NULL);
  struct lws_context_creation_info info = {
      .port = CONTEXT_PORT_NO_LISTEN_SERVER,
      .protocols = protocols,
      .user = net,
      .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS |
                 (net->options.cert ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0),
      .ssl_cert_filepath = net->options.cert,
      .ssl_private_key_filepath = net->options.key,
      .alpn = "http/1.1",
      .pt_serv_buf_size = 256 << 10,
      .max_http_header_data = MAX_HEADER_BYTES,
      .timeout_secs = STALL_SECONDS,
      .timeout_secs_ah_idle = HEADER_SECONDS,
      .keepalive_timeout = HEADER_SECONDS,
      .retry_and_idle_policy = &no_pings,
      .gid = -1,
      .uid = -1,
  };
  net->context = lws_create_context(&info);
  net->vhost = net->context ? lws_create_vhost(net->context, &info) : NULL;
  if (!net->vhost) {
    close(net->listener.fd);
    return fail(error, "libwebsockets did not start%s",
                net->options.cert ? ": OpenSSL may find the key too weak" : "");
  }
  net->timer = timerfd_create(CLOCK_MONOTONIC, TFD_CLOEXEC);
  net->accepting = wait_on(net, net->listener.fd);
  net->signals = wait_on(net, signalfd(-1, &endings, SFD_CLOEXEC));
  return (net->accepting && net->signals && wait_on(net, net->timer) &&
          wait_on(net, fcntl(tasks_fd(net->tasks), F_DUPFD_CLOEXEC, 0))) ||
         fail(error, "cannot wait for events: %s", strerror(errno));
}

/* Waits for the sockets, another thread or `due`, and handles what has happened. */
static void take_events(struct net *net, int64_t due) {
  /* Setting the timer also clears its last expiry. */
  if (due != net->timer_due || due <= clock_now()) {
    net->timer_due = due;
    struct itimerspec when = {.it_value = {due / SECOND, due % SECOND}};
    timerfd_settime(net->timer, TFD_TIMER_ABSTIME, &when, NULL);
  }
  lws_service(net->context, 0);
  tasks_run(net->tasks);
}

static void sweep(struct net *net, int64_t now) {
  lws_rx_flow_control(net->accepting, 1);
  struct connection *connection;
  LIST_FOREACH(connection, &net->connections, link) {
    if (connection->deadline && now > connection->deadline) connection_drop(connection);
    struct session *session = connection->session;
    if (!session) continue;
    if (session->role_is_stale) visitor_check_role(session);
    if (now - session->heard_at > PING_AFTER) session_mark(session, DUE_PING);
  }
}

void loop_run(struct net *net) {
  int64_t next_sweep = 0;
  while (!net->stopping) {
    int64_t now = clock_now();
    if (now >= next_sweep) {
      sweep(net, now);
      next_sweep = now + SWEEP_INTERVAL;
    }
    /* In this order, since each can give the next something to do. */
    int64_t authority = net->authority->service(net->authority);
    int64_t crowd = crowd_service(net->crowd), stream = stream_service(net->stream);
    take_events(net, MAX(1, MIN(MIN(authority, crowd), MIN(stream, next_sweep))));
  }
}

static bool owes_anything(const struct net *net) {
  const struct connection *connection;
  LIST_FOREACH(connection, &net->connections, link) {
    if (connection->session || connection->exchange) return true;
  }
  return false;
}

void loop_close(struct net *net) {
  if (!net->context) return;
  if (net->accepting) lws_rx_flow_control(net->accepting, 0);
  tasks_drain(net->tasks);
  for (int64_t end = clock_now() + FAREWELL_TIME; owes_anything(net) && clock_now() < end;) {
    struct session *session;
    TAILQ_FOREACH(session, &net->crowd->sessions, link) {
      session_close(session, LWS_CLOSE_STATUS_GOINGAWAY, "the server is shutting down");
    }
    take_events(net, end);
  }
  lws_context_destroy(net->context);
  tasks_drain(net->tasks);
}
