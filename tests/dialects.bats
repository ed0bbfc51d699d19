#!/usr/bin/env bats
# Files as people save them: delimiters, titles, footers, blank lines and number notations.
load helper

# totals TEXT [OPTION...]: the printf format TEXT reads as the rows a,1 and b,2 under the header k,v.
totals() {
    printf %b "$1" >in.csv
    shift
    prints groupx -g k -a 'sum(v)' "$@" in.csv <<<$'k,sum(v)\na,1\nb,2'
}

# refused STATUS REGEX TEXT [OPTION...]
refused() {
    printf %b "$3" >in.csv
    fails "$1" "$2" groupx "${@:4}" in.csv
}

@test "the delimiter is the one that splits evenly" {
    totals 'k;v\na;1\nb;2\n'
    totals 'k\tv\na\t1\nb\t2\n'
    totals 'k|v\na|1\nb|2\n'
    totals 'k;v;x, y\na;1;\nb;2;p, q, r\n'
    totals '"k";"v";"x,y"\n"a";"1";"p,q"\n"b";"2";"p,q"\n'
    totals 'k:v\na:1\nb:2\n' -d :
    totals 'k v\na 1\nb 2\n' -d ' '
    totals 'sep=:\r\nk:v\r\na:1\r\nb:2\r\n'
    totals 'sep=;\r\nk;v\r\na;1\r\n\xef\xbb\xbfsep=;\r\nb;2\r\n'
}

@test "a repeated sep= line is no row, but a row that only starts like it is" {
    local joined='sep=;\nk;v\na;1\nsep=;\n"sep=;"\nSEP=;;\nb;2\n'
    totals "$joined"
    totals "$joined" -d ';'
    totals "$joined" --comment '#'
    printf 'sep=;\nk;v\na;1\nsep=;2\n' >in.csv
    prints groupx -g k -a 'sum(v)' in.csv <<<$'k,sum(v)\na,1\nsep=,2'
    printf 'sep=,\nk,v\n"sep=,\nis what Excel wants",200\n"sep=,",\n' >in.csv
    prints groupx -a 'count(), sum(v)' in.csv <<<$'count(),sum(v)\n2,200'
    refused 1 'looks like a total' 'sep=;\nk;v\na;1\nb;3\ntotal;4\nsep=;\n'
    printf 'sep=;\nk\na\nsep=;\n"sep=;"\n' >in.csv
    prints groupx -g k in.csv <<<$'k,count()\na,1\nsep=;,1'
}

@test "two delimiters that both fit are an error" {
    refused 1 'comma or semicolon.*-d' 'k;v,w\na;1,5\n'
    prints groupx -d ';' -g k in.csv <<<$'k,count()\na,1'
}

@test "byte-order marks, line ends and blank lines change nothing" {
    totals '\xef\xbb\xbf"k",v\r\na,1\r\nb,2'
    totals 'k,v\ra,1\r\nb,2\n\x1a'
    totals '\n,\n k , v \n\na,1\n , \n,\n\r\nb,2\n\n\n'
    totals '\xef\xbb\xbfa,1\n\xef\xbb\xbf"b",2\n' --names k,v
    totals 'k,v,,\na,1,,\nb,2\n'
}

@test "a column without a name is kept if it holds anything" {
    totals ',k,v\n0,a,1\n1,b,2\n'
    totals 'k,v,\na,1,\nb,2,note\n'
    { echo k,v, && seq -f '%.0f,0,' 100 && echo a,1,note; } >in.csv
    prints groupx -a 'sum(v)' in.csv <<<$'sum(v)\n1'
    fails 1 'in\.csv:102:' groupx --distinct in.csv
}

@test "a title is passed over when the query's columns show the header" {
    totals 'Sales\nk,v\na,1\nb,2\n'
    totals 'The "big, new report\n\nMade;today\nk;v\na;1\nb;2\n'
    totals 'Report,2026\nk,v\na,1\nb,2\n'
    totals 'k,v\nk,v\na,1\nb,2\n' --skip 1
}

@test "a title that cannot be told names --skip" {
    refused 2 'in\.csv:26:.*--skip 25' "$(seq 25)\nk,v\na,1\n" -g k
    refused 2 '--skip 1' 'Sales\nk,v\na,1,x\nb,2,y\n' -g k
    refused 1 '--skip 1' 'Sales\nk,v\na,1\n'
    refused 1 '--skip 1' 'Who,,,How much,,\nk,l,m,u,v,w\na,b,c,1,2,3\n'
    refused 1 '--skip 2' 'Staff\n\nname,city\nAnn,Oslo\n'
    refused 1 '--skip 2' 'Sales;;\n;;\nk;v;w\na;1;2\n'
    prints groupx --skip 2 in.csv <<<$'count()\n1'
}

@test "a value in the query does not turn its row into the header" {
    refused 2 'paid.*--skip 1' 'k,status\na,paid\nb,open\n' -g paid
    refused 2 'paid' ',k,status\n0,a,paid\n1,b,open\n' -g paid
    refused 2 'paid' 'v,status\n1,paid\n2,open\n' -g paid
}

