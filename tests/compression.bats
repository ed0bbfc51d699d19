#!/usr/bin/env bats
# Compression, encodings, pipes and other ways in which the bytes of one input arrive.
load helper

TOTAL=$'count(),sum(v)\n200000,20000100000'

numbers() {
    echo v
    seq 200000
}

total() {
    groupx -a 'count(), sum(v)' "$@"
}

piped() {
    local file=$1
    shift
    total "$@" < <(cat "$file")
}

# flip FILE OFFSET: inverts one byte; a negative offset counts from the end.
flip() {
    local offset=$2 byte
    ((offset >= 0)) || offset=$(($(stat -c %s "$1") + offset))
    byte=$(od -An -tu1 -j "$offset" -N 1 "$1")
    printf '%b' "\\0$(printf %o $((byte ^ 255)))" | dd of="$1" bs=1 seek="$offset" conv=notrunc status=none
}

@test "content, not the name, picks the decompressor, in files and pipes" {
    for program in gzip zstd xz bzip2; do
        numbers | "$program" -1 >in.csv
        prints total -j 1 in.csv <<<"$TOTAL"
        prints total -j 4 in.csv <<<"$TOTAL"
        prints piped in.csv -j 3 <<<"$TOTAL"
    done
    numbers >plain.gz
    prints total plain.gz <<<"$TOTAL"
}

@test "every member is read, empty ones and ones that split a row included" {
    for program in gzip zstd xz bzip2; do
        for part in 'v\n1\n2' '' '0\n300\n' ''; do printf '%b' "$part" | "$program"; done >in
        prints total in <<<$'count(),sum(v)\n3,321'
    done
}

@test "thousands of gzip members with names straddle the blocks that are read" {
    echo 7 >a-long-name-that-goes-into-the-header-of-each-member
    gzip -c a-long-name* >members
    for _ in {1..13}; do cat members members >twice && mv twice members; done
    prints total --names v members <<<$'count(),sum(v)\n8192,57344'
}

@test "a gzip header may have extra fields, a comment and a checksum" {
    printf '\037\213\010\026\0\0\0\0\0\003\002\0abnote\0' >header
    { cat header; gzip <header | tail -c 8 | head -c 2; printf 'v\n4\n' | gzip | tail -c +11; } >in
    prints total in <<<$'count(),sum(v)\n1,4'
    flip in 15
    fails 1 'checksum' total in
}

@test "zeros may pad a gzip file, but garbage may follow nothing" {
    { numbers | gzip -1; head -c 300000 /dev/zero; } >in
    prints total in <<<"$TOTAL"
    for program in gzip zstd xz bzip2; do
        { printf 'v\n1\n' | "$program"; printf '2\n3\n4\n5\n6\n7\n8\n9\n'; } >in
        fails 1 "in: the $program data is corrupt" total in
    done
}

@test "skippable zstd frames are passed over, even at the start" {
    skippable='\x50\x2a\x4d\x18\x03\0\0\0abc'
    { printf '%b' "$skippable"; numbers | zstd; printf '%b' "$skippable"; } >in
    prints total in <<<"$TOTAL"
}

@test "a file that is cut anywhere is truncated, and that cannot be skipped" {
    for program in gzip zstd xz bzip2; do
        numbers | "$program" -1 >whole
        for kept in 7 20 $(($(stat -c %s whole) / 2)) -5 -1; do
            head -c "$kept" whole >part
            fails 1 "part: the $program data is truncated" total --on-error skip part
        done
        { cat whole; head -c 9 whole; } >part
        fails 1 truncated piped part
    done
}

@test "a wrong checksum is fatal" {
    for case in gzip:-6 gzip:-2 zstd:-2 xz:-10 bzip2:-3; do
        numbers | "${case%:*}" -1 >in
        flip in "${case#*:}"
        fails 1 "in: the ${case%:*} data is corrupt" total --on-error skip in
    done
}

@test "text that starts like a magic number is text" {
    for name in BZh BZh9 BZh9x PAR1 PARENT; do
        printf '%s,v\na,5\n' "$name" >in
        prints total in <<<$'count(),sum(v)\n1,5'
    done
}

