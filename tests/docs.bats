# The examples of the manual print what it says they do; see tests/examples.
load helper

# examples PAGE: runs them in a new folder that holds only the samples.
examples() {
    local folder
    folder=$(mktemp -d -p .)
    cp -R "$ROOT/samples" "$folder"
    (cd "$folder" && "$ROOT/tests/examples" "$ROOT/$1")
}

@test "README.md" {
    examples README.md
}

@test "samples/README.md" {
    examples samples/README.md
}

@test "docs/aggregates.md" {
    examples docs/aggregates.md
}

@test "docs/csv.md" {
    examples docs/csv.md
}

@test "docs/expressions.md" {
    examples docs/expressions.md
}

@test "docs/inputs.md" {
    examples docs/inputs.md
}

@test "docs/operations.md" {
    examples docs/operations.md
}

@test "docs/output.md" {
    examples docs/output.md
}

@test "docs/parquet.md" {
    examples docs/parquet.md
}

@test "docs/queries.md" {
    examples docs/queries.md
}

@test "docs/values.md" {
    examples docs/values.md
}

@test "man/groupx-cat.1" {
    examples man/groupx-cat.1
}

@test "man/groupx-describe.1" {
    examples man/groupx-describe.1
}

@test "man/groupx-merge.1" {
    examples man/groupx-merge.1
}

@test "man/groupx-partition.1" {
    examples man/groupx-partition.1
}

@test "man/groupx.1" {
    examples man/groupx.1
}

@test "every page without a test of its own" {
    local page wrong=0
    for page in "$ROOT"/docs/*.md "$ROOT"/man/*; do
        page=${page#"$ROOT/"}
        grep -qxF "    examples $page" "$BATS_TEST_FILENAME" || examples "$page" || wrong=1
    done
    ((!wrong))
}
