# Sourced by scripts/test: builds .venv, and installs the pinned clients under .cache.
# Each part is built again only when the file that describes it changes.

is_current() { [ -f "$2" ] && cmp -s "$1" "$2"; }

if ! is_current pyproject.toml .venv/built-from; then
    python=$(./install.sh --find-python)
    [ -x .venv/bin/python ] || "$python" -m venv .venv
    .venv/bin/python -m pip install --quiet --editable '.[dev,server]'
    # The tests have no network, and some install heeler as a user does.
    .venv/bin/python -m pip wheel --quiet --wheel-dir .cache/wheels '.[server]' hatchling
    rm .cache/wheels/heeler-*
    cp pyproject.toml .venv/built-from
fi

TEST_CLIENTS=$PWD/.cache/clients
TEST_WHEELS=$PWD/.cache/wheels
export TEST_CLIENTS TEST_WHEELS
if command -v npm >/dev/null && ! is_current tests/real/package.json "$TEST_CLIENTS/built-from"; then
    mkdir -p "$TEST_CLIENTS"
    cp tests/real/package.json "$TEST_CLIENTS/package.json"
    # No install scripts: the tests run each client from the files that its package ships.
    (cd "$TEST_CLIENTS" && npm install --ignore-scripts --no-audit --no-fund --loglevel=error)
    cp tests/real/package.json "$TEST_CLIENTS/built-from"
fi

if [ "${CI:-}" = true ] && ! { command -v tmux && command -v chromium && command -v shellcheck; } >/dev/null; then
    apt-get update -qq && apt-get install -y -qq tmux chromium shellcheck >/dev/null
fi
