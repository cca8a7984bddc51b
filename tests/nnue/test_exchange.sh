#!/usr/bin/env bash
# NNUEs to and from bullet's format, and the commands and the C of docs/nnue.md as they stand there.
# shellcheck source=tests/support/harness.sh
. "$(dirname "$0")/../support/harness.sh"

# One node a move, after many random ones, gives wild games.
setup() {
    plykiln-engine selfplay --games 20 --nodes 1 --random-plies 30 --play-out --max-plies 150 \
        --val-fraction 0 --threads 1 -o data
    plykiln-pgn2bin dump data --format csv | tail -n +2 | cut -d , -f 1 >fens
}

# page_block LANGUAGE N: the page's Nth block of that language.
page_block() { awk -v mark="\`\`\`$1" -v n="$2" '/^```/ { on = $0 == mark && ++seen == n; next } on' "$ROOT/docs/nnue.md"; }

# compile_evaluator BLOCK WIDTH: leaves ./evaluate, with the constants of that block.
compile_evaluator() {
    { page_block c "$1" | sed "s/WIDTH = [0-9]*/WIDTH = $2/" && page_block c 3; } >evaluate.c
    cat "$ROOT/tests/nnue/evaluate_fens.c.in" >>evaluate.c
    "${CC:-cc}" -std=c11 -O1 -Wall -Wextra -Werror evaluate.c -o evaluate
}

engine_values() {
    sed 's/.*/position fen &\neval/' "$FIXTURES/fens" | plykiln-engine --net "$1" | sed -n 's/^info string eval cp //p'
}

