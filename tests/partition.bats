# `groupx partition`.
load helper
load shards

# Each part can be grouped alone, and its rows are in input order.
check_parts() {
    groupx -g k -a 'list(n), sum(v)' --no-output-header in.csv >expected
    for part in parts/*; do
        groupx -g k -a 'list(n), sum(v)' --no-output-header "$part"
    done | LC_ALL=C sort -t, -k1,1 | cmp - expected
}

@test "equal keys share a part, in each format that can be read back" {
    shard 1 3000 100 >in.csv
    for format in csv tsv csv.gz tsv.zst parquet; do
        groupx partition -g k -n 3 --to $format -o parts/ in.csv
        [[ $(cd parts && echo ./* .[!.]*) == "./part-00000.$format ./part-00001.$format ./part-00002.$format .[!.]*" ]]
        check_parts
    done
}

@test "the parts do not depend on threads or memory" {
    shard 1 200000 1000 >in.csv
    for ranges in '' --ranges=auto; do
        groupx partition -g k -n 5 $ranges -j 1 -o one in.csv
        within 16 groupx partition -g k -n 5 $ranges -j 4 -m 16M -o parts in.csv
        diff -r one parts
    done
    check_parts
}

@test "the hash never changes" {
    printf 'k,j\n,x\n007,x\n7,x\n7.0,x\nBerlin,x\nberlin,x\ncafé,x\ncafe\314\201,x\n' >in.csv
    groupx partition -g k -n 1000 -o one in.csv
    groupx partition -g 'lower(k), j' -n 1000 -o two in.csv
    prints groupx -g k -a 'list(substr(filename(), 12, 3)) as parts' one/* two/* <<'END'
k,parts
007,201|841
7,990|542
7.0,968|237
Berlin,944|158
berlin,492|158
café,504|504|724|724
,879|451
END
}

@test "--partial --parts puts each key in the part that partition does" {
    shard 1 300 40 >in.csv
    for keys in k 'j, k' 'n % 17' 'v * 1'; do
        groupx partition -g "$keys" -n 3 -o parts in.csv
        groupx -g "$keys" --partial --parts 3 -o states in.csv
        for n in 0 1 2; do
            groupx merge states/part-0000$n.gxp | cmp - <(groupx -g "$keys" parts/part-0000$n.csv)
        done
    done
}

@test "ranges start at the given keys, or share the rows about evenly" {
    printf 'k,v\n10,a\n2,b\nx,c\n,d\n9,e\n' >in.csv
    groupx partition -g k --ranges '9, m' -o parts in.csv
    prints cat parts/* <<<$'k,v\n2,b\nk,v\n10,a\n9,e\nk,v\nx,c\n,d'
    fails 2 'must rise' groupx partition -g k --ranges 10,9 -o parts in.csv
    fails 2 'makes 3 parts' groupx partition -g k --ranges 1,2 -n 2 -o parts in.csv
    seq 20000 | groupx partition --names k -g k --ranges auto -n 4 -o parts
    prints groupx -g 'filename()' --having 'count() < 4000 or max(k) - min(k) >= count()' parts/* \
        <<<'filename(),count()'
}

@test "there is a part for each input by default, each with a header" {
    printf 'k\na\n' >in.csv
    groupx partition -g k -o parts in.csv in.csv in.csv
    [[ $(cat parts/* | sort | tr -d '\n') == aaakkk ]]
}

@test "odd cells and one-column files read back" {
    printf 'k;v\n" a ";"x,y"\n"b\nc";"5"" nail"\n"";""\nd|e;f\tg\n' >in.csv
    printf 'k\n"a;b"\n\n"c,d"\n\ne|f\n' >lone.csv
    for file in in.csv lone.csv; do
        groupx partition -g k -n 9 -o parts $file
        groupx -g k parts/* | cmp - <(groupx -g k $file)
    done
}

@test "a point that groups digits is never read back as a decimal point" {
    printf 'k;v\na;12,50\nb;1.234\n' >in.csv
    groupx partition -g k -n 1 -o parts in.csv
    prints groupx -a 'sum(v)' parts/* <<<$'sum(v)\n1246.50'
    for columns in k,v v; do
        groupx partition -g k --ranges b --select $columns -o parts in.csv
        fails 1 'decimal' groupx -a 'sum(v)' parts/*
        prints groupx -a 'sum(v)' --decimal , parts/* <<<$'sum(v)\n1246.50'
    done
    fails 1 'column v .*number\(\)' groupx partition -g k --to tsv -o parts in.csv
    printf 'k,v\nc,1.234\nd,0.5\n' >point.csv
    fails 1 'differ in their decimal marks' groupx partition -g k -o parts in.csv point.csv
    groupx partition -g k --select 'k, number(v) as v' -o parts in.csv point.csv
    prints groupx -a 'sum(v)' parts/* <<<$'sum(v)\n1248.234'
}

@test "a part that happens to end in a row called Total is not cut short" {
    printf 'k,v\nTotal,1\nz,2\n' >in.csv
    groupx partition -g k --ranges z -o parts in.csv
    fails 1 'skip-last 0' groupx -a 'sum(v)' parts/*
    prints groupx -a 'sum(v)' --skip-last 0 parts/* <<<$'sum(v)\n3'
}

@test "a failure leaves the older parts, and names the real file" {
    shard 1 3000 >in.csv
    groupx partition -g k -n 2 -o parts in.csv
    cp -r parts before
    fails 1 'in.csv:2:' groupx partition -g 't + 1' -o parts in.csv
    (ulimit -f 8 && fails 3 '^groupx: parts/part-00000.csv: ' groupx partition -g k -o parts in.csv)
    diff -r before parts
    fails 2 'a folder is needed' groupx partition -g k -o in.csv in.csv
    fails 3 '^groupx: absent/parts: ' groupx partition -g k -o absent/parts in.csv
}

@test "the inputs may be the older parts, and other files stay" {
    shard 1 300 >in.csv
    groupx partition -g k -n 4 -o parts in.csv
    touch parts/.notes
    groupx partition -g k -n 2 -o parts parts/*
    [[ -e parts/.notes && ! -e parts/part-00002.csv ]]
    check_parts
    groupx -g k --partial --parts 1 -o parts parts/*
    [[ $(echo parts/*) == 'parts/part-00000.csv parts/part-00000.gxp parts/part-00001.csv' ]]
}

has_hidden_folder() {
    compgen -G '.groupx-*'
}

@test "kill -9 leaves nothing behind" {
    mkfifo "$BATS_TEST_TMPDIR/pipe"
    groupx partition -g k -o parts "$BATS_TEST_TMPDIR/pipe" 3>&- &
    eventually has_hidden_folder
    kill -KILL $!
    eventually is_empty .
}

@test "hundreds of parts fit 24 descriptors" {
    shard 1 3000 2000 >in.csv
    for format in csv.gz parquet; do
        (ulimit -n 24 && groupx partition -j 16 -g k -n 150 --to $format -o parts in.csv)
        groupx -g k -a 'list(n)' parts/* | cmp - <(groupx -g k -a 'list(n)' in.csv)
    done
}
