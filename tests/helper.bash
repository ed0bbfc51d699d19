# Shared by every Bats suite: `load helper`. Each test runs in its own empty folder, with the
# binary in $GROUPX_BUILD (default: build/) first on the PATH.
bats_require_minimum_version 1.5.0

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
PATH=${GROUPX_BUILD:-$ROOT/build}:$PATH

setup() {
    set -o pipefail
    mkdir "$BATS_TEST_TMPDIR/work"
    cd "$BATS_TEST_TMPDIR/work" || return
}

# prints COMMAND... <<< EXPECTED: it succeeds with exactly that output and a silent standard error.
prints() {
    "$@" </dev/null >"$BATS_TEST_TMPDIR/out" 2>"$BATS_TEST_TMPDIR/err" || {
        cat "$BATS_TEST_TMPDIR/err"
        return 1
    }
    diff -u - "$BATS_TEST_TMPDIR/out" && diff -u /dev/null "$BATS_TEST_TMPDIR/err"
}

# fails STATUS REGEX COMMAND...: it exits with that status, and standard error matches.
fails() {
    local wanted=$1 pattern=$2 got=0 message
    shift 2
    message=$("$@" 2>&1 >/dev/null) || got=$?
    [[ $got == "$wanted" && $message =~ $pattern ]] || {
        echo "wanted status $wanted and /$pattern/, got $got: $message"
        return 1
    }
}

# within MIB COMMAND...: runs it under --memory's promise. A sanitizer's own memory is far above any
# limit, so there ($GROUPX_SANITIZED) only the command's success counts.
within() {
    local limit=$(($1 * 1024)) peak
    shift
    /usr/bin/time -f %M -o "$BATS_TEST_TMPDIR/peak" "$@" || return
    peak=$(tail -n 1 "$BATS_TEST_TMPDIR/peak")
    [[ -n ${GROUPX_SANITIZED:-} ]] || ((peak <= limit)) || {
        echo "peak memory was $peak KiB, over $limit" >&2
        return 1
    }
}

# For a test whose point is the size of its input, and whose paths a smaller test also takes.
too_large_for_tsan() {
    [[ ${GROUPX_SANITIZED:-} != thread ]] || skip 'too large for ThreadSanitizer'
}
