#include "common/log.h"

#include <stdarg.h>
#include <stdio.h>

void log_line(const char *format, ...) {
  char line[1024];
  va_list arguments;
  va_start(arguments, format);
  vsnprintf(line, sizeof line, format, arguments);
  va_end(arguments);
  for (unsigned char *at = (unsigned char *)line; *at; at++) {
    if (at[0] == 0xc2 && at[1] >= 0x80 && at[1] < 0xa0) at[0] = at[1] = '?'; /* C1 controls */
    if (*at < ' ' || *at == 0x7f) *at = '?';
  }
  fprintf(stderr, "glidercast: %s\n", line);
}
