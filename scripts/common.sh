# shellcheck shell=bash
# Sourced by the other scripts: moves to the top of the repository and installs what they need.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
PATH=$PWD/target/tools/bin:$PATH:$HOME/.cargo/bin:/usr/sbin:/sbin

as_root() {
    if ((EUID == 0)); then "$@"; else sudo env "PATH=$PATH" "$@"; fi
}

# need ITEM:PACKAGE...: installs the Debian package of each command, or absolute path, that is missing.
need() {
    local item missing=()
    for item; do
        [[ -e ${item%%:*} && $item == /* ]] || command -v "${item%%:*}" >/dev/null || missing+=("${item#*:}")
    done
    ((${#missing[@]})) || return 0
    if ! command -v apt-get >/dev/null; then
        echo "Install what Debian calls ${missing[*]}, and run this again." >&2
        exit 1
    fi
    echo "Installing ${missing[*]}" >&2
    as_root apt-get update -qq
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

need_rust() {
    need cc:build-essential
    command -v cargo >/dev/null && return
    need curl:curl /etc/ssl/certs/ca-certificates.crt:ca-certificates
    curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- -y --no-modify-path
}

# need_crate NAME VERSION: a tool for these scripts alone.
need_crate() {
    command -v "$1" >/dev/null || cargo install --locked --root target/tools --version "$2" "$1"
}

# Sets $utf8fs.
build_release() {
    need_rust
    need fusermount3:fuse3
    cargo build --release --locked
    # shellcheck disable=SC2034
    utf8fs=$PWD/target/release/utf8fs
}
