#!/usr/bin/env bats
# How a query is read and planned: names, messages, bad rows and --explain.
load helper

orders() {
    printf '%s\n' 'region,order-id,Unit Price,amount,day' 'n,1,2.50,10,2026-01-05' \
        'n,2,1.00,5,2026-02-01' 's,3,4.25,30,2026-01-09' >in.csv
}

# refuses OPTION... <<< MESSAGE: the query on in.csv exits with 2 and exactly that message.
refuses() {
    run -2 groupx "$@" in.csv
    diff -u - <(echo "$output")
}

@test "a name needs no quotes as a whole item or argument" {
    orders
    prints groupx -g 'order-id, "REGION"' -a 'sum(Unit Price), max(unit price) as top' \
        -w '"order-id" > 1' --sort 'order-id desc' in.csv <<'END'
order-id,REGION,sum(Unit Price),top
3,s,4.25,4.25
2,n,1.00,1.00
END
}

@test "names that look like numbers, calls or keywords" {
    printf '%s\n' '2,count(),end,Price (EUR)' '1.234,5,7,3' >in.csv
    prints groupx -a 'sum(2), sum(count()), count(), sum(round(end, 2)), sum(Price (EUR))' in.csv <<'END'
sum(2),sum(count()),count(),"sum(round(end, 2))",sum(Price (EUR))
1.234,5,1,7.00,3
END
}

@test "expressions over keys, aggregates and earlier aliases" {
    orders
    prints groupx -g 'region, month(day) as m' \
        -a "sum(amount) as s, s / count() as mean, upper(region) || m as label" \
        -w "m < '2026-03'" --having "month(day) = '2026-01' and min(amount) > 1" \
        --sort 'max(Unit Price) desc' in.csv <<'END'
region,m,s,mean,label
s,2026-01,30,30,S2026-01
n,2026-01,10,10,N2026-01
END
}

@test "a computed key is grouped by value" {
    printf 'v\n1.0\n1\n1.50\n' >in.csv
    prints groupx -g 'v + 0 as k' --having 'k < 2' in.csv <<<$'k,count()\n1,2\n1.5,1'
}

@test "subtotal keys in expressions" {
    orders
    prints groupx -g 'region, order-id as id' -a 'id * 2 as twice' --rollup \
        --having "id = '(all)' or id > 2" in.csv <<'END'
region,id,twice
n,(all),
s,3,6
s,(all),
(all),(all),
END
}

@test "a pivot is sorted by its spread columns" {
    orders
    prints groupx -g 'month(day) as m, region' -a 'sum(amount)' --pivot m --sort '2026-01 desc' in.csv \
        <<<$'region,2026-01,2026-02\ns,30,\nn,10,5'
}

@test "whole rows keep columns whose names repeat or are empty" {
    printf 'a,a,,v\n1,2,3,4\n1,2,3,4\n1,9,3,5\n' >in.csv
    prints groupx --distinct in.csv <<<$'a,a,,v\n1,2,3,4\n1,9,3,5'
    prints groupx --top 1 --by v in.csv <<<$'a,a,,v\n1,9,3,5'
    fails 2 "more than one column is named 'a'" groupx -g a in.csv
}

@test "an aggregate's filter shields its argument" {
    printf 'k,v\nnum,2\nword,x\nnum,\n' >in.csv
    prints groupx -a "sum(v) filter (where k = 'num') as s, count() filter (where k = 'num') as n" \
        -a "fold(1, p -> p * v) filter (where k = 'num') as f" in.csv <<<$'s,n,f\n2,2,2'
}

@test "a fold's bad cell has a line, unless its branch is not taken" {
    printf 'k,v\nnum,2\nword,x\n' >in.csv
    fails 1 "in.csv:3: 'x' in column v" groupx -a 'fold(0, n -> n + v)' in.csv
    prints groupx -a "fold(0, n -> if(k = 'num', n + v, n)) as f" in.csv <<<$'f\n2'
}

