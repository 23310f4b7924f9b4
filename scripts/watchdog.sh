#!/bin/sh
# heeler for cron, or for a terminal.
#
#   watchdog.sh [--once]   one check; exits 1 if a session needs attention
#   watchdog.sh --loop     checks until the session is over; exits 0 if it ended well
#
#   SESSION_LOG       a session's log or id (default: every session of the last day)
#   CHECK_INTERVAL    seconds between the checks of --loop (30)
#   STALL_THRESHOLD   seconds of waiting on the model (120)
#   REPEAT_THRESHOLD  identical calls in a row (5)
set -u
fail() { echo "watchdog.sh: $*" >&2; exit 2; }

case ${1:---once} in
    --once) loop= ;;
    --loop) loop=yes ;;
    -h | --help) sed -n '2,10s/^# \{0,1\}//p' "$0"; exit ;;
    *) fail "unknown option $1: give --once or --loop" ;;
esac
interval=${CHECK_INTERVAL:-30}
case $interval in '' | . | *[!0-9.]* | *.*.*) fail "CHECK_INTERVAL must be a number of seconds, not $interval" ;; esac

# cron's PATH is bare, so look in the places where heeler gets installed.
PATH=${PATH:-/usr/bin:/bin}
here=$(dirname "$0")
for heeler in "$here/heeler" "$(command -v heeler)" "${HEELER_HOME:-${HOME:-}/.heeler}/bin/heeler" \
    "${HOME:-}/.local/bin/heeler" "$here/../.venv/bin/heeler" ''; do
    [ -f "$heeler" ] && [ -x "$heeler" ] && break
done
[ -n "$heeler" ] || fail "found no heeler: run install.sh, or put it on PATH"

# A threshold is passed on only if it was set: one that is set alerts at once, and overrides config.toml.
check() {
    "$heeler" check ${STALL_THRESHOLD:+--stall-threshold "$STALL_THRESHOLD"} \
        ${REPEAT_THRESHOLD:+--repeat-threshold "$REPEAT_THRESHOLD"} "$@" ${SESSION_LOG:+-- "$SESSION_LOG"}
}

[ -n "$loop" ] || { check; exit; }

# The agent may start after us.
case ${SESSION_LOG:-} in */*) until [ -e "$SESSION_LOG" ]; do echo "Waiting for $SESSION_LOG" >&2; sleep "$interval"; done ;; esac

while :; do
    check
    [ $? -le 1 ] || exit 2
    rows=$(check --json 2>/dev/null)
    code=$?
    # Over: every session has ended or is COMPLETE. Quotes inside JSON strings are escaped, so these cannot be forged.
    if [ -n "$rows" ] && ! printf '%s\n' "$rows" | grep -qv -e '"ended": true' -e '"status": "COMPLETE"'; then exit $code; fi
    sleep "$interval"
done
