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

@test "every page without a test of its own" {
    local page wrong=0
    for page in "$ROOT"/docs/*.md "$ROOT"/man/*; do
        page=${page#"$ROOT/"}
        grep -qxF "    examples $page" "$BATS_TEST_FILENAME" || examples "$page" || wrong=1
    done
    ((!wrong))
}
