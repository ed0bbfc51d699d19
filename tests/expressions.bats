#!/usr/bin/env bats
# The expression language: operators, comparisons and functions.
load helper

# Each line of the input is `EXPRESSION => TEXT`, where the expression uses no column.
constants() {
    local line expression got
    printf 'k\n1\n' >one.csv
    while IFS= read -r line; do
        expression=${line%% =>*}
        got=$(groupx -a "'<' || ($expression) || '>'" --to tsv --no-output-header "$@" one.csv)
        line=${line#* =>}
        [[ $got == "<${line# }>" ]] || {
            echo "$expression gave $got, not <${line# }>"
            return 1
        }
    done
}

# cells CELL...: makes in.csv, whose column x holds them. `a;b` fills the columns x and y.
cells() {
    local n=0 cell
    echo 'n;x;y' >in.csv
    for cell; do
        [[ $cell == *';'* ]] || cell+=';'
        echo "$((++n));$cell" >>in.csv
    done
}

# gives EXPRESSION RESULTS [OPTION...]: its value for each row of in.csv, joined by |.
gives() {
    local got
    got=$(groupx -q --bottom 99 --by n --select "n, $1" --to tsv --no-output-header "${@:3}" in.csv |
        cut -f2 | paste -sd'|')
    [[ $got == "$2" ]] || {
        echo "$1 gave $got, not $2"
        return 1
    }
}

@test "arithmetic is exact and binds as in SQL" {
    constants <<'END'
1.10 + 2.2 => 3.30
2 + 3 * 4 - -1 => 15
(2 + 3) * 4 => 20
10 - 3 - 2 => 5
1.5 * 0.20 => 0.300
2 / 3 => 0.666666666666667
-7 % 3 => -1
1 / 0 =>
1 % 0 =>
9223372036854775807 + 1 => 9223372036854775808
-9223372036854775807 - 2 => -9223372036854775809
4294967296 * 4294967296 => 18446744073709551616
922337203685477580 + 0.01 => 922337203685477580.01
1e3 + .5 => 1000.5
1 + 2 || 3 => 33
null + 1 =>
END
}

@test "rounding and buckets" {
    constants <<'END'
round(2.5) => 3
round(-2.5) => -3
round(1.005, 2) => 1.01
round(1, 2) => 1.00
round(1250, -2) => 1300
floor(-1.5) => -2
ceil(1.01) => 2
abs(-1.50) => 1.50
bucket(17.25, 5) => 15
bucket(-1, 10) => -10
bucket(0.74, 0.25) => 0.50
bucket(1, 0) =>
number('$1.50') + number('(2)') + number('3-') => -3.50
END
}

@test "powers and logarithms are rounded correctly and keep their integer digits" {
    constants <<'END'
sqrt(2) => 1.4142135623731
sqrt(-1) =>
pow(2, 100) => 1267650600228229401496703205376
pow(2, -2) => 0.25
pow(-2, 3) => -8
pow(-8, 0.5) =>
pow(0, 0) => 1
pow(4, 0.5) => 2
pow(2, 0.5) => 1.4142135623731
pow(1e40, 0.5) => 100000000000000000000
pow(1.0001, 10000) => 2.71814592682522
exp(0) => 1
exp(1) => 2.71828182845905
exp(50) => 5184705528587072464087
exp(-20) => 0.00000000206115362243856
ln(1) => 0
ln(10) => 2.30258509299405
ln(1.000000000001) => 0.0000000000009999999999995
ln(1e400) => 921.034037197618
ln(0) =>
END
    fails 2 'beyond ±1,000' groupx -a 'exp(1e9)' one.csv
}

@test "logic has three values" {
    constants <<'END'
null and false => false
null and true =>
null or true => true
null or false =>
not null =>
not 1 = 2 and true => true
true or true and false => true
null = null =>
1 in (2, null) =>
1 not in (2, 3) => true
2 between 1 and 2 => true
2 not between 1 and 2 => false
if(null, 1, 2) => 2
if(false, 1) =>
case when false then 1 when true then 2 when true then 3 end => 2
case 'b' when 'a' then 1 else 9 end => 9
coalesce(null, null, 3, 4) => 3
nullif(1, 1.0) =>
least(3, null, 2.0, 10) => 2.0
greatest('b', 'a') => b
END
}

@test "text functions count characters" {
    constants <<'END'
upper('café') || lower('ÀB') => CAFÉàb
length('東京') => 2
substr('münchen', 2, 3) => ünc
substr('münchen', -3) => hen
substr('abc', 0, 2) => a
substr('abc', 9) =>
split('a--b--c', '--', 2) => b
split('a/b/c', '/', -1) => c
split('a/b', '/', 3) =>
replace('a.b.c', '.', '') => abc
replace('aaa', 'aa', 'b') => ba
trim('  a b ') => a b
trim('éxaxé', 'xé') => a
starts_with('abc', 'ab') and ends_with('abc', 'bc') => true
ends_with('c', 'bc') => false
'it''s' || null => it's
regex_match('Zoë', '^\w+$') => true
regex_extract('id=42;', 'id=(\d+)') => 42
regex_extract('id=42;', '\d+') => 42
regex_extract('a-b', '(.)-(.)', 2) => b
regex_extract('a', 'b') =>
END
}

@test "like" {
    cells abc ab xabc 'é' 'a%c' '' abcdefghijkl
    gives "x like 'ab%'" 'true|true|false|false|false||true'
    gives "x like '%bc'" 'true|false|true|false|false||false'
    gives "x like '%bc%'" 'true|false|true|false|false||true'
    gives "x like '%cdefghijk%'" 'false|false|false|false|false||true'
    gives "x not like 'ab'" 'true|false|true|true|true||true'
    gives "x like '_'" 'false|false|false|true|false||false'
    gives "x like 'a%c%_'" 'false|false|false|false|false||true'
    gives "x like 'a!%c' escape '!'" 'false|false|false|false|true||false'
    gives "x ilike 'É'" 'false|false|false|true|false||false'
}

@test "calendar labels, formats and buckets" {
    constants <<'END'
year('2026-01-05 13:07:09') || quarter('2026-05-05') => 20262026-Q2
month('31.01.2026') => 2026-01
week('2027-01-01') => 2026-W53
day('31 Jan 2026') => 2026-01-31
hour('2026-01-05T13:07:09+01:00') => 2026-01-05 12:00
minute('2026-01-05 13:07:09') => 2026-01-05 13:07
date('02/01/2026', '%d/%m/%Y') => 2026-01-02
parse_time('31.01.2026 10:00') => 2026-01-31 10:00:00
from_unix(86400.5) => 1970-01-02 00:00:00.5
strftime('2026-01-05', '%a %d %b') => Mon 05 Jan
time_bucket('2026-01-05 13:29:59', '15 minutes') => 2026-01-05 13:15
time_bucket('1969-12-31 23:00', '6h') => 1969-12-31 18:00
time_bucket('2026-01-07', 'week') => 2026-01-05
time_bucket('2026-08-07', '6 months') => 2026-07
time_bucket('2026-01-05 13:29:59', 30) => 2026-01-05 13:29:30
END
    constants --tz Asia/Tokyo <<<'hour(from_unix(0)) => 1970-01-01 09:00'
}

@test "a comparison follows its literal" {
    cells 7 007 7.0 10 NA ''
    gives 'x = 7' 'true|true|true|false||'
    gives "x = '7'" 'true|false|false|false|false|'
    gives 'x <= 6.99 or x >= 9.5' 'false|false|false|true||'
    gives 'x < 7.05 and x > -9000000000000000000' 'true|true|true|false||'
    gives '8 > x' 'true|true|true|false||'
    gives "x < '8'" 'true|true|true|true|false|'
    gives "x != ''" 'true|true|true|true|true|false'
    gives 'x in (1, 2, 3, 7.00, 1e30)' 'true|true|true|false||'
    gives "x not in ('a', 'b', 'NA', '007', 'a long text')" 'true|false|true|true|false|'
}

@test "a date alone compares by calendar day" {
    cells '2026-01-31 23:59:59' 2026-02-01T00:30:00+02:00 01.02.2026 2026-01-30
    gives "x <= '2026-01-31'" 'true|true|false|true'
    gives "x = '2026-01-31'" 'true|true|false|false'
    gives "x > '2026-01-31 23:00'" 'true|false|true|false'
    gives 'date(x) <= :end' 'true|true|false|true' --param end=2026-01-31
    gives "month(x) = '2026-01'" 'true|true|false|true'
    gives "date(x) > '31.01.2026'" 'false|false|true|false'
    gives 'year(x) = 2026' 'true|true|true|true'
    cells 02/01/2026
    gives "x = '2026-01-02'" true --date-format %d/%m/%Y
}

@test "two cells, or a cell and a parameter" {
    cells '9;10' '7;7.0' '007;7' 'b;a' 'NA;1' '2026-01-01T12:00+05:00;2026-01-01T08:00Z'
    gives 'x < y' 'true|false|false|false||true'
    gives 'x = y' 'false|true|false|false|false|false'
    gives 'x = :p' 'false|true|false|false|false|false' --param p=7.00
    gives 'text(x) < text(y)' 'false|true|true|false|false|false'
    cells '9;a'
    fails 1 "in.csv:2: 'a' .*text\(x\)" groupx -w 'x < y' in.csv
}

@test "text is compared in NFC unless --raw" {
    cells $'e\xcc\x81' 'é' $'\xe2\x84\xaa' $'\xff'
    gives "x = 'é'" 'true|true|false|false'
    gives "x = 'K'" 'false|false|true|false'
    gives 'length(x)' '1|1|1|1'
    gives "regex_match(x, '^.$')" 'true|true|true|false'
    gives "x = 'é'" 'false|true|false|false' --raw
}

@test "an error in a branch that is not taken does not count" {
    cells 'num;2' 'word;abc' ';abc'
    gives "if(x = 'num', y * 2, 0)" '4|0|0'
    gives "x = 'num' and y > 1" 'true|false|'
    gives 'coalesce(n, y + 1)' '1|2|3'
    fails 1 "in.csv:3: 'abc' in column y is not a number" groupx -w "x = 'num' or y > 1" in.csv
}

@test "coalesce replaces a marker where a number is needed" {
    cells 1 NA ''
    gives 'coalesce(x, 5) + 0' '1|5|5'
    gives "coalesce(x, 'none')" '1|NA|none'
}

@test "a regular expression that backtracks without end is a bad row" {
    cells "$(printf 'a%.0s' {1..60})!"
    fails 1 'in.csv:2: .*match limit' groupx -w "regex_match(x, '^(a|aa)+(?!!)\b$')" in.csv
}

@test "a computed text may not outgrow a cell" {
    cells "$(printf 'a%.0s' {1..2000})"
    fails 1 '--memory' groupx -m 16M -a "max(length(replace(x, 'a', x)))" in.csv
}

@test "200 levels are allowed, and flat chains of any length" {
    local open close
    cells 1
    open=$(printf '(%.0s' {1..200})
    close=${open//(/)}
    gives "${open}x$close" 1
    fails 2 'limit of 200 levels' groupx -g "(${open}x$close)" in.csv
    fails 2 'limit of 200 levels' groupx -g "$(printf 'not %.0s' {1..201})x" in.csv
    gives "x$(printf '+x%.0s' {1..20000}) as s" 20001
    gives "x in ($(seq -s, 20000 -1 1)) as s" true
    gives "case $(seq -f 'when x = %g then 7' 3000 -1 1) end as s" 7
}

@test "a date that is not ISO is not ordered as text unasked" {
    printf 'd\n01.02.2026\n' >in.csv
    fails 2 "would be compared as text; write a date as" groupx -w "d <= '31.01.2026'" in.csv
    prints groupx -w "d <= '2026-01-31'" in.csv <<<$'count()\n0'
    prints groupx -w "text(d) <= '31.01.2026' and d = '01.02.2026'" in.csv <<<$'count()\n1'
}

@test "a constant that suits no row is a mistake of the query" {
    printf 'x\n0\n' >in.csv
    fails 2 "'1.5' is not a whole number" groupx --on-error skip -g 'round(x, 1.5)' in.csv
    fails 2 "'2000' is beyond" groupx -g 'floor(x, 2000)' in.csv
    fails 2 "'-1' is negative" groupx -g 'bucket(x, -1)' in.csv
    fails 2 "'0.5' is not a whole" groupx -g 'substr(x, 0.5, x)' in.csv
    fails 2 "'0' names no part" groupx -g 'split(x, x, 0)' in.csv
    fails 2 "'2' is not a group" groupx -g "regex_extract(x, '(.)', 2)" in.csv
    prints groupx --distinct -g "regex_extract(x, '.', x) as s" in.csv <<<$'s\n0'
    fails 1 "'0' in column x names no part" groupx -g "split('a', ',', x)" in.csv
}

@test "dividing by a power of ten keeps 15 digits, as any division does" {
    cells 1500 -0.50 0.00 999999999999999 1234567890123455 -9223372036854775808 ''
    gives 'x / 1000' '1.5|-0.0005|0|999999999999.999|1234567890123.46|-9223372036854776|'
    gives 'abs(x)' '1500|0.50|0.00|999999999999999|1234567890123455|9223372036854775808|'
}

@test "two columns that start with numbers are equal as single cells are" {
    cells '7;7' '7;8' '7.0;7' '007;7' 'a;a' 'a;7' '7;' 'NA;NA'
    gives 'x = y' 'true|false|true|false|true|false||true'
    gives 'x != y' 'false|true|false|true|false|true||false'
    cells '1;1' '1,5;1.5' '1.234;1.234'
    gives 'x = y' 'true|true|true'
}
