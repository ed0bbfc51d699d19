# Every system call of a job fails in turn, or all are interrupted and cut short.
load helper

every_call() {
    stops fail read,write,open,close,spawn
    stops break write
    survives stutter read,write --step 1000000
}

@test "a spilling job" {
    spilling_job
    every_call
}

@test "a merge" {
    merge_job
    every_call
}

@test "a fan-out" {
    fan_out_job
    every_call
}

@test "other formats" {
    formats_job
    every_call
}
