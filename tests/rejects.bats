#!/usr/bin/env bats
# Bad rows: --on-error, --max-errors and --rejects.
load helper

dirty() {
    printf 'k,v,w\na,1,1\nb,2,0,9\n"c\nc",3,x\nd,4,4\n' >in.csv
}

# From line 1000 on, every seventh row is bad.
large() {
    awk 'BEGIN { print "k,v"; for (i = 2; i <= 400000; i++)
                 print "key" i % 50 "," (i < 1000 || i % 7 ? 1 : i % 2 ? "x" i : "1,2") }' >large.csv
}

@test "the first bad row in input order is the one shown" {
    large
    for threads in 1 4; do
        fails 1 "^groupx: large.csv:1001: 'x1001' in column v" groupx -j "$threads" -a 'sum(v)' large.csv large.csv
    done
}

@test "a skipped row counts in no aggregate, and is reported even with -q" {
    dirty
    run -0 --separate-stderr groupx -q --on-error skip -a 'count(), sum(v), sum(w)' in.csv
    [ "$output" = $'count(),sum(v),sum(w)\n2,5,5' ]
    # shellcheck disable=SC2154
    [[ $stderr == 'groupx: skipped 2 bad rows; the first: in.csv:3: '* ]]
}

@test "--rejects has the file, line, reason and raw row" {
    dirty
    groupx --on-error skip --rejects bad.csv -a 'sum(w)' in.csv
    [ "$(head -1 bad.csv)" = file,line,reason,row ]
    prints groupx -g file,line,row -a "all(reason like '%not a number%') as n" bad.csv <<'END'
file,line,row,n
in.csv,3,"b,2,0,9",false
in.csv,4,"""c
c"",3,x",true
END
}

@test "with no bad row it is silent, and --rejects has only its header" {
    printf 'v\n1\n' >in.csv
    echo older >bad.csv
    prints groupx --on-error skip --rejects bad.csv in.csv <<<$'count()\n1'
    [ "$(cat bad.csv)" = file,line,reason,row ]
}

@test "--rejects is in input order whatever the threads, within the memory limit" {
    large
    within 16 groupx -m 16M -j 1 --on-error skip --rejects one.csv -a 'sum(v)' large.csv large.csv
    groupx -j 4 --on-error skip --rejects four.csv.gz -a 'sum(v)' large.csv large.csv
    gzip -dc four.csv.gz | cmp - one.csv
    cut -d , -f 2 one.csv | cmp - <(echo line && seq 1001 7 400000 && seq 1001 7 400000)
}

@test "--max-errors allows that many and no more" {
    dirty
    echo older >bad.csv
    fails 1 'in.csv:3: .*--max-errors 1' groupx --on-error skip --max-errors 1 --rejects bad.csv -a 'sum(w)' in.csv
    [ "$(cat bad.csv)" = older ]
    fails 1 'in.csv:3: .*--max-errors 0' groupx --on-error skip --max-errors 0 in.csv
    groupx --on-error skip --max-errors 2 -a 'sum(w)' in.csv
    large
    fails 1 'large.csv:1001: .*--max-errors 5' groupx -j 4 --on-error skip --max-errors 5 -a 'sum(v)' large.csv
}

@test "--rejects never replaces an input or the output" {
    dirty
    cp in.csv before
    ln -s in.csv link
    fails 2 'also an input' groupx --on-error skip --rejects ./in.csv in.csv
    fails 2 'also an input' groupx --on-error skip --rejects link in.csv
    fails 2 'also an input' groupx --on-error skip --rejects link <in.csv
    fails 2 'also an input' groupx --on-error skip --rejects in.csv --files-from - <<<in.csv
    fails 2 'also the output' groupx --on-error skip --rejects ./out.csv -o out.csv in.csv
    fails 2 'also the output' groupx --on-error skip --rejects - in.csv
    fails 2 'also the output' bash -c 'groupx --on-error skip --rejects log in.csv >log'
    cmp in.csv before
}
