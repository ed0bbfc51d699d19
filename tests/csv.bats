#!/usr/bin/env bats
# Records and cells: quotes, line ends, bad rows and limits, also across chunks and threads.
load helper

# rows COUNT FORMAT: the header k,note,v and COUNT rows of an awk format, which gets the row's number.
rows() {
    awk -v count="$1" -v format="$2" \
        'BEGIN { print "k,note,v"; for (i = 1; i <= count; i++) printf format, i }'
}

# repeated COUNT CHARACTER
repeated() {
    head -c "$1" /dev/zero | tr '\0' "$2"
}

@test "quoted cells hold delimiters, quotes and line ends" {
    printf 'a,b\n"x,y","say ""so"""\n"two\r\nlines",""\n' >in.csv
    prints groupx -g a,b --to jsonl in.csv <<'END'
{"a":"two\r\nlines","b":null,"count()":1}
{"a":"x,y","b":"say \"so\"","count()":1}
END
}

@test "spaces are trimmed outside quotes only, and not at all with --raw" {
    printf 'k,v\n  a\t, 1\n "a" , 2\n" a",4\n' >in.csv
    prints groupx -g "'[' || k || ']' as k" -a 'sum(v)' in.csv <<<$'k,sum(v)\n[ a],4\n[a],3'
    printf 'k,v\n a,1\na,2\n,\n' >in.csv
    prints groupx --raw -a 'count(), count(distinct k) as n' in.csv <<<$'count(),n\n3,2'
}

@test "every form of row gives the same total on every target and number of threads" {
    local format target
    for format in 'a,x,%d\n' 'a,x,%d\r\n' 'a,x,%d\r' 'a,x,%d,,\n\n' '"a","x","%d"\n' 'a,"",%d\n' \
        'a, "x,\nb,y,9\n" , %d\n' 'a,5" nail,%d\n' 'a,x,%d\n# a "note\n'; do
        rows 50000 "$format" >in.csv
        for target in portable avx2 avx512; do
            GROUPX_CPU=$target prints groupx -j 3 --comment '#' -g k -a 'count(), sum(v)' in.csv \
                <<<$'k,count(),sum(v)\na,50000,1250025000'
        done
    done
}

@test "a bad row far into a file is named by its physical line" {
    { rows 60000 'a,"x\r\ny",%d\r\n' && printf 'a,x,bad\r\na,x\r\n'; } >in.csv
    fails 1 'in\.csv:120002:.*bad' groupx -j 3 -a 'sum(v)' in.csv
    fails 1 "in\.csv:120003: 'a,x' has 2 cells where the header has 3" groupx -j 3 in.csv
}

@test "a short row and a long row do not make up for each other" {
    printf 'a,b,c\n1,2,3\n4\n5,6\n7,8,9\n' >in.csv
    fails 1 'in\.csv:3:' groupx in.csv
    printf 'a,b\n1,2\n3,4,5\n' >in.csv
    fails 1 'in\.csv:3:.*3 cells' groupx in.csv
}

@test "extra cells are ignored when they are all empty" {
    { printf 'k,v\na,1,\nb,2, ,""\nc,4' && repeated 100000 , && echo; } >in.csv
    prints groupx -a 'sum(v)' in.csv <<<$'sum(v)\n7'
}

@test "odd lines far into a file of even rows are still seen" {
    local row='a,a note of a fairly usual length here,%d\n'
    { rows 3000 "$row" && rows 3000 "$row" && printf ',,%40s\n' '' && rows 1 "$row"; } >in.csv
    groupx -a 'count(), sum(v)' in.csv >out
    diff out - <<<$'count(),sum(v)\n6001,9003001'
    { rows 3000 "$row" && echo 'a,a note of a fairly usual length too' && echo a,b,c,d; } >in.csv
    fails 1 'in\.csv:3002:.*has 2 cells' groupx -a 'sum(v)' in.csv
}

@test "a faulty quote is named by the line where its cell began" {
    printf 'a,b,c\n1,"x\ny","z"z\n' >in.csv
    fails 1 'in\.csv:3: cell 3 \(c\).*after its closing quote' groupx in.csv
    printf 'a,"b"c\n1,2\n' >in.csv
    fails 1 'in\.csv:1: the header.*after its closing quote' groupx in.csv
    printf 'a,b\n1,2\n3,"x\n4,5\n' >in.csv
    fails 1 'in\.csv:3:.*unclosed quote' groupx in.csv
    prints groupx --quote none -a 'sum(a)' in.csv <<<$'sum(a)\n8'
}

@test "a quote that swallows rows cannot be skipped" {
    printf 'v,k\n1,"x\n2,y\n4,"z"\n8,w\n' >in.csv
    fails 1 'in\.csv:2:.*quote' groupx --on-error skip -a 'sum(v)' in.csv
    printf 'v,k\n1,"x\n2,y\n' >in.csv
    fails 1 'in\.csv:2:.*unclosed' groupx --on-error skip -a 'sum(v)' in.csv
}

@test "skipped rows reach --rejects as they were typed" {
    printf 'v,k\n1,"x"y\n2,y\n4\n' >in.csv
    run -0 --separate-stderr groupx --on-error skip --rejects bad.csv -a 'sum(v)' in.csv
    [[ $output == $'sum(v)\n2' ]]
    grep -F '1,""x""y' bad.csv
    [[ $(wc -l <bad.csv) == 3 ]]
}

@test "records may span many chunks, within the memory limit" {
    {
        echo k,note,v
        for v in 1 2 4 8 16 32; do
            printf 'a,"%s",%d\n' "$(repeated 1900000 '\n' && echo x)" "$v"
        done
    } >in.csv
    within 16 groupx -m 16M -j 4 -a 'sum(v), max(length(note)) as n' in.csv >out
    diff out - <<<$'sum(v),n\n63,1900001'
}

@test "a record over the limit is refused at once" {
    { printf 'k,v\na,1\nb,' && repeated 2097151 x && echo; } >in.csv
    fails 1 'in\.csv:3:.*--memory' groupx -m 16M in.csv
    { printf 'k,v\na,1\nb,' && repeated 2097150 x && echo; } >in.csv
    prints groupx -m 16M in.csv <<<$'count()\n2'
    fails 1 ':2:.*unclosed quote.*--memory' groupx -m 16M <(printf 'k,v\na,"' && yes b,1)
    fails 1 ':1:.*--memory' groupx -m 16M <(yes k | tr -d '\n')
}

@test "65,536 columns are read, and one more is refused" {
    { seq -s, -f 'c%.0f' 65536 && seq -s, 65536 && seq -s, 65536; } >in.csv
    prints groupx -a 'sum(c65536)' in.csv <<<$'sum(c65536)\n131072'
    seq -s, -f 'c%.0f' 65537 >in.csv
    fails 1 '65,536 columns' groupx in.csv
}

@test "files that are not text are named for what they are" {
    printf 'PK\003\004\024\000' >in.csv
    fails 1 'xlsx' groupx in.csv
    printf '\211GXP\001' >in.csv
    fails 1 'groupx merge' groupx in.csv
    printf 'k,v\na,1\n' | iconv -t UTF-16LE >in.csv
    fails 1 'NUL.*--encoding' groupx in.csv
    printf 'k,v\na\000b,1\n' >in.csv
    prints groupx -a 'sum(v)' in.csv <<<$'sum(v)\n1'
}
