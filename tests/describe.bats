#!/usr/bin/env bats
# groupx describe.
load helper

# The lines of the description that match, with each gap between columns as a bar.
lines() {
    local pattern=$1
    shift
    groupx describe "$@" | sed -E 's/  +/|/g' | grep -E "$pattern"
}

@test "it shows the coding, the dialect and what each column holds" {
    printf 'Sales\n\nday;at;region;amount;units;none\n03.05.2026;2026-05-03 10:00;Nord;1.234,50;7;\n04.05.2026;;Süd;NA;n.a.;\n05.05.2026;;;2;2;\n' |
        iconv -f UTF-8 -t UTF-16 | gzip >in
    prints lines '^(file|coding|format|delimiter|header|rows)|\|[0-9]' in <<EOF2
file: in
coding: gzip, UTF-16
format: CSV
delimiter: semicolon
header: line 3
rows sampled: 3 (all)
day|date|0|0|03.05.2026
at|date and time|2|0|2026-05-03 10:00
region|text|1|0|Nord
amount|decimal (comma)|0|1|1.234,50
units|integer: 2, text: 1|0|0|n.a.
none|nothing|3|0
EOF2
}

@test "it names the option that a column needs, and heeds it" {
    printf 'n,d,m\n"1,200",01/02/2026,(5.00)\n' >in
    prints lines '\|0' in <<EOF2
n|number needing --decimal|0|0|1,200
d|date needing --date-format|0|0|01/02/2026
m|amount for number(x)|0|0|(5.00)
EOF2
    prints lines '\|0' --decimal , --date-format %d/%m/%Y --null '(5.00)' in <<EOF2
n|decimal (comma)|0|0|1,200
d|date|0|0|01/02/2026
m|nothing|1|0
EOF2
}

@test "it reads only a sample, even of endless input" {
    prints lines '^rows|^c1' --no-header <(yes 1.5) <<<$'rows sampled: 10000\nc1|decimal (point)|0|0|1.5'
}

@test "bad rows are counted and the first is shown" {
    printf 'a,b\n1,2\n3\n4,5\n6,7,8\n8,9\n' >in
    run -0 lines '^bad' in
    [[ $output == "bad rows: 2, the first at line 3: '3' has 1 cell"* ]]
}

@test "blank and repeated names are listed" {
    printf ',a,a\n0,1,x\n' >in
    prints lines '\|0' in <<<$'|integer|0|0|0\na|integer|0|0|1\na|text|0|0|x'
}

@test "several files, of any format, are described in turn" {
    printf 'k,v\na,1.5\n' >in.csv
    groupx -g k -a 'sum(v) as s' -o in.parquet in.csv
    touch empty
    prints lines '^(file|format)' in.csv empty in.parquet <<EOF2
file: in.csv
format: CSV
file: empty
format: empty
file: in.parquet
format: Parquet
EOF2
    prints lines '^k' in.parquet <<<'k|text|0|0|a|string'
    fails 3 'nothing: ' groupx describe in.csv nothing
}

@test "records show their layout" {
    printf '\1\0ab\2\0cd' >in
    prints lines '^(format|record|rows:|id|code)' --record 'id:u16, code:char2' in <<EOF2
format: records
record size: 4 bytes
rows: 2
id|integer|0|0|1|u16
code|text|0|0|ab|char2
EOF2
}

@test "no control character reaches the terminal" {
    name=$'a\e[2J\n.csv'
    printf 'k\033[31m,v\n\033]0;title\007,"\302\233x\ny"\n\033,1,\033\n1,2\n3,4\n' >"$name"
    groupx describe "$name" >out
    run -1 env LC_ALL=C grep -aE $'\e|\a|\302\233' out
    grep -Fx 'file: a\x1b[2J\x0a.csv' out
}
