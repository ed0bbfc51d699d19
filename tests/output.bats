#!/usr/bin/env bats
# Where the result goes: -o appears whole or not at all.
load helper

good() {
    printf 'v\n1\n2\n' >in.csv
}

many() {
    { echo k && seq 100000; } >many.csv
}

@test "-o writes a new file by the umask, and - is standard output" {
    good
    umask 027
    prints groupx -o out.csv in.csv </dev/null
    [ "$(cat out.csv)" = $'count()\n2' ]
    [ "$(stat -c %a out.csv)" = 640 ]
    prints groupx -o - in.csv <out.csv
    prints ls -A <<<$'in.csv\nout.csv'
}

@test "an older file survives a failure, and keeps its permissions when replaced" {
    good
    echo older >out.csv
    chmod 604 out.csv
    fails 1 'not a number' groupx -a 'sum(v)' -o out.csv <<<$'v\nx'
    [ "$(cat out.csv)" = older ]
    groupx -o out.csv in.csv
    [ "$(cat out.csv)" = $'count()\n2' ]
    [ "$(stat -c %a out.csv)" = 604 ]
    prints ls -A <<<$'in.csv\nout.csv'
}

@test "the output may be an input" {
    good
    groupx -a 'sum(v) as v' -o in.csv in.csv
    [ "$(cat in.csv)" = $'v\n3' ]
}

@test "symbolic links are followed, even to a file that does not exist yet" {
    good
    mkdir reports links
    ln -s ../reports/today.csv links/latest
    ln -s links/latest out.csv
    groupx -o out.csv in.csv
    groupx -a 'sum(v)' -o out.csv in.csv
    [ -L out.csv ] && [ -L links/latest ]
    [ "$(cat reports/today.csv)" = $'sum(v)\n3' ]
    ln -s loop loop
    fails 3 'loop: .*symbolic links' groupx -o loop in.csv
}

@test "a pipe, a device and /dev/stdout are written in place" {
    good
    mkfifo pipe
    cat pipe >got &
    groupx -o pipe in.csv
    wait $!
    [ -p pipe ] && [ "$(cat got)" = $'count()\n2' ]
    prints groupx -o /dev/null in.csv </dev/null
    { echo before && groupx -o /dev/stdout in.csv && echo after; } >log
    [ "$(cat log)" = $'before\ncount()\n2\nafter' ]
}

@test "a bad -o is refused before any input is opened" {
    mkdir folder
    fails 3 'nowhere/out.csv: .*No such file' groupx -o nowhere/out.csv absent.csv
    fails 3 'folder: .*Is a directory' groupx -o folder absent.csv
    fails 3 'new/: ' groupx -o new/ absent.csv
    fails 3 'too long' groupx -o "$(printf 'x%.0s' {1..300})" absent.csv
    fails 2 'cannot write .xz' groupx -o out.csv.xz absent.csv
}

@test "a file with the longest name can be written" {
    good
    name=$(printf 'x%.0s' {1..255})
    groupx -o "$name" in.csv
    [ -s "$name" ]
}

@test "a signal leaves no unfinished output" {
    mkfifo pipe
    mkdir out
    for signal in TERM KILL; do
        groupx -o out/result.csv pipe &
        exec 7>pipe # returns once groupx has opened its input, and so its output too
        kill -"$signal" $!
        wait $! || [ "$(kill -l $?)" = "$signal" ]
        exec 7>&-
        [ -z "$(ls -A out)" ]
    done
}

@test "a full disk and a file size limit are errors" {
    many
    fails 3 'standard output: .*No space' bash -c 'groupx many.csv >/dev/full'
    fails 3 'No space' bash -c 'groupx --help >/dev/full'
    fails 3 'out.csv: .*too large' bash -c 'ulimit -f 8; groupx -g k -o out.csv many.csv'
    prints ls -A <<<'many.csv'
}

@test "a closed pipe ends it quietly, even if the parent ignores SIGPIPE" {
    many
    # shellcheck disable=SC2016
    prints bash -c 'trap "" PIPE; groupx -g k many.csv | head -1; echo "${PIPESTATUS[0]}"' <<<$'k,count()\n141'
}

@test "nothing reaches standard output when a late row is bad" {
    many
    echo x >>many.csv
    for format in csv json table markdown; do
        run -1 --separate-stderr groupx -g k -a 'sum(k)' --to "$format" many.csv
        [ -z "$output" ]
    done
}

@test "closed standard descriptors are errors, and no other file takes their place" {
    good
    fails 3 'standard output: .*Bad file' bash -c 'groupx -g v --buffer-rows 1 in.csv >&-'
    fails 3 'Bad file' bash -c 'groupx <&-'
    groupx --stats -o out.csv in.csv <&- >&- 2>&-
    [ "$(cat out.csv)" = $'count()\n2' ]
}
