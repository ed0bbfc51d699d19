#!/usr/bin/env bats
# Reading the fixtures that tests/fixtures/parquet/make_fixtures.py makes, and writing Parquet.
load helper

FIXTURES=$ROOT/tests/fixtures/parquet

# skips COUNT CONDITION [OPTION...]: statistics rule out that many of filters.parquet's row groups,
# and the same rows are kept as from CSV.
skips() {
    groupx cat "${@:3}" -o filters.csv "$FIXTURES/filters.parquet"
    groupx cat -w "$2" "${@:3}" filters.csv | prints groupx cat -w "$2" "${@:3}" "$FIXTURES/filters.parquet"
    groupx --explain -w "$2" "${@:3}" "$FIXTURES/filters.parquet" | grep "row groups skipped: $1$"
}

# stored_as TYPE CELL...: a CSV column of these cells gets that type, and comes back the same.
stored_as() {
    { echo v,k && printf '%s,x\n' "${@:2}"; } >in.csv
    groupx cat -o in.parquet in.csv
    groupx cat in.parquet | cmp - in.csv
    type_of v in.parquet "$1"
}

type_of() {
    groupx describe "$2" | grep -E "^ *$1[ ,]" | grep -F -- "$3" || {
        groupx describe "$2"
        return 1
    }
}

# Several row groups, of columns that do and do not suit a dictionary.
make_long() {
    seq 300000 | awk 'BEGIN { print "id,k,text,price,rare" }
        { printf "%d,k%d,t%d,%d.%02d,%s\n", $1, $1 % 13, $1 * 7919 % 100003, $1 % 977, $1 % 100,
                 $1 % 1000 ? "" : -$1 }' >long.csv
}

@test "every type reads as its text" {
    for name in dictionary plain; do
        prints groupx cat "$FIXTURES/types-$name.parquet" <"$FIXTURES/types.csv"
    done
}

@test "every encoding, codec and page version reads the same on every processor" {
    for name in delta split fallback; do
        for cpu in portable avx2 avx512; do
            GROUPX_CPU=$cpu prints groupx cat "$FIXTURES/encodings-$name.parquet" <"$FIXTURES/encodings.csv"
        done
    done
}

@test "gzip members and both older LZ4 framings" {
    for name in gzip-members lz4-hadoop lz4-bare; do
        printf '%s\n' k é a z | prints groupx cat "$FIXTURES/old-$name.parquet"
    done
}

@test "a query gives the same result as on CSV" {
    local query=(-g 'name, flag' -a 'count(n), sum(wide), sum(price), avg(x), min(n), last(price)')
    for name in delta split fallback; do
        for filter in 'n is null or n is not null' 'n > 300' "name = 'items13' and price > 0"; do
            groupx "${query[@]}" -w "$filter" "$FIXTURES/encodings.csv" |
                prints groupx "${query[@]}" -w "$filter" "$FIXTURES/encodings-$name.parquet"
        done
    done
}

@test "Parquet mixes with CSV shards, and comes from a pipe or compressed" {
    gzip <"$FIXTURES/encodings-split.parquet" >split.gz
    run -0 groupx -a 'count(), sum(price)' "$FIXTURES/encodings.csv" split.gz - \
        < <(cat "$FIXTURES/encodings-delta.parquet")
    [ "$output" = "$(groupx -a 'count(), sum(price)' "$FIXTURES"/encodings.csv{,,})" ]
}

@test "--null applies to text and to numbers" {
    prints groupx --null ann --null 2 -a 'count(name), count(n), sum(x) filter (where n < 9)' \
        --no-output-header "$FIXTURES/filters.parquet" <<<'4,3,5'
}

@test "a text column's decimal comma is found as in CSV" {
    prints groupx -a 'sum(comma) as s' "$FIXTURES/filters.parquet" <<<$'s\n23.734'
}

@test "timestamps in UTC move to --tz, and others stay" {
    prints groupx --tz Asia/Tokyo -g at --limit 1 "$FIXTURES/filters.parquet" <<<$'at,count()\n2026-01-01 09:00:00,1'
    prints groupx --tz Asia/Tokyo -a 'max(ms) as m' "$FIXTURES/types-dictionary.parquet" <<<$'m\n2026-01-05 13:07:09'
}

@test "dates beyond the year 9999 are text" {
    prints groupx -a 'list(far) as l' "$FIXTURES/filters.parquet" <<<$'l\n1970-01-01|infinity|-infinity|10183-09-21'
}

