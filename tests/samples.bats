# The sample reports against answers worked out another way. docs.bats checks their README.
load helper

@test "the bill equals one added up in cents" {
    awk -F, '$2 ~ /^2026-02/ {
                 cents[$1] += $3 == "text" ? 5 : int(($5 + 59) / 60) * ($4 == "abroad" ? 45 : 9)
             }
             END { for (who in cents) printf "%s,%.2f\n", who, (990 + cents[who]) / 100 }' \
        "$ROOT/samples/calls.csv" | sort >expected
    groupx -f "$ROOT/samples/bill.gx" --param month=2026-02 --no-output-header \
        "$ROOT/samples/calls.csv" | cut -d, -f 1,5 | diff - expected
}

@test "the crontab line adds yesterday to the report, once however often it runs" {
    cp -R "$ROOT/samples" .
    mkdir orders
    samples/roll-up samples/days/2026-04-01.csv reports
    command=$(tail -n 1 samples/crontab | cut -d ' ' -f 6- | sed 's/\\%/%/')
    command=${command/yesterday/2026-04-02}
    cp samples/days/2026-04-02.csv orders
    prints env -i HOME="$PWD" PATH="$PATH" sh -c "$command && $command" </dev/null
    prints groupx -f samples/roll-up.gx --sort 'total desc' samples/days/*.csv <reports/report.csv
}