@test "the first bad row is reported, whether the filter or a value finds it" {
    printf 'a,b\n1,1\n1,x\ny,1\n0,z\n1,2\n' >in.csv
    fails 1 "in.csv:3: 'x' in column b" groupx -w 'a > 0' -a 'sum(b)' in.csv
    run -0 --separate-stderr groupx -w 'a > 0' -g a -a 'count(), sum(b), max(a), any(a > 0)' \
        --on-error skip --rejects bad.csv --no-output-header in.csv
    [[ $output == 1,2,3,1,true ]]
    [[ $(tail -n +2 bad.csv | cut -d, -f2 | paste -sd' ') == '3 4' ]]
}

@test "an error over a group names the group" {
    orders
    fails 1 "^groupx: x for region = 'n': 'n' in column region is not a number" \
        groupx -g region -a 'region + 1 as x' in.csv
}

@test "a marker that counts as text gets one note" {
    printf 'c,d\nNA,NA\nNA,x\n' >in.csv
    run -0 --separate-stderr groupx -a 'count(c), first(c)' in.csv
    # shellcheck disable=SC2154 # set by run
    [[ $stderr == "groupx: 'NA' in column c counts as text here; if it means missing, add --null 'NA'" ]]
    fails 0 'column d' groupx -w 'd is null' in.csv
    prints groupx -a 'count(c)' --null '?' in.csv <<<$'count(c)\n2'
    prints groupx -a 'count(d)' -w "d != 'NA'" in.csv <<<$'count(d)\n1'
}

@test "unknown names come with the nearest" {
    orders
    refuses -a 'count(), sum(amuont)' <<'END'
groupx: unknown column 'amuont'; did you mean 'amount'?
  -a count(), sum(amuont)
                  ^
END
    refuses -a 'medain(amount)' <<'END'
groupx: unknown function 'medain'; did you mean 'median'?
  -a medain(amount)
     ^
END
    fails 2 "'Unit Prise'; did you mean 'Unit Price'" groupx -g 'Unit Prise' in.csv
    fails 2 "did you mean 'total'" groupx -a 'sum(amount) as total' --sort totl in.csv
    fails 2 'text goes in single quotes' groupx -w 'region = "paid"' in.csv
    fails 2 '--param least=VALUE' groupx -w 'amount > :least' in.csv
}

@test "bad syntax is shown under a caret" {
    orders
    refuses -w "region = '東京' and" <<'END'
groupx: expected a column, a value or a function, but the text ends
  -w region = '東京' and
                        ^
END
    refuses -w "region = 'n" <<'END'
groupx: this quote is never closed
  -w region = 'n
              ^
END
    refuses -g 'round(amount, 1, 2)' <<'END'
groupx: wrong number of arguments; write round(x [, n])
  -g round(amount, 1, 2)
     ^
END
}

@test "things in the wrong place are refused" {
    orders
    refuses -g region -a 'sum(amount) + amount' <<'END'
groupx: 'amount' must be a key of -g or be inside an aggregate, such as first(x)
  -a sum(amount) + amount
                   ^
END
    fails 2 'filter groups with --having' groupx -w 'sum(amount) > 1' in.csv
    fails 2 'inside another' groupx -a 'sum(max(amount))' in.csv
    fails 2 'with --top' groupx --top 1 --by amount --having 'count() > 1' in.csv
    fails 2 'one of the keys' groupx -g region --pivot day in.csv
    fails 2 "not take 'distinct'" groupx -a 'median(distinct amount)' in.csv
    fails 2 'must be a constant' groupx -a 'quantile(amount, amount)' in.csv
    fails 2 'cannot use a column' groupx -a 'fold(0, a -> a, (l, r) -> l + amount)' in.csv
    fails 2 'date needs single quotes' groupx -w 'day > 2026-01-10' in.csv
    fails 2 'use strftime' groupx -w 'hour(day) between 9 and 17' in.csv
    fails 2 'not a regular expression' groupx -w "regex_match(region, '(')" in.csv
    fails 2 "'x' is not a number" groupx -w "amount + 'x' > 1" in.csv
}

@test "a bare number is not taken for a column" {
    orders
    fails 2 "column 1 is named 'region'" groupx -g 1 in.csv
    fails 2 "column 4 is named 'amount'" groupx -a 'sum(4)' in.csv
    fails 2 "column 2 is named 'count\(\)'" groupx -g region --sort 2 in.csv
    prints groupx -a 'count(1)' in.csv <<<$'count(1)\n3'
}

