# Each way of getting groupx gives one that works away from the checkout. These build the last
# commit, not the working tree.
load ../helper

# One clone serves every test, without optimisation to save time.
setup_file() {
    export CLONE=$BATS_FILE_TMPDIR/clone
    unset MAKEFLAGS BUILD
    export CFLAGS=-O0
    git clone --quiet "file://$ROOT" "$CLONE"
    make -C "$CLONE" --jobs "$(nproc)"
}

# runs_main_job BINARY: groups a file, with spills, in an empty environment.
runs_main_job() {
    printf 'customer,amount\nb,2.50\na,1\nb,0.25\n' >in.csv
    env -i "$1" -g customer -a 'count(), sum(amount)' --memory 16M --buffer-rows 1 -o out.csv in.csv
    prints cat out.csv <<<$'customer,count(),sum(amount)\na,1,1\nb,2,2.75'
}

@test "a clone installs, runs and uninstalls" {
    make -C "$CLONE" install DESTDIR="$PWD/a root" PREFIX=/opt/groupx
    prefix="$PWD/a root/opt/groupx"
    runs_main_job "$prefix/bin/groupx"
    MANPATH=$prefix/share/man man groupx | grep SYNOPSIS
    [[ -s $prefix/share/bash-completion/completions/groupx ]]
    [[ -s $prefix/share/zsh/site-functions/_groupx ]]
    make -C "$CLONE" uninstall DESTDIR="$PWD/a root" PREFIX=/opt/groupx
    prints find 'a root' -type f </dev/null
}

@test "the tarball builds without git, and is named for the version it holds" {
    make -C "$CLONE" dist
    tar -xf "$CLONE"/build/groupx-*.tar.gz
    source=$(echo groupx-*)
    make -C "$source" --jobs "$(nproc)" install PREFIX="$PWD/prefix"
    rm -r "$source"
    runs_main_job prefix/bin/groupx
    [[ $(prefix/bin/groupx --version | sed -n 1p) == "${source/-/ }" ]]
}

@test "the package names what it needs, and runs" {
    make -C "$CLONE" deb
    package=$(echo "$CLONE"/build/groupx_*.deb)
    run -0 dpkg-deb --field "$package" Depends
    for needed in libzstd1 libisal2 libcsv3 xz-utils bzip2 tzdata; do
        [[ $output == *"$needed"* ]]
    done
    apt-get install --simulate --no-install-recommends "$package"
    dpkg-deb --extract "$package" root
    runs_main_job root/usr/bin/groupx
    [[ -s root/usr/share/man/man1/groupx.1.gz ]]
}

@test "the release binary has no fault hooks" {
    nm "$CLONE/build/groupx" >symbols
    grep -w main symbols
    run -1 grep __wrap_ symbols
}

@test "plain make names a missing package and installs nothing" {
    run -2 make -C "$CLONE" BUILD="$PWD/build" CC='cc -nostdinc'
    [[ $output == *'apt-get install'*libzstd-dev* && $output != *Installing* ]]
}

@test "an older compiler is refused by name" {
    run -2 make -C "$CLONE" BUILD="$PWD/build" CC='cc -U__GNUC__ -D__GNUC__=15'
    [[ $output == *'needs GCC 16'* ]]
}

@test "the demo prints a report and spills" {
    run -0 make -C "$CLONE" demo
    [[ $output == *Berlin* && $output =~ runs:\ +[1-9] ]]
}