@test "a window or dictionary beyond --memory is refused by name" {
    numbers | zstd --long=28 >in.zst
    fails 3 'in.zst: .*256 MiB.*--memory' total -m 64M in.zst
    prints total -m 1G in.zst <<<"$TOTAL"
    numbers | xz --lzma2=preset=0,dict=64MiB >in.xz
    fails 3 'in.xz: .*--memory' total -m 64M in.xz
    prints total -m 256M in.xz <<<"$TOTAL"
}

@test "a missing program is named, and the environment does not steer a present one" {
    numbers | xz -1 >in
    fails 3 'in: .*program xz' env PATH=/nowhere "$(command -v groupx)" in
    XZ_OPT=--no-such-option prints total in <<<"$TOTAL"
}

@test "layers nest" {
    numbers | iconv -t UTF-16 | gzip -1 >in
    prints total in <<<"$TOTAL"
    numbers | xz -0 | gzip -1 | zstd >in
    prints piped in <<<"$TOTAL"
    numbers | groupx -g v --distinct -o in.parquet
    gzip -1 <in.parquet >in
    prints total --encoding latin1 in <<<"$TOTAL"
}

@test "a byte-order mark gives the encoding, whatever --encoding says" {
    for encoding in UTF-16LE UTF-16BE UTF-32LE UTF-32BE UTF-8; do
        { printf '\357\273\277k\n'; yes 'é😀' | head -n 50000 || true; } | iconv -f UTF-8 -t "$encoding" >in
        prints groupx -g k in <<<$'k,count()\né😀,50000'
        prints groupx -g k --encoding latin1 in <<<$'k,count()\né😀,50000'
    done
}

@test "--encoding converts to the last character" {
    printf 'k\nZ\374rich \200\n' >in
    prints groupx -g k --encoding windows-1252 in <<<$'k,count()\nZürich €,1'
    printf 'k\nHa' >in
    prints groupx -g k --encoding CP1258 in <<<$'k,count()\nHa,1'
    fails 2 "'klingon'" groupx --encoding klingon in
}

@test "bytes that are not of the encoding are named with their line" {
    { numbers; printf '1\201\n'; } >in
    fails 1 'in:200002: .*0x81.*windows-1252.*--encoding' total --encoding windows-1252 in
    printf 'v\n1\n2' | iconv -t UTF-16 | head -c -1 >in
    fails 1 'in:3: .*truncated' total in
}

@test "pipes of every kind are read whole" {
    numbers >in
    seq 300000 | sed 's/.*/0/' >zeros
    cat in zeros zeros zeros >long
    prints piped long -j 3 <<<$'count(),sum(v)\n1100000,20000100000'
    prints total <(head -n 1000 in) <(sed 2,1000d in | gzip -1) <<<"$TOTAL"
    mkfifo first second
    { head -n 100000 in >first && sed 2,100000d in >second; } 3>&- &
    prints total -j 4 first second <<<"$TOTAL"
}

@test "standard input is read from where it stands in its file" {
    { echo 'a line for another reader'; numbers; } >in
    [ "$({ read -r _ && total -j 2; } <in)" = "$TOTAL" ]
    { echo 'a line for another reader'; numbers | groupx -g v --distinct --to parquet; } >in
    [ "$({ read -r _ && total; } <in)" = "$TOTAL" ]
}

@test "a file whose size is not its length is read to its end" {
    prints groupx --names v -g v --distinct /proc/sys/kernel/ostype <<<$'v\nLinux'
    [ -r /sys/devices/system/cpu/kernel_max ] || skip 'no /sys'
    prints groupx --names v /sys/devices/system/cpu/kernel_max <<<$'count()\n1'
}

@test "an archive is named, not read as rows" {
    printf 'v\n1\n' >in.csv
    tar czf in.tar.gz in.csv
    fails 1 'in.tar.gz: .*tar archive' groupx in.tar.gz
}

@test "threads that share one decompressor read every row once, and stop at the first bad one" {
    seq 600000 | sed '1i v' >in.csv
    gzip -1 <in.csv >in.gz
    sed '400001s/$/x/' in.csv | gzip -1 | head -c -50000 >bad.gz
    for threads in 1 2 5; do
        prints groupx -j $threads -a 'sum(v) as s, last(v) as l' in.gz <<<$'s,l\n180000300000,600000'
        fails 1 "bad.gz:400001: '400000x'" groupx -j $threads -a 'sum(v)' bad.gz
    done
}
