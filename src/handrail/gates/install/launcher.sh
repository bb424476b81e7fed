#!/bin/sh
# Written by `handrail init` or `handrail hooks install`. Without this file, no gate runs here.
# usage: git-hook STAGE [--after HOOK | --after-sh SCRIPT] [ARGUMENT...]
installed=@HANDRAIL@

stage=$1
shift
updates=
[ "$stage" != pre-push ] || [ -t 0 ] || updates=$(cat)

feed() {
    if [ -n "$updates" ]; then printf '%s\n' "$updates" | "$@"; else "$@"; fi
}

# The hook that called goes first, so that the gates judge whatever it stages.
chained() {
    feed env HANDRAIL_CHAINED=1 "HANDRAIL_GATES_FOLLOW=$stage $(pwd -P)" "$@"
}
case ${1-} in
    --after) shift; chained "$@" || exit; shift ;;
    --after-sh) shift; chained sh -e "$@" || exit; shift ;;
esac

for handrail in "$(command -v handrail)" "$installed"; do
    if [ -x "$handrail" ]; then
        feed "$handrail" git-hook "$stage" "$@" && exit
        status=$?
        # A broken install counts as a missing one.
        "$handrail" --version >/dev/null 2>&1 && exit "$status"
    fi
done

# Prints how a key's value starts, from the file that has the last word on it.
setting() {
    for file in handrail.local.toml handrail.toml; do
        [ -f "$file" ] || continue
        text=$(LC_ALL=C sed 's/#.*//' "$file" | LC_ALL=C tr -d ' \t\r\n"'"'")
        case $text in *"$1="*) printf '%s' "${text#*"$1="}"; return ;; esac
    done
}

case $stage:$(setting "$(echo "$stage" | tr - _)") in
    commit-msg: | commit-msg:\[\]*) case $(setting evidence) in block*) ;; *) exit 0 ;; esac ;;
    pre-commit: | pre-push: | pre-commit:\[\]* | pre-push:\[\]*) exit 0 ;;
esac
echo "Handrail is missing or broken, so the $stage gates in handrail.toml cannot run." >&2
echo "Install Handrail and put it on PATH, or turn them off here: rm '$0'" >&2
exit 1
