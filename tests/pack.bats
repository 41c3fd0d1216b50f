#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154

load lib/common
load lib/users

# Packs a failure of a program that needs the system's libffi, which refail itself does not use.
setup() {
    common_setup
    clean git init -q .
    echo 3 >input
    program t -l:libffi.so.8 <<<'#include <stdio.h>
extern char ffi_type_void[8];
int main(void) { int n; fscanf(fopen("input", "r"), "%d", &n); printf("ERROR: word %d, size %d\n", n, ffi_type_void[0]); return 1; }'
    run -1 refail record -o "$T/night" ./t .git/HEAD
    cd "$T" || return
    refail pack night >listing
}

repack() { mkdir unpacked && tar -xf night.tar.zst -C unpacked; }

@test "a pack lists what it holds: the program and its libraries, but nothing of .git" {
    grep -q "$WORK/t\$" listing
    grep -q 'libffi\.so' listing
    run -1 grep -F .git listing
    repack
    (cd unpacked/night && sha256sum --quiet -c SHA256SUMS)
}

@test "it replays in a root that lacks the program and its libraries" {
    need_root
    need_namespaces
    rm -r project night
    script bare-root <<'END'
library=$(ldconfig -p | sed -n 's/.*libffi.so.8 .*=> //p' | head -n 1)
folder=$(dirname "$(readlink -f "$library")")
mkdir -p layer && mount -t tmpfs none layer && mkdir layer/upper layer/work
mount -t overlay -o "lowerdir=$folder,upperdir=layer/upper,workdir=layer/work" none "$folder" || exit 9
rm "$folder"/libffi.so*
[ ! -e "$library" ] && exec "$@"
END
    run -0 clean PATH=/usr/sbin:/usr/bin:/sbin:/bin unshare -m ./bare-root "$REFAIL" replay night.tar.zst
    run -0 clean PATH=/usr/sbin:/usr/bin:/sbin:/bin unshare -m ./bare-root "$REFAIL" replay night.tar.zst --no-namespace
}

@test "other commands take a pack as RUN, and leave nothing behind" {
    cp night.tar.zst renamed
    run -0 refail show night.tar.zst
    assert_output_has 'ERROR: word 3'
    run -0 refail findings renamed --json
    assert_json '.findings | length == 1'
    run -0 refail diff night night.tar.zst
    run -0 refail stability night.tar.zst -n 2
    run -0 refail pack night.tar.zst -o again.tar.zst
    run -0 refail replay again.tar.zst -o out
    assert_equal "$(ls -A tmp)" ''
}

@test "a damaged pack is refused" {
    head -c "$(($(stat -c %s night.tar.zst) / 2))" night.tar.zst >cut.tar.zst
    echo nonsense >text.tar.zst
    repack && echo more >>unpacked/night/run.log && tar --zstd -cf edited.tar.zst -C unpacked night
    local pack
    for pack in cut text edited; do
        run -2 refail replay "$pack.tar.zst"
        assert_equal "${#lines[@]}" 1
        assert_output_has damaged
    done
    assert_equal "$(ls -A tmp)" ''
}

@test "a pack cannot write outside its folder" {
    repack && echo x >unpacked/night/extra
    tar --zstd -cPf climbs.tar.zst -C unpacked night --transform 's|night/extra|night/../../../escaped|'
    tar --zstd -cPf absolute.tar.zst -C unpacked night --transform "s|night/extra|$T/escaped|"
    ln -sf "$T/escaped" unpacked/night/extra && tar --zstd -cf linked.tar.zst -C unpacked night
    run -2 refail show climbs.tar.zst
    assert_output_has outside
    run -2 refail show absolute.tar.zst
    assert_output_has outside
    run -2 refail show linked.tar.zst
    assert_output_has 'a link or a device'
    assert_equal "$(find "$T" -name escaped)" ''
}

