#!/usr/bin/env bats
# What cells mean: missing values, keys, numbers, conventions, extremes, comparisons and dates.

load helper

# rows LINE...: writes in.csv.
rows() {
    printf '%s\n' "$@" >in.csv
}

# gives 'LINE LINE ...' ARGUMENT...: the result rows for in.csv, joined by spaces.
gives() {
    local wanted=$1 got
    shift
    got=$(groupx --no-output-header "$@" in.csv 2>&1 | paste -sd ' ') || true
    [[ $got == "$wanted" ]] || {
        echo "groupx $*: wanted '$wanted', got '$got'"
        return 1
    }
}

@test "empty cells and --null texts are missing" {
    rows k,v a,1 a, a,- ,5 b,
    gives 'a,3,1,1 b,1,0, ,1,1,5' -g k -a 'count(), count(v), sum(v)' --null -
    gives '0,' -w "k = 'a'" -a 'count(v / 0), sum(v / 0)' --null -
    gives 1 -w 'not (v > 1)' --null -
    gives 3 -w "v > 1 or k = 'b' or v < 2" --null -
}

@test "markers are missing as numbers and dates, and text elsewhere" {
    rows v NA N/A n/a NULL null '\N' NaN nan 3
    gives 3,3,3 -a 'sum(v), min(v), max(v)'
    gives 9 -a 'count(distinct v)' -q
    run -0 --separate-stderr groupx -a 'count(v)' in.csv
    [[ ${lines[1]} == 9 && ${stderr:?} =~ v.*--null && $stderr != *$'\n'* ]]
    gives 8 -a 'count(v)' --null NA
    rows d NA 2026-01-05
    gives '2026-01,1 ,1' -g 'month(d)'
}

@test "keys are text, trimmed and in NFC" {
    rows k 7 007 7.0 a A ' a ' $'caf\xc3\xa9' $'cafe\xcc\x81'
    gives '007,1 7,1 7.0,1 A,1 a,2 café,2' -g k
    gives 7,3 -g 'k + 0' -w "k like '%7%'"
    rows k $'caf\xe9' $'caf\xe9'
    prints groupx -g k in.csv <<<$'k,count()\ncaf\xe9,2'
}

@test "keys sort naturally or by bytes" {
    rows k,v 10,1 b,1 ,1 -2.5,1 9,1 1e3,1
    gives '-2.5,1 9,1 10,1 1e3,1 b,1 ,1' -g k
    gives ',1 -2.5,1 10,1 1e3,1 9,1 b,1' -g k --order bytes
}

@test "exact operations keep their decimals" {
    rows a,b 1.10,2.2 1.1,2.20
    gives '3.30,-1.10,2.420,1.10,2.20' -a 'max(a + b), min(a - b), max(a * b), min(a), max(b)'
    rows v 1e30 1.5e-07 +.5
    gives 1000000000000000000000000000000.50000015 -a 'sum(v)'
}

@test "other results have fifteen digits and no exponent" {
    rows v 2
    gives 0.666666666666667,0.5,1.4142135623731 -a 'sum(v) / 3, 1 / sum(v), sqrt(sum(v))'
    gives 66666666666666666667,0.00000000000000000002 -a 'sum(v) * 1e20 / 3, sum(v) / 1e20'
    rows v 2.5 -2.345
    gives 3,2.500,-2.35 -a 'round(max(v), 0), round(max(v), 3), round(min(v), 2)'
}

@test "text where a number is needed is an error, unless number() reads it" {
    rows v "\$9.00" '(1.50)' 1.50- −1 '2 €'
    fails 1 'in.csv:2:.*9.00.*column v.*number\(x\)' groupx -a 'sum(v)' in.csv
    gives 7.00 -a 'sum(number(v))'
    rows v 1 12x
    fails 1 "in.csv:3:.*'12x'.*not a number" groupx -a 'sum(number(v))' in.csv
}

@test "over-long numbers are refused by name" {
    rows v 1e1001
    fails 1 'exponent.*1,000' groupx -a 'sum(v)' in.csv
    rows v "$(printf '9%.0s' {0..1000})"
    fails 1 '1,000 digits' groupx -a 'max(v)' in.csv
}

