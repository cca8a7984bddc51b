#!/usr/bin/env bash
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"
# shellcheck source=tests/install/support.sh
. "$ROOT/tests/install/support.sh"

# With what is already built.
run_make() { MAKEFLAGS='' make --silent -C "$ROOT" --assume-old all "$@"; }

test_an_installed_tree_runs_once_moved_and_uninstalls() {
    run_make install DESTDIR="$PWD/the stage" PREFIX=/opt/chess
    mv "the stage/opt/chess" moved
    run_main_job "$PWD/moved"
    touch moved/share/plykiln/configs/mine.ini
    run_make uninstall PREFIX="$PWD/moved"
    assert_equal "$(find moved -type f)" moved/share/plykiln/configs/mine.ini
}

test_the_pytorch_reference_is_installed_and_finds_the_shipped_nets() {
    need_python torch chess
    run_make install PREFIX="$PWD/prefix"
    "$PLYKILN_PYTHON" -B prefix/share/plykiln/scripts/twin predict human '7k/8/8/8/8/8/8/K5R1 b - -' >out
    assert_json out '.moves == {"Kh7": 1}'
}

test_back_ends_that_are_left_out_are_not_installed() {
    [[ -f $ROOT/bin/libplykiln-mpi.so ]] || skip "MPI was not built"
    run_make install PREFIX="$PWD/prefix" NVCC=
    assert_equal "$(ls prefix/lib/plykiln)" libplykiln-mpi.so
    run_make install PREFIX="$PWD/prefix" NVCC= MPICC=
    assert_equal "$(find prefix -name '*.so')" ""
}

test_the_debian_package_runs() {
    need_program dpkg-shlibdeps
    local package
    package=$("$ROOT/packaging/make-deb" .)
    dpkg-deb --field "$package" Depends >depends
    assert_contains depends libhdf5
    assert_lacks depends mpi
    dpkg-deb --extract "$package" root
    run_main_job "$PWD/root/usr"
}

test_a_name_never_hides_the_users_own_file() {
    expect_error "chessnet evaluator" plykiln-train info chessnut
    expect_error "nnue" plykiln-eval match nnue nnui --nodes 1 --games 2
    cp "$ROOT/configs/gambit-mlp.ini" chessnet
    plykiln-train info chessnet >described
    assert_contains described gambit-mlp
    mkdir human
    expect_error "is a folder" plykiln-eval match nnue human --nodes 1 --games 2
}

test_each_man_page_holds_every_option_of_its_help() {
    need_program groff
    local program command option
    for program in plykiln-{pgn2bin,train,eval,engine}; do
        $program --manual | groff -man -Tascii -P-cbou -rLL=120n -ww >page 2>warnings
        assert_equal "$(<warnings)" ""
        for command in $($program --complete '' | grep -vx :files | sort -u); do
            assert_contains page "$program $command"
            $program "$command" --help | { grep -oE '^  (-., )?--[a-z0-9-]+' || true; } >options
            while read -r option; do assert_contains page "$option"; done <options
        done
    done
}

# completions_for WORD...: what bash offers for the last word.
completions_for() {
    # shellcheck source=packaging/completion.sh
    . "$ROOT/packaging/completion.sh"
    COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
    _plykiln_complete "$1" "${COMP_WORDS[-1]}" || true
    echo "${COMPREPLY[*]}"
}

test_bash_completes_commands_options_choices_and_files() {
    touch "my games.pgn"
    assert_equal "$(completions_for plykiln-train exp)" export
    assert_equal "$(completions_for plykiln-engine fh)" fhe
    assert_equal "$(completions_for plykiln-engine fhe key)" keygen
    assert_equal "$(completions_for plykiln-train export --f)" "--float --force --format"
    assert_equal "$(completions_for plykiln-engine play --side b)" "black both"
    assert_equal "$(completions_for plykiln-engine play --level '')" ""
    assert_equal "$(completions_for plykiln-pgn2bin my)" "my games.pgn"
    assert_equal "$(completions_for plykiln-engine play --pgn m)" "my games.pgn"
}

# The block that starts with `make`, with less training and fewer games.
test_the_readmes_commands_run() {
    ln -s "$(dirname "$(command -v plykiln-train)")" bin
    ln -s "$ROOT/data/sample.pgn.zst" games.pgn.zst
    sed -n '/^    make$/,/^$/p' "$ROOT/README.md" | sed -E '1d
        s/--out run$/& --steps 2 --batch 8 --set train.validate_positions=32/
        s/--min-elo [0-9]+/--max-games 30 --val-fraction 0.1 &/
        s/--games [0-9]+ --nodes [0-9]+/--games 2 --nodes 1/' >commands
    (($(grep -c bin/plykiln- commands) >= 6))
    echo uci | bash -e commands >output
    assert_contains output uciok
}

test_the_tutorials_commands_run() {
    ln -s "$ROOT/data/sample.pgn.zst" games.pgn.zst
    # shellcheck disable=SC2016 # Markdown's backticks.
    sed -n '/^```sh$/,/^```$/p' "$ROOT/docs/tutorial.md" | sed -E '/^```/d
        s/--steps [0-9]+/--steps 2 --batch 8 --set train.validate_positions=32/
        s/--max-games [0-9]+/--max-games 10 --val-fraction 0.3/
        s/--games [0-9]+ --nodes [0-9]+/--games 2 --nodes 1/' >commands
    (($(grep -c ^plykiln- commands) == 6))
    printf 'e4\nquit\n' | bash -e commands >output
    assert_contains output "minus the first"
    assert_contains output "e4"
}

run_tests
