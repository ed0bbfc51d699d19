#!/usr/bin/env bats
# Several inputs in one job.
load helper

# shards COUNT ROWS: s001.csv and so on, whose v counts up from 1 across all of them.
shards() {
    awk -v count="$1" -v rows="$2" 'BEGIN {
        for (s = 1; s <= count; s++) {
            file = sprintf("s%03d.csv", s)
            print (s % 2 ? "k,v" : "V;extra;K") > file
            for (i = 0; i < rows; i++) print (s % 2 ? "a," ++v : ++v ";x;a") > file
            close(file)
        }
    }'
}

ends() {
    groupx -g k -a 'count() as n, sum(v) as s, first(v) as a, last(v) as z' "$@"
}

few_descriptors() {
    (ulimit -n 24 && "$@")
}

@test "shards are matched by name and read in argument order, on any number of threads" {
    shards 6 100000
    gzip -1 s002.csv
    zstd -q --rm s005.csv
    for threads in 1 2 7; do
        prints ends -j "$threads" s0* <<<$'k,n,s,a,z\na,600000,180000300000,1,600000'
    done
    prints ends s003.csv s001.csv <<<$'k,n,s,a,z\na,200000,30000100000,200001,100000'
}

@test "hundreds of shards of every kind fit in 24 descriptors" {
    shards 600 3
    gzip s0*
    xz -0 s1[0-3]*
    bzip2 s2[0-3]*
    prints few_descriptors ends -j 16 s* <<<$'k,n,s,a,z\na,1800,1620900,1,1800'
}

@test "decompressors with large windows take turns within --memory" {
    shards 8 20000
    for file in s*.csv; do zstd --long=24 <"$file" >"$file.zst"; done
    prints within 48 groupx -m 48M -j 8 -a 'sum(v)' s*.zst <<<$'sum(v)\n12800080000'
}

@test "the failure shown is the first in input order" {
    shards 8 100000
    echo a,late >>s003.csv
    printf 'k,v\na,early\n' >s005.csv
    printf 'other\n1\n' >s006.csv
    for threads in 1 3 8; do
        fails 1 's003.csv:100002: .*late' ends -j "$threads" s*
    done
}

@test "a missing file or a directory is a failure of the system" {
    shards 1 1
    mkdir folder
    fails 3 'nothing.csv: .*No such file' ends s001.csv nothing.csv
    fails 3 'folder: .*directory' ends s001.csv folder
}

@test "standard input is one of the shards, once" {
    shards 3 2
    [ "$(ends s001.csv - s003.csv <s002.csv)" = $'k,n,s,a,z\na,6,21,1,6' ]
    fails 2 'only once' ends - - <s001.csv
}

@test "a shard that lacks a column is an error, unless that is allowed" {
    printf 'k,amount\na,1\n' >1.csv
    printf 'k,amounts\na,2\n' >2.csv
    fails 1 "2.csv: .*'amount'.*'amounts'.*--allow-missing-columns" groupx -a 'sum(amount)' 1.csv 2.csv
    prints groupx --allow-missing-columns -a 'count() as n, sum(amount) as a, sum(amounts) as b' \
        1.csv 2.csv <<<$'n,a,b\n2,1,2'
}

@test "a column that no input has is still an error" {
    printf 'k,amount\na,1\n' | tee 1.csv >2.csv
    fails 2 "'amuont'.*'amount'" groupx --allow-missing-columns -a 'sum(amuont)' 1.csv 2.csv
    fails 2 "'amuont'.*'amount'" groupx --allow-missing-columns -a 'sum(amuont)' 1.csv
}

@test "a repeated name in a later shard only matters if it is used" {
    printf 'k,v\na,1\n' >1.csv
    printf 'k,v,k\na,2,b\n' >2.csv
    prints groupx -a 'sum(v)' 1.csv 2.csv <<<$'sum(v)\n3'
    fails 1 "2.csv: .*several.*'k'" groupx -g k 1.csv 2.csv
}

@test "a later shard may have a title of its own" {
    printf 'k,v\na,1\n' >1.csv
    printf 'Sales in May\n\nv,k\n2,a\n3,a\n' >2.csv
    prints groupx -a 'sum(v)' 1.csv 2.csv <<<$'sum(v)\n6'
}

@test "whole rows do not lose the further columns of a later shard" {
    printf 'k,v\na,1\n' >1.csv
    printf 'v,k,note\n2,a,x\n' >2.csv
    fails 1 "2.csv: .*'note'.*--select" groupx --distinct 1.csv 2.csv
    fails 1 "2.csv: .*'note'.*--select" groupx --top 1 --by v 1.csv 2.csv
    prints groupx --top 1 --by v --select 'k, v' 1.csv 2.csv <<<$'k,v\na,2'
}

@test "each empty shard gets one note, in order" {
    shards 4 100000
    touch a b d
    gzip </dev/null >c
    run -0 --separate-stderr groupx -j 4 a s001.csv b s002.csv c s003.csv d
    [ "$output" = $'count()\n300000' ]
    # shellcheck disable=SC2154
    [ "$stderr" = "$(printf 'groupx: %s: it is empty, so it adds no rows\n' a b c d)" ]
    prints groupx -q a s001.csv <<<$'count()\n100000'
}

@test "nothing but empty input is an error where a header is expected" {
    touch a b
    fails 1 'a: .*empty' groupx a
    fails 1 'all 2 inputs are empty' groupx a b
    prints groupx --names k,v -a 'count(), sum(v)' a <<<$'count(),sum(v)\n0,'
    prints groupx --no-header -a 'count(), sum(c2)' a <<<$'count(),sum(c2)\n0,'
}

@test "a failure does not wait for the writer of a later named pipe" {
    shards 1 100000
    echo a,bad >>s001.csv
    mkfifo never
    fails 1 's001.csv:100002:' timeout 120 groupx -j 2 -a 'sum(v)' s001.csv never
}

@test "rows keep their order across shards, and a failure in one ends the others" {
    shards 5 100000
    gzip -1 s002.csv
    groupx cat -j 4 --select v --no-output-header s* | cmp - <(seq 500000)
    head -c 100000 s002.csv.gz >part
    fails 1 'part: .*truncated' timeout 120 groupx cat -j 4 --select v s001.csv part s003.csv
    sed -i '50000s/$/,extra/' s003.csv
    fails 1 's003.csv:50000:' timeout 120 groupx cat -j 4 --select v s*
}
