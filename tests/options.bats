#!/usr/bin/env bats
# The command line: parsing, refusals, query files, help, and what is made from the option table.
load helper

sales() {
    printf 'k,v\na,1\nb,2\na,5\n' >in.csv
}

# options_of [COMMAND]: the long options that its help lists.
options_of() {
    groupx "$@" --help=all | sed -n 's/^  \(-.,\|   \) \(--[a-z-]*\).*/\2/p'
}

commands() {
    groupx --help | sed -n 's/^  groupx \([a-z]*\)  .*/\1/p'
}

@test "options may be short, long, joined, abbreviated or after the files" {
    sales
    printf 'k,sum(v)\na,6\nb,2\n' >want
    prints groupx -gk '-asum(v)' in.csv <want
    prints groupx in.csv --group=k --ag 'sum(v)' <want
    POSIXLY_CORRECT=1 prints groupx in.csv -g k -a 'sum(v)' <want
    mv in.csv ./-x
    prints groupx -g k -a 'sum(v)' -- -x <want
}

@test "-g, -a, -w, --param and --null add up" {
    printf 'k,j,v\na,x,1\na,x,?\na,x,-\nb,x,2\nc,x,3\n' >in.csv
    prints groupx -g k -g j -a 'count(v)' -a 'sum(v)' -w 'k <> :p' -w 'k <> :q' --param p=b \
        --param q=c --null '?' --null - in.csv <<<$'k,j,count(v),sum(v)\na,x,1,1'
}

@test "each query option reaches the query" {
    sales
    prints groupx -g k -a 'sum(v) as s' --having 's < 6' in.csv <<<$'k,s\nb,2'
    prints groupx -g k -a 'sum(v) as s' --sort s --limit 1 in.csv <<<$'k,s\nb,2'
    prints groupx -g k --limit 0 in.csv <<<'k,count()'
    prints groupx --top 1 --by v in.csv <<<$'k,v\na,5'
    prints groupx --bottom 1 --by v --select v in.csv <<<$'v\n1'
    prints groupx -g k --distinct in.csv <<<$'k\na\nb'
    prints groupx -g k --rollup in.csv <<<$'k,count()\na,2\nb,1\n(all),3'
    prints groupx -g k --pivot k in.csv <<<$'a,b\n2,1'
    printf 'k\n9\n10\n' >numbers.csv
    prints groupx -g k --distinct --order bytes numbers.csv <<<$'k\n10\n9'
    prints groupx -g k --distinct --order natural numbers.csv <<<$'k\n9\n10'
}

@test "each input option reaches the reader" {
    printf "title\n%%note\n'a:b':1,5\n'a:b':2\nend\n" >in.txt
    prints groupx -d : --quote "'" --names 'k, v' --skip 1 --skip-last 1 --comment % --decimal , \
        -g k -a 'sum(v)' in.txt <<<$'k,sum(v)\na:b,3.5'
    printf '"a\t b\n' >in.tsv
    prints groupx -d '\t' --quote none --no-header --raw -g c1,c2 --distinct in.tsv <<<$'c1,c2\n"""a"," b"'
    printf 'k,d,t\n\351,01/02/2026,2026-01-01T23:30:00Z\n' >in.csv
    prints groupx --encoding latin1 --date-format %d/%m/%Y -g 'k, date(d) as d' --distinct in.csv <<<$'k,d\né,2026-02-01'
    prints groupx --tz Europe/Oslo -g 'day(t) as d' --distinct in.csv <<<$'d\n2026-01-02'
    printf '\0\1\0\2' >in.bin
    prints groupx --record n:u16 --big-endian -a 'sum(n)' in.bin <<<$'sum(n)\n3'
    printf 'j\nx\n' >other.csv
    prints groupx --allow-missing-columns -a 'count(), count(j)' in.csv other.csv <<<$'count(),count(j)\n2,1'
}