# assert_agrees NET FILE CENTIPAWNS: the engine against ./evaluate, on values that vary.
assert_agrees() {
    ./evaluate "$2" <"$FIXTURES/fens" >theirs
    (($(sort -u theirs | wc -l) > 200)) || fail "the values hardly vary"
    local worst
    worst=$(engine_values "$1" | paste - theirs | awk 'NF != 2 { worst = 1e9 }
        { gap = $1 - $2; if (gap < 0) gap = -gap; if (gap > worst) worst = gap } END { print worst + 0 }')
    echo "$2: at worst $worst cp over $(wc -l <theirs) positions"
    ((worst <= $3)) || fail "$2: the engine is $worst centipawns from the formula"
}

train() {
    plykiln-train "$@" --data "$FIXTURES/data" --out run --steps 60 --batch 128 --threads 1 --force
}

test_leoriks_nets_import_evaluate_play_and_export_unchanged() {
    need_corpus
    for width in 640 128; do
        local file=$PLYKILN_CORPUS/formats/bullet-nets/leorik-${width}HL.nnue
        plykiln-train import "$file" --config nnue-bullet --set define.width=$width -o $width.safetensors
        compile_evaluator 1 $width
        assert_agrees $width.safetensors "$file" 2
        plykiln-train export $width.safetensors --format bullet -o - 2>/dev/null | cmp - "$file"
    done
    assert_equal "$(printf '%s - -\n' rnb{q,1}kbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR\ w | ./evaluate "$file" | xargs)" "78 3583"
    # Training on from it must not start by clipping its weights.
    train nnue-bullet --init-from 128.safetensors --set train.lr=1e-9
    plykiln-train export run/last.h5 --format bullet -o - 2>/dev/null | cmp - "$file"
    plykiln-eval match 128.safetensors,nodes=2000 nnue,nodes=20 --games 4 --threads 1 --json >match.json
    assert_json match.json '.wins >= 3'
}

test_buckets_export_as_the_page_reads_them() {
    train nnue-buckets --set define.width=24 --set quantise.qa=255
    plykiln-train export run/last.h5 -o net.safetensors
    plykiln-train export run/last.h5 --format bullet -o net.bin >layout
    assert_contains layout 'Net: (3072 -> 24) x 2 -> SCReLU -> 1 x 8'
    grep -Eq '^ +147504 +evaluation.weight +\[8\]\[48\] +QB$' layout || fail "$(cat layout)"
    compile_evaluator 2 24
    assert_agrees net.safetensors net.bin 2
    plykiln-train export net.safetensors --format bullet -o - 2>/dev/null | cmp - net.bin
}

test_every_layout_comes_back_as_it_went() {
    local form=(--set define.width=8 --set quantise.qb=128)
    train nnue-layers "${form[@]}" --set quantise.transposed=no
    plykiln-train export run/last.h5 -o net.safetensors
    plykiln-train export net.safetensors --format bullet -o columns.bin
    plykiln-train import columns.bin --config nnue-layers "${form[@]}" --set quantise.transposed=no -o back.safetensors
    assert_equal "$(engine_values back.safetensors)" "$(engine_values net.safetensors)"

    # The first layer's second weight of its first output is, untransposed, 8 x 16 values in.
    train nnue-layers "${form[@]}"
    plykiln-train export run/last.h5 --format bullet -o rows.bin
    local start=$((2 * 3073 * 8))
    assert_equal "$(od -An -td2 -v -w32 -j $start -N 4096 rows.bin | awk '{ print $2 }' | xargs)" \
        "$(od -An -td2 -v -j $((start + 256)) -N 256 columns.bin | xargs)"
}

test_a_file_of_another_size_is_refused_with_its_width() {
    plykiln-train export nnue --format bullet -o shipped.bin
    head -c $((1542 * 16 + 2)) shipped.bin >narrow.bin
    expect_error "try --set define.width=16" plykiln-train import narrow.bin --config nnue-bullet -o net.safetensors
    head -c 1000 shipped.bin >cut.bin
    expect_error "cut short" plykiln-train import cut.bin --config nnue-bullet -o net.safetensors
    expect_error "cannot hold" plykiln-train export human --format bullet -o human.bin
    [[ ! -e net.safetensors && ! -e human.bin ]] || fail "a refused net was written"
}

test_a_net_that_runs_in_floats_says_so_at_export_and_at_load() {
    local reason="searches in floats, several times slower: 'active' is relu()"
    train nnue --set define.width=8 --set 'net.active=relu()'
    plykiln-train export run/last.h5 -o net.safetensors 2>exported
    assert_contains exported "$reason"
    plykiln-engine bench --net net.safetensors --depth 1 2>loaded
    assert_contains loaded "$reason"
    echo 'setoption name EvalFile value net.safetensors' | plykiln-engine >said 2>/dev/null
    assert_contains said "$reason"
    plykiln-eval match net.safetensors nnue --nodes 1 --games 2 2>matched
    assert_contains matched "$reason"
    expect_error "'active' is relu()" plykiln-train export run/last.h5 --format bullet -o net.bin
}

test_mistakes_in_a_table_of_buckets_are_named() {
    local info=(plykiln-train info nnue-buckets)
    expect_error "lists 32 squares, but must list" "${info[@]}" --set encoder.king_mirror=no
    expect_error "lists '-1'" "${info[@]}" --set 'encoder.king_buckets=0 -1'
    expect_error "no square to bucket 0" "${info[@]}" --set "encoder.king_buckets=$(printf '1 %.0s' {1..32})"
    expect_error "its second input" "${info[@]}" --set 'net.evaluation=bucket_linear(both, sparse, channels=1)'
    expect_error "is for an NNUE" plykiln-train info resnet-6x64 --set quantise.qa=255
}

# The author's engine is ours behind a script that has it read bullet's format.
test_the_page_goes_from_an_engine_to_an_sprt() {
    cat >engine <<'END'
#!/usr/bin/env bash
while read -r line; do
    if [[ $line == *EvalFile*.bin ]]; then
        plykiln-train import "${line##* }" --config nnue-bullet -o "$$.safetensors" >&2
        line="${line% *} $$.safetensors"
    fi
    echo "$line"
done | plykiln-engine
END
    chmod +x engine
    page_block sh 1 | sed -E 's/--nodes 5000 --games [0-9]+/--nodes 50 --games 30 --val-fraction 0.2/
        s/--steps [0-9]+/--steps 20 --batch 256/; s/--tc [^ ]+ --sprt [^ ]+/--nodes 50 --sprt 0,100/' >steps.sh
    assert_equal "$(wc -l <steps.sh)" 4
    # So little training loses to the engine's own net, which the SPRT must find.
    expect_exit 3 bash -e steps.sh
    assert_contains stdout 'QA = 255, QB = 64, SCALE = 400'
    assert_contains stdout 'H0 accepted'
}

run_tests