@test "tab-separated quotes never span, unless --quote is given" {
    printf 'k\tv\n"a"\t1\n"b""c"\t2\n"d" and "e"\t3\n"f\t4\n' >in.tsv
    prints groupx -a "list(k, ' ') as k" --to jsonl in.tsv \
        <<<'{"k":["a","b\"c","\"d\" and \"e\"","\"f"]}'
    totals 'k\tv\tn\na\t1\t"x\ty\nz"\nb\t2\t\n' --quote '"'
    totals "k,v,n\n'a',1,'x,y'\nb,2,\"\n" --quote "'"
}

@test "comments are data unless asked for" {
    totals '# by "me\nk,v\na,1\n#c,4\nb,2\n# end' --comment '#'
    totals 'k,v,n\na,1,"\n// kept"\n// not\nb,2,\n' --comment //
    printf 'k,v\n#c,4\n' >in.csv
    prints groupx -g k in.csv <<<$'k,count()\n#c,1'
}

@test "files without a header" {
    totals 'a,1\nb,2\n' --names k,v
    prints groupx --no-header -a 'sum(c2)' in.csv <<<$'sum(c2)\n3'
    fails 1 'in\.csv:1:.*--names has 3' groupx --names k,v,w in.csv
}

@test "in one column a blank line between rows is missing, and commas are text" {
    printf 'v\n1,5\n\n2,25\n\n\n' >in.csv
    prints groupx -a 'count(), count(v), sum(v)' in.csv <<<$'count(),count(v),sum(v)\n3,2,3.75'
    printf 'name\nLee, Ann\nRoe, Bob\n' >in.csv
    prints groupx in.csv <<<$'count()\n2'
    printf 'v\n1%600001s2%600000s' '' '' | tr ' ' '\n' >in.csv
    prints groupx -j 3 in.csv <<<$'count()\n600002'
}

@test "a repeated header is passed over with one note" {
    printf '\357\273\277k,v\na,1\n\357\273\277k,v\nk,2\n"k","v"\nk,v\n' >in.csv
    run -0 groupx -a 'sum(v)' in.csv
    [[ $output == $'groupx: in.csv: passed over rows that repeat the header\nsum(v)\n3' ]]
}

@test "a totals row at the end is an error until --skip-last decides" {
    refused 1 'in\.csv:4:.*--skip-last 1' 'k,v\na,1\nb,2\nTotal,3\n'
    refused 1 'in\.csv:3:.*--skip-last 2' 'k,v\na,1\n"Grand Total"\n\n'
    refused 1 '--skip-last 2' 'k,v\na,1\nTotal,1\nby me\n' --skip-last 1
    totals 'k,v\na,1\nb,2\nTotal,3\n\n' --skip-last 1
    totals 'k,v\na,1\nb,2\n\nTotal,3\n' --skip-last 2
    printf 'k,v\nTotal,1\nTotals,2\nTotal,4\n' >in.csv
    prints groupx -a 'sum(v)' --skip-last 0 in.csv <<<$'sum(v)\n7'
    printf 'k\nTotal\n' >in.csv
    prints groupx in.csv <<<$'count()\n1'
}

@test "--skip-last drops a cut line, and reaches across chunks on a pipe" {
    totals 'k,v\na,1\nb,2\n"c' --skip-last 1
    prints groupx -j 3 -a 'max(v)' --skip-last 150000 <(echo v && seq 200000) <<<$'max(v)\n50000'
    prints groupx --skip-last 9 in.csv <<<$'count()\n0'
}

@test "each column has its own notation, from the start of the file" {
    printf 'a;b\n1.234;1,234\n0,5;0.5\n' >in.csv
    prints groupx -a 'sum(a), sum(b)' in.csv <<<$'sum(a),sum(b)\n1234.5,1234.5'
    refused 1 '--decimal' 'k;v\na;1.234\n' -a 'sum(v)'
    prints groupx --decimal , -a 'sum(v)' in.csv <<<$'sum(v)\n1234'
    refused 1 'in\.csv:3:.*--decimal' 'k;v\na;1.5\nb;2,5\n' -a 'sum(v)'
}

@test "--null texts are missing, quoted or not" {
    printf 'k\n-\n"-"\n--\nnot available\nnot availablE\n' >in.csv
    prints groupx --null - --null 'not available' -a 'count(k)' in.csv <<<$'count(k)\n2'
}

@test "an unknown column names the options for a title and a delimiter" {
    refused 2 "'Sales'.*--skip.*-d" 'Sales\nk,v\na,1\n' -g kk
    refused 2 "'k v'.*-d" 'k v\na 1\n' -g k
    refused 2 "'May'.*--skip" 'Report,May\nk,2025\na,1\n' -g k
}

@test "one column of text with commas has no title" {
    printf 'name\nSmith, John, Jr\nDoe, Jane, Dr\n' >in.csv
    prints groupx in.csv <<<$'count()\n2'
    groupx describe in.csv >out
    grep -x 'header: line 1' out
}

@test "a bank's lines about the account are not counted as rows" {
    bank='Account;DE12;\n\nFrom;01.01.2026;\n\nDay;k;v;\n02.01.2026;a;1;\n03.01.2026;b;2;\n'
    totals "$bank"
    refused 1 '--skip 4' "$bank"
    groupx describe in.csv >out
    grep -x 'header: line 5' out
    printf 'k,v,\na,1,\n\nb,x,late\nc,2,\n' >in.csv
    prints groupx in.csv <<<$'count()\n3'
}
