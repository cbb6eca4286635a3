#!/bin/sh
# Prints the C source of the table in common/assets.h, for the files given as arguments.
set -eu
echo '#include "common/assets.h"'
number=0
for path; do
  number=$((number + 1))
  printf '__asm__(".pushsection .rodata; asset_%s: .incbin \\"%s\\"; .byte 0; .popsection");\n' "$number" "$path"
  printf 'extern const char asset_%s[] __attribute__((visibility("hidden")));\n' "$number"
done
echo 'const struct asset assets[] = {'
number=0
for path; do
  number=$((number + 1))
  printf '  {"%s", asset_%s, %s},\n' "$path" "$number" "$(wc -c <"$path")"
done
echo '  {0}};'