@test "an unknown option or command gets the nearest name" {
    fails 2 'unknown option --gruop; did you mean --group\?' groupx --gruop=k
    fails 2 'unknown option --zzzzzz; see' groupx --zzzzzz
    fails 2 'unknown option -Z' groupx -Z
    fails 2 "'descibe'.*did you mean 'describe'" groupx descibe in.csv
    printf 'k\na\n' >descibe
    prints groupx descibe <<<$'count()\n1'
}

@test "a bad value is refused by name" {
    fails 2 '--group needs a value' groupx -g
    fails 2 '--raw takes no value' groupx --raw=1
    fails 2 '--where is empty' groupx -w ''
    fails 2 '--output is empty' groupx -o ''
    fails 2 "--order takes natural.bytes, not 'up'" groupx --order up
    fails 2 "--to takes csv.*xlsx, not 'xml'" groupx --to xml
    fails 2 '--delimiter takes one' groupx -d '::'
    fails 2 'same character' groupx -d "'" --quote "'"
    fails 2 '--names takes' groupx --names a,,b
    for count in -1 1.5 1e3 ' 1' x 99999999999999999999; do
        fails 2 '--limit takes a whole number' groupx --limit "$count"
    done
    for option in --threads --buffer-rows --top; do
        fails 2 "$option takes a whole number from 1" groupx "$option" 0
    done
}

@test "--memory takes sizes and shares, from 16M up" {
    sales
    for size in 1.5G 1536m 1536MB 1536MiB 1572864K 1610612736; do
        groupx --explain -m "$size" in.csv | grep '^memory: 1.5 GiB'
    done
    [ "$(groupx --explain -m 25% in.csv | grep ^memory)" = "$(groupx --explain in.csv | grep ^memory)" ]
    fails 2 'at least 16M' groupx -m 15M in.csv
    fails 2 'at least 16M' groupx -m 256 in.csv
    for size in lots -1G 1e9 0x1000000 inf 2GX 101% G 99999999999T; do
        fails 2 '--memory takes a size' groupx -m "$size" in.csv
    done
}

@test "options that contradict each other or would do nothing are refused" {
    fails 2 '--bottom cannot be used with --top' groupx --top 1 --bottom 1 --by v
    fails 2 '--agg cannot be used with --top' groupx --top 1 --by v -a 'sum(v)'
    fails 2 '--agg cannot be used with --distinct' groupx --distinct -a 'sum(v)'
    fails 2 '--delimiter cannot be used with --record' groupx --record a:u8 -d ,
    fails 2 '--top needs --by' groupx --top 1
    fails 2 '--by needs --top' groupx --by v
    fails 2 '--select needs' groupx --select v
    fails 2 '--rollup needs --group' groupx --rollup
    fails 2 '--big-endian needs --record' groupx --big-endian
    fails 2 '--rejects needs --on-error skip' groupx --rejects bad.csv
    fails 2 '--max-errors needs --on-error skip' groupx --on-error fail --max-errors 1
    fails 2 '--chart needs --to table' groupx --chart -o out.csv
    fails 2 '--no-output-header cannot be used with json' groupx --no-output-header --to json
    fails 2 "--agg is not an option of 'groupx describe'" groupx describe -a 'sum(v)'
    fails 2 "--ranges is not an option of 'groupx'" groupx --ranges auto
    [ -z "$(ls -A)" ]
}

@test "a second value is refused where it would change the result" {
    sales
    fails 2 '--having is given twice' groupx --having 'count() > 1' --having 'count() < 9' in.csv
    fails 2 '--param is given twice' groupx --param a=1 --param a=2 -w 'v > :a' in.csv
    prints groupx --limit 1 --limit 1 -j 1 -j 2 -m 1G -m 32M in.csv <<<$'count()\n3'
}

@test "a query file holds long options, with their values as they stand" {
    sales
    printf '\357\273\277# note\r\n\r\n  --group=k  \r\n--agg\tsum(v) as "#1"\r\n--where k <> '"'#'"'\r\n--rollup' >report.gx
    prints groupx -f report.gx in.csv <<<$'k,#1\na,6\nb,2\n(all),8'
}

