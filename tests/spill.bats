#!/usr/bin/env bats
# Beyond memory: the same bytes by every path, within the limit, and nothing left behind.

load helper

setup_file() {
    awk 'BEGIN { print "k,p,v"; for (i = 0; i < 400000; i++)
        print "key" i * 7919 % 300007 "," i % 5 "," i % 97 ".25" }' >"$BATS_FILE_TMPDIR/in.csv"
    export INPUT=$BATS_FILE_TMPDIR/in.csv
}

# counter NAME: that number in the --stats=json that was saved as stats.json.
counter() {
    grep -oE "\"$1\": ?[0-9]+" stats.json | grep -oE '[0-9]+$'
}

@test "threads, memory, --buffer-rows and the processor never change a byte" {
    awk -F, 'NR > 1 { n[$1]++; s[$1] += $3 }
        END { for (k in n) printf "%s,%d,%.2f\n", k, n[k], s[k] }' "$INPUT" | LC_ALL=C sort >expected
    local query=(-g k -a 'count(), sum(v)' --no-output-header "$INPUT")
    groupx -j 1 "${query[@]}" | cmp - expected
    GROUPX_CPU=portable groupx -j 5 "${query[@]}" | cmp - expected
    within 16 groupx -m 16M --stats=json "${query[@]}" 2>stats.json | cmp - expected
    (($(counter runs) > 1))
    (ulimit -n 24 && groupx -j 3 --buffer-rows 150 --stats=json "${query[@]}") 2>stats.json |
        cmp - expected
    (($(counter runs) > 1000 && $(counter merge_passes) > 0))
}

@test "--sort, --pivot and --rollup work within the least memory" {
    for shaping in '--sort=s desc' --pivot=p --rollup; do
        groupx -g k,p -a 'sum(v) as s' "$shaping" "$INPUT" >expected
        within 16 groupx -m 16M -g k,p -a 'sum(v) as s' "$shaping" "$INPUT" | cmp - expected
    done
}

@test "--sort with --limit is the start of the whole order" {
    local query=(-g k -a 'sum(v) as s, count() as n' "$INPUT")
    for order in 's desc' s n 'n, s desc' 'n desc, k desc'; do
        groupx "${query[@]}" --sort "$order" -o all.csv
        groupx "${query[@]}" --sort "$order" --limit 70 | cmp - <(head -n 71 all.csv)
    done
}

@test "many threads are cut to fit the limit" {
    within 32 groupx -j 64 -m 32M -g k -a 'avg(v)' "$INPUT" >result
    (($(wc -l <result) == 300008))
}

# long_keys BYTES COUNT: that many keys, each twice, which differ only after that many bytes.
long_keys() {
    awk -v size="$1" -v count="$2" 'BEGIN { print "k"; for (s = "x"; length(s) < size; s = s s);
        s = substr(s, 1, size); for (i = 0; i < 2 * count; i++) print s i % count }'
}

@test "very long keys are grouped within the limit" {
    long_keys 1000000 40 >many.csv
    within 32 groupx -m 32M -g k --no-output-header many.csv | cut -c 1000001- >ends
    seq 0 39 | LC_ALL=C sort | sed 's/$/,2/' | diff - ends
    # A sanitized build copies a block to grow it, which leaves room for less.
    local size=4000000
    [[ -z ${GROUPX_SANITIZED:-} ]] || size=2000000
    long_keys $size 1 >one.csv
    within 32 groupx -m 32M -g k --no-output-header one.csv | cut -c $((size + 1))- | diff - <(echo 0,2)
}

@test "a spill file has no name, so even kill -9 leaves nothing" {
    mkdir tmp
    mkfifo feed
    groupx -j 1 --buffer-rows 100 -T tmp -g k feed 3>&- &
    local process=$!
    exec {line}>feed
    cat "$INPUT" >&"$line"
    readlink /proc/$process/fd/* | grep -q "^$PWD/tmp/"
    kill -9 $process
    wait $process || true
    exec {line}>&-
    [[ -z $(ls -A tmp) ]]
}

@test "a temporary folder that cannot be used is named" {
    fails 3 'nowhere.*--temp-dir' groupx --buffer-rows 10 -T nowhere -g k "$INPUT"
}

@test "threads take turns at result cells that are larger than their shares" {
    awk 'BEGIN { print "k,t"; for (i = 0; i < 24000; i++) printf "%d,%01000d\n", i % 12, i }' >in.csv
    groupx -j 1 -g k -a 'list(t)' -o expected in.csv
    within 32 groupx -j 64 -m 32M -g k -a 'list(t)' in.csv | cmp - expected
    within 32 groupx -j 4 -m 32M -g k -a 'list(t)' --sort k in.csv | cmp - expected
}

@test "compressed output is the same however the work is shared" {
    groupx -g k --to json -o plain "$INPUT"
    groupx -j 1 -g k --to json.zst "$INPUT" >expected
    zstd -dc <expected | cmp - plain
    within 32 groupx -j 4 -m 32M -g k --to json.zst "$INPUT" | cmp - expected
    groupx -j 3 --buffer-rows 50000 -g k --to json.zst "$INPUT" | cmp - expected
    within 32 groupx -j 4 -m 32M -g k --to json.gz "$INPUT" | gzip -dc | cmp - plain
}

@test "a table that gives back its memory as it is unloaded loses no group" {
    awk 'BEGIN { print "k,v"; for (i = 0; i < 450000; i++) printf "%020d,%d\n", i / 3, i }' >in.csv
    awk 'BEGIN { for (i = 0; i < 150000; i++) printf "%020d,%d,%d\n", i, 9 * i + 3, 3 * i + 1 }' >expected
    groupx -j 1 -g k -a 'sum(v), median(v)' in.csv | tail -n +2 | cmp - expected
}
