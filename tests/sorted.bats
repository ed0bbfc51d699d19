# --sorted: streaming merges of ordered inputs.
load helper
load shards

# ordered NUMBER ROWS KEYS: a shard in the order of k and then j.
ordered() {
    shard "$@" | awk 'NR == 1 { print; fflush(); next } { print | "LC_ALL=C sort -s -t, -k1,1 -k2,2n" }'
}

same_when_streamed() {
    groupx "$@" >expected
    groupx --sorted "$@" | cmp - expected
}

@test "results are those of an ordinary run" {
    for n in 1 2 3; do ordered $n 20000 300 >$n.csv; done
    same_when_streamed -g k -a "$EVERY_AGGREGATE" ./?.csv
    same_when_streamed -g k,j --rollup -a 'sum(v), last(t), median(v)' ./?.csv
    same_when_streamed -g k --top 2 --by v --buffer-rows 5 ./?.csv
    same_when_streamed -g k,j --distinct ./?.csv
    same_when_streamed -g k -a 'sum(v) as s' --having 's > 10000' --sort 's desc' --limit 7 ./?.csv
    same_when_streamed -a 'count(), last(n)' ./?.csv
}

@test "inputs without rows change nothing" {
    : >0.csv
    echo k >1.csv
    printf 'k\na\n' >2.csv
    prints groupx -q --sorted -g k 0.csv 1.csv 2.csv 0.csv 1.csv <<<$'k,count()\na,1'
    prints groupx --sorted -g k 1.csv 1.csv <<<'k,count()'
    prints groupx --sorted 1.csv 1.csv <<<$'count()\n0'
    fails 1 'empty' groupx --sorted -g k 0.csv 0.csv
}

@test "disorder names the line, and the --order that would fit" {
    printf 'k\n1\n10\n2\n' >bytes.csv
    printf 'k\n2\n10\n' >natural.csv
    printf 'k\nb\na\n' >neither.csv
    fails 1 "bytes.csv:4: key '2' follows '10'.*--order bytes" groupx --sorted -g k -o out.csv bytes.csv
    fails 1 'natural.csv:3: .*--order natural' groupx --sorted -g k --order bytes natural.csv
    fails 1 'neither.csv:3: .*sort it' groupx --sorted -g k natural.csv neither.csv
    [[ ! -e out.csv ]]
    prints groupx --sorted -g k --order bytes --distinct bytes.csv <<<$'k\n1\n10\n2'
}

@test "endless input gives rows as it goes, and ends at --limit" {
    [[ $(timeout 120 groupx --sorted --no-header -g c1 --limit 2 < <(seq inf)) == $'c1,count()\n1,1\n2,1' ]]
    [[ $(timeout 120 groupx --sorted -m 16M --no-header -g c1 <(seq inf) <(seq inf) | sed -n '3{p;q}') == 2,2 ]]
}

@test "a file's order is checked to its end, also under --limit" {
    { seq 50000 && echo 1; } >in.csv
    for memory in 16M 1G; do
        fails 1 'in.csv:50001: .*not in key order' groupx --sorted --names k -g k --limit 1 -m $memory in.csv
    done
}

@test "many groups pass through the least memory without touching the disk" {
    seq 600000 >1.csv
    seq 2 2 600000 >2.csv
    within 16 groupx --sorted -m 16M -T /nowhere --no-header -g c1 -a 'list(c1)' -o out.csv 1.csv 2.csv
    [[ $(wc -l <out.csv) == 600001 && $(tail -n 1 out.csv) == '600000,600000|600000' ]]
}

@test "one group may be larger than memory" {
    { printf 'k,v\na,1\n' && seq -f b,%.0f 900001 && echo c,3; } >in.csv
    prints within 16 groupx --sorted -m 16M -g k -a 'median(v), count(distinct v)' in.csv <<'END'
k,median(v),count(distinct v)
a,1,1
b,450001,900001
c,3,1
END
}

@test "any number of inputs fits 24 descriptors" {
    for n in {1..6}; do ordered "$n" 40 9 >"$n.csv"; done
    xz -0 --keep 1.csv
    for count in 5 6 7 120; do
        for _ in {1..20}; do printf '%s\n' ./?.csv*; done | sed -n "1,${count}p" >list
        groupx -g k -a 'list(n)' --files-from list >expected
        (ulimit -n 24 && groupx --sorted -g k -a 'list(n)' --files-from list -o out.csv)
        cmp out.csv expected
    done
    (ulimit -n 24 && groupx cat --sorted -g k --select k,n --files-from list -o rows.csv)
    groupx --sorted -g k -a 'list(n)' rows.csv | cmp - expected
}

@test "a second thread changes neither the error nor the groups written before it" {
    seq 100000 | sed '1i k,v
        s/$/,7/; 55000s/$/,8/' >ragged.csv
    sed '30000s/7$/abc/' ragged.csv >both.csv
    for _ in 1 2 3 4 5; do
        run --separate-stderr -1 groupx --sorted -j 2 -g k -a 'mode(v)' ragged.csv
        ((${#lines[@]} > 1))
        diff <(seq $((${#lines[@]} - 1)) | sed '1i k,mode(v)
            s/$/,7/') - <<<"$output"
        fails 1 "'abc'" groupx --sorted -j 2 -g k -a 'first(v) + 1' both.csv
    done
}

@test "many compressed inputs are streamed under any limit that holds them" {
    for n in $(seq 24); do printf 'k\n%s\n' "$n" | gzip >"$n.gz"; done
    groupx --sorted -m 64M -g k --explain ./*.gz | grep 'merges the ordered inputs'
}
