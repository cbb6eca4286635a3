#include "tests/bench/viewer_load.h"

#include <getopt.h>
#include <inttypes.h>
#include <jansson.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <unistd.h>

#include "common/clock.h"
#include "common/memory.h"
#include "common/wire/record.h"

#define SCREEN_WIDTH 1920
#define SCREEN_HEIGHT 1080
#define FRAMES_A_SECOND 60
#define SAMPLE 2
#define MAX_VIEWERS 50000
#define MAX_JOINING 2000 /* at once, which fits the kernel's queue for a listening socket */
#define PATIENCE (60 * SECOND)
#define SETTLING SECOND
#define GRACE (SECOND / 2) /* for the window's last frames to arrive */
#define LATENCY_BUCKETS 600000
#define BUCKET_MICROSECONDS 100

static const char usage[] =
    "viewer-load --url ws://127.0.0.1:PORT/ws --viewers N --seconds S\n"
    "            [--scatter] [--plain] [--reconnect]\n"
    "Acts as N full-HD viewers of a world that guests may watch and that nobody edits meanwhile.\n"
    "  --scatter    each watches a different place\n"
    "  --plain      none offers to predict\n"
    "  --reconnect  all drop and join again at once, before the timed window\n";

struct viewer {
  struct link link; /* first, so that a link is its viewer */
  bool served;
  uint32_t frames; /* that were due in the window */
  uint64_t generation;
};

static struct {
  struct address address;
  size_t count, sample, served;
  bool scatter, plain, reconnect;
  double seconds;
  json_int_t width, height;
  int epoll;
  struct viewer *viewers;
  struct buffer recordings[SAMPLE];
  uint64_t window_start, window_end; /* as in a frame's `due` */
  uint64_t frames, bytes, messages, latencies[LATENCY_BUCKETS];
} load;

_Noreturn void give_up(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  fputs("viewer-load: ", stderr);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  va_end(arguments);
  _exit(1);
}

/* Multiples of two irrational numbers spread the views evenly, however many there are. */
static int64_t place(size_t index, double step, int64_t world, int64_t screen) {
  if (!load.scatter) return -screen / 2;
  double turns = (double)index * step;
  return (int64_t)((turns - (double)(int64_t)turns) * (double)MAX(0, world - screen)) - world / 2;
}

static void on_opened(struct link *link) {
  size_t index = (size_t)((struct viewer *)link - load.viewers);
  link_send(link, "{\"op\":\"hello\"}");
  link_send(link,
            "{\"op\":\"view\",\"x\":%" PRId64 ",\"y\":%" PRId64
            ",\"width\":%d,\"height\":%d,\"predict\":%s,\"overview\":true}",
            place(index, 0.7548776662, load.width, SCREEN_WIDTH),
            place(index, 0.5698402910, load.height, SCREEN_HEIGHT), SCREEN_WIDTH, SCREEN_HEIGHT,
            load.plain ? "false" : "true");
}

/* Returns whether the frame was due in the window. */
static bool count_frame(struct viewer *viewer, struct frame_header frame, uint64_t now) {
  bool is_new = !viewer->served || frame.generation != viewer->generation;
  load.served += !viewer->served;
  viewer->served = true;
  viewer->generation = frame.generation;
  if (frame.due < load.window_start || frame.due >= load.window_end) return false;
  viewer->frames += is_new;
  load.frames += is_new;
  uint64_t latency = MAX(now, frame.due) - frame.due;
  load.latencies[MIN(latency / BUCKET_MICROSECONDS, LATENCY_BUCKETS - 1)] += is_new;
  return true;
}

static void on_message(struct link *link, bool binary, const uint8_t *bytes, size_t size) {
  struct viewer *viewer = (struct viewer *)link;
  if (!binary) {
    if (memmem(bytes, size, "\"error\"", 7)) give_up("the server said %.*s", (int)size, bytes);
    return;
  }
  size_t index = (size_t)(viewer - load.viewers);
  if (index < load.sample) {
    append_number(&load.recordings[index], size, 4);
    buffer_append(&load.recordings[index], bytes, size);
  }
  uint64_t now = (uint64_t)clock_wall() / 1000;
  bool counts = false;
  struct record record;
  for (const uint8_t *next = bytes; record_read(&next, bytes + size, &record);) {
    if (record.type == RECORD_FRAME) counts = count_frame(viewer, record_frame(&record), now);
    if (record.type == RECORD_ASK)
      link_send(link, "{\"op\":\"ack\",\"number\":%" PRIu64 "}", get_number(record.body, 4));
    if (counts) load.bytes += RECORD_HEADER_BYTES + record.size;
  }
  load.messages += counts;
}

static void pump(void) {
  static const struct link_events handlers = {on_opened, on_message};
  struct epoll_event events[256];
  int count = epoll_wait(load.epoll, events, COUNT_OF(events), 0);
  for (int i = 0; i < count; i++)
    link_serve(events[i].data.ptr, &load.address, load.epoll, &handlers);
  /* Waiting in epoll would make each of the server's sends pay to wake this process. */
  if (count < (int)COUNT_OF(events)) usleep(500);
}

static void pump_for(int64_t duration) {
  for (int64_t end = clock_now() + duration; clock_now() < end;) pump();
}

