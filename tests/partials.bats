# --partial, --parts, --keep-runs and `groupx merge`.
# shellcheck disable=SC2016
load helper
load shards

merges_like_one_pass() {
    groupx "$@" {1,2,3}.csv >expected
    for n in 1 2 3; do groupx "$@" --partial -o $n.gxp $n.csv; done
    groupx merge {1,2,3}.gxp | cmp - expected
    cat {1,2,3}.gxp | groupx merge | cmp - expected
    groupx merge --partial {2,3}.gxp | groupx merge --buffer-rows 2 1.gxp - | cmp - expected
    groupx merge --partial {1,2}.gxp | groupx merge --partial - 3.gxp | groupx merge | cmp - expected
    groupx "$@" --partial --parts 3 -o parts {1,2}.csv
    groupx merge parts/part-00002.gxp parts/part-0000{0,1}.gxp 3.gxp | cmp - expected
    groupx merge --partial --parts 2 -o parts {2,3}.gxp
    groupx merge 1.gxp parts/* | cmp - expected
    groupx "$@" --buffer-rows 3 --keep-runs runs {1,2,3}.csv | cmp - expected
    groupx merge runs/* | cmp - expected
}

@test "every form of query merges to the bytes of one pass, by every route" {
    for n in 1 2 3; do shard $n 200 >$n.csv; done
    for_each_query merges_like_one_pass
}

# merges_pooled OPTION...: one thread with this many partials unites them in a table.
merges_pooled() {
    groupx "$@" {10..23}.csv >expected
    for n in {10..23}; do groupx "$@" --partial -o "$n.gxp" "$n.csv"; done
    groupx merge -j 1 {10..23}.gxp | cmp - expected
    within 16 groupx merge -j 1 -m 16M -o small.csv {10..23}.gxp
    cmp small.csv expected
}

@test "many partials merge alike, whether their keys repeat, differ, are long or fill the memory" {
    for n in {10..23}; do shard "$n" 200 >"$n.csv"; done
    merges_pooled -g 'k, v - 50, t' --rollup -a 'count(), sum(v), first(n), last(n), max(t), corr(v, n), approx_distinct(n)'
    merges_pooled -g n --order bytes -a 'last(t)'
    for n in 12 17; do printf '%0*d,1,t,1,1\n' 40 1 300 1 100000 1 >>$n.csv; done
    merges_pooled -g k -a 'first(n), sum(v)'
    for n in 10 11 20; do shard $n 60000 90001 >$n.csv; done
    merges_pooled -g k -a 'last(n), sum(v), var(v)'
}

@test "shards without rows merge too" {
    for n in 1 2 3; do shard $n 0 >$n.csv; done
    for_each_query merges_like_one_pass
    shard 2 30 >2.csv
    merges_like_one_pass -a "$EVERY_AGGREGATE"
}

@test "kept runs merge in any order" {
    shard 1 5000 >in.csv
    groupx -g k -a 'list(n), first(t)' --buffer-rows 2 --keep-runs runs in.csv >expected
    runs=(runs/*)
    ((${#runs[@]} > 1))
    printf '%s\n' "${runs[@]}" | tac | groupx merge --files-from - | cmp - expected
}

@test "kept runs hold what their job's --having needed" {
    shard 1 200 >in.csv
    groupx -g k --having 'sum(v) > 1450' --keep-runs runs in.csv >expected
    groupx merge --having 'sum(v) > 1450' runs/* | cmp - expected
    fails 2 'give the same again' groupx merge runs/*
}

@test "merge has its own --having, --sort, --limit, --param and output" {
    printf 'k,v\na,1\nb,5\nc,3\nd,9\n' | groupx -g k -a 'sum(v) as s' -w 'v < :top' --param top=9 --partial -o in.gxp
    prints groupx merge --having 's > :least' --param least=1 --sort 's desc' --limit 1 --to jsonl in.gxp \
        <<<'{"k":"b","s":5}'
    fails 2 'do not hold' groupx merge --having 'max(v) > 1' in.gxp
    fails 2 'param changes their query' groupx merge --param top=3 in.gxp
    fails 2 'cannot be used with --partial' groupx merge --partial --limit 1 in.gxp
    groupx merge --explain in.gxp | grep -q 'merging by key range'
}

@test "headers and queries may be spelt differently" {
    printf 'Name,Unit Price\na,1.5\n' | groupx -g Name -a 'sum(Unit Price)' --partial -o 1.gxp
    printf 'x; unit price ;NAME\n0;2,25;a\n' | groupx -g name -a 'SUM( "unit price" )' --partial -o 2.gxp
    prints groupx merge 1.gxp 2.gxp <<<$'Name,sum(Unit Price)\na,3.75'
}

@test "whole rows with their columns in another order are not misaligned" {
    printf 'k,v\na,1\n' >1.csv
    printf 'v,k\n2,a\n' >2.csv
    for n in 1 2; do groupx --top 2 --by v --partial -o $n.gxp $n.csv; done
    fails 1 '2.gxp: .*columns in one order' groupx merge 1.gxp 2.gxp
    for n in 1 2; do groupx --top 2 --by v --select k,v --partial -o $n.gxp $n.csv; done
    prints groupx merge 1.gxp 2.gxp <<<$'k,v\na,2\na,1'
}

@test "a partial of another query is refused by name" {
    shard 1 9 >in.csv
    groupx -g k -a 'p90(v)' -w 'n > :n' --param n=1 --partial -o 1.gxp in.csv
    for change in '-g j --param n=1' '-g k --param n=2' '-g k --param n=1 --order bytes' \
        '-g k --param n=1 --rollup' '-g k --param n=1 --raw' '-g k --param n=1 -a count()'; do
        read -ra words <<<"$change"
        groupx -a 'p90(v)' -w 'n > :n' "${words[@]}" --partial -o 2.gxp in.csv
        fails 1 '2.gxp: made by another query' groupx merge 1.gxp 2.gxp
    done
}

@test "the same rows are never merged twice" {
    shard 1 50 >in.csv
    for name in a b; do groupx -g k --partial -o $name.gxp in.csv; done
    groupx merge --partial -o both.gxp a.gxp b.gxp
    groupx merge --partial --parts 3 -o parts a.gxp
    groupx merge --partial -o some.gxp parts/part-0000{0,1}.gxp
    cp a.gxp copy.gxp
    for pair in a.gxp:copy.gxp both.gxp:b.gxp a.gxp:parts/part-00001.gxp some.gxp:parts/part-00001.gxp; do
        fails 1 "${pair#*:}: its rows are already in ${pair%:*}" groupx merge "${pair%:*}" "${pair#*:}"
    done
    groupx merge some.gxp parts/part-00002.gxp | cmp - <(groupx merge a.gxp)
}

@test "every cut and every flipped byte is refused by name" {
    printf 'k\na\n' | groupx -g k --partial -o whole.gxp
    python3 - <<'END'
import subprocess
whole = open("whole.gxp", "rb").read()
for at in range(len(whole)):
    flipped = whole[:at] + bytes([whole[at] ^ 1 << at % 8]) + whole[at + 1:]
    for damaged in whole[:at], flipped:
        open("bad.gxp", "wb").write(damaged)
        run = subprocess.run(["groupx", "merge", "-m", "32M", "bad.gxp"], capture_output=True)
        assert (run.returncode, run.stdout, run.stderr[:17]) == (1, b"", b"groupx: bad.gxp: "), (at, run)
END
}

@test "a newer, foreign or overlong file is refused with what to do" {
    echo k >in.csv
    groupx --partial -o in.gxp in.csv
    { head -c 8 in.gxp && printf '\2' && tail -c +10 in.gxp; } >newer.gxp
    fails 1 'newer.gxp: format version 2 is newer' groupx merge newer.gxp
    fails 1 'in.csv: not a partial result; make one with --partial' groupx merge in.gxp in.csv
    fails 1 'in.gxp: it is a partial result.*groupx merge' groupx -g k in.gxp
    cat in.gxp in.csv >longer.gxp
    fails 1 'longer.gxp: damaged: other bytes follow' groupx merge longer.gxp
    fails 3 'absent.gxp: cannot open' groupx merge in.gxp absent.gxp
}

@test "a fold without a merge cannot be saved" {
    shard 1 3 >in.csv
    fails 2 'partial needs each fold' groupx -a 'fold(0, acc -> acc + v)' --partial -o out.gxp in.csv
    [[ ! -e out.gxp ]]
}

@test "describe shows the query and counts, and finds damage" {
    printf 'k,v\na,1\nb,x\nb,2\nb,3\nc,9\n' |
        groupx -g k -a 'median(v)' -w 'k < :k' --param k=c --on-error skip --partial -o in.gxp 2>/dev/null
    groupx describe in.gxp | grep -Ev '^(size|job): ' >got
    diff - got <<'END'
file: in.gxp
format: partial result, version 1
group: k
agg: median(v)
where: k < :k
param: k=c
inputs: 1
rows: 5
rows kept: 3
rows skipped: 1
groups: 2
END
    head -c -1 in.gxp >cut.gxp
    fails 1 'cut.gxp: .*truncated' groupx describe cut.gxp
}

@test "hundreds of parts and runs need few descriptors" {
    shard 1 3000 500 >in.csv
    groupx -g k -a 'last(t), p50(v)' in.csv >expected
    (
        ulimit -n 24
        exec 3>&- 4>&-
        groupx -j 8 -g k -a 'last(t), p50(v)' --partial --parts 200 -o parts in.csv
        groupx merge -j 32 --buffer-rows 9 -o merged.csv parts/*
        groupx -j 8 -g k -a 'last(t), p50(v)' --buffer-rows 9 --keep-runs runs -o kept.csv in.csv
        groupx merge -j 32 -o again.csv runs/*
    )
    cmp merged.csv expected
    cmp kept.csv expected
    cmp again.csv expected
}

@test "a merge larger than --memory stays within it" {
    for n in 1 2; do
        shard $n 150000 1000003 | groupx -g k -a 'list(t), sum(v)' --partial -o $n.gxp
    done
    within 16 groupx merge -m 16M -o small.csv 1.gxp 2.gxp
    within 16 groupx merge -m 16M --partial --parts 5 -o parts 1.gxp 2.gxp
    groupx merge parts/* | cmp - small.csv
}

@test "the files of format version 1 stay readable" {
    fixtures=("$ROOT"/tests/fixtures/gxp/*.csv)
    ((${#fixtures[@]} > 3))
    for expected in "${fixtures[@]}"; do
        groupx merge "${expected%.csv}"-*.gxp | diff - "$expected"
    done
}
