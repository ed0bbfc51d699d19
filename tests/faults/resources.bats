# Disks, descriptors and files that really run out.
load helper

# on_small_disk COMMAND...: runs it with 64 KiB of space in small/, which holds an older result,
# then lists and prints what is there. The mount is private, and ends with the command.
on_small_disk() {
    mkdir -p small
    # shellcheck disable=SC2016 # the inner shell expands these
    unshare --mount --map-root-user bash -c '
        mount -t tmpfs -o size=64k tmpfs small || exit
        echo yesterday >small/out.csv
        "$@" || echo "status $?"
        ls -A small
        cat small/out.csv' bash "$@"
}

many_groups() {
    on_small_disk true >/dev/null || skip "this user cannot mount a private file system"
    awk 'BEGIN { print "k"; for (i = 0; i < 100000; i++) print int(rand() * 1e9) }' >in.csv
}

ran_out_of_space() {
    [[ ${lines[0]} == 'groupx: '*'No space left on device'* ]]
    [[ ${lines[*]:1} == 'status 3 out.csv yesterday' ]]
}

@test "the disk fills with output" {
    many_groups
    for name in out.csv out.csv.gz out.parquet out.xlsx; do
        run -0 on_small_disk groupx -g k -o "small/$name" in.csv
        ran_out_of_space
    done
}

@test "the disk fills with spilled runs" {
    many_groups
    run -0 on_small_disk groupx -g k --buffer-rows 1000 -T small in.csv
    ran_out_of_space
}

@test "the disk fills with a partial, or with parts" {
    many_groups
    run -0 on_small_disk groupx -g k --partial -o small/out.gxp in.csv
    ran_out_of_space
    run -0 on_small_disk groupx partition -g k -n 4 -o small/parts in.csv
    ran_out_of_space
}

# with_descriptors N COMMAND...: Bats' own two are closed, so that they do not count.
with_descriptors() {
    prlimit --nofile="$1" "${@:2}" 3>&- 4>&-
}

@test "too few descriptors give the answer or an error, and 24 are enough" {
    prepare
    for shard in {1..40}; do
        rows "$shard" 100 >"shard$shard.csv"
    done
    job=(groupx "${QUERY[@]}" -j 4 --buffer-rows 10 -T tmp shard*.csv)
    expected=$("${job[@]}")
    for limit in {5..23}; do
        run with_descriptors "$limit" "${job[@]}"
        [[ $status$output == "0$expected" || $status$output == '3groupx: '*'Too many open files'* ]]
    done
    prints with_descriptors 24 "${job[@]}" <<<"$expected"
    prints with_descriptors 40 "${job[@]}" -P 4 <<<"$expected"
}

# cut_at_each_read FILE SIZE ARGUMENT...: the first read is a look at the magic bytes, after which
# the file is opened anew; a file that is cut by then simply is a short one.
cut_at_each_read() {
    sweep truncate read --must-stop --first 2 --file "$1" --size "$2" -- \
        groupx "${@:3}" -j 2 -o out.csv "$1"
}

@test "a file that is cut while it is read is not taken for a short one" {
    rows 1 60000 >in.csv
    groupx cat -o in.parquet in.csv
    groupx "${QUERY[@]}" --partial -o in.gxp in.csv
    echo yesterday >out.csv
    whole_rows=$(head -n 30000 in.csv | wc -c)
    cut_at_each_read in.csv "$whole_rows" -a 'sum(v)'
    cut_at_each_read in.csv "$whole_rows" -a 'sum(v)' -P 2
    cut_at_each_read in.parquet 1000 -a 'sum(v)'
    cut_at_each_read in.gxp 1000 merge
}
