#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "common/rule/notation.h"

bool scan_word(const char **at, const char *word) {
  if (strncasecmp(*at, word, strlen(word)) != 0) return false;
  *at += strlen(word);
  return true;
}

bool scan_number(const char **at, uint32_t *number) {
  if (!isdigit((unsigned char)**at)) return false;
  char *end;
  unsigned long long value = strtoull(*at, &end, 10);
  *number = (uint32_t)MIN(value, 1000000000);
  *at = end;
  return true;
}
