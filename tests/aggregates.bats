#!/usr/bin/env bats
# The aggregates through the command line. tests/unit/aggregate_test.c checks their arithmetic.

load helper

# of AGGREGATES CELL...: the result row for a column v of these cells.
of() {
    local aggregates=$1
    shift
    printf '%s\n' "$@" | sed 's/^/k,/' | groupx -q --names k,v --no-output-header -a "$aggregates"
}

@test "of equal extremes the one with more decimals shows, in either order" {
    prints of 'min(v), max(v), top(v, 3)' 1.0 1.00 1 2.50 2.5 <<<'1.00,2.50,2.50|2.5|1.00'
    prints of 'min(v), max(v), top(v, 3)' 2.5 2.50 1 1.00 1.0 <<<'1.00,2.50,2.50|2.5|1.00'
}

@test "markers lose to numbers and dates, and are text among text" {
    prints of 'min(v), max(v), top(v, 9), arg_max(v, v)' NA 5 null 3 <<<'3,5,5|3,5'
    prints of 'max(v), top(v, 2)' NA 2026-01-05 <<<'2026-01-05,2026-01-05'
    prints of 'max(v), top(v, 2)' DE NA FR <<<'NA,NA|FR'
    printf 'id,v\n1,NA\n2,7\n3,\n4,7.0\n' >in.csv
    prints groupx -q --top 3 --by v in.csv <<<$'id,v\n2,7\n4,7.0'
}

@test "times with offsets are ordered as times" {
    prints of 'min(v), bottom(v, 1)' 2026-01-05T09:00:00Z 2026-01-05T10:00:00+02:00 \
        <<<'2026-01-05T10:00:00+02:00,2026-01-05T10:00:00+02:00'
}

@test "numbers among other text cannot be ordered" {
    for aggregate in 'min(v)' 'top(v, 1)' 'arg_max(k, v)'; do
        fails 1 "'abc'.*text\(x\)" of "$aggregate" 1 abc 2
    done
    printf 'v\n1\nabc\n' >in.csv
    fails 1 'text\(x\)' groupx --on-error skip --top 1 --by v in.csv
    prints of 'max(text(v))' 1 abc 2 <<<'abc'
}

@test "aggregates with nothing to work on are empty, and counts are zero" {
    prints of 'count(distinct v), approx_distinct(v), min(v), first(v), product(v), var(v), corr(v, v),
        median(v), mode(v), list(v), top(v, 2), any(v > 1), approx_quantile(v, 0.5), sum(distinct v)' \
        '' '' <<<'0,0,,,,,,,,,,,,'
}

@test "cells are distinct by text, and numbers by value" {
    prints of 'count(distinct v), count(distinct v + 0), sum(distinct v), avg(distinct v), list(distinct v)' \
        7 007 7.0 2 7 <<<'4,2,9.0,4.5,7|007|7.0|2'
}

@test "ties between the commonest go to the first in key order" {
    prints of 'mode(v), most_common(v, 3)' b 10 9 b 10 9 a <<<'9,9|10|b'
}

@test "a list takes any separator, the empty one too" {
    prints of "list(v), list(v, ''), list(v, ' & ')" a b <<<'a|b,ab,a & b'
}

@test "a product keeps every whole digit, and survives huge steps on the way" {
    prints of 'product(v)' {1..25} <<<'15511210043330985984000000'
    prints of 'product(v)' -2 -3 -0.5 <<<'-3'
    prints of 'product(v)' 1e900 1e900 0 <<<'0'
    fails 1 '1,000 digits' of 'product(v)' 1e900 1e900
    awk 'BEGIN { print "v"; for (i = 0; i < 60000; i++) print i < 30000 ? 2 : 0.5; print 3 }' >in.csv
    prints groupx --no-output-header -a 'product(v)' in.csv <<<'3'
}

@test "a constant out of range is refused" {
    fails 2 'from 0 to 1' of 'quantile(v, 1.5)' 1
    fails 2 'whole number' of 'top(v, 0)' 1
    fails 2 'whole number' of 'most_common(v, 1.5)' 1
}

@test "the sketches are within their error" {
    seq 300000 >in.csv
    prints groupx --names v --no-output-header in.csv \
        -a 'abs(approx_distinct(v) - 300000) < 6000, abs(approx_quantile(v, 0.9) - 270000) <= 2700' \
        <<<'true,true'
}

