#!/bin/sh
# Pages on-call through sendmail or mail. An alert command: the message is on stdin, the facts in HEELER_*.
#
#   [[alert]]
#   command = ["~/.heeler/bin/mail-oncall", "oncall@example.com"]
set -eu
PATH=${PATH:-/usr/bin:/bin}:/usr/sbin

[ $# -gt 0 ] || { echo "usage: mail-oncall ADDRESS..." >&2; exit 2; }
for address do
    case $address in '' | -* | *[!A-Za-z0-9@._+\'=%-]*) echo "not a mail address: $address" >&2; exit 2 ;; esac
done

# Printable ASCII alone, so that no text of an agent's can add a header.
subject=$(printf %s "${HEELER_TITLE:-heeler}" | LC_ALL=C tr -c ' -~' '?' | cut -c 1-200)

if command -v mail >/dev/null; then
    # Some mail programs run a line that begins with a tilde.
    sed 's/^~/ ~/' | mail -s "$subject" "$@"
elif command -v sendmail >/dev/null; then
    {
        printf 'To: %s\nSubject: %s\n' "$(echo "$*" | sed 's/ /, /g')" "$subject"
        printf 'MIME-Version: 1.0\nContent-Type: text/plain; charset=utf-8\nContent-Transfer-Encoding: 8bit\n\n'
        cat
    } | sendmail -i "$@"
else
    echo "found neither mail nor sendmail: install one, or use a mailtos:// url" >&2
    exit 1
fi
