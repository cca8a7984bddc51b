# The data sets that recipes share. The test files are in none of them.
# shellcheck shell=bash disable=SC2154 # scripts/train-nets sets $games.

masters() { convert masters "$games"/masters/train-*.pgn.zst --min-elo 2000; }

rapid() { convert rapid "$games/lichess/rapid-train.pgn.zst"; }

# Club players' positions are full of tactics that masters avoid. Here they get the right answer.
rapid_searched() {
    rapid
    label rapid-searched rapid --depth 6 --skip-plies 6 --fraction 0.45 --random-moves 0.15
}