@test "a pack past the limit of size is refused" {
    mkdir -p huge/night
    truncate -s 9G huge/night/run.log && tar --zstd -Scf huge.tar.zst -C huge night
    run -2 refail show huge.tar.zst
    assert_output_has 'limit of 8 GiB'
}

@test "-o does not overwrite a file that is no pack" {
    echo precious >notes
    run -2 refail pack night -o notes
    assert_equal "$(cat notes)" precious
}

# Three failures of two causes, and a pass. All keep the same image.
record_night() {
    mkdir shared && cd shared || return
    head -c 400K /dev/urandom >image
    script t <<<'[ -s image ] || exit 9; [ -z "$1" ] || { echo "ERROR: $1"; exit 1; }'
    refail record -o "$T/runs/alu" ./t overflow || true
    refail record -o "$T/runs/deep/alu" ./t overflow || true
    refail record -o "$T/runs/fifo:1" ./t stall || true
    refail record -o "$T/runs/passed" ./t
    cd "$T" && cp -r runs unlinked && rm -r runs shared
}

@test "a root's failures go into one pack, with each content once, and every command takes it" {
    record_night
    run -0 refail pack unlinked -o all.tar.zst --json
    assert_json '.records == ["alu", "alu-2", "fifo_1"]'
    assert_equal "$(tar -tvf all.tar.zst | grep -c ' 409600 ')" 1
    mkdir by-tar && tar -xf all.tar.zst -C by-tar
    (cd by-tar/unlinked && sha256sum --quiet -c SHA256SUMS)

    run -0 refail triage all.tar.zst
    assert_output_has 'refail replay all.tar.zst/fifo_1'
    run -0 refail replay all.tar.zst/fifo_1
    run -0 refail replay all.tar.zst --json
    assert_json '[.causes[].verdict] == ["reproduced", "reproduced"]'
    run -0 refail verify all.tar.zst -n 1 --json
    assert_json '[.records[].record] | sort == ["all.tar.zst/alu", "all.tar.zst/alu-2", "all.tar.zst/fifo_1"]'
    run -0 refail stability all.tar.zst -n 1
    run -0 refail history add all.tar.zst --db history.db
    run -0 refail diff all.tar.zst/alu all.tar.zst/alu-2
    run -0 refail pack all.tar.zst/alu-2 -o one.tar.zst
    run -2 refail show all.tar.zst
    assert_output_has 'holds 3 records; name one, such as all.tar.zst/alu'
    run -2 refail show all.tar.zst/fpu
    assert_output_has 'has no record fpu'
    assert_equal "$(ls -A tmp)" ''
}

@test "a random-looking value is withheld if the run has no use for it, and else named" {
    local unused=q7Xk2Vb9Zt4Lm8Xc3Jh6 used=w1Rf5Ns0Pg7Tq4Hd8Ky3 argument=m3Bc8Wd1Zr6Yt9Ls2Fv5
    mkdir own && cd own
    script t <<<'[ -n "$BOARD_ID" ] || exit 9; echo "ERROR: no board"; exit 1'
    run -1 clean "VENDOR=$unused" "BOARD_ID=$used" TEST_SEED=9f3a1c7e5b2d8f40 \
        "GIT_COMMIT=$(echo | sha1sum | cut -c-40)" "SCRATCH=/tmp/k4Gh7Jd2Pq9Xs5Wn" "$REFAIL" record -o "$T/rec" ./t "$argument"
    run -0 --separate-stderr refail pack "$T/rec" -o "$T/rec.tar.zst" --json
    assert_json '[.random_values[] | [.name, .withheld]] == [["argument 1", false], ["VENDOR", true], ["BOARD_ID", false]]'
    [[ $stderr == *'BOARD_ID looks random and is in the pack (named in '* && $stderr != *$used* ]]
    zstd -qd "$T/rec.tar.zst" -o "$T/rec.tar"
    run -1 grep -a "$unused" "$T/rec.tar"
    grep -q "$unused" "$T/rec/cmd.env"
    run -0 refail replay "$T/rec.tar.zst" --json
    assert_json '.faithful'
}
