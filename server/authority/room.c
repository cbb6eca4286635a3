#include "server/authority/room.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/memory.h"
#include "server/authority/authority.h"

#define REMOVALS_REMEMBERED 32

struct room {
  json_t *sites; /* presence by site number */
  json_t *lead;
  json_t *removed;
};

struct site_key {
  char text[16];
};

static struct site_key key_of(uint32_t site) {
  struct site_key key;
  snprintf(key.text, sizeof key.text, "%" PRIu32, site);
  return key;
}

static uint64_t viewer_of(const json_t *entry) {
  return (uint64_t)json_integer_value(json_object_get(entry, "viewer"));
}

struct room *room_create(void) {
  struct room *room = allocate(1, sizeof *room);
  *room = (struct room){.sites = json_object(), .removed = json_array()};
  return room;
}

void room_destroy(struct room *room) {
  json_decref(room->sites);
  json_decref(room->lead);
  json_decref(room->removed);
  free(room);
}

void room_lead(struct room *room, json_t *lead) {
  json_decref(room->lead);
  room->lead = lead;
}

void room_report(struct room *room, uint32_t site, json_t *presence) {
  struct site_key key = key_of(site);
  if (!json_object_get(room->sites, key.text)) {
    json_object_set_new(room->sites, key.text, json_object());
  }
  json_object_update(json_object_get(room->sites, key.text), presence);
  if (json_equal(json_object_get(presence, "leader_gone"), json_object_get(room->lead, "viewer"))) {
    room_lead(room, NULL);
  }
}

void room_forget(struct room *room, uint32_t site) {
  json_object_del(room->sites, key_of(site).text);
  if (viewer_of(room->lead) >> VIEWER_SITE_SHIFT == site) room_lead(room, NULL);
}

/* A relay's roster lags and a crowd's is cut short, so only the origin's can rule one out. */
static bool may_be_present(const struct room *room, uint64_t viewer) {
  uint32_t number = (uint32_t)(viewer >> VIEWER_SITE_SHIFT);
  const json_t *site = json_object_get(room->sites, key_of(number).text);
  if (number) return site != NULL;
  const json_t *roster = json_object_get(site, "roster");
  for (size_t i = 0; i < json_array_size(roster); i++) {
    if (viewer_of(json_array_get(roster, i)) == viewer) return true;
  }
  return (json_int_t)json_array_size(roster) < json_integer_value(json_object_get(site, "viewers"));
}

bool room_remove(struct room *room, uint64_t viewer, struct error *error) {
  if (!may_be_present(room, viewer)) return fail(error, "viewer %" PRIu64 " is not here", viewer);
  if (json_array_size(room->removed) == REMOVALS_REMEMBERED) json_array_remove(room->removed, 0);
  json_array_append_new(room->removed, json_integer((json_int_t)viewer));
  return true;
}

json_int_t room_viewers(const struct room *room) {
  json_int_t viewers = 0;
  const char *key;
  json_t *site;
  json_object_foreach(room->sites, key, site) {
    viewers += json_integer_value(json_object_get(site, "viewers"));
  }
  return viewers;
}

json_t *room_roster(const struct room *room) {
  json_t *roster = json_array();
  const char *key;
  json_t *site;
  json_object_foreach(room->sites, key, site) {
    json_array_extend(roster, json_object_get(site, "roster"));
  }
  return roster;
}

/* Sites take turns, so that a crowded one does not hide the others. */
static json_t *choose_cursors(const struct room *room) {
  json_t *cursors = json_array();
  for (size_t turn = 0; turn < MAX_CURSORS; turn++) {
    const char *key;
    json_t *site;
    json_object_foreach(room->sites, key, site) {
      json_t *cursor = json_array_get(json_object_get(site, "cursors"), turn);
      if (cursor && json_array_size(cursors) < MAX_CURSORS) json_array_append(cursors, cursor);
    }
  }
  return cursors;
}

json_t *room_state(const struct room *room) {
  return json_pack("{sI so sO* so}", "viewers", room_viewers(room), "cursors", choose_cursors(room),
                   "lead", room->lead, "removed", json_copy(room->removed));
}
