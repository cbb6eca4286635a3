#include "common/metric.h"

#include <string.h>

void metric(struct buffer *out, const char *name, const char *help, double value) {
  const char *suffix = strrchr(name, '_');
  const char *type = suffix && strcmp(suffix, "_total") == 0 ? "counter" : "gauge";
  buffer_printf(out, "# HELP glidercast_%s %s\n# TYPE glidercast_%s %s\nglidercast_%s %.15g\n",
                name, help, name, type, name, value);
}
