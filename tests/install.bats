#!/usr/bin/env bats
# Installing: from a clone, as a Debian package, and the man page and completion that come along.
# bats file_tags=tooling

load lib/common

# The clone is of the files as they are now, so that uncommitted work is tested too.
setup_file() {
    local top=$BATS_FILE_TMPDIR
    export CLONE=$top/clone INSTALLED="$top/a prefix"
    mkdir "$top/origin"
    tar -C "$PROJECT" --exclude=./{.git,build,refail-runs,tests/data} -cf - . | tar -C "$top/origin" -xf -
    git -C "$top/origin" init -q
    git -C "$top/origin" add -A
    git -C "$top/origin" -c user.name=test -c user.email= -c commit.gpgsign=false commit -qm source
    git clone -q "file://$top/origin" "$CLONE"
    # Compiling it all again would take a tenth of the suite's time. Each object still depends on its
    # sources and headers, so one that the clone lacks is noticed.
    if [[ -d $PROJECT/build/obj ]]; then
        mkdir "$CLONE/build"
        cp -r "$PROJECT/build/obj" "$CLONE/build"
        rm -r "$CLONE/build/obj/base"
    fi
    make_in_clone -j"$(nproc)"
    make_in_clone install PREFIX="$INSTALLED"
}

make_in_clone() { env -i PATH=/usr/local/bin:/usr/bin:/bin make -s -C "$CLONE" CFLAGS=-O0 "$@" 3>&-; }

# assert_does_the_main_job PROGRAM: with a pattern, which needs a library that is loaded on demand.
assert_does_the_main_job() {
    echo 'mismatch at 7' >result.txt
    run -0 clean "$1" record -o night --fail-pattern 'mismatch at \d' -- cat result.txt
    echo fine >result.txt
    run -0 clean "$1" replay night --json
    assert_json '.verdict == "reproduced" and .basis == "finding"'
    run -0 clean "$1-repro" night
    assert_equal "$(<night/repro/run.log)" 'mismatch at 7'
}

public_commands() { refail --help | sed -nE '/^example/q; s/^  ([a-z]+) .*/\1/p'; }

options_of() { refail "$1" --help | sed -nE '/^options:/,/^$/ s/^  (-., |    )(--[a-z-]+).*/\2/p'; }

# press_tab bash|bash-completion|zsh LINE...
press_tab() {
    local shell='bash --norc' setup="source '$INSTALLED/share/bash-completion/completions/refail'"
    case $1 in
        bash-completion) # finds the script by itself
            setup="XDG_DATA_DIRS='$INSTALLED/share:/usr/share'"
            setup+='; source /usr/share/bash-completion/bash_completion'
            ;;
        zsh)
            shell='zsh -f'
            setup="fpath+='$INSTALLED/share/zsh/site-functions'"
            setup+='; bindkey -e; autoload compinit; compinit -D -u'
            ;;
    esac
    clean timeout 120 "$PROJECT/tests/lib/press-tab" "$shell" "$setup" "${@:2}"
}

# assert_completes SHELL: reads "typed => completed" lines.
assert_completes() {
    local line typed=() completed=()
    while IFS= read -r line; do
        typed+=("${line% => *}") completed+=("${line#* => }")
    done
    diff <(printf '%s\n' "${completed[@]}") <(press_tab "$1" "${typed[@]}")
}

assert_completes_each_kind_of_word() {
    mkdir runs
    touch night.log runs.txt
    assert_completes "$1" <<'EOF'
refail stab => refail stability
refail --vers => refail --version
refail help tri => refail help triage
refail jo => refail jo
refail replay --no-n => refail replay --no-namespace
refail replay night.log --stri => refail replay night.log --strict
refail replay --expect pa => refail replay --expect passed
refail replay --expect=pa => refail replay --expect=passed
refail replay --timeout nig => refail replay --timeout nig
refail replay --strict nig => refail replay --strict night.log
refail findings --config=nig => refail findings --config=night.log
refail history li => refail history list
refail history --db night.log sh => refail history --db night.log show
refail history add nig => refail history add night.log
refail record --label a=b --inject read:when=2 --keep al => refail record --label a=b --inject read:when=2 --keep always
refail record --name x sha256su => refail record --name x sha256sum
refail record -- sha256su => refail record -- sha256sum
refail record -- cat nig => refail record -- cat night.log
refail record cat --stop-p => refail record cat --stop-p
EOF
    [[ $(press_tab "$1" 'refail record -o ru') == 'refail record -o runs'?(/) ]]
}

