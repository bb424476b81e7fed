#!/bin/sh
# Installs the programs that the tests marked `tools` need into TARGET/bin, at pinned versions.
# Needs npm, micromamba, cargo and Java, and apt-get where Chromium or Maven's plugins are missing.
set -eu

HUSKY=9.1.7
LEFTHOOK=2.3.3
PRETTIER=3.10.3
LINT_STAGED=16.1.6
PRE_COMMIT=4.7.0
PREK=0.6.2
PYTEST=8.4.2
FLIT_CORE=3.12.0
UV=0.13.15
ACTIONLINT=1.7.12
JEST=29.7.0
VITEST=3.2.7
MOCHA=11.8.0
GO=1.26.3
JUST=1.48.1
MISE=2026.4.3
TOX=4.71.1
NOX=2026.12.24
GRADLE=9.3.1
NEW_GIT=2.56.0
OLDEST_GIT=2.31.0
OLDEST_SQLITE=3.25.3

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

formatters=$target/prettier-$PRETTIER-lint-staged-$LINT_STAGED
if [ ! -e "$formatters/complete" ]; then
    npm install --silent --prefix "$formatters" --ignore-scripts --no-audit --no-fund \
        "prettier@$PRETTIER" "lint-staged@$LINT_STAGED"
    touch "$formatters/complete"
fi
ln -sf "$formatters/node_modules/.bin/prettier" "$formatters/node_modules/.bin/lint-staged" \
    "$target/bin"

managers=$target/pre-commit-$PRE_COMMIT-prek-$PREK
if [ ! -x "$managers/bin/prek" ]; then
    python3 -m venv "$managers"
    "$managers/bin/pip" install --quiet --disable-pip-version-check \
        "pre-commit==$PRE_COMMIT" "prek==$PREK"
fi
ln -sf "$managers/bin/pre-commit" "$managers/bin/prek" "$target/bin"

# The journeys install their projects' dependencies from these, many times and with no network.
packages=$target/packages-$HUSKY-$PRETTIER-$LINT_STAGED-$PYTEST-$FLIT_CORE-$UV
if [ ! -e "$packages/complete" ]; then
    npm install --silent --prefix "$packages" --cache "$packages/npm" --ignore-scripts --no-audit \
        --no-fund --save-dev "husky@$HUSKY" "prettier@$PRETTIER" "lint-staged@$LINT_STAGED"
    # Where a lock file gives no addresses, `npm ci` asks for more than `npm install` did.
    npm ci --silent --prefix "$packages" --cache "$packages/npm" --ignore-scripts --no-audit --no-fund
    "$managers/bin/pip" download --quiet --disable-pip-version-check --dest "$packages/wheels" \
        "pytest==$PYTEST" "flit_core==$FLIT_CORE"
    "$managers/bin/pip" install --quiet --disable-pip-version-check --target "$packages/uv" "uv==$UV"
    touch "$packages/complete"
fi
ln -sfn "$packages" "$target/packages"

actionlint=$target/actionlint-$ACTIONLINT
if [ ! -x "$actionlint/bin/actionlint" ]; then
    need micromamba actionlint
    micromamba create --quiet --yes --prefix "$actionlint" --channel conda-forge \
        "actionlint=$ACTIONLINT"
fi
ln -sf "$actionlint/bin/actionlint" "$target/bin"

node_runners=$target/jest-$JEST-vitest-$VITEST-mocha-$MOCHA
if [ ! -e "$node_runners/complete" ]; then
    npm install --silent --prefix "$node_runners" --ignore-scripts --no-audit --no-fund \
        "jest@$JEST" "vitest@$VITEST" "mocha@$MOCHA"
    touch "$node_runners/complete"
fi
ln -sfn "$node_runners/node_modules" "$target/node-runners"

runners=$target/go-$GO-just-$JUST-mise-$MISE
if [ ! -x "$runners/bin/go" ]; then
    micromamba create --quiet --yes --prefix "$runners" --channel conda-forge \
        "go-nocgo=$GO" "just=$JUST" "mise=$MISE"
fi
ln -sf "$runners/bin/go" "$runners/bin/just" "$runners/bin/mise" "$target/bin"

gradle=$target/gradle-$GRADLE
if [ ! -x "$gradle/bin/gradle" ]; then
    micromamba create --quiet --yes --prefix "$gradle" --channel conda-forge --no-deps \
        "gradle=$GRADLE"
fi
ln -sf "$gradle/bin/gradle" "$target/bin"

sessions=$target/tox-$TOX-nox-$NOX
if [ ! -x "$sessions/bin/nox" ]; then
    python3 -m venv "$sessions"
    "$sessions/bin/pip" install --quiet --disable-pip-version-check "tox==$TOX" "nox==$NOX"
fi
ln -sf "$sessions/bin/tox" "$sessions/bin/nox" "$target/bin"

for pin in "new-git git=$NEW_GIT" "oldest-git git=$OLDEST_GIT" "oldest-sqlite sqlite=$OLDEST_SQLITE"; do
    folder=$target/$(echo "${pin#* }" | tr = -)
    if [ ! -d "$folder/bin" ]; then
        micromamba create --quiet --yes --prefix "$folder" --channel conda-forge "${pin#* }"
    fi
    ln -sfn "$folder" "$target/${pin% *}"
done

# Debian's own Maven repository stands in for Maven Central.
missing=
command -v chromium >/dev/null || missing=chromium
for package in maven junit4 libsurefire-java libmaven-compiler-plugin-java \
    libmaven-resources-plugin-java; do
    dpkg -s "$package" >/dev/null 2>&1 || missing="$missing $package"
done
if [ -n "$missing" ]; then
    need apt-get "$missing"
    [ "$(id -u)" -eq 0 ] && as_root=env || as_root=sudo
    $as_root apt-get update -qq
    # shellcheck disable=SC2086
    $as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -qq --no-install-recommends $missing >/dev/null
fi
