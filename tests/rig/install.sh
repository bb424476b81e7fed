#!/bin/sh
# Installs pinned copies of the harnesses into one folder; does nothing for those already there.
set -eu

target=${1:?usage: install.sh TARGET [claude|codex|gemini|opencode|opencode2|copilot|cline ...]}
shift
[ $# -gt 0 ] || set -- claude codex gemini opencode opencode2 copilot cline
mkdir -p "$target"
target=$(cd "$target" && pwd)

package() {
    case $1 in
        claude) echo @anthropic-ai/claude-code@2.1.358 ;;
        codex) echo @openai/codex@0.177.3 ;;
        gemini) echo @google/gemini-cli@0.72.0 ;;
        opencode) echo opencode-ai@1.19.5 ;;
        opencode2) echo @opencode/cli@2.2.5 ;;
        copilot) echo @github/copilot@1.0.102 ;;
        cline) echo cline@3.0.76 ;;
        *) echo "unknown harness: $1" >&2; return 2 ;;
    esac
}

PATH="$target/node/bin:$PATH:/usr/sbin:/sbin"
if ! command -v ip >/dev/null || ! command -v tmux >/dev/null; then
    [ "$(id -u)" = 0 ] || { echo "Install iproute2 and tmux: the rig needs them." >&2; exit 1; }
    apt-get update -qq
    apt-get install -qq -y --no-install-recommends iproute2 tmux
fi
if [ ! -x "$target/node/bin/node" ]; then
    micromamba create -q -y -p "$target/node" -c conda-forge nodejs=22 ripgrep
fi

for name in "$@"; do
    spec=$(package "$name")
    modules=$target/$name/node_modules
    if [ -x "$modules/.bin/$name" ] &&
        grep -qs "\"version\": \"${spec##*@}\"" "$modules/${spec%@*}/package.json"; then
        continue
    fi
    npm install --no-audit --no-fund --save-exact --prefix "$target/$name" "$spec"
    # Two of Cline's packages claim this name, and npm then links neither.
    [ "$name" != cline ] || ln -sf ../cline/bin/cline "$modules/.bin/cline"
done
