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
    expressions_job
    stops fail allocate
}

@test "compressed output" {
    compressing_job
    stops fail allocate
}