@test "a query file may keep the shell's quotes, and have remarks" {
    printf 'k #;v\na;1\na # b;2\nc # d;4\n#;8\n' >in.csv
    cat >report.gx <<'END'
--group 'k #' # the key
--agg "sum(v) as s"
--where "k #" in ('a # b', :other) # two of them
--param other=c # d
--comment # # lines to drop
--delimiter=';'
--rollup # with a total
END
    prints groupx -f report.gx in.csv <<<$'k #,s\na # b,2\nc # d,4\n(all),6'
}

@test "the command line overrides a query file, before or after it" {
    sales
    printf -- '--group v\n--distinct\n--limit 1\n--param least=1\n--where v >= :least\n' >report.gx
    prints groupx -f report.gx in.csv <<<$'v\n1'
    prints groupx --limit 2 --query-file report.gx --param least=2 in.csv <<<$'v\n2\n5'
}

@test "a fault in a query file names its line" {
    fails 2 '-:2: unknown option --agr; did you mean --agg' groupx -f - <<<$'# c\n--agr x'
    printf -- '-g k\n' >q
    fails 2 'q:1: .*not a long option' groupx -f q
    printf -- '\r\n--group\n' >q
    fails 2 'q:2: --group needs a value' groupx -f q
    printf -- '--raw yes\n' >q
    fails 2 'q:1: --raw takes no value' groupx -f q
    printf -- '--query-file q\n' >q
    fails 2 'q:1: .*cannot name another' groupx -f q
    fails 3 'absent: cannot open: No such file' groupx -f absent
}

@test "--files-from adds inputs after the arguments" {
    printf 'v\n1\n' >one
    printf 'v\n2\n' >'t w o'
    printf 't w o\r\n\none' >list
    prints groupx -a 'list(v)' --files-from list one <<<$'list(v)\n1|2|1'
    [ "$(groupx -a 'list(v)' --files-from - <list)" = $'list(v)\n2|1' ]
    fails 1 'names no input' groupx --files-from /dev/null
}

@test "--explain prints the plan, reads no row and writes no file" {
    printf 'k,v\na,not a number\n' >in.csv
    run -0 groupx --explain -g k -a 'sum(v)' -m 256M -T /somewhere -o out.csv in.csv
    [[ $output == *'input: in.csv'*'sum(v)'*parallel*'memory: 256.0 MiB'*/somewhere* ]]
    [ ! -e out.csv ]
}

@test "help opens with examples and fits a screen" {
    for command in '' $(commands); do
        groupx ${command:+"$command"} --help >help
        sed -n 3p help | grep "^  .*groupx $command"
        [ "$(wc -l <help)" -le 24 ]
        [ "$(groupx ${command:+"$command"} --help=all | wc -L)" -le 80 ]
    done
    groupx -h | cmp - <(groupx --help)
    [[ $(groupx --version) =~ ^groupx\ [0-9]+\.[0-9]+\.[0-9]+$ ]]
}

@test "each man page has the options of its command, and no others" {
    for command in '' $(commands); do
        sed -n '/^\.SH OPTIONS/,/^\.SH [^O]/{/^\.TP/{n;p;};/^\.BR* \\-\\-/p;}' "$ROOT/man/groupx${command:+-$command}.1" |
            sed 's/\\-/-/g' | grep -o -- '--[a-z][a-z-]*' | sort -u >documented
        options_of ${command:+"$command"} | sort | diff - documented
    done
}

@test "the completion scripts are those that the option table gives" {
    groupx --completion bash | diff - "$ROOT/completion/groupx.bash"
    groupx --completion zsh | diff - "$ROOT/completion/_groupx"
}

# completes WORD...: what bash offers for the last of them.
completes() {
    bash -c 'source <(groupx --completion bash); COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
             _groupx groupx "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[*]}"' - groupx "$@"
}

@test "bash completes commands, options, values and files" {
    sales
    prints completes desc <<<'describe'
    prints completes --ro <<<'--rollup'
    prints completes describe --ro <<<''
    prints completes --to js <<<'json jsonl'
    prints completes --order = b <<<'bytes'
    prints completes -g i <<<''
    prints completes -g k i <<<'in.csv'
}
