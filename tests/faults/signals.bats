# A signal arrives at every system call of a job in turn, and so in each of its phases.
load helper

every_signal() {
    for signal in SIGINT SIGTERM SIGKILL; do
        stops signal read,write,open,close,spawn --signal "$signal"
    done
}

@test "a spilling job" {
    spilling_job
    every_signal
}

@test "a merge" {
    merge_job
    every_signal
}

@test "a fan-out" {
    fan_out_job
    every_signal
}

@test "a killed worker fails the job" {
    fan_out_job
    stops kill-worker read,write
}