/* Returns the seconds until every viewer had a picture. */
static double join_all(void) {
  for (size_t i = 0; i < load.count; i++) link_close(&load.viewers[i].link);
  memset(load.viewers, 0, load.count * sizeof *load.viewers);
  for (size_t i = 0; i < load.sample; i++) load.recordings[i].size = 0;
  load.served = 0;
  int64_t start = clock_now();
  for (size_t opened = 0; load.served < load.count; pump()) {
    while (opened < MIN(load.count, load.served + MAX_JOINING))
      link_open(&load.viewers[opened++].link, &load.address, load.epoll);
    if (clock_now() - start > PATIENCE)
      give_up("only %zu of %zu viewers got a picture", load.served, load.count);
  }
  return (double)(clock_now() - start) / SECOND;
}

static int compare_frames(const void *a, const void *b) {
  uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
  return (left > right) - (left < right);
}

/* The mean over the worst hundredth of the viewers. */
static double worst_share(void) {
  uint32_t *frames = allocate(load.count, sizeof *frames);
  for (size_t i = 0; i < load.count; i++) frames[i] = load.viewers[i].frames;
  qsort(frames, load.count, sizeof *frames, compare_frames);
  size_t worst = (load.count + 99) / 100;
  double sum = 0;
  for (size_t i = 0; i < worst; i++) sum += frames[i];
  free(frames);
  return MIN(1, sum / (double)worst / (FRAMES_A_SECOND * load.seconds));
}

static double latency_p99(void) {
  size_t bucket = 0;
  for (uint64_t seen = 0; seen * 100 < load.frames * 99;) seen += load.latencies[bucket++];
  return (double)bucket * BUCKET_MICROSECONDS / 1000;
}

static unsigned check_sample(void) {
  for (size_t i = load.sample; i < load.count; i++) link_close(&load.viewers[i].link);
  struct buffer file = address_get(&load.address, "api/pattern");
  struct pattern world;
  struct error error;
  if (!pattern_read(file.data, file.size, 0, &world, &error)) give_up("%s", error.message);
  buffer_free(&file);
  int64_t start = clock_now();
  for (size_t i = 0; i < load.sample; i++) {
    for (; load.viewers[i].generation < world.generation; pump())
      if (clock_now() - start > PATIENCE) give_up("the frames stopped");
    link_close(&load.viewers[i].link);
  }
  unsigned mismatches = count_mismatches(load.recordings, load.sample, &world);
  pattern_free(&world);
  return mismatches;
}

static double parse_number(const char *name, double low, double high) {
  char *end;
  double value = strtod(optarg, &end);
  if (*end || !(value >= low && value <= high))
    give_up("%s must be from %g to %g", name, low, high);
  return value;
}

static void parse_options(int argc, char **argv) {
  static const struct option options[] = {{"url", required_argument, NULL, 'u'},
                                          {"viewers", required_argument, NULL, 'v'},
                                          {"seconds", required_argument, NULL, 's'},
                                          {"scatter", no_argument, NULL, 'c'},
                                          {"plain", no_argument, NULL, 'p'},
                                          {"reconnect", no_argument, NULL, 'r'},
                                          {0}};
  for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
    if (option == 'u') load.address = address_parse(optarg);
    if (option == 'v') load.count = (size_t)parse_number("--viewers", 1, MAX_VIEWERS);
    if (option == 's') load.seconds = parse_number("--seconds", 0.1, 600);
    load.scatter |= option == 'c';
    load.plain |= option == 'p';
    load.reconnect |= option == 'r';
    if (option == '?') give_up("usage:\n%s", usage);
  }
  if (optind < argc || !load.address.resolved || !load.count || load.seconds == 0)
    give_up("usage:\n%s", usage);
}

static void prepare(void) {
  signal(SIGPIPE, SIG_IGN);
  struct rlimit files;
  getrlimit(RLIMIT_NOFILE, &files);
  files.rlim_cur = files.rlim_max;
  setrlimit(RLIMIT_NOFILE, &files);
  struct buffer text = address_get(&load.address, "api/world");
  json_t *world = json_loadb((const char *)text.data, text.size, 0, NULL);
  if (json_unpack(world, "{sI sI}", "width", &load.width, "height", &load.height))
    give_up("%s is not a glidercast server", load.address.host);
  json_decref(world);
  buffer_free(&text);
  load.epoll = epoll_create1(0);
  load.viewers = allocate(load.count, sizeof *load.viewers);
  load.sample = MIN(SAMPLE, load.count);
}

int main(int argc, char **argv) {
  parse_options(argc, argv);
  prepare();
  double join_seconds = join_all();
  if (load.reconnect) join_seconds = join_all();
  pump_for(SETTLING);

  int64_t window = (int64_t)(load.seconds * SECOND);
  load.window_start = (uint64_t)clock_wall() / 1000;
  load.window_end = load.window_start + (uint64_t)window / 1000;
  pump_for(window + GRACE);
  load.window_end = 0;

  double frames = (double)MAX(load.frames, 1);
  unsigned mismatches = check_sample();
  printf(
      "{\"viewers\":%zu,\"frames_received_share\":%.4f,\"latency_ms_p99\":%.1f,"
      "\"bytes_per_frame\":%.1f,\"frames_per_message\":%.2f,\"join_seconds\":%.2f,"
      "\"mismatches\":%u}\n",
      load.count, worst_share(), latency_p99(), (double)load.bytes / frames,
      frames / (double)MAX(load.messages, 1), join_seconds, mismatches);
  return mismatches > 0;
}