@test "each column shows its own convention" {
    rows 'a;b;c' '1.234;1,234;1 234' "12,50;0.125;1'000"
    gives 1246.50,1234.125,2234 -a 'sum(a), sum(b), sum(c)'
}

@test "an ambiguous number names --decimal" {
    rows k,v 'a,"1,234"'
    fails 1 'in.csv:2:.*--decimal' groupx -a 'sum(v)' in.csv
    gives 1234 -a 'sum(v)' --decimal .
    gives 1.234 -a 'sum(v)' --decimal ,
    rows 'k;v' 'a;1.234'
    fails 1 '--decimal' groupx -a 'max(v)' in.csv
    rows k,v a,1.234
    gives 1.234 -a 'sum(v)'
}

@test "a late cell that contradicts the convention is an error" {
    awk 'BEGIN { print "k;v"; for (i = 0; i < 20000; i++) print "a;1,5"; print "a;19.99" }' >in.csv
    fails 1 'in.csv:20002:.*19.99.*--decimal' groupx -a 'sum(v)' in.csv
}

@test "every processor target reads digit groups and exponents alike" {
    awk 'BEGIN { print "a;b"; for (i = 0; i < 1000; i++) print "1.234.567,5;-1.5e-07" }' >in.csv
    for target in portable avx2 avx512 neon; do
        GROUPX_CPU=$target gives 1234567500.0,-0.00015000 -a 'sum(a), sum(b)'
    done
}

@test "min and max order numbers, text and ISO times" {
    rows n,s,t 9,1.10.2,2026-01-01T01:00:00+02:00 10,b,2025-12-31T23:30:00Z
    gives 9,10,b,2025-12-31T23:30:00Z -a 'min(n), max(n), max(s), max(t)'
    rows v 961 - 1600
    fails 1 'text\(' groupx -a 'max(v)' --on-error skip in.csv
    gives 961 -a 'max(text(v))'
}

@test "min and max refuse text that would sort wrong" {
    rows p,d "\$9.00,31.01.2026" "\$10.00,01.02.2026"
    fails 1 'number\(x\)' groupx -a 'max(p)' in.csv
    fails 1 'date\(x\)' groupx -a 'max(d)' in.csv
    gives 10.00,2026-02-01 -a 'max(number(p)), max(date(d))'
}

@test "comparisons follow the literal" {
    rows v,t '9,2026-01-31 23:00' 10.0,2026-02-01
    gives 1 -w 'v > 9'
    gives 0 -w "v > '9'"
    gives 1 -w "t <= '2026-01-31'"
    gives 2 -w "t > '2026-01-31 12:00'"
}

@test "two cells, or a cell and a parameter, compare as min would" {
    rows a,b 7,7.0 007,7 x,x 9,10
    gives '7,1 x,1' -g a -w 'a = b'
    gives 9,1 -g a -w "a != 'x' and a < b"
    gives 7,1 -g a -w 'a = :p' --param p=7.00
}

@test "dates are read in every unambiguous form" {
    rows d 2026-01-31 2026-01-31T10:00:00Z 2026/01/31 31.01.2026 '31 Jan 2026' '"Jan 31, 2026"' \
        '31/Jan/2026:13:07:09 +0100'
    gives 2026-01-31,7 -g 'day(d)'
    rows d 2026-02-31
    fails 1 'in.csv:2:.*2026-02-31' groupx -g 'day(d)' in.csv
    rows d 01/02/2026
    fails 1 '--date-format' groupx -g 'day(d)' in.csv
    gives 2026-01-02,1 -g 'day(d)' --date-format %m/%d/%Y
    fails 2 '--date-format' groupx -g 'day(d)' --date-format mm/dd/yyyy in.csv
}

@test "a time with an offset moves to --tz, and one without stays" {
    rows t 2026-06-30T23:30:00Z '2026-06-30 23:30:00'
    TZ=Asia/Tokyo gives '2026-06-30 23:00,2' -g 'hour(t)'
    gives '2026-06-30 23:00,1 2026-07-01 01:00,1' -g 'hour(t)' --tz Europe/Oslo
    fails 2 'Mars/Olympus.*--tz' groupx -g 'hour(t)' --tz Mars/Olympus in.csv
}

