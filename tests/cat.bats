# `groupx cat`.
load helper
load shards

@test "rows keep their order and text, on any threads and within --memory" {
    shard 1 200000 >1.csv
    shard 2 10 | gzip >2.csv.gz
    within 16 groupx cat -j 4 -m 16M -o out.csv 1.csv 2.csv.gz
    { cat 1.csv && shard 2 10 | tail -n +2; } | cmp - out.csv
}

@test "it filters, selects and limits, across shards that differ" {
    printf 'k,v\n007,1.50\nb,-2\n' >1.csv
    printf 'V\tk\n3\tc,d\n4\te\n' >2.tsv
    prints groupx cat -w 'v > 0' --select 'k, v, v * 2 as twice' --limit 2 1.csv 2.tsv <<'END'
k,v,twice
007,1.50,3.00
"c,d",3,6
END
    prints groupx cat --limit 0 1.csv <<<k,v
}

@test "--limit ends endless input" {
    [[ $(timeout 120 groupx cat --names n -w 'n % 2 = 0' --limit 2 < <(seq inf)) == $'n\n2\n4' ]]
}

@test "a round trip through each format changes nothing" {
    shard 1 2000 >in.csv
    for name in out.tsv out.csv.zst out.parquet; do
        groupx cat -o $name in.csv
        groupx cat $name | cmp - in.csv
    done
}

@test "a column that only a later input has is not dropped silently" {
    printf 'k\na\n' >1.csv
    printf 'k,v\nb,1\n' >2.csv
    fails 1 "2.csv: its column 'v'" groupx cat -o out.csv 1.csv 2.csv
    [[ ! -e out.csv ]]
}

@test "--sorted merges rows, and equal keys keep the order of the inputs" {
    printf 'k,v\n2,a\n10,b\n10,c\n' >1.csv
    printf 'v,k\nd,2\ne,3\nf,10\n' >2.csv
    prints groupx cat --sorted -g k 1.csv 2.csv <<<$'k,v\n2,a\n2,d\n3,e\n10,b\n10,c\n10,f'
    prints groupx cat --sorted -g k --select v --limit 3 2.csv 1.csv <<<$'v\nd\na\ne'
    fails 1 '1.csv:3: ' groupx cat --sorted -g k --order bytes 1.csv
}

@test "decimal commas are copied only where they read back as the same numbers" {
    printf 'k;v\na;12,50\nb;1.234\n' >in.csv
    prints groupx cat in.csv <<<$'k,v\na,"12,50"\nb,1.234'
    [[ $(groupx cat in.csv | groupx -a 'sum(v)') == $'sum(v)\n1246.50' ]]
    fails 1 'column v .*number\(\)' groupx cat -w "k = 'b'" -o out.csv in.csv
    prints groupx cat -w "k = 'b'" --select 'number(v)' in.csv <<<$'number(v)\n1234'
    printf 'k,v\nc,1.234\n' >point.csv
    fails 1 'differ in their decimal marks' groupx cat -o out.csv in.csv point.csv
    [[ ! -e out.csv ]]
}

@test "cat says so when the copy settles a decimal mark that its input left open" {
    printf 'k;v\na;1.234\n' >in.csv
    run --separate-stderr -0 groupx cat in.csv
    [[ $output == $'k,v\na,1.234' && ${stderr:-} =~ column\ v.*decimal\ point.*--decimal ]]
    prints groupx cat --decimal . in.csv <<<$'k,v\na,1.234'
    prints groupx cat --decimal , --select 'number(v) as v' in.csv <<<$'v\n1234'
    printf 'k;v\na;1.234\nb;0.125\n' >point.csv
    prints groupx cat point.csv <<<$'k,v\na,1.234\nb,0.125'
}
