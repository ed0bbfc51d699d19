#!/usr/bin/env bats
# Fixed-width binary records.
load helper

# pack FORMAT ROWS: Python's struct.pack of each tuple that the expression ROWS gives.
pack() {
    python3 -c "import struct, sys
sys.stdout.buffer.write(b''.join(struct.pack('$1', *row) for row in $2))"
}

rows() {
    groupx --distinct --no-output-header "$@"
}

@test "every integer type keeps its extremes, in both byte orders" {
    layout='a:i8, b:i16, c:i32, d:i64, e:u8, f:u16, g:u32, h:u64'
    values='[(-128, -32768, -2**31, -2**63, 0, 1, 2, 2**63), (127, 258, 2**31 - 1, 2**63 - 1, 255, 65535, 2**32 - 1, 2**64 - 1)]'
    expected='-128,-32768,-2147483648,-9223372036854775808,0,1,2,9223372036854775808
127,258,2147483647,9223372036854775807,255,65535,4294967295,18446744073709551615'
    pack '<bhiqBHIQ' "$values" >little
    pack '>bhiqBHIQ' "$values" >big
    prints rows --record "$layout" little <<<"$expected"
    prints rows --record "$layout" --big-endian big <<<"$expected"
}

@test "floats are their shortest decimals, and NaN is missing" {
    values='[(1, 0.1, 0.1), (2, -2.5, 1e20), (3, float("nan"), float("nan"))]'
    expected=$'1,0.1,0.1\n2,-2.5,100000000000000000000\n3,,'
    pack '<Bfd' "$values" >little
    pack '>Bfd' "$values" >big
    prints rows --record 'n:u8, f:f32, d:f64' little <<<"$expected"
    prints rows --record 'n:u8, f:f32, d:f64' --big-endian big <<<"$expected"
}

@test "text loses its trailing NULs, padding is no column, and --null applies" {
    pack '<B3s2x11s' '[(1, b"abc", b"0123456789a"), (2, b"", "Zürich!".encode()), (3, b"-", b"x")]' >in
    prints groupx --distinct --null - --record 'n:u8, code:char3, _:pad2, long name : char11' in <<EOF2
n,code,long name
1,abc,0123456789a
2,,Zürich!
3,,x
EOF2
}

@test "many chunks give the same from a file, a pipe and compressed shards" {
    pack '<IB2xq' '((i, i % 2, -i) for i in range(200000))' >in
    job=(groupx -j 3 --record 'id:u32, odd:u8, pad2, v:i64' -w 'odd = 1' -a 'count() as n, sum(v) as s, last(id) as z')
    expected=$'n,s,z\n100000,-10000000000,199999'
    prints "${job[@]}" in <<<"$expected"
    prints "${job[@]}" <(cat in) <<<"$expected"
    prints "${job[@]}" <(head -c 1500000 in | gzip -1) <(tail -c +1500001 in | zstd) <<<"$expected"
}

@test "--skip counts bytes in each file" {
    { printf HEADER; pack '<H' '[(1,), (2,)]'; } >in
    gzip <in >in.gz
    prints groupx --record v:u16 --skip 6 -a 'sum(v)' in in.gz <<<$'sum(v)\n6'
    fails 1 'in: .*truncated.*--skip' groupx --record v:u16 --skip 12 in
}

@test "a cut last record is fatal, and a bad cell names its record" {
    pack '<4s' '[(b"1",), (b"x",), (b"3",)]' >in
    fails 1 "in:2: .*'x'" groupx --record v:char4 -a 'sum(v)' in
    printf 4 >>in
    fails 1 "in:2: .*'x'" groupx --record v:char4 -a 'sum(v)' in
    fails 1 'in:4: .*record.* 1 of its 4 bytes' groupx --record v:char4 --on-error skip in
}

@test "records that start like a compressed file or a byte-order mark are records" {
    for first in 35615 559903 65279 65534 12565487 407710288 827474256 963140162; do
        pack '<I' "[($first,)] + [(0,)] * 9" >in
        prints groupx --record v:u32 -a 'max(v) as m, count() as n' in <<<$'m,n\n'"$first,10"
    done
}

@test "records that are just like a compressed file can be read once compressed" {
    echo x | gzip >in
    gzip <in >in.gz
    prints groupx --record v:u8 in.gz <<<$'count()\n'"$(stat -c %s in)"
}

@test "no records are no rows" {
    touch in
    prints groupx --record v:u32 -a 'count(), sum(v)' in <<<$'count(),sum(v)\n0,'
}

@test "a bad layout is a bad command" {
    printf 12345678 >in
    for layout in '' v v: :u8 v:u24 v:u8x v:char v:char0 v:char-1 'v:u8,' 'v:u8,v:u8' _:pad4; do
        fails 2 --record groupx --record "$layout" in
    done
    fails 2 --skip-last groupx --record v:u8 --skip-last 1 in
    fails 1 --memory groupx -m 16M --record v:char3000000 in
}

@test "arithmetic on floats is exact, and its results print as floats do" {
    pack '<dq' '[(2.5, 4), (0.125, 8), (-1.75, 2), (-0.75, 3)]' >in.bin
    prints groupx cat --record 'x:f64, n:i64' --no-output-header in.bin \
        --select 'x * n, x + 0.50, n - x, x % 0.50, bucket(x, 0.50), abs(x), x / 100, least(x, x * n)' <<'EOF'
10,3,1.5,0,2.50,2.5,0.025,2.5
1,0.625,7.875,0.125,0.00,0.125,0.00125,0.125
-3.5,-1.25,3.75,-0.25,-2.00,1.75,-0.0175,-3.5
-2.25,-0.25,3.75,-0.25,-1.00,0.75,-0.0075,-2.25
EOF
}

@test "the floats before a float do not change a bucket's decimals, or which of two equals shows" {
    pack '<d' '[(0.125,), (0.5,), (2.0,)]' >in.bin
    prints groupx cat --record 'w:f64' --no-output-header --select 'bucket(7, w)' in.bin <<<$'7.000\n7.0\n6'
    prints groupx cat --record 'w:f64' --no-output-header --select 'greatest(w, 0.50)' in.bin <<<$'0.50\n0.50\n2'
}
