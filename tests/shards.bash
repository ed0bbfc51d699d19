# Shared by the suites on partial results, workers and clusters: `load shards`.
# shellcheck disable=SC2034

# Between them they hold every kind of state, and all that depends on the order of the rows.
EVERY_AGGREGATE="count(), count(t), sum(v), avg(v), min(v), max(t), product(n % 2 + 1) filter (where n < 40),
    first(t), last(t), any(v > 90), all(v > 0), arg_min(t, v), arg_max(t, n % 5), var(v), stddev_pop(v),
    corr(v, n), covar(v, n), median(v), p90(v), mode(t), most_common(t, 2), list(n),
    list(distinct t, ' '), top(v, 2), bottom(t, 2), count(distinct t), sum(distinct v),
    approx_distinct(n), approx_quantile(v, 0.5),
    fold('', acc -> acc || substr(t, 2, 1), (l, r) -> l || r) as folded"
EVERY_AGGREGATE=${EVERY_AGGREGATE//$'\n'/ }

# shard NUMBER ROWS [KEYS]: a table with the columns k, j, t, v and n that differs for each number.
shard() {
    awk -v s="$1" -v rows="$2" -v keys="${3:-7}" 'BEGIN {
        print "k,j,t,v,n"
        for (i = 0; i < rows; i++)
            printf "k%d,%d,t%d,%d.%02d,%d\n", (i * 7919 + s) % keys, i % 3, (i * i + s) % 23,
                (i * 31 + s * 17) % 101, i % 100, s * rows + i
    }'
}

# Runs the command once for each form of query, with that query's options after its own.
for_each_query() {
    "$@" -g k -a "$EVERY_AGGREGATE"
    "$@" -g k,j --rollup -a 'sum(v), first(t), list(n), median(v)'
    "$@" -g k --top 3 --by 'n % 4'
    "$@" -g k,j --pivot j -a 'last(t)'
    "$@" -g t,j --distinct
    "$@" -a 'count(), last(n), count(distinct t)'
    "$@" -g 'n % 3, upper(t)' --order bytes --bottom 2 --by j --select 'n, v' -w 'v > :least' --param least=50
}

# eventually COMMAND...: it succeeds within half a minute.
eventually() {
    for _ in {1..600}; do
        "$@" && return
        sleep 0.05
    done
    echo "never true: $*"
    return 1
}

# has_ended PID: it is gone, or only waits to be reaped.
has_ended() {
    [[ $(ps -o stat= -p "$1") != [^Z]* ]]
}

# is_empty FOLDER
is_empty() {
    [[ -z $(ls -A "$1") ]]
}
