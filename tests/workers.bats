# -P: worker processes on one machine, and what --engine refuses before it starts.
load helper
load shards

same_with_workers() {
    groupx -j 1 "$@" >expected
    groupx -P 3 -m 1G --explain "$@" | grep -q '^workers: [23] processes'
    groupx -P 3 -m 1G "$@" | cmp - expected
}

@test "every form of query gives the same bytes, over files and over ranges of one" {
    for n in 1 2 3 4; do shard $n 300 >$n.csv; done
    gzip 2.csv
    for_each_query same_with_workers 1.csv 2.csv.gz 3.csv 4.csv
    for_each_query same_with_workers 1.csv
    same_with_workers -g k --having 'max(v) > 3' --sort 'sum(n) desc' --limit 4 ./*.csv
}

@test "a partial made by workers merges like any other" {
    for n in 1 2 3; do shard $n 300 >$n.csv; done
    groupx -g k -a 'list(n)' {1,2,3}.csv >expected
    groupx -P 2 -g k -a 'list(n)' --partial -o later.gxp {2,3}.csv
    groupx -P 2 -g k -a 'list(n)' --partial 1.csv | groupx merge - later.gxp | cmp - expected
}

@test "a lone file is cut between rows, whatever is around them" {
    {
        printf 'A title\n\nk;t;v\r\n'
        awk 'BEGIN { for (i = 0; i < 3000; i++) printf "%d;\"a\n1;\"\"b;2\r\n%d\";%s\r\n", i % 5, i, i ? "1.234" : "0,5" }'
        printf 'Total;;9\r\nend of report\r\n'
    } >in.csv
    same_with_workers -g k -a 'list(t), sum(v)' --skip-last 2 in.csv
    fails 1 'in.csv:9004:.*skip-last' groupx -P 3 -g k -a 'list(t), sum(v)' --skip-last 1 in.csv
}

@test "more workers than rows, empty shards and pipes are fine" {
    printf 'k\na\n' >1.csv
    : >0.csv
    prints groupx -P 8 -g k 1.csv <<<$'k,count()\na,1'
    prints groupx -q -P 8 -g k 0.csv 1.csv 0.csv 0.csv <<<$'k,count()\na,1'
    prints groupx -P 2 -g k <(cat 1.csv) <(cat 1.csv) <<<$'k,count()\na,2'
    prints groupx -P 3 -g k 1.csv <(cat 1.csv) <(cat 1.csv) <<<$'k,count()\na,3'
    [[ $(printf 'k\na\n' | groupx -P 2 -g k 1.csv -) == $'k,count()\na,2' ]]
}

@test "the first bad row in the input is reported, even if a later one is found sooner" {
    { echo v && seq 400000 && echo x; } | gzip -1 >1.csv.gz
    { echo v && echo y && seq 100000; } >2.csv
    fails 1 "^groupx: 1.csv.gz:400002: 'x'[^"$'\n'"]*$" groupx -P 2 -a 'sum(v)' -o out.csv 1.csv.gz 2.csv
    [[ ! -e out.csv ]]
}

@test "notes come once, and counts add up" {
    printf 'k,v\nNA,1\na,x\n' | tee 1.csv >2.csv
    printf 'k,v\nnull,1\na,x\n' >3.csv
    groupx -P 3 -a 'count(k), sum(v)' --on-error skip --stats=json {1,2,3}.csv >out 2>err
    [[ $(<out) == $'count(k),sum(v)\n3,3' && $(grep -c 'counts as text' err) == 1 ]]
    grep -q 'skipped 3 bad rows; the first: 1.csv:3:' err
    [[ $(tail -n 1 err | jq -c '[.rows, .rows_kept, .rows_skipped, .groups]') == '[6,3,3,1]' ]]
    fails 1 'max-errors 2' groupx -P 3 -a 'sum(v)' --on-error skip --max-errors 2 {1,2,3}.csv
    for _ in {1..40}; do printf 'k,v\na,1\n'; done >joined.csv
    [[ $(groupx -P 3 -g k joined.csv 2>&1 >/dev/null | grep -c 'repeat the header') == 1 ]]
}

has_workers() {
    mapfile -t workers < <(pgrep -P "$job")
    ((${#workers[@]} == $1))
}

# The second worker waits for ever on a named pipe.
start_stuck_job() {
    shard 1 10 >1.csv
    mkfifo 2.csv 3.csv
    groupx -P 2 -m 1G -g k -o out.csv {1,2,3}.csv 2>message 3>&- &
    job=$!
    eventually has_workers 2
}

@test "a killed worker fails the job and stops the others" {
    start_stuck_job
    kill -KILL "${workers[1]}"
    wait "$job" || (($? == 3))
    grep 'worker [12] was killed' message
    has_ended "${workers[0]}"
    [[ ! -e out.csv ]]
}

@test "a killed parent leaves no worker" {
    start_stuck_job
    kill -KILL "$job"
    eventually has_ended "${workers[0]}"
    eventually has_ended "${workers[1]}"
}

@test "all processes together stay within --memory" {
    for n in 1 2 3; do shard $n 200000 1000003 >$n.csv; done
    groupx -P 3 -m 64M -g k -a 'list(t), sum(v)' -o out.csv {1,2,3}.csv &
    job=$! most=0
    while total=$(ps -o rss= -p $job --ppid $job | awk '{ sum += $1 } END { print sum }'); do
        most=$((total > most ? total : most))
    done
    wait $job
    [[ -n ${GROUPX_SANITIZED:-} ]] || ((most <= 64 * 1024))
    groupx -g k -a 'list(t), sum(v)' {1,2,3}.csv | cmp - out.csv
}

@test "four workers read a hundred inputs within forty descriptors" {
    shard 1 50 | xz -0 >0.csv.xz
    shard 2 50 >1.csv
    for _ in {1..20}; do printf '%s\n' 0.csv.xz 1.csv 1.csv 1.csv 1.csv; done >list
    (ulimit -n 40 && groupx -P 4 -j 16 -m 1G -g k -a 'list(n)' --buffer-rows 2 --files-from list -o out.csv)
    groupx -g k -a 'list(n)' --files-from list | cmp - out.csv
}

@test "what cannot work on a cluster is refused before anything starts" {
    shard 1 3 >in.csv
    fails 2 'needs -P' groupx --engine slurm in.csv
    fails 2 'cannot read standard input' groupx --engine slurm -P 2 in.csv -
    fails 2 'only files' groupx --engine slurm -P 2 <(cat in.csv)
    fails 2 'declare its merge' groupx --engine slurm -P 2 -a 'fold(0, acc -> acc + v)' in.csv
    fails 2 'rejects cannot be used' groupx --engine slurm -P 2 --on-error skip --rejects bad in.csv
    fails 2 'hosts needs --engine parallel' groupx --engine slurm -P 2 --hosts a in.csv
    fails 2 'needs --hosts' groupx --engine parallel in.csv
    fails 2 'parts needs' groupx --engine parallel --hosts : --parts 2 in.csv
    fails 2 'names : twice' groupx --engine parallel --hosts :,: in.csv
    for host in 'a;b' -oX=y 2/a @a ..; do
        fails 2 'hosts takes names' groupx --engine parallel --explain --hosts "$host" in.csv
    done
    fails 3 'needs the program parallel' env PATH=/nowhere "$(command -v groupx)" --engine parallel --hosts : in.csv
    groupx --engine slurm -P 2 --parts 3 --explain in.csv | grep -q 'Slurm, 2 tasks that read, then 3'
}
