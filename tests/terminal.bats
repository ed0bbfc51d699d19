#!/usr/bin/env bats
# What a person at a terminal sees.
load helper

# on_terminal SCRIPT: runs it on a terminal of 50 columns and prints every byte sent there.
on_terminal() {
    TERM=xterm SHELL=$BASH timeout 60 script -qec "stty cols 50 -onlcr; $1" /dev/null </dev/null
}

sales() {
    printf 'k,v\napples,1\npears,20\n' >in.csv
}

# A pipe that stays open until the terminal has shown progress.
slow_input() {
    echo "{ echo v; seq 300000; until grep -q reading screen; do sleep 0.05; done; echo $1; }"
}

@test "a terminal gets a table, in colour unless NO_COLOR is set" {
    sales
    prints on_terminal 'NO_COLOR=1 groupx -g k -a "sum(v)" in.csv' <<'END'
k       sum(v)
──────  ──────
apples       1
pears       20
END
    [[ $(on_terminal 'NO_COLOR= groupx in.csv') == $'\033[1mcount()\033[0m\n'* ]]
    [[ $(on_terminal 'TERM=dumb groupx in.csv') == $'count()\n'* ]]
}

@test "a pipe, a file and --to still get their own format" {
    sales
    prints on_terminal 'groupx in.csv | cat; groupx --to csv in.csv; groupx -o out in.csv; cat out' \
        <<<$'count()\n2\ncount()\n2\ncount()\n2'
}

@test "bars fit the terminal" {
    sales
    on_terminal 'NO_COLOR=1 groupx -g k -a "sum(v)" --chart in.csv' >screen
    [ "$(LC_ALL=C.UTF-8 wc -L <screen)" = 49 ]
}

@test "binary formats are not sent to a terminal" {
    sales
    for format in parquet xlsx csv.gz; do
        run -2 on_terminal "groupx --to $format in.csv"
        [[ $output == *'not for a terminal'* ]]
    done
}

@test "with no arguments it shows help rather than wait for typing" {
    prints on_terminal groupx < <(groupx --help)
}

@test "progress starts by itself, and is erased before the result" {
    on_terminal "$(slow_input 1) | groupx --to csv" >screen
    [[ $(cat screen) == $'\rreading '*'/s'*$'\r\033[Kcount()\n300001' ]]
}

@test "progress is erased before a note and an error" {
    on_terminal "$(slow_input 'v; echo x') | groupx --progress -a 'sum(v)'" >screen || [ $? = 1 ]
    [ "$(grep -c groupx: screen)" = "$(grep -c $'\r\033\\[Kgroupx: ' screen)" ]
    [[ $(tail -1 screen) == *'not a number'* ]]
}
