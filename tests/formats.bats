#!/usr/bin/env bats
# The result formats, and that users' text stays text in each.
load helper

# keys CELL...: a file with those cells, quoted, in column k.
keys() {
    echo k,v
    for cell; do
        printf '"%s",1\n' "${cell//\"/\"\"}"
    done
}

many() {
    awk 'BEGIN { print "k,v"; for (i = 1; i <= 60000; i++) print "key " i "," i / 4 }' >many.csv
}

# sheet FILE: each cell of a workbook, as its place, type and content.
sheet() {
    python3 - "$1" <<'END'
import sys, zipfile, xml.etree.ElementTree as tree
for cell in tree.fromstring(zipfile.ZipFile(sys.argv[1]).read("xl/worksheets/sheet1.xml")).findall(".//{*}c"):
    print(cell.get("r"), "formula" if cell.find("{*}f") is not None else cell.get("t", "n"), "".join(cell.itertext()))
END
}

@test "CSV quotes only what would not read back" {
    long=$(printf 'x%.0s' {1..70})
    keys ' a' 'b ' 'c d;|' 'e,f' 'g"h' $'i\nj' $'k\rl' =1+1 "$long" "$long," >in.csv
    prints groupx -g k --distinct in.csv < <(
        printf '%s\n' k '" a"' =1+1 '"b "' 'c d;|' '"e,f"' '"g""h"' $'"i\nj"' $'"k\rl"' "$long" "\"$long,\""
    )
}

@test "a comma is found at every place in a cell" {
    awk 'BEGIN { print "k"; for (i = 0; i < 70; i++) { print "\"" pad ",z\""; pad = pad "a" } }' >in.csv
    groupx -g k --distinct in.csv | cmp - in.csv
}

@test "CSV quotes names, lists and a lone missing cell" {
    printf 'a;b,v\nx,\ny,\n' >in.csv
    prints groupx -d , -a 'sum(v)' in.csv <<<$'sum(v)\n""'
    prints groupx -d , -g 'a;b' --distinct in.csv <<<$'"a;b"\nx\ny'
    prints groupx -d , -a "list(\"a;b\", ',') as \"l,m\", sum(v)" in.csv <<<$'"l,m",sum(v)\n"x,y",'
}

@test "TSV reads back the same or fails" {
    keys ' a' '"b"' '"c' 'd"e' 'f,g' 'h\t' >in.csv
    groupx -g k,v --distinct -o out.tsv in.csv
    grep -F $'d"e\t1' out.tsv
    prints groupx -g k,v --distinct out.tsv < <(groupx -g k,v --distinct in.csv)
    fails 1 'column k has a tab or line break.*--to csv' groupx -g k -o bad.tsv < <(keys $'a\tb')
    fails 1 'tab or line break' groupx -g k --to tsv < <(keys $'a\nb')
    [ ! -e bad.tsv ]
}

@test "JSON has keys as strings, numbers as numbers and lists as arrays" {
    printf 'k,v,t\n007,1.50,x\n007,2,y\n,,\n8,,z\n' >in.csv
    prints groupx -g 'k, length(k) as n' -a 'sum(v) as s, any(v > 1) as b, list(t) as l, top(v, 2) as t' --to json in.csv <<'END'
[
{"k":"007","n":"3","s":3.50,"b":true,"l":["x","y"],"t":[2,1.50]},
{"k":"8","n":"1","s":null,"b":null,"l":["z"],"t":null}
]
END
    prints groupx -g k -w 'v > 9' --to json in.csv <<<$'[\n]'
    prints groupx -g k -w 'v > 9' --to jsonl in.csv </dev/null
}

@test "JSON is valid whatever bytes a cell has" {
    printf 'k\n"a""\\\n\t\001"\nb\351\nb\350\nc\355\240\200\né😀\n' >in.csv
    prints groupx -g 'k as "q""k"' --distinct --to jsonl in.csv <<'END'
{"q\"k":"a\"\\\n\t\u0001"}
{"q\"k":"b\\xe8"}
{"q\"k":"b\\xe9"}
{"q\"k":"c\\xed\\xa0\\x80"}
{"q\"k":"é😀"}
END
}

@test "JSON refuses two columns with one name" {
    fails 2 "two columns named 'k'" groupx -g k,j --pivot j --to json <<<$'k,j\na,k'
}

