# --engine slurm, against the nodes that ./run starts.
# shellcheck disable=SC2016
load ../helper
load ../shards

slurm() {
    groupx --engine slurm "$@"
}

is_tidy() {
    [[ -z $(squeue --noheader) && -z $(find . -name '.groupx-*') ]]
}

teardown() {
    eventually is_tidy
}

# The jobs run side by side, as each spends most of its time in Slurm's queue.
check_in_background() {
    local count=${#checks[@]}
    groupx "$@" >"expected-$count"
    slurm "${spread[@]}" "$@" | cmp - "expected-$count" &
    checks+=($!)
}

await_checks() {
    for check in "${checks[@]}"; do
        wait "$check"
    done
}

@test "every form of query gives the bytes of one process, on both nodes" {
    for n in 1 2 3 4; do shard $n 300 >$n.csv; done
    checks=() spread=(-P 3)
    for_each_query check_in_background ./?.csv
    await_checks
    scontrol show jobs >shown
    grep -q BatchHost=north shown
    grep -q BatchHost=south shown
}

@test "with --parts, and with a lone file cut into ranges, the bytes are the same" {
    shard 1 3000 40 >in.csv
    checks=() spread=(-P 3 --parts 2)
    check_in_background -g k -a "$EVERY_AGGREGATE" in.csv
    check_in_background -g k,j --rollup --having 'max(v) > 99' --sort 'sum(n) desc' --limit 9 in.csv
    await_checks
}

@test "with --partial the parts are the output" {
    shard 1 300 >1.csv
    shard 2 300 >2.csv
    slurm -P 2 --parts 3 --partial -o parts -g k -a 'list(n)' --stats ./?.csv 2>stats
    grep -Eq '^rows: +600$' stats
    groupx --parts 3 --partial -o local -g k -a 'list(n)' ./?.csv
    [[ $(ls -A parts) == "$(ls -A local)" ]]
    for part in parts/*; do
        groupx merge "$part" | cmp - <(groupx merge "local/${part#*/}")
    done
    fails 1 'count them twice' groupx merge parts/* parts/part-00001.gxp
}

@test "queries, parameters and the names of files and folders are data" {
    local odd=$'$(touch x) %a %j \\ \' " \n#SBATCH *'
    mkdir "$odd"
    cd "$odd"
    printf 'k\nc\n' >"$odd"
    slurm -P 2 -g 'k, filename(), :odd' --param "odd=$odd" "$odd" >../got
    groupx -g 'k, filename(), :odd' --param "odd=$odd" "$odd" | cmp - ../got
    [[ $(ls -A) == "$odd" ]]
}

@test "bad rows have their true lines, and add up when skipped" {
    { echo v && seq 500 && echo x && seq 500 && echo y; } >in.csv
    fails 1 "task [01]: in.csv:(502: 'x'|1003: 'y')" slurm -P 2 -a 'sum(v)' in.csv
    run -0 slurm -P 4 -a 'count(), sum(v)' --on-error skip in.csv
    [[ $output == *'skipped 2 bad rows; the first: '*'in.csv:502:'*$'\n1000,250500' ]]
    fails 1 'max-errors 1' slurm -P 4 -a 'sum(v)' --on-error skip --max-errors 1 in.csv
}

@test "a job that Slurm refuses gives its reason" {
    shard 1 10 >in.csv
    fails 3 'did not take the job: .*[Ii]nvalid partition' slurm -P 2 --engine-args '-p none' in.csv
}

# Its tasks take minutes: the file has a million million empty records.
start_long_job() {
    truncate -s 1T long.bin
    groupx --engine slurm -P 2 -j 1 --record 'v:u8' -a 'sum(v)' -o out.csv long.bin 2>message &
    job=$!
    eventually is_running
}

is_running() {
    [[ -n $(task_process) ]]
}

task_process() {
    local process
    for process in $(pgrep -f 'groupx --errand'); do
        [[ $(readlink "/proc/$process/cwd") == "$PWD" ]] && echo "$process" && return
    done
}

has_stopped() {
    ! is_running
}

@test "terminating or killing groupx cancels the job and removes its files" {
    for signal in TERM KILL; do
        start_long_job
        kill -$signal "$job"
        eventually is_tidy
        eventually has_stopped
        [[ ! -e out.csv ]]
    done
}

@test "a killed or cancelled task fails the job" {
    start_long_job
    kill -KILL "$(task_process)"
    wait "$job" || (($? == 3))
    grep 'Slurm read task [01]: it ended without an answer' message
    eventually is_tidy
    start_long_job
    scancel --partition all
    wait "$job" || (($? == 3))
    grep 'Slurm read task 0: ' message
    [[ ! -e out.csv ]]
}