@test "statistics skip row groups, but never a row that matches" {
    skips 2 'n = 3'
    skips 2 'n is null'
    skips 2 'u > 100'
    skips 2 "name = 'eve'"
    skips 2 'name is null'
    skips 0 'x is null'
    skips 0 'name is null' --null zoë
    skips 1 'n is null or n = 1'
    skips 0 'digits > 50'
    skips 1 "at >= '2026-01-03'"
    skips 0 "at = '2026-01-02'" --tz America/Los_Angeles
    groupx --stats=json -w 'n = 3' "$FIXTURES/filters.parquet" 2>&1 | grep -E 'row_groups_skipped": ?2'
}

@test "old statistics of byte arrays are not trusted" {
    prints groupx -w "k = 'a'" "$FIXTURES/old-statistics.parquet" <<<$'count()\n1'
}

@test "a column that cannot be read matters only when it is used" {
    prints groupx -g k -a 'sum(v)' "$FIXTURES/unreadable.parquet" <<<$'k,sum(v)\na,1\nb,2'
    fails 1 "column 'tags' is a list" groupx -g tags "$FIXTURES/unreadable.parquet"
    fails 1 "column 'point' is a list, map or struct" groupx -g point "$FIXTURES/unreadable.parquet"
    fails 1 "column 'dense' is compressed with Brotli" groupx -g dense "$FIXTURES/unreadable.parquet"
    prints groupx "$FIXTURES/encrypted.parquet" <<<$'count()\n3'
    fails 1 "column 'k' is encrypted" groupx -g k "$FIXTURES/encrypted.parquet"
    type_of tags "$FIXTURES/unreadable.parquet" nested
    type_of dense "$FIXTURES/unreadable.parquet" 'cannot be read'
}

@test "a bad cell is reported with its row" {
    fails 1 "filters.parquet:4: .*'dan'" groupx -w 'n = 4' -a 'sum(name)' "$FIXTURES/filters.parquet"
}

@test "wrong lengths, offsets, counts and checksums are damage" {
    for file in "$FIXTURES"/damaged-*.parquet; do
        fails 1 'damaged-.*is damaged' groupx -g k "$file"
    done
}

@test "a cut file is refused" {
    for size in 4 11 100 5000; do
        head -c "$size" "$FIXTURES/encodings-delta.parquet" >cut.parquet
        fails 1 'cut.parquet: .*truncated' groupx cut.parquet
    done
}

@test "a changed byte in a checksummed page never gives a wrong result" {
    for offset in $(seq 4 97 4000); do
        cp "$FIXTURES/encodings-delta.parquet" changed.parquet
        printf '\125' | dd of=changed.parquet bs=1 seek="$offset" conv=notrunc status=none
        run groupx cat -o out.csv changed.parquet
        [ "$status" = 1 ] || { [ "$status" = 0 ] && cmp out.csv "$FIXTURES/encodings.csv"; }
        rm -f out.csv
    done
}

@test "a column is a number or date only if every cell comes back the same" {
    stored_as int64 0 -7 '' 9223372036854775807 -9223372036854775808
    stored_as 'decimal(38,0)' 1 9223372036854775808
    stored_as 'decimal(18,2)' 1.10 -0.05 '' 0.00
    stored_as 'decimal(38,2)' 1.10 123456789012345678.90
    stored_as date 2026-01-05 '' 1969-12-31
    stored_as timestamp '2026-01-05 13:07:09' '1969-12-31 23:59:59.25'
    stored_as timestamp '2026-01-05 13:07:09.123456789'
    for odd in 02134 +5 -0 1.5 1e3 5. NA inf '"1,5"' '" 5"' "$(printf '9%.0s' {1..39})"; do
        stored_as string 7 "$odd"
    done
    for odd in 2.2 -0.00 .25 01.25 3; do
        stored_as string 1.10 "$odd"
    done
    for odd in 2026-02-30 '2026-01-05 13:07:09' 2026-01-05T13:07:09 '2026-01-05 13:07' 5; do
        stored_as string 2026-01-05 "$odd"
    done
    stored_as string '2026-01-05 13:07:09.50'
    stored_as string '1500-01-01 00:00:00' '2026-01-05 13:07:09.123456789'
    stored_as string '' ''
    stored_as binary café $'caf\xe9'
}

@test "a point that may group digits is not stored as a decimal point" {
    printf 'v;k\n1.234;a\n2.500;b\n' >in.csv
    groupx cat -o unshown.parquet in.csv
    type_of v unshown.parquet string
    fails 1 'convert them with number' groupx cat --decimal , -o comma.parquet in.csv
    groupx cat --decimal , --select 'number(v) as v' -o comma.parquet in.csv
    prints groupx -a 'sum(v) as s' comma.parquet <<<$'s\n3734'
    groupx cat --decimal . -o point.parquet in.csv
    type_of v point.parquet 'decimal(18,3)'
}

