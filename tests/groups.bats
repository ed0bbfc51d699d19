#!/usr/bin/env bats
# Grouping, key order and exact sums.

load helper

@test "keys come in natural order, and are never retyped" {
    printf 'k,v\nx,1\n10,1\n7.0,1\n7,1\n,1\n007,1\n-3,1\n-0,1\n0,1\n-3.5,1\nX,1\n1e1,1\n' >in.csv
    prints groupx -g k --distinct in.csv <<'END'
k
-3.5
-3
-0
0
007
7
7.0
10
1e1
X
x
""
END
}

@test "--order bytes puts missing first and compares digits as text" {
    printf 'k,v\n9,1\n10,1\n,1\n' >in.csv
    prints groupx -g k --order bytes in.csv <<<$'k,count()\n,1\n10,1\n9,1'
}

@test "keys around the packed length, and long ones that differ at the end, stay apart" {
    awk 'BEGIN { print "k"; for (round = 0; round < 2; round++) for (n = 1; n <= 70; n++)
        { stem = sprintf("%*s", n, ""); gsub(/ /, "a", stem); print stem "x"; print stem "y" } }' >in.csv
    groupx -g k -a 'count() as n' -o counts.csv in.csv
    prints groupx -g n counts.csv <<<$'n,count()\n2,140'
}

@test "a sum keeps its decimals through 64 bits, 128 bits and beyond" {
    printf 'k,v\na,1.10\na,2.2\nb,9223372036854775807\nb,9223372036854775807\nb,0.01\n' >in.csv
    printf 'c,1e60\nc,1e-30\nc,-1e60\nd,-9223372036854775808\nd,-1\ne,\n' >>in.csv
    for spill in 1 1000; do
        prints groupx -g k -a 'sum(v), count(v)' --buffer-rows $spill in.csv <<'END'
k,sum(v),count(v)
a,3.30,2
b,18446744073709551614.01,3
c,0.000000000000000000000000000001,3
d,-9223372036854775809,2
e,,0
END
    done
}

@test "no rows give one total, with or without --rollup, and otherwise no groups" {
    echo k,v >in.csv
    prints groupx -a 'count(), sum(v)' in.csv <<<$'count(),sum(v)\n0,'
    prints groupx -g k --rollup in.csv <<<$'k,count()\n(all),0'
    prints groupx -g k in.csv <<<'k,count()'
}

@test "--sort keeps ties in key order and missing last, either way" {
    printf 'k,v\na,2\nb,\nc,10\nd,2.0\n' >in.csv
    prints groupx -g k -a 'sum(v) as s' --sort s in.csv <<<$'k,s\na,2\nd,2.0\nc,10\nb,'
    prints groupx -g k -a 'sum(v) as s' --sort 's desc' in.csv <<<$'k,s\nc,10\na,2\nd,2.0\nb,'
    prints groupx -g k -a 'sum(v) as s' --sort 's desc' --limit 2 in.csv <<<$'k,s\nc,10\na,2'
    prints groupx -g k --limit 0 in.csv <<<'k,count()'
}

@test "a pivot spreads several aggregates, a missing key and a rollup's totals" {
    printf 'r,p,v\nn,x,1\nn,,2\ns,x,4\n' >in.csv
    prints groupx -g p,r -a 'sum(v) as s, count() as n' --pivot p in.csv <<'END'
r,x_s,x_n,(missing)_s,(missing)_n
n,1,1,2,1
s,4,1,,
END
    prints groupx -g r,p -a 'sum(v)' --pivot p --rollup --sort 'x desc' in.csv <<'END'
r,x,(missing),(all)
(all),5,2,7
s,4,,4
n,1,2,3
END
}

@test "a pivot past its column limit is refused" {
    { echo k; seq 16385; } >in.csv
    fails 1 '--pivot.*16,384' groupx -g k --pivot k in.csv
}
