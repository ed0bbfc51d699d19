# The scripts that judge the other tests must be able to fail.
load helper

# program NAME BODY: a stand-in for a cmocka program.
program() {
    printf '#!/bin/sh\n%s\n' "$2" >"$1"
    chmod +x "$1"
}

@test "the runner counts failures, crashes and empty suites" {
    program mixed 'echo "ok 1"; echo "not ok 2 - sums"; exit 1'
    program crashes 'echo "ok 1"; exit 99'
    program empty true
    run -1 "$ROOT/scripts/run-tests" ./mixed ./crashes ./empty
    [[ ${lines[-1]} == '2 passed, 3 failed' && $output == *'not ok 2 - sums'* ]]
}

@test "an example passes only with its exact output" {
    cat >page.md <<'PAGE'
```console
$ cat > in.txt <<'EOF'
one
EOF
$ cat in.txt |
    tr o O; false
One
$ echo $? >&2
1
```
PAGE
    prints "$ROOT/tests/examples" page.md </dev/null
    sed -i s/One/Two/ page.md
    run -1 "$ROOT/tests/examples" page.md
    [[ $output == *$'-Two\n+One'* ]]
}

@test "an example in a man page is read as it is shown" {
    printf '%s\n' .EX '$ echo \(aqa\-b\en\(aq' 'a\-b' .EE >page.1
    run -1 "$ROOT/tests/examples" page.1
    [[ $output == *$'-a-b\n+a-b\\n'* ]]
}
