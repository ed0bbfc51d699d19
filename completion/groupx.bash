# shellcheck shell=bash
# Made by: groupx --completion bash
_groupx() {
    local current=$2 previous=$3 options offer=(-f)
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    case ${COMP_WORDS[1]} in
    merge) options=' --having --sort --limit --param --query-file --explain --files-from --fail-empty --output --to --no-output-header --chart --memory --threads --temp-dir --buffer-rows --partial --parts --quiet --progress --stats --help --version' ;;
    partition) options=' --group --where --select --param --order --query-file --explain --delimiter --quote --no-header --names --skip --skip-last --comment --raw --null --decimal --date-format --tz --encoding --record --big-endian --files-from --allow-missing-columns --on-error --rejects --max-errors --fail-empty --output --to --memory --threads --temp-dir --buffer-rows --partitions --ranges --quiet --progress --stats --help --version' ;;
    cat) options=' --group --where --limit --select --param --order --sorted --query-file --explain --delimiter --quote --no-header --names --skip --skip-last --comment --raw --null --decimal --date-format --tz --encoding --record --big-endian --files-from --allow-missing-columns --on-error --rejects --max-errors --fail-empty --output --to --no-output-header --chart --memory --threads --temp-dir --buffer-rows --quiet --progress --stats --help --version' ;;
    describe) options=' --query-file --delimiter --quote --no-header --names --skip --skip-last --comment --raw --null --decimal --date-format --tz --encoding --record --big-endian --files-from --memory --threads --temp-dir --quiet --help --version' ;;
    *) options=' --group --agg --where --having --sort --limit --top --bottom --by --select --distinct --rollup --pivot --param --order --sorted --query-file --explain --delimiter --quote --no-header --names --skip --skip-last --comment --raw --null --decimal --date-format --tz --encoding --record --big-endian --files-from --allow-missing-columns --on-error --rejects --max-errors --fail-empty --output --to --no-output-header --chart --memory --threads --temp-dir --buffer-rows --workers --engine --engine-args --hosts --partial --parts --keep-runs --quiet --progress --stats --completion --help --version' ;;
    esac
    ((COMP_CWORD == 1)) && offer+=(-W 'merge partition cat describe')
    [[ $current == -* ]] && offer=(-W "$options")
    case $previous in
    -g | --group) return 0 ;;
    -a | --agg) return 0 ;;
    -w | --where) return 0 ;;
    --having) return 0 ;;
    --sort) return 0 ;;
    --limit) return 0 ;;
    --top) return 0 ;;
    --bottom) return 0 ;;
    --by) return 0 ;;
    --select) return 0 ;;
    --pivot) return 0 ;;
    --param) return 0 ;;
    --order) offer=(-W 'natural bytes') ;;
    -f | --query-file) offer=(-f) ;;
    -d | --delimiter) return 0 ;;
    --quote) return 0 ;;
    --names) return 0 ;;
    --skip) return 0 ;;
    --skip-last) return 0 ;;
    --comment) return 0 ;;
    --null) return 0 ;;
    --decimal) offer=(-W '. ,') ;;
    --date-format) return 0 ;;
    --tz) return 0 ;;
    --encoding) return 0 ;;
    --record) return 0 ;;
    --files-from) offer=(-f) ;;
    --on-error) offer=(-W 'fail skip') ;;
    --rejects) offer=(-f) ;;
    --max-errors) return 0 ;;
    -o | --output) offer=(-f) ;;
    --to) offer=(-W 'csv tsv json jsonl markdown table parquet xlsx') ;;
    -m | --memory) return 0 ;;
    -j | --threads) return 0 ;;
    -T | --temp-dir) offer=(-d) ;;
    --buffer-rows) return 0 ;;
    -P | --workers) return 0 ;;
    --engine) offer=(-W 'slurm parallel') ;;
    --engine-args) return 0 ;;
    --hosts) return 0 ;;
    --parts) return 0 ;;
    --keep-runs) offer=(-d) ;;
    -n | --partitions) return 0 ;;
    --ranges) return 0 ;;
    --completion) offer=(-W 'bash zsh') ;;
    esac
    mapfile -t COMPREPLY < <(compgen "${offer[@]}" -- "$current")
}
complete -o filenames -F _groupx groupx