@test "Markdown holds no markup" {
    keys '*a* _b_ c_d' '<b>&amp;' '[x](http://y)' "a|b\\" $'l\r\nm' 'www.x.org me@x `$' >in.csv
    prints groupx -g k --to markdown in.csv <<'END'
| k | count() |
| --- | --- |
| \*a\* \_b\_ c_d | 1 |
| &lt;b&gt;&amp;amp; | 1 |
| \[x\](http\://y) | 1 |
| a\|b\\ | 1 |
| l<br>m | 1 |
| www\.x.org me\@x \`\$ | 1 |
END
}

@test "a table aligns wide characters and numbers, and escapes control characters" {
    printf 'k,v,t\n東京,1.5,x\n"a\033[1m\nb",100,\n\351\342\200\256,,7\n' >in.csv
    prints groupx -g k -a 'sum(v) as s, first(t) as t' --to table in.csv <<'END'
k              s  t
───────────  ───  ─
a\x1b[1m\nb  100
東京         1.5  x
\xe9\u202e        7
END
}

@test "--chart draws bars from zero for the first column of numbers" {
    printf 'k,v\na,-10\nb,30\nc,0.5\nd,0\n' >in.csv
    prints groupx -g k -a 'first(k) as f, sum(v) as s' --chart --no-output-header in.csv <<'END'
a  a  -10  ██████████
b  b   30            ██████████████████████████████
c  c  0.5            ▌
d  d    0
END
}

@test "a long chart is scaled by its last row, and a long table widens as it streams" {
    many
    groupx -g 'number(v) as v' -a 'sum(v) as s' --chart many.csv >chart
    [ "$(wc -l <chart)" = 60002 ]
    [[ $(sed -n 3p chart) == *' ▏' && $(tail -1 chart) =~ \ (█){40}$ ]]
    groupx -g 'number(v) as v' --to table many.csv >aligned
    [ "$(sed -n '3p;$p' aligned)" = $'  0.25        1\n  15000        1' ]
}

@test "xlsx has no formulas, and numbers only where nothing is lost" {
    printf 'k,v,t\n=1+1,1.50,007\n12,1234567890123456,5\n_x0041_,,a\351\001\n' >in.csv
    groupx -g k -a 'sum(v) as s, first(t) as t, any(v > 2) as b' -o out.xlsx in.csv
    prints sheet out.xlsx <<'END'
A1 inlineStr k
B1 inlineStr s
C1 inlineStr t
D1 inlineStr b
A2 inlineStr 12
B2 inlineStr 1234567890123456
C2 n 5
D2 b 1
A3 inlineStr =1+1
B3 n 1.5
C3 inlineStr 007
D3 b 0
A4 inlineStr _x005F_x0041_
C4 inlineStr a\xe9_x0001_
END
}

@test "xlsx does not take a point that groups digits for a decimal one" {
    printf 'k;v\n1;1.500\n2;2,5\n' >in.csv
    groupx cat --no-output-header -o out.xlsx in.csv
    prints sheet out.xlsx <<<$'A1 n 1\nB1 inlineStr 1.500\nA2 n 2\nB2 inlineStr 2,5'
}

@test "xlsx keeps its temporary files in --temp-dir and leaves none" {
    mkdir tmp
    keys a >in.csv
    groupx -T tmp --to xlsx in.csv | cat >out.xlsx
    prints sheet out.xlsx <<<$'A1 inlineStr count()\nA2 n 1'
    [ -z "$(ls -A tmp)" ]
    fails 3 'absent: .*--temp-dir' groupx -T absent -o out.xlsx in.csv
}

@test "xlsx refuses what a sheet cannot hold" {
    fails 1 '32,767 characters' groupx -g k -o out.xlsx < <(keys "$(printf 'x%.0s' {1..32768})")
    fails 1 '1,048,576 rows' groupx --no-header -g c1 --distinct -o out.xlsx < <(seq 1048576)
    [ ! -e out.xlsx ]
}

@test "a workbook whose temporary files cannot grow is an error, not a short workbook" {
    many
    fails 3 'too large' bash -c 'ulimit -f 2000; groupx -g k,v -o out.xlsx many.csv'
    [ ! -e out.xlsx ]
}

@test "a disk that holds the rows of a workbook once but not twice is an error" {
    unshare -rm mount -t tmpfs none . || skip 'no small file system can be mounted here'
    { echo k && seq 10000; } >in.csv
    mkdir small
    fails 3 '--temp-dir.*No space' unshare -rm bash -c \
        'mount -t tmpfs -o size=1800k none small && groupx -g k -T small -o out.xlsx in.csv'
    [ ! -e out.xlsx ]
}

@test "the ending chooses the format, and --to overrides it" {
    keys a >in.csv
    for pair in tsv:TSV json:json jsonl:jsonl jsonl:ndjson markdown:md csv:txt xlsx:xlsx parquet:parquet; do
        groupx -g k -o "out.${pair#*:}" in.csv
        groupx -g k --to "${pair%:*}" in.csv | cmp - "out.${pair#*:}"
    done
    groupx -g k --to csv -o out.json in.csv
    [ "$(cat out.json)" = $'k,count()\na,1' ]
    fails 2 'compressed already' groupx -o out.parquet.gz in.csv
}

@test "every text format gives the same bytes compressed and on many threads" {
    many
    for format in csv tsv json jsonl markdown table; do
        groupx -j 1 -g k -a 'sum(v)' --to "$format" many.csv >plain
        groupx -j 3 --buffer-rows 9000 -g k -a 'sum(v)' --to "$format" -o out.gz many.csv
        gzip -dc out.gz | cmp - plain
        groupx -j 3 -g k -a 'sum(v)' --to "$format.zst" many.csv | zstd -dc | cmp - plain
    done
}

@test "an empty result is still a valid compressed file" {
    echo k >in.csv
    groupx -g k -o out.jsonl.gz in.csv
    groupx -g k --no-output-header -o out.csv.zst in.csv
    [ -s out.jsonl.gz ] && [ -s out.csv.zst ]
    prints gzip -dc out.jsonl.gz </dev/null
    prints zstd -dc out.csv.zst </dev/null
}
