#!/usr/bin/env bash
# Choosing games and positions, splitting, and joining data sets.
# shellcheck source=tests/pgn2bin/support/games.sh
source "$(dirname "$0")/support/games.sh"

setup() {
    zstd -dcq "$SAMPLE" | awk '/^\[Event / && ++games > 300 { exit } 1' >games.pgn || true
    plykiln-pgn2bin games.pgn --val-fraction 0.3 -o all
}

games_of() { plykiln-pgn2bin dump "$1" --format uci --split "${2:-all}" | sort -u; }
rows_of() { plykiln-pgn2bin dump "$1" --split "$2" | sort | cksum; }
in_both_splits() { comm -12 <(games_of "$1" train) <(games_of "$1" val) | wc -l; }

test_hidden_positions_keep_their_history() {
    local flags want
    game '1. e4 { [%eval 0.3] [%clk 0:01:00] } d5 { [%eval 2.5] [%clk 0:00:30] } 2. exd5 { [%eval #9] [%clk 0:00:40] }
        Qxd5 { [%clk 0:00:29] } 3. Bb5+ { [%clk 0:00:39] } c6 { [%clk 0:00:45] } 4. a3 *' >game.pgn
    while IFS='|' read -r flags want; do
        # shellcheck disable=SC2086
        convert game.pgn $flags
        assert_equal "$(column 11)" "$want" "$flags"
        assert_equal "$(moves)" 'e2e4 d7d5 e4d5 d8d5 f1b5 c7c6 a2a3'
    done <<'CASES'
--skip-plies 5|5 6
--min-clock 30|0 1 2
--max-eval 250|0 1 2 4 5 6
--max-eval 249|0 1 4 5 6
--quiet|0 1 4 6
CASES
    expect_error 'skipped: no_position 1' plykiln-pgn2bin game.pgn --skip-plies 7 -o none
}

test_every_filter_gives_the_same_on_shards_as_on_games() {
    local flags player split
    player=$(awk -F'"' '/^\[White / { print $2; exit }' "$FIXTURES/games.pgn" | tr -d ' ')
    while read -r flags; do
        # shellcheck disable=SC2086
        plykiln-pgn2bin "$FIXTURES/games.pgn" $flags --val-fraction 0.3 --force --json -o direct >direct.json
        assert_json direct.json '.positions > 0 and .games_kept < 300'
        # shellcheck disable=SC2086
        plykiln-pgn2bin merge "$FIXTURES/all" $flags --val-fraction 0.3 --force -o merged >/dev/null
        for split in train val; do
            assert_equal "$(rows_of merged $split)" "$(rows_of direct $split)" "$flags"
        done
    done <<CASES
--min-elo 1500 --max-elo 2400 --elo-of either
--player $player --own-moves
--min-plies 60 --skip-plies 10 --min-clock 30 --quiet --max-eval 300
--sample 0.5
--balance 5 --band 200
--split-by player
CASES
    plykiln-pgn2bin "$FIXTURES/all" -o copy >/dev/null
    cmp copy/val-00000.bin "$FIXTURES/all/val-00000.bin"
    expect_error 'format 1 keeps no players' plykiln-pgn2bin merge "$ROOT/tests/shard/v1" --no-bots -o old
}

test_a_list_given_twice_adds_up() {
    { game '1. a3 *' TimeControl=180+0 && game '1. b3 *' TimeControl=600+0 && game '1. c3 *' TimeControl=60+0; } >games.pgn
    convert games.pgn --speed blitz --speed rapid
    assert_equal "$(moves)" a2a3,b2b3
}

test_a_sample_goes_by_the_seed_and_not_by_the_split() {
    plykiln-pgn2bin "$FIXTURES/games.pgn" --sample 0.3 --val-fraction 0.3 --json -o one >one.json
    assert_json one.json '.games_kept > 60 and .games_kept < 120 and .val_games / .games_kept < 0.5'
    plykiln-pgn2bin "$FIXTURES/games.pgn" --sample 0.3 --seed 2 -o two >/dev/null
    (($(comm -12 <(games_of one) <(games_of two) | wc -l) < 45)) || fail "two seeds drew the same games"
}

test_bands_are_drawn_from_the_whole_input() {
    awk 'BEGIN { for (i = 0; i < 1003; i++) printf "[WhiteElo \"%d\"]\n[BlackElo \"1500\"]\n\n1. e4 *\n\n", i < 1000 ? 1540 : 1700
        print "1. d4 *" }' | plykiln-pgn2bin --balance 50 --json -o shards >summary
    assert_json summary '.ratings == {"1400": 50, "1600": 3} and .skipped == {elo: 1, balance: 950}'
    assert_equal "$(column 10 | tr ' ' '\n' | awk '$1 <= 1000 { seen[int(($1 - 1) / 250)] } END { print length(seen) }')" 4 quarters
    plykiln-pgn2bin merge shards shards --balance 7 --json -o copies >summary
    assert_json summary '.ratings == {"1400": 7, "1600": 6}'
    assert_equal "$(find copies -name 'plykiln*')" '' 'temporary files'
}

