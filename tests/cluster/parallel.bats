# --engine parallel, against the hosts that ./run starts.
# shellcheck disable=SC2016,SC2154
load ../helper
load ../shards

setup() {
    set -o pipefail
    mkdir "$BATS_TEST_TMPDIR"/{work,"te mp'\$x"}
    cd "$BATS_TEST_TMPDIR/work" || return
    TEMP="$BATS_TEST_TMPDIR/te mp'\$x"
    east=$CLUSTER/hosts/east west=$CLUSTER/hosts/west
    for host in "$east" "$west"; do
        find "$host" -mindepth 1 -delete
        mkdir "$host/bin"
        ln -s "$(command -v groupx)" "$(command -v perl)" /bin/sh /bin/bash /bin/sleep "$host/bin"
    done
    printf 'k,v\na,1\nb,2\n' >"$east/1.csv"
    printf 'v;K\n10;a\n' >"$west/2.csv"
    SSH="--ssh 'ssh -F $CLUSTER/ssh_config'"
    ENGINE=(-T "$TEMP" --engine parallel --engine-args "$SSH")
}

teardown() {
    eventually is_empty "$TEMP"
}

on() {
    groupx "${ENGINE[@]}" --hosts "$@"
}

same_as_one_process() {
    groupx "$@" "$west"/b{1,2}.csv "$west/a.csv" "$east"/{b3,a}.csv >expected
    on west,east "$@" 'b*.csv' a.csv | cmp - expected
}

@test "every form of query gives the bytes of one process, in the order of --hosts" {
    shard 1 300 >"$west/b1.csv"
    shard 2 300 >"$west/b2.csv"
    shard 3 300 >"$west/a.csv"
    shard 4 300 >"$east/b3.csv"
    shard 5 300 >"$east/a.csv"
    for_each_query same_as_one_process
    same_as_one_process -g k --having 'max(v) > 3' --sort 'sum(n) desc' --limit 4 --to json -P 1
}

@test "the order of the rows does not depend on which host ends first" {
    echo 'sleep 1' >"$east/profile"
    prints on east,west -g k -a 'list(v)' '*.csv' <<<$'k,list(v)\na,1|10\nb,2'
}

@test "queries, parameters and file names are data" {
    local odd=$'$(touch x) `touch x`; {} {=1=} \' " \\ ::: [a]\n*'
    printf 'k,v\nc,5\n' >"$west/$odd"
    printf 'k,v\nd,6\n' >"$east/-n"
    on east,west -g k -a "first(:odd || '{}') as p" --param "odd=$odd" -- "$odd" -n >got
    groupx -g k -a "first(:odd || '{}') as p" --param "odd=$odd" "$west/$odd" "$east/-n" | cmp - got
    [[ ! -e $east/x && ! -e $west/x && ! -e x ]]
}

