#!/bin/sh
# Installs whatever `make run`, `make test` or `make lint` needs and this machine lacks.
set -eu
cd "$(dirname "$0")/../.."

run='gcc libc6-dev pkg-config libwebsockets-dev libegl-dev libgles-dev zlib1g-dev libjansson-dev
  libzstd-dev libssl-dev libqrencode-dev libnats-dev libegl-mesa0 libgl1-mesa-dri'
node='nodejs npm'
case $1 in
  run) packages=$run ;;
  test) packages="$run $node libcmocka-dev golly chromium firefox-esr xvfb xauth fonts-dejavu-core
    nginx-light nats-server curl openssl dpkg-dev zbar-tools groff-base" ;;
  deb) packages="$run dpkg-dev" ;;
  fuzz) packages="$run clang libclang-rt-dev" ;;
  lint) packages="$run $node libcmocka-dev clang-format clang-tidy glslang-tools shellcheck" ;;
esac

# Programs count however they were installed; the rest is looked up by package.
is_present() {
  case $1 in
    nodejs) command -v node ;;
    nginx-light) PATH=$PATH:/usr/sbin command -v nginx ;;
    firefox-esr) command -v firefox-esr || command -v firefox ;;
    gcc | npm | pkg-config | chromium | nats-server | clang | clang-format | clang-tidy | shellcheck)
      command -v "$1" ;;
    *) dpkg-query -W -f '${db:Status-Status}\n' "$1" | grep -qx installed ;;
  esac >/dev/null 2>&1
}

as_root() {
  if [ "$(id -u)" = 0 ]; then "$@"; else sudo "$@"; fi
}

if command -v apt-get >/dev/null; then
  missing=
  for package in $packages; do
    is_present "$package" || missing="$missing $package"
  done
  if [ -n "$missing" ]; then
    echo "Installing missing packages:$missing"
    # Ubuntu has these two browsers under other names.
    if grep -qs '^ID.*=.*ubuntu' /etc/os-release; then
      missing=$(echo "$missing" | sed 's/chromium/&-browser/; s/firefox-esr/firefox/')
    fi
    as_root apt-get update -qq
    # shellcheck disable=SC2086 # A list of words.
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
  fi
else
  # shellcheck disable=SC2086 # A list of words.
  echo "This is not Debian or Ubuntu, so nothing is installed. You need the equivalents of:" $packages
fi

case $1 in
  test | lint)
    if ! cmp -s tests/package-lock.json tests/node_modules/.installed-lock; then
      npm ci --prefix tests --no-audit --no-fund
      cp tests/package-lock.json tests/node_modules/.installed-lock
    fi
    ;;
esac