@test "threads, spills and saved states change nothing" {
    awk 'BEGIN { print "k,u,v,w"; for (i = 0; i < 60000; i++)
        printf "%d,u%d,%.*f,%.15f\n", i % 37, i * 7919 % 1499, i % 3, i * 31 % 997 / 4, 1 + sin(i) / 50 }' >in.csv
    local query=(-g k -a "min(v), max(u), first(u), last(v), arg_min(u, v), arg_max(u, v), product(w),
        any(v > 249), all(v > 0), var(v), stddev_pop(w), corr(v, w), covar(v, w), median(v), p99(w),
        mode(u), most_common(v, 3), count(distinct u), sum(distinct v), list(u), list(distinct u),
        top(v, 2), bottom(w, 40), approx_distinct(u), approx_quantile(v, 0.3),
        fold('', s -> s || u, (l, r) -> l || r)")
    groupx -j 1 "${query[@]}" in.csv >whole
    [[ $(wc -l <whole) == 38 ]]
    groupx -j 4 "${query[@]}" in.csv | cmp - whole
    groupx -j 3 --buffer-rows 37 "${query[@]}" in.csv | cmp - whole
    groupx -m 16M "${query[@]}" in.csv | cmp - whole
    head -n 20000 in.csv | groupx "${query[@]}" --partial -o 1.gxp
    sed 2,20000d in.csv | groupx "${query[@]}" --partial -o 2.gxp
    groupx merge 1.gxp 2.gxp | cmp - whole
}

@test "one group may be far larger than memory" {
    too_large_for_tsan
    seq 1500000 >in.csv
    prints within 16 groupx -m 16M --names v --no-output-header in.csv \
        -a 'median(v), count(distinct v), mode(v), sum(distinct v), fold(0, n -> n + v), top(v, 2)' \
        <<<'750000.5,1500000,1,1125000750000,1125000750000,1500000|1499999'
}

@test "a large group in memory is counted in parts, on any number of threads" {
    { seq 700000 && seq 3 7 700000 && echo 17; } >in.csv
    for threads in 1 2; do
        prints groupx -m 1G -j $threads --names v --no-output-header in.csv \
            -a 'count(distinct v), mode(v), sum(distinct v)' <<<'700000,17,245000350000'
    done
    sed 's/^/a key and a long cell,in parts /' in.csv >long.csv
    prints groupx -m 1G --names k,v --no-output-header -g k -a 'count(distinct v), mode(v)' long.csv \
        <<<'a key and a long cell,700000,in parts 17'
}

@test "a later group's failure does not blank the groups written before it" {
    seq 200000 | sed '1i k,v
        s/$/,7/; 100000s/7$/abc/' >in.csv
    for _ in 1 2 3 4 5; do
        run --separate-stderr -1 groupx -j 4 -g k -a 'mode(v), top(v, 1), first(v) + 1' in.csv
        [[ $(sed '1d; /,7,7,8$/d' <<<"$output") == '' ]]
    done
}

@test "the best rows may be more than fit in memory" {
    too_large_for_tsan
    seq 900000 >in.csv
    within 16 groupx -m 16M --names v --no-output-header --top 800000 --by v in.csv >out
    seq 900000 -1 100001 | cmp - out
}

@test "a growing text accumulator leaves no trail" {
    seq 20000 >in.csv
    prints within 16 groupx -m 16M --names v --no-output-header in.csv \
        -a "length(fold('', s -> s || v)), length(fold('', s -> s || v, (l, r) -> l || r))" \
        <<<'88894,88894'
}

@test "a result cell that cannot fit names --memory" {
    seq 100000000000000001 100000000000200000 >in.csv
    for aggregate in 'list(v)' 'list(distinct v)' 'top(v, 200000)'; do
        fails 1 '--memory' groupx -m 16M --names v -a "$aggregate" in.csv
    done
}

@test "times stand among text that starts with a digit where their bytes would" {
    cells=(2026-02 1999-Q1 2026-01-05T10:00:00+02:00 '2026-01-05 07:00 EST' 2026-01-05_b 2026-01 2026-01-05 3rd)
    prints of 'min(v), max(v), bottom(v, 9)' "${cells[@]}" \
        <<<'1999-Q1,3rd,1999-Q1|2026-01|2026-01-05|2026-01-05 07:00 EST|2026-01-05T10:00:00+02:00|2026-01-05_b|2026-02|3rd'
    printf '%s\n' v "${cells[@]}" >in.csv
    prints groupx -w 'v < :p' --param p=2026-01-05T08:00:00Z -a 'max(v)' in.csv <<<$'max(v)\n2026-01-05 07:00 EST'
}

@test "--by names the text of the group that mixes it with numbers" {
    printf 'k,v\na,1\na,apple\nb,2\nb,berry\n' >in.csv
    fails 1 "^groupx: --by for k = 'a': 'apple' in column v " groupx -g k --top 1 --by v in.csv
}

@test "the earliest and latest time come back as they were spelt" {
    local pair
    for pair in 2026-01-05,2026-11-02 '0001-01-01 00:00:00,9999-12-31 23:59:59' \
        2026-01-05T10:00:00.050Z,2026-01-05T10:00:00.100Z 2026-01-05T10:00:00.5,2026-01-05T10:00:00.75 \
        2026-01-05T10:00:00.000000001,2026-01-05T10:00:00.000000010 2026-01-05,2026-01-05T00:00:01Z \
        2026-01-05T10:00,2026-01-05T10:01 '2026-01-05 11:00:00+02:00,2026-01-05 10:00:00' \
        2016-12-31T23:59:58Z,2016-12-31T23:59:60Z 2026-01-05t10:00:00z,2026-01-05T10:00:01Z; do
        printf 't\n%s\n%s\n%s\n' "${pair#*,}" "${pair%,*}" "${pair#*,}" >in.csv
        for rows in 1 1000; do
            prints groupx --buffer-rows $rows --no-output-header -a 'min(t), max(t)' in.csv <<<"$pair"
        done
    done
}

