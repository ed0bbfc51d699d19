# Shared by the fault suites. The groupx on the PATH is the one linked with hooks.c.
# shellcheck source=tests/helper.bash
source "$BATS_TEST_DIRNAME/../helper.bash"

QUERY=(-g k -a 'sum(v), median(v), count(distinct u), last(u)')

# rows FIRST LAST: a table with 40 groups. Its sums outgrow 128 bits, and a cell needs the slow lane.
rows() {
    awk -v first="$1" -v last="$2" 'BEGIN {
        print "k,u,v"
        for (i = first; i <= last; i++)
            print "k" i * 7 % 40 "," (i == 9 ? "5\" nail" : "u" i % 3) "," (i == 5 ? "1e40" : i / 4)
    }'
}

# Two inputs, a folder for spills, and an older result that a failure must leave alone.
prepare() {
    rows 1 50 >1.csv
    rows 51 100 >2.csv
    mkdir tmp
    echo yesterday >out.csv
}

sweep() {
    "$BATS_TEST_DIRNAME/sweep" "$@"
}

# stops ACTION CALLS [OPTION...]: sweeps the command in $JOB. Some run must be stopped by its fault.
stops() {
    sweep "$@" --must-stop -- "${JOB[@]}"
}

# survives ACTION CALLS: the same for a fault that groupx may work around every time.
survives() {
    sweep "$@" -- "${JOB[@]}"
}

# An unused column makes the input large enough for a second thread.
spilling_job() {
    prepare
    sed -i "s/\$/,$(printf %08000d 0)/" 1.csv 2.csv
    JOB=(groupx "${QUERY[@]}" -j 2 --buffer-rows 15 -T tmp --sort 'k desc' -o out.csv 1.csv 2.csv)
}

merge_job() {
    prepare
    groupx "${QUERY[@]}" --partial -o 1.gxp 1.csv
    groupx "${QUERY[@]}" --partial -o 2.gxp 2.csv
    JOB=(groupx merge -j 2 -T tmp -o out.csv 1.gxp 2.gxp)
}

fan_out_job() {
    prepare
    JOB=(groupx "${QUERY[@]}" -P 2 -j 2 -T tmp -o out.csv 1.csv 2.csv)
}

# Through the decompressors, the Parquet reader, the expressions and the Parquet writer.
formats_job() {
    prepare
    gzip 1.csv
    groupx cat -o 2.parquet 2.csv
    rows 101 110 | zstd >3.csv.zst
    JOB=(groupx -g 'upper(k)' -w "regex_match(u, '[0-9]')" -a "avg(v), fold('', s -> s || u)"
        -j 2 -T tmp -o out.parquet 1.csv.gz 2.parquet 3.csv.zst)
}

expressions_job() {
    prepare
    JOB=(groupx -g "replace(k, 'k', 'é') as g, case when v > 9 then 'x' else lower(u) end as p"
        -w "k not in ('a', 'b', 'c') and u not like '%q%' and v != :n" --param n=7
        -a "pow(sum(v) filter (where regex_extract(u, '\d') = 1), 0.5) as s"
        -a "fold(0, n -> if(v < 5, n + v, n), (l, r) -> l + r) as f"
        --having 'count() > 0' --pivot p --sort 'g desc' -j 1 -o out.csv 1.csv)
}

# A wide column makes the output several frames long.
compressing_job() {
    prepare
    sed -i "s/\$/,$(printf %012000d 0)/" 1.csv 2.csv
    JOB=(groupx cat -j 2 -o out.csv.zst 1.csv 2.csv)
}
