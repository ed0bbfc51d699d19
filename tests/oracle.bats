# Random queries by random routes, against the independent answers of tests/oracle.
load helper

@test "random queries agree with the oracle by every route" {
    run -0 "$ROOT/tests/oracle/run" 1 80
    for feature in spill pipe compression shards parquet workers merge 'nested merge'; do
        [[ $output =~ $feature:\ [1-9] ]]
    done
}