@test "one odd cell after many numbers makes the column text" {
    { echo v && seq 200000 && echo 007; } >in.csv
    groupx cat -o in.parquet in.csv
    groupx cat in.parquet | cmp - in.csv
}

@test "computed values keep their types" {
    printf 'k,v\na,1\na,2\nb,1.25\nc,10\n' >in.csv
    local query=(-g k -a 'count() as n, avg(v) as mean, max(v) > 1.5 as big, list(v) as vs')
    groupx "${query[@]}" -o out.parquet in.csv
    groupx "${query[@]}" in.csv | prints groupx cat out.parquet
    type_of n out.parquet int64
    type_of mean out.parquet 'decimal(18,2)'
    type_of big out.parquet boolean
}

@test "Parquet to Parquet keeps values and types" {
    groupx cat -o again.parquet "$FIXTURES/types-dictionary.parquet"
    prints groupx cat again.parquet <"$FIXTURES/types.csv"
    type_of f32 again.parquet float64
    type_of d38 again.parquet 'decimal(38,3)'
    groupx cat -o again.parquet "$FIXTURES/filters.parquet"
    type_of at again.parquet 'timestamp (UTC)'
}

@test "the written bytes depend on neither threads, memory nor a pipe" {
    make_long
    groupx cat -j 1 -o one.parquet long.csv
    within 16 groupx cat -j 4 -m 16M -o small.parquet long.csv
    cmp one.parquet small.parquet
    groupx cat -j 3 --to parquet long.csv | cmp - one.parquet
    within 16 groupx cat -j 4 -m 16M -o back.csv one.parquet
    cmp back.csv long.csv
    groupx --explain -w 'id > 299000' one.parquet | grep 'row groups skipped: 2'
}

@test "long texts give statistics that still hold" {
    local start
    start=$(printf 'x%.0s' {1..80})
    printf 'k\n%sa\n%sz\n' "$start" "$start" >in.csv
    groupx cat -o in.parquet in.csv
    prints groupx -w "k = '${start}z'" in.parquet <<<$'count()\n1'
}

@test "no rows, and very many columns" {
    echo a,b >empty.csv
    groupx cat -o empty.parquet empty.csv
    prints groupx cat empty.parquet <empty.csv
    { seq -s , -f 'c%g' 5000 && seq -s , 5000 && seq -s , -f '%g.5' 5000; } >wide.csv
    groupx cat -o wide.parquet wide.csv
    groupx cat wide.parquet | cmp - wide.csv
}

@test "cells of nearly an eighth of the memory are written and read" {
    { echo k && for first in 1 2 3 4; do seq -s ' ' "$first" 290000; done; } >in.csv
    within 16 groupx cat -m 16M -o in.parquet in.csv
    within 16 groupx cat -m 16M -o back.csv in.parquet
    cmp in.csv back.csv
}

@test "a page that cannot fit names --memory" {
    { echo k && head -c 12000000 /dev/zero | tr '\0' x && echo; } >long.csv
    groupx cat -m 256M -o long.parquet long.csv
    fails 1 "column 'k' .*--memory" groupx -m 16M -g k long.parquet
}

@test "keys from several dictionaries group as their cells do, across row groups" {
    awk 'BEGIN { print "a,b,c"; for (i = 0; i < 300000; i++)
        print "k" (i * 7 + int(i / 9000)) % 31 "," (i % 11 ? i % 13 : "") "," int(i / 50000) }' >in.csv
    groupx cat -o in.parquet in.csv
    for keys in a,b a,b,c 'b,upper(a),a'; do
        groupx -g "$keys" --rollup -a 'count(), last(c)' in.csv >expected
        groupx -g "$keys" --rollup -a 'count(), last(c)' in.parquet | cmp - expected
    done
}

@test "what a filter reads of a row group does not depend on the row group before" {
    # The first condition keeps all but the start of each. The second group starts with a fatal row.
    awk 'BEGIN { print "k,t"; for (i = 0; i < 170000; i++)
        print (i % 131072 >= 2048) "," (i == 131072 ? sprintf("a%8000sa", "") : i) }' >in.csv
    groupx cat -o in.parquet in.csv
    groupx describe in.parquet | grep 'row groups: 2'
    local query=(-m 32M -j 1 --param "long=$(printf 'x%.0s' {1..900})" in.parquet)
    fails 1 'computed text is longer' groupx -w "replace(t, ' ', :long) != 'x'" "${query[@]}"
    prints groupx -w "k = 1 and replace(t, ' ', :long) != 'x'" "${query[@]}" <<<$'count()\n165904'
}
