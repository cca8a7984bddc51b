# The data sets and the stage that recipes share. The test files are in none of them.
# shellcheck shell=bash disable=SC2154,SC2034 # scripts/train-nets sets $games, and recipes use the lists.

masters() { convert masters "$games"/masters/train-*.pgn.zst --min-elo 2000; }

rapid() { convert rapid "$games/lichess/rapid-train.pgn.zst"; }

# Club players' positions are full of tactics that masters avoid. Here they get the right answer.
rapid_searched() {
    rapid
    label rapid-searched rapid --depth 6 --skip-plies 6 --fraction 0.45 --random-moves 0.15
}

# Games of many players and speeds.
club() {
    convert club "$games"/lichess/{arenas-2025,dump-2013-01-head,leagues,mixed-samples}.pgn.zst \
        "$games"/lichess/{reduced-tags-strong,uci-movetext}.pgn.zst
}

# Results are a noisy target and masters resign a piece down, so values come from evals alone.
resnet_options=(--set head.value.eval_share=1 --set head.value.weight=1.5 --set train.lr=0.003
    --set 'head.policy.target=best played')

# It ends at the full rate, so that each net that starts here can have its own decay.
pretrain() {
    masters
    rapid
    stage resnet-1 resnet-6x64 26000 "${resnet_options[@]}" --data masters:85 --data rapid:15 \
        --set train.schedule=constant --set train.warmup=0.02
}

decay=(--set train.schedule=linear --set train.warmup=0.003 --set train.final_lr=0.005)

# A teacher's probabilities say far more than the one move played, so a student needs fewer positions.
student_options=(--teacher resnet.safetensors --set 'head.policy.target=visits played'
    --set head.value.eval_share=1 --set train.schedule=linear --set train.warmup=0.01
    --set train.final_lr=0.005)