test_no_player_is_in_both_splits() {
    local split
    awk 'BEGIN { srand(1); for (i = 0; i < 3000; i++) printf "[White \"p%d\"]\n[Black \"P%d\"]\n\n1. e4 *\n\n", rand() * 300, rand() * 300
        print "1. d4 *" }' >games.pgn
    plykiln-pgn2bin games.pgn --split-by player --val-fraction 0.2 --json -o shards >summary
    assert_json summary '.skipped.unnamed == 1 and .skipped.across_splits > 0 and (.val_games / .games_kept | . > 0.1 and . < 0.3)'
    # These games are all alike, and merging must not bring them to one side with their players.
    plykiln-pgn2bin merge shards -o merged >/dev/null
    for set in shards merged; do
        for split in train val; do
            plykiln-pgn2bin dump $set --format pgn --split $split | awk -F'"' '/^\[(White|Black) / { print $2 }' | sort -u
        done | sort | uniq -d >both
        assert_equal "$(wc -l <both)" 0 "players in both splits of $set"
    done
}

test_copies_converted_with_two_seeds_end_on_one_side() {
    plykiln-pgn2bin "$FIXTURES/games.pgn" --val-fraction 0.3 --seed 2 -o other >/dev/null
    plykiln-pgn2bin merge "$FIXTURES/all" other --json -o merged >summary
    assert_json summary '.games_kept == 600'
    assert_equal "$(in_both_splits merged)" 0
    assert_equal "$(games_of merged val | cksum)" "$(games_of "$FIXTURES/all" val | cksum)" 'the first copy decides'
    plykiln-pgn2bin "$FIXTURES/games.pgn" other -o mixed >/dev/null
    assert_equal "$(in_both_splits mixed)" 0
}

test_dedupe_keeps_the_labels_of_every_copy() {
    game '1. e4 e5 2. d4 1-0' White=a Black=b >plain.pgn
    game '{ [%eval 0.1] } 1. e4 { [%eval 0.2] } e5 2. d4 *' >evals.pgn
    game '1. e4 { [%eval 0.9] } e5 { [%best c7c5] [%eval 0.5] } 2. d4 *' >searched.pgn
    local name want='e2e4,1-0,10, e7e5,1-0,90,c7c5 d2d4,1-0,50,'
    for name in plain evals searched; do plykiln-pgn2bin $name.pgn --val-fraction 0 -o $name >/dev/null; done
    plykiln-pgn2bin merge plain evals searched --dedupe --json -o shards >summary
    assert_equal "$(column 2-4,7)" "$want"
    assert_json summary '.games_kept == 1 and .skipped == {duplicate: 2}'
    convert plain.pgn evals.pgn searched.pgn --dedupe
    assert_equal "$(column 2-4,7)" "$want"
    for name in a b; do plykiln-pgn2bin plain.pgn --player $name --own-moves -o $name >/dev/null; done
    convert a b --dedupe
    assert_equal "$(column 2)" 'e2e4 e7e5 d2d4'
}

test_games_keep_their_ids() {
    {
        game '1. a3 *' Site=https://lichess.org/j1dkb5dw
        game '1. a5 *'
        game '1. b3 *' Site=https://lichess.org/broadcast/x/y/abcdefgh
        game '1. c3 *' Link=https://www.chess.com/game/live/123456789012
        game '30... Kd7 *' 'GameId=a,\"b' 'FEN=4k3/8/8/8/8/8/8/R3K3 b - - 0 30'
    } >games.pgn
    convert games.pgn
    assert_equal "$(column 10-)" 'j1dkb5dw,0 3,0 123456789012,0 "a,""b",59'
    plykiln-pgn2bin dump shards >before.csv
    plykiln-pgn2bin merge shards --sample 1 -o - 2>/dev/null | plykiln-pgn2bin dump - | cmp - before.csv
}

test_the_second_format_still_opens() {
    plykiln-pgn2bin verify "$ROOT/tests/shard/v2"
    plykiln-pgn2bin merge "$ROOT/tests/shard/v2" --player 'réti, r' --own-moves --no-bots -o shards >/dev/null
    assert_equal "$(column 2,4,10,11)" 'e7e5,-60,j1dkb5dw,1 d8h4,#-1,j1dkb5dw,3'
    plykiln-pgn2bin merge "$ROOT/tests/shard/v2" --force -o shards >/dev/null
    assert_equal "$(column 10 | tr ' ' '\n' | uniq | paste -sd' ')" 'j1dkb5dw 2 300 7'
    convert "$ROOT/tests/shard/v2.pgn"
    cmp shards/train-00000.bin "$ROOT/tests/shard/v2/train-00000.bin"
}

run_tests