@test "a clone builds and installs a program that works without the clone" {
    mv "$CLONE" "$CLONE.away"
    run assert_does_the_main_job "$INSTALLED/bin/refail"
    mv "$CLONE.away" "$CLONE"
    assert_equal "$status$output" 0
}

@test "building leaves the clone clean" {
    assert_equal "$(git -C "$CLONE" status --porcelain)" ''
}

@test "install stays inside DESTDIR, and uninstall takes back all of it and no more" {
    mkdir -p stage/opt/bin
    touch stage/opt/bin/other
    make_in_clone install DESTDIR="$WORK/stage" PREFIX=/opt
    [[ -x stage/opt/bin/refail && -f stage/opt/share/doc/refail/docs/install.md ]]
    make_in_clone uninstall DESTDIR="$WORK/stage" PREFIX=/opt
    assert_equal "$(find stage ! -type d -o -name '*refail*')" stage/opt/bin/other
}

@test "the man page renders without warnings" {
    run -0 groff -man -ww -z -Tutf8 "$INSTALLED/share/man/man1/refail.1"
    assert_equal "$output" ''
}

@test "the man page has every command with every option, and no internal command" {
    local command option count=0
    groff -man -Tascii -P-cbou -rLL=200n "$INSTALLED/share/man/man1/refail.1" >page
    for command in $(public_commands); do
        output=$(awk -v name="$command" '/^   refail /{ on = $2 == name } on' page)
        assert_output_has "$(refail "$command" --help | tail -1)"
        for option in $(options_of "$command"); do
            grep -qE -- "^ +(-., )?$option( |$)" <<<"$output" || fail "$command lacks $option"
            count=$((count + 1))
        done
    done
    ((count > 50))
    run -1 grep 'refail job' page
}

@test "bash completes commands, options, values, files and the recorded command" {
    assert_completes_each_kind_of_word bash
}

@test "bash-completion loads the script, and completes the recorded command's own options" {
    assert_completes_each_kind_of_word bash-completion
    assert_completes bash-completion <<<'refail record --label a=b -- ls --almo => refail record --label a=b -- ls --almost-all'
}

@test "zsh completes commands, options, values, files and the recorded command" {
    assert_completes_each_kind_of_word zsh
    assert_completes zsh <<<'refail record --label a=b -- ls --almo => refail record --label a=b -- ls --almost-all'
}

@test "both shells know the options of every command" {
    local command
    for command in $(public_commands); do
        [[ $command == record ]] || echo "refail $command --jso => refail $command --json"
    done >cases
    assert_completes bash <cases
    assert_completes zsh <cases
}

@test "the Debian package depends on every library, linked or loaded on demand, and its program runs" {
    command -v dpkg-shlibdeps || skip 'not a Debian system'
    local package
    make_in_clone deb
    run -0 dpkg-deb --field "$CLONE"/build/refail_*.deb Depends
    for package in libc6 libcap2 libjansson4 libarchive13 libdw1 libexpat1 libpcre2-8-0 libseccomp2 libsqlite3-0; do
        [[ " $output" == *" $package"?(t64)' (>= '* ]] || fail "no $package in: $output"
    done

    dpkg-deb --extract "$CLONE"/build/refail_*.deb "$T/root"
    ls -L "$T"/root/usr/share/{man/man1/refail{,-repro}.1.gz,zsh/vendor-completions/_refail,doc/refail/copyright}
    assert_does_the_main_job "$T/root/usr/bin/refail"
}

@test "the tarball brings every library with a licence, and uses its own wherever it is unpacked" {
    local top="$T/any where"
    make_in_clone tarball
    mkdir "$top" "$T/decoys"
    tar -C "$top" --strip-components=1 -xf "$CLONE"/build/refail-*.tar.gz
    cut -d' ' -f1 "$CLONE/build/on-demand" | uniq >on-demand
    grep -qx libsqlite3.so.0 on-demand
    (cd "$top/lib/refail" && xargs ls) <on-demand
    ls "$top"/share/doc/refail/licenses/{refail/LICENSE,libnettle*/copyright,libdw*/LGPL-3}

    # A simulator's setup script points LD_LIBRARY_PATH at old copies.
    touch "$T"/decoys/{libjansson.so.4,libpcre2-8.so.0}
    CLEAN_ENV+=("LD_LIBRARY_PATH=$T/decoys")
    assert_does_the_main_job "$top/bin/refail"
}