@test "a key keeps its decimal convention once it is grouped" {
    printf 'k;v\n1.500;1\n2,5;2\n30;1\n' >in.csv
    prints groupx -g k --having 'k > 100' in.csv <<<$'k,count()\n1.500,1'
    prints groupx -g 'trim(k) as t' --having 't > 100' in.csv <<<$'t,count()\n1.500,1'
    prints groupx -g k -a 'sum(v) * k as p' --sort k in.csv <<<$'k,p\n"2,5",5.0\n30,30\n1.500,1500'
    prints groupx -g k,v --pivot v --sort 'k desc' --limit 1 in.csv <<<$'k,1,2\n1.500,1,'
    printf 'k,v\n"1,500",1\n2.5,1\n' >point.csv
    prints groupx -g k -a 'k + 0 as n' --sort 'k desc' point.csv <<<$'k,n\n"1,500",1500\n2.5,2.5'
    printf 'k;v\n1.500;1\n' >unshown.csv
    fails 1 "'1.500'.*--decimal" groupx -g k --having 'k > 100' unshown.csv
}

@test "a key's decimal convention passes through workers, partials, kept runs and --sorted" {
    printf 'k;v\n1.500;1\n2,5;1\n' | tee a.csv >b.csv
    local wanted=$'k,count()\n1.500,2'
    prints groupx -g k --having 'k > 100' -P 2 -j 2 -m 64M a.csv b.csv <<<"$wanted"
    prints groupx -g k --having 'k > 100' --sorted a.csv b.csv <<<"$wanted"
    prints groupx -g k --having 'k > 100' --keep-runs runs --buffer-rows 1 a.csv b.csv <<<"$wanted"
    prints groupx merge --having 'k > 100' runs/*.gxp <<<"$wanted"
    groupx -g k --partial a.csv b.csv | groupx merge --partial --parts 2 -o parts
    prints groupx merge --having 'k > 100' parts/*.gxp <<<"$wanted"
}

@test "where inputs differ in their decimal marks, only a key with two readings is refused" {
    printf 'k;v\n2,5;1\n1.500;2\n' >comma.csv
    printf 'k,v\n3.5,1\n' >point.csv
    prints groupx -g k -a 'k * 2 as d' -w 'v = 1' comma.csv point.csv <<<$'k,d\n3.5,7.0\n"2,5",5.0'
    fails 1 "'1.500'.*--decimal" groupx -g k -a 'k * 2' comma.csv point.csv
    groupx -g k --partial -o comma.gxp comma.csv
    groupx -g k --partial -o point.gxp point.csv
    fails 1 "'1.500'.*--decimal" groupx merge --having 'k > 100' point.gxp comma.gxp
}

@test "times with and without offsets are ordered on the clock of --tz" {
    printf 'k,t\na,2026-06-01T11:00:00Z\nb,2026-06-01 12:00\n' >in.csv
    local query=(-a 'max(t) as m, bottom(t, 1) as b, arg_min(k, t) as k' --no-output-header in.csv)
    prints groupx "${query[@]}" <<<'2026-06-01 12:00,2026-06-01T11:00:00Z,a'
    local wanted='2026-06-01T11:00:00Z,2026-06-01 12:00,b'
    prints groupx "${query[@]}" --tz Europe/Oslo <<<"$wanted"
    prints groupx "${query[@]}" --tz +02:00 --buffer-rows 1 <<<"$wanted"
    prints groupx --top 1 --by t --select k --tz Europe/Oslo in.csv <<<$'k\na'
    prints groupx -g k --sort 'max(t)' --tz Europe/Oslo in.csv <<<$'k,count()\nb,1\na,1'
}

@test "times keep their order through the hours that --tz repeats and skips" {
    printf '%s\n' k,t e,2026-10-25T02:30+02:00 f,2026-10-25T02:10+01:00 'd,2026-03-29 03:00' \
        'c,2026-03-29 02:40' 'b,2026-03-29 02:00' 'a,2026-03-29 01:59:59.5' >in.csv
    prints groupx --bottom 6 --by t --select k --tz Europe/Oslo in.csv <<<$'k\na\nb\nc\nd\ne\nf'
    [[ $(groupx -g k --sort 'max(t) desc' --tz Europe/Oslo in.csv | cut -c1 | tr -d '\n') == kfedcba ]]
}
