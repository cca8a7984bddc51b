#!/usr/bin/env bash
# accuracy and predict: which positions they take, and from which players.
# shellcheck source=tests/support/harness.sh
source "$(dirname "$0")/../support/harness.sh"

setup() {
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 6 --val-fraction 0.4 -o shards
    plykiln-pgn2bin dump shards --format pgn -o games.pgn
    plykiln-pgn2bin dump shards -o rows.csv
}

accuracy() { plykiln-eval accuracy --device cpu --threads 1 "$@"; }
predict() { plykiln-eval predict --device cpu --threads 1 "$@"; }

test_an_engine_and_a_search_score_as_the_net_behind_them() {
    expect_exit 0 accuracy fhe "uci:plykiln-engine --net fhe,Search=policy,Device=cpu" fhe,Search=policy,name=mine \
        --data "$FIXTURES/shards" --split all --skip-plies 10 --max-positions 150 --json
    assert_json stdout '.positions == 150 and .nets[0].top1 > 0.1 and .nets[2].net == "mine"'
    assert_json stdout '.nets[1:] | all(.difference.top1 == 0 and .top3 == null and .log_loss == null)'
}

test_an_engine_gets_the_right_position_past_the_largest_move_number() {
    printf '[FEN "k7/8/2K5/8/8/8/8/1R6 w - - 0 40000"]\n\n40000. Rb2 Ka7 40001. Rb1 Ka8 40002. Kc7 Ka7 40003. Ra1# 1-0\n' |
        plykiln-pgn2bin - -o late
    expect_exit 0 accuracy uci:plykiln-engine,depth=3 --data late --split all --json
    assert_json stdout '.positions == 7 and .top1 > 0.4' # Two moves are forced, and one mates.
}

test_an_engine_that_fails_is_no_score() {
    # shellcheck disable=SC2016 # The engine's own variable.
    printf '%s\n' '#!/bin/sh' 'while read -r c _; do case $c in' 'uci) echo uciok ;; isready) echo readyok ;;' \
        'go) echo bestmove a1a1 ;; quit) exit ;; esac; done' >engine
    chmod +x engine
    expect_error "illegal move 'a1a1'" accuracy uci:./engine --data "$FIXTURES/shards"
}

test_the_filters_and_bands_are_the_movers() {
    local want
    want=$(awk -F, 'NR > 1 && $NF >= 10 { elo = $1 ~ / w / ? $5 : $6; n += elo >= 1500 && elo <= 2499 } END { print n }' "$FIXTURES/rows.csv")
    ((want > 0 && want < $(wc -l <"$FIXTURES/rows.csv") - 61)) || fail "the bounds select nothing"
    expect_exit 0 accuracy nnue --data "$FIXTURES/shards" --split all --skip-plies 10 \
        --min-elo 1500 --max-elo 2499 --band 100 --json
    assert_json stdout ".positions == $want and (.by_rating | keys | all(test(\"^..00-..99$\")))"
    expect_error "the filters leave no position" accuracy nnue --data "$FIXTURES/shards" --min-elo 3900
}

test_a_draw_covers_the_whole_set_and_says_what_it_is() {
    {
        for _ in {1..300}; do printf '[White "a"]\n\n1. e4 e5 2. Nf3 Nc6 *\n\n'; done
        for _ in {1..300}; do printf '[WhiteElo "1500"]\n[BlackElo "1500"]\n\n1. d4 d5 2. c4 e6 *\n\n'; done
    } | plykiln-pgn2bin - --val-fraction 0 -o halves
    expect_exit 0 accuracy nnue --data halves --split all --max-positions 1000 --json
    assert_json stdout '.positions == 1000 and .positions_in_data == 2400 and .split == "all"'
    assert_json stdout '.by_rating.unrated.positions | . > 440 and . < 560'
    expect_exit 0 accuracy nnue --data halves --split train --max-positions 1000
    assert_contains stdout "the train split, 1,000 of 2,400 positions"
}

test_no_interval_passes_certainty() {
    printf '%s *\n\n' '1. e4 c5 2. Nf3' '1. d4 Nf6 2. c4' '1. e4 e5 2. a3' | plykiln-pgn2bin - -o few
    expect_exit 0 accuracy fhe --data few --split all --json
    assert_json stdout '.top3 > 0.5 and .top3 < 1 and .top3 + (.top3_err95 // 0) <= 1 and .log_loss_err95 > 0'
}

test_one_of_two_data_sets_is_not_dropped() {
    expect_exit 2 accuracy nnue --data nosuch --data "$FIXTURES/shards"
}

test_rated_play_is_scored_at_each_movers_own_rating() {
    sed -E 's/(Elo ")[0-9]+/\12600/' "$FIXTURES/games.pgn" | plykiln-pgn2bin - -o strong
    expect_exit 0 accuracy human,UCI_Elo=2600,OpponentElo=2600 human,UCI_LimitStrength=true human,UCI_Elo=600 \
        --data strong --split all --max-positions 60 --json
    assert_json stdout '.nets[1].difference | .top1 == 0 and .top1_err95 == null'
    assert_json stdout '.nets[2].difference | .top1 != 0 or .top1_err95 != null'
}

test_predictions_join_the_dump_and_add_up_to_the_accuracy() {
    predict fhe --data "$FIXTURES/shards" --top 2 >rows
    assert_equal "$(head -n 1 rows)" game,ply,fen,move,value,p_move,move1,p1,move2,p2
    diff <(cut -d, -f1-4 rows) <(awk -F, -v OFS=, '{ print $(NF - 1), $NF, $1, $2 }' "$FIXTURES/rows.csv")
    local hits loss
    read -r hits loss < <(awk -F, 'NR > 1 { hits += $4 == $7; loss -= log($6) } END { print hits, loss / (NR - 1) }' rows)
    expect_exit 0 accuracy fhe --data "$FIXTURES/shards" --split all --json
    assert_json stdout "(.top1 * .positions | round) == $hits and (.log_loss - $loss | fabs) < 1e-4"
    diff rows <(predict fhe "$FIXTURES/games.pgn" --top 2)
}

test_fens_are_answered_line_for_line() {
    printf '%s\r\n' '7k/8/8/8/8/8/8/K5Q1 w - -' '' '7k/6Q1/6K1/8/8/8/8/8 b - - 0 40' '7k/8/8/8/8/8/8/K5Q1 b - - 0 1' >fens
    predict human - --top 2 <fens >rows
    assert_equal "$(sed -n 3p rows)" '2,79,7k/6Q1/6K1/8/8/8/8/8 b - - 0 40,,-1,,,,,'
    assert_equal "$(sed -n 4p rows | cut -d, -f1,7-)" '3,h8h7,1,,'
    [[ $(predict human fens --rating 800) != "$(predict human fens --rating 2400)" ]] || fail "--rating changed nothing"
    expect_exit 2 predict fhe fens --rating 800
    assert_equal "$(predict nnue fens --top 1 | awk -F, 'NR == 2 { print ($5 > 0.5) $6 $7 $8 }')" 1
    echo '7k/8/8/8/8/8/K5Q1 w - -' >>fens
    expect_error "fens:5" predict human fens
}

test_a_net_players_rating_implies_the_limit() {
    expect_exit 0 plykiln-eval match nnue,UCI_Elo=600 nnue,UCI_Elo=2000 --games 4 --device cpu --threads 1 --json
    assert_json stdout '.losses == 4'
}

run_tests