@test "partial results and parts come from hosts too" {
    on east,west -g k -a 'list(v)' --partial --parts 2 -o parts '*.csv'
    prints groupx merge parts/* <<<$'k,list(v)\na,1|10\nb,2'
}

@test "a name that no host holds, and a host that holds none, are errors" {
    fails 3 '3.csv: no host holds' on east,west 1.csv 2.csv 3.csv
    fails 3 "west: it holds no file that matches '1.csv'" on east,west 1.csv
}

@test "a host that is down is an error that names it" {
    echo old >out.csv
    fails 3 'down: .*Connection refused' on east,down -o out.csv '*.csv'
    [[ $(<out.csv) == old ]]
}

@test "a host without groupx, or with another version, is an error that names it" {
    rm "$west/bin/groupx"
    fails 3 'west: .*groupx: (command )?not found' on east,west '*.csv'
    local version
    version=$(groupx --version | awk 'NR == 1 { print $2 }')
    OLD=$version NEW=${version//[0-9]/9} perl -0777 -pe 's/\Q$ENV{OLD}/$ENV{NEW}/g' \
        "$(command -v groupx)" >"$west/bin/groupx"
    chmod +x "$west/bin/groupx"
    fails 3 "west: it has groupx ${version//[0-9]/9}, but this is $version" on east,west '*.csv'
}

@test "login noise is an error, before or after the answer, but not on standard error" {
    echo 'echo Welcome' >"$west/profile"
    fails 3 "west: something else wrote 'Welcome'" on east,west '*.csv'
    echo '(eval "$SSH_ORIGINAL_COMMAND"); echo Bye; exit' >"$west/profile"
    fails 3 "west: something else wrote 'Bye" on east,west '*.csv'
    echo 'echo Welcome >&2' >"$west/profile"
    prints on east,west -a 'sum(v)' '*.csv' <<<$'sum(v)\n13'
}

@test "a host's failure keeps its message and status, and stops the other hosts" {
    printf 'k,v\na,x\n' >"$west/2.csv"
    mkfifo "$east/endless.csv"
    fails 1 "^groupx: west: 2.csv:2: 'x' in column v" on east,west -a 'sum(v)' '*.csv'
    eventually no_task_on "$east"
    rm "$east/endless.csv"
    fails 2 'st: .*nothing' on east,west -g nothing '*.csv'
}

@test "the engine's own retries work, and count a host once" {
    echo '[ -e tried ] || { : >tried; exit 9; }' >"$west/profile"
    prints groupx --engine parallel --engine-args "--retries 2 $SSH" --hosts east,west -a 'sum(v)' '*.csv' <<<$'sum(v)\n13'
}

@test "a host may have a user and a port or be this machine, and the engine's options apply" {
    local port
    port=$(ssh -F "$CLUSTER/ssh_config" -G west | awk '$1 == "port" { print $2 }')
    printf 'k,v\na,100\n' >3.csv
    prints on ":,$(id -un)@127.0.0.1:$port,east" -a 'list(v)' '*.csv' <<<$'list(v)\n100|10|1|2'
    prints groupx --engine parallel --hosts east,west -a 'list(v)' '*.csv' \
        --engine-args "$SSH --workdir '$PWD' --joblog log --timeout 60 --sshdelay 0.1" <<<$'list(v)\n100|100'
    [[ $(wc -l <log) == 3 ]]
}

@test "skipped rows add up, and notes are passed on once" {
    printf 'k,v\nNA,x\na,1\n' | tee "$east/1.csv" >"$west/2.csv"
    run -0 --separate-stderr on west,east -a 'sum(v), count(k)' -w 'k is not null' --on-error skip '*.csv'
    [[ $output == $'sum(v),count(k)\n2,2' ]]
    [[ ${#stderr_lines[@]} == 2 && ${stderr_lines[0]} == *"west: 'NA' in column k"* ]]
    [[ ${stderr_lines[1]} == *'skipped 2 bad rows; the first: west: 2.csv:2:'* ]]
    fails 1 'max-errors 1' on west,east -a 'sum(v)' --on-error skip --max-errors 1 '*.csv'
}

@test "a host may have only empty files or lack a column, but not all hosts" {
    fails 2 "no input has a column 'w'" on east,west -a 'sum(w)' --allow-missing-columns '*.csv'
    printf 'k,w\na,7\n' >"$west/2.csv"
    prints on east,west -a 'sum(v), sum(w)' --allow-missing-columns '*.csv' <<<$'sum(v),sum(w)\n3,7'
    : >"$west/2.csv"
    prints on west,east -q --top 1 --by v '*.csv' <<<$'k,v\nb,2'
    : >"$east/1.csv"
    fails 1 'all inputs are empty' on west,east '*.csv'
}

# Prints the id of the groupx that runs in a host's folder.
task_on() {
    local process
    for process in $(pgrep -x groupx); do
        [[ $(readlink "/proc/$process/cwd") == "$1" ]] && echo "$process" && return
    done
    return 1
}

no_task_on() {
    ! task_on "$1"
}

@test "a killed task fails the job" {
    mkfifo "$west/endless.csv"
    fails 3 'west: its task was killed' on east,west '*.csv' &
    eventually task_on "$west"
    kill -KILL "$(task_on "$west")"
    wait $!
}

@test "tasks end when groupx is killed" {
    mkfifo "$west/endless.csv"
    groupx "${ENGINE[@]}" --hosts east,west '*.csv' &
    eventually task_on "$west"
    kill -KILL $!
    eventually no_task_on "$west"
}