@test "--explain shows what is read and which calls share a state" {
    orders
    run -0 groupx -g region -a 'sum(amount), avg(amount), median(amount), p95(amount)' \
        -w "day > '2026-01-01'" --explain in.csv
    [[ $output == *$'columns read: region, day, amount\nfilter: day > \'2026-01-01\'\nkeys: region\n'* ]]
    [[ $output == *'for sum(amount), avg(amount);'*'for median(amount), p95(amount);'* ]]
    [[ $output == *'parallel: every step'* ]]
    run -0 groupx -a 'fold(0, n -> n * 2 + amount)' --explain in.csv
    [[ $output == *'fold without a merge'*'input order'* ]]
}

@test "the widest table can be planned" {
    { seq -f c%g -s, 65536 && seq -s, 65536; } >in.csv
    groupx --top 1 --by c9 in.csv | cmp - in.csv
}

@test "--sort orders cells by value, however their numbers and times are written" {
    printf 'k;v;t\na;9,5;2026-01-05T09:00Z\nb;1.010,5;2026-01-05T10:00+02:00\nc;1e2;2026-01-05\nd;;\n' >in.csv
    prints groupx -g k --top 1 --by k --select 'k, v' --sort 'v desc' in.csv <<<$'k,v\nb,"1.010,5"\nc,1e2\na,"9,5"\nd,'
    prints groupx -g k --sort 'first(v)' in.csv <<<$'k,count()\na,1\nc,1\nb,1\nd,1'
    prints groupx -g k --sort 'max(t)' in.csv <<<$'k,count()\nc,1\nb,1\na,1\nd,1'
}

@test "partials of columns that differ only in case are of different queries" {
    printf 'a,A\n1,20\n' >in.csv
    groupx -a 'sum(a) as s' --partial -o lower.gxp in.csv
    groupx -a 'sum(A) as s' --partial -o upper.gxp in.csv
    groupx -a 'sum(A) as s' --partial -o again.gxp in.csv
    fails 1 'query' groupx merge lower.gxp upper.gxp
    prints groupx merge upper.gxp again.gxp <<<$'s\n40'
    printf 'A\n300\n' >other.csv
    prints groupx -a 'sum(A) as s' in.csv other.csv <<<$'s\n320'
}

@test "a group whose extreme is a marker sorts last" {
    printf 'k,v\na,NA\nb,1\nc,5\n' >in.csv
    prints groupx -g k -a 'max(v) as m' --sort 'm desc' in.csv <<<$'k,m\nc,5\nb,1\na,NA'
    prints groupx -g k --top 1 --by v --sort 'v desc' in.csv <<<$'k,v\nc,5\nb,1\na,NA'
}

@test "rows leave at each 'and', with the same rows kept and the same rows bad" {
    awk 'BEGIN { print "a,b,c,v"; for (i = 0; i < 60000; i++)
        print (i % 89 ? i % (i < 30000 ? 7 : 2) : i % 4 ? "bad" : "") "," \
            (i % 83 ? i % 5 : i % 4 ? "bad" : "") "," i % 3 "," i }' >in.csv
    groupx cat -o in.parquet in.csv
    local filter='a < 2 and b < 2 and c < 2 and v % 2 = 0 and a + b < 2 and v > 9'
    for input in in.csv in.parquet; do
        # `or` hides the `and`s from the planner.
        groupx cat --on-error skip --rejects expected.csv -w "($filter) or v < 0" "$input" >expected
        groupx cat --on-error skip --rejects rejects.csv -w "$filter" "$input" | cmp - expected
        cmp rejects.csv expected.csv
        (($(wc -l <expected) > 1000 && $(wc -l <rejects.csv) > 100))
    done
}

@test "a marker gets its note even in a row that an earlier condition rules out" {
    printf 'k,x\n1,NA\n1,a\n1,b\n2,c\n' >in.csv
    groupx -w 'k = 2 and x is not null' in.csv 2>&1 | grep "'NA' in column x counts as text"
}