@test "a quantile of many values is right whatever a sample of them suggests" {
    local pattern
    for pattern in 'i' '(i * 7919) % 40001 - 20000' 'i % 3' '(i % 61 ? i : 0)' \
        '(i == 777 ? "1e-40" : i)'; do
        awk "BEGIN { print \"v\"; for (i = 0; i <= 40000; i++) print $pattern }" >in.csv
        tail -n +2 in.csv | sort -g | sed -n '1p; 401p; 20001p; 40001p' | paste -sd, >wanted
        prints groupx -j 1 -a 'quantile(v, 0) as a, p1(v) as b, median(v) as c, quantile(v, 1) as d' \
            in.csv <<<"a,b,c,d"$'\n'"$(cat wanted)"
    done
}

@test "several aggregates share the many different cells of one group" {
    { seq 700000 && seq 5 100000 700000 && printf '%05000d\n' 1 1 1 2; } >in.csv
    for threads in 1 2; do
        prints groupx -j $threads --names v --no-output-header \
            -a 'count(distinct v), length(mode(v)), count(distinct v) + 1, sum(distinct length(v)), length(most_common(v, 3))' \
            in.csv <<<'700002,5000,700003,5021,5009'
    done
}

@test "repeats are counted the same while their cache grows, from text and from numbers" {
    awk 'BEGIN { print "k,n,t"; for (i = 0; i < 400000; i++) { n = i % 5 ? i * 7919 % 9001 : 77
        print i % 3 "," n ",a text that is too long to pack " n } }' >in.csv
    groupx cat -o in.parquet in.csv
    local query=(-g k -a 'count(distinct n), count(distinct t), sum(distinct n), mode(n), mode(t)')
    for input in in.csv in.parquet; do
        printf '%s,9001,9001,40504500,77,a text that is too long to pack 77\n' 0 1 2 |
            prints groupx -j 1 -m 8G --no-output-header "${query[@]}" "$input"
        groupx -j 1 -m 8G --no-output-header -a 'list(distinct n)' "$input" |
            cmp - <(awk -F, 'NR > 1 && !seen[$2]++ { print $2 }' in.csv | paste -sd'|')
    done
}

@test "neighbouring ids are counted apart, in each group" {
    awk 'BEGIN { print "k,n,t"; for (i = 0; i < 90000; i++) { n = i * 7919 % 5000 - 2500
        print (n + 2500) % 3 "," n ",u" n % 700 substr("09@Pap", i % 6 + 1, 1) } }' >in.csv
    groupx cat -o in.parquet in.csv
    awk -F, 'NR > 1 { if (!n[$1, $2]++) { ns[$1]++; sum[$1] += $2 } ts[$1] += !t[$1, $3]++ }
        END { for (k = 0; k < 3; k++) print k "," ns[k] "," sum[k] "," ts[k] }' in.csv >wanted
    for input in in.csv in.parquet; do
        prints groupx --no-output-header -g k \
            -a 'count(distinct n), sum(distinct n), count(distinct t)' "$input" <wanted
    done
}

@test "text that loses to a group's best still counts as a marker or a date" {
    printf '%s\n' k,v a,ZZ a,null a,NA b,zz b,2026-01-05 b,zzz b,NA \
        c,0123456789abcdefB c,0123456789abcdefC c,0123456789abcdefA c,0123456789abcdef >in.csv
    prints groupx -q --no-output-header -g k -a 'min(v), max(v)' in.csv <<'END'
a,NA,null
b,2026-01-05,zzz
c,0123456789abcdef,0123456789abcdefC
END
    printf '%s\n' v ZZ 2026-01-05 null >in.csv
    prints groupx -q --no-output-header -a 'max(v)' in.csv <<<ZZ
}

@test "a total of floats takes exact numbers too" {
    # 0.1, 1.5 and 0.2
    printf '\315\314\314\075\000\000\300\077\315\314\114\076' >in.bin
    prints groupx --no-output-header --record v:f32 \
        -a 'sum(if(v > 1, 2, v)), sum(if(v > 1, v, 0.250)), sum(if(v > 9, v, 0.250))' \
        in.bin <<<2.3,2,0.750
}

@test "sum(distinct) keeps the decimals of a long number that repeats a short one" {
    { echo x && seq 5000 | sed 's/.*/1/' && echo 1.0000000000000000000000; } >in.csv
    prints groupx --no-output-header -a 'sum(distinct x + 0), count(distinct x + 0)' \
        in.csv <<<1.0000000000000000000000,1
}

@test "sums of squares go on past 128 bits, in one table and when merged" {
    { echo v && seq 40 | sed 's/.*[13579]$/-9223372036854775807/; /^-/!s/.*/-9223372036854775805/'; } >in.csv
    for rows in 1 2 1000; do
        prints groupx --no-output-header --buffer-rows "$rows" -a 'var_pop(v), corr(v, -v)' \
            in.csv <<<1,-1
    done
}
