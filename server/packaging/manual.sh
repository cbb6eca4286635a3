#!/bin/sh
# Prints the man page of the program given, as installed under the prefix given.
# Its options are those of --help, so the two cannot drift apart.
set -eu
help=$("$1" --help)
printf '%s\n' "$help" | sed -n -E '
  s/-/\\-/g
  s/^For (.*):$/.SS For \1/p
  s/^  (\\-\\-[a-z\\-]+) ([^ ]*) +(.*)/.TP\n.BI \1 " \2"\n\3/p' |
  sed -e '/^\.SH OPTIONS$/r /dev/stdin' -e "s|@PREFIX@|$2|; s|@VERSION@|$("$1" --version)|" \
    "$(dirname "$0")/glidercast.1"
