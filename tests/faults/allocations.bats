# Every allocation of a job fails in turn.
load helper

@test "a spilling job" {
    spilling_job
    stops fail allocate
}

@test "a merge" {
    merge_job
    stops fail allocate
}

@test "a fan-out" {
    fan_out_job
    stops fail allocate
}

@test "other formats" {
    formats_job
    stops fail allocate
}

@test "a query with every kind of expression" {
    prepare
    JOB=(groupx -g "replace(k, 'k', 'é') as g, case when v > 9 then 'x' else lower(u) end as p"
        -w "k not in ('a', 'b', 'c') and u not like '%q%' and v != :n" --param n=7
        -a "pow(sum(v) filter (where regex_extract(u, '\d') = 1), 0.5) as s"
        -a "fold(0, n -> if(v < 5, n + v, n), (l, r) -> l + r) as f"
        --having 'count() > 0' --pivot p --sort 'g desc' -j 1 -o out.csv 1.csv)
    stops fail allocate
}
