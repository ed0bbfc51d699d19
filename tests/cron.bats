#!/usr/bin/env bats
# Running unattended: no environment, tight limits, and reports that scripts can read.
load helper

many() {
    { echo k && seq 400000; } >many.csv
}

# figure NAME: from the --stats=json in the file `stats`.
figure() {
    python3 -c 'import json, sys; print(json.load(open("stats"))[sys.argv[1]])' "$1"
}

@test "it needs no environment, and success is silent" {
    printf 'k\né\nb\né\n' >in.csv
    prints env -i "$(command -v groupx)" -g k --buffer-rows 1 in.csv <<<$'k,count()\nb,1\né,2'
}

@test "--fail-empty fails before any output when no row is left" {
    printf 'v\n1\n' >in.csv
    echo older >out.csv
    run -1 groupx --fail-empty -w 'v > 1' in.csv
    [ "$output" = 'groupx: no row is left to work on, and --fail-empty is given' ]
    fails 1 '--fail-empty' groupx --fail-empty -o out.csv <<<'v'
    [ "$(cat out.csv)" = older ]
    prints groupx --fail-empty --having 'count() > 1' in.csv <<<'count()'
}

@test "--quiet drops notes but not errors" {
    printf 'v\n1\nv\nx\n' >in.csv
    fails 0 'header' groupx in.csv
    prints groupx -q in.csv <<<$'count()\n2'
    fails 1 'not a number' groupx --quiet -a 'sum(v)' in.csv
}

@test "--stats=json counts rows, groups, spills and the true peak" {
    many
    /usr/bin/time -f %M -o peak groupx --stats=json -g k -w 'k > 100000' --having 'k > 399990' \
        --buffer-rows 50000 many.csv 2>stats >/dev/null
    [ "$(figure rows) $(figure rows_kept) $(figure groups) $(figure rows_written)" = '400000 300000 300000 10' ]
    [ "$(figure bytes_read)" = "$(wc -c <many.csv)" ]
    (($(figure runs) > 0 && $(figure bytes_spilled) > 0))
    [[ -n ${GROUPX_SANITIZED:-} ]] || (($(figure peak_memory) / 1024 > $(cat peak) * 8 / 10))
}

@test "--stats and --progress write plain lines to a log" {
    many
    groupx --stats --progress many.csv >out 2>log
    [ "$(cat out)" = $'count()\n400000' ]
    grep '^groupx: reading .*100%' log
    grep -E '^rows: +400000$' log
    grep -E '^peak memory: +[0-9.]+ .iB$' log
    run -1 grep -E $'\r|\033' log
}

@test "--temp-dir comes before TMPDIR, and is only needed to spill" {
    many
    TMPDIR=absent prints groupx many.csv <<<$'count()\n400000'
    TMPDIR=absent fails 3 'absent: .*--temp-dir' groupx -g k --buffer-rows 1000 many.csv
    TMPDIR=absent groupx -g k --buffer-rows 1000 -T . -o /dev/null many.csv
}

@test "the default memory is a quarter of an rlimit" {
    [[ -z ${GROUPX_SANITIZED:-} ]] || skip 'a sanitizer needs terabytes of address space'
    many
    for limit in -v -d; do
        (ulimit "$limit" 204800 && groupx --explain many.csv) | grep '^memory: 50.0 MiB'
        [ "$(ulimit "$limit" 204800 && groupx -j 8 -g k many.csv | wc -l)" = 400001 ]
    done
}

@test "threads follow the affinity mask, the memory and the input" {
    many
    processor=$(taskset -cp $$ | sed 's/.*: //; s/[-,].*//')
    taskset -c "$processor" groupx --explain many.csv | grep '^threads: 1 of the 1 '
    groupx --explain -j 64 -m 16M many.csv | grep '^threads: [12] of the 64 '
    head -9 many.csv >few.csv
    groupx --explain -j 8 few.csv | grep '^threads: 1 of the 8 '
}

@test "every writer stays within the least memory" {
    too_large_for_tsan
    many
    for ending in csv.gz json.zst md xlsx parquet; do
        within 16 groupx -m 16M -j 8 -g k -o "out.$ending" many.csv
    done
    within 16 groupx -m 16M -j 8 -g k --chart -o chart many.csv
}

@test "GROUPX_CPU chooses the kernels" {
    GROUPX_CPU=portable groupx --explain <<<k | grep 'portable code'
    GROUPX_CPU=abacus fails 2 'GROUPX_CPU' groupx <<<k
}
