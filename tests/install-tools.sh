#!/bin/sh
# Installs the programs that the tests marked `tools` need into TARGET/bin, at pinned versions.
# Needs npm and micromamba, and apt-get where no Chromium is on PATH.
set -eu

HUSKY=9.1.7
LEFTHOOK=2.3.3
ACTIONLINT=1.7.12

[ $# -eq 1 ] || { echo "usage: $0 TARGET" >&2; exit 2; }
mkdir -p "$1/bin"
target=$(cd "$1" && pwd)

need() {
    command -v "$1" >/dev/null || { echo "$0: $1 is needed to install $2." >&2; exit 1; }
}

# Each version has a folder of its own, so that a new pin is noticed.
node_tools=$target/husky-$HUSKY-lefthook-$LEFTHOOK
if [ ! -e "$node_tools/complete" ]; then
    need npm "husky and lefthook"
    # lefthook's install script would put hooks into whatever repository is around it.
    npm install --silent --prefix "$node_tools" --ignore-scripts --no-audit --no-fund \
        "husky@$HUSKY" "lefthook@$LEFTHOOK"
    touch "$node_tools/complete"
fi
ln -sf "$node_tools/node_modules/.bin/husky" "$node_tools/node_modules/.bin/lefthook" "$target/bin"

actionlint=$target/actionlint-$ACTIONLINT
if [ ! -x "$actionlint/bin/actionlint" ]; then
    need micromamba actionlint
    micromamba create --quiet --yes --prefix "$actionlint" --channel conda-forge \
        "actionlint=$ACTIONLINT"
fi
ln -sf "$actionlint/bin/actionlint" "$target/bin"

if ! command -v chromium >/dev/null; then
    need apt-get Chromium
    [ "$(id -u)" -eq 0 ] && as_root=env || as_root=sudo
    $as_root apt-get update -qq
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends chromium >/dev/null
fi
