# shellcheck shell=bash disable=SC2154 # scripts/train-nets sets $games and $here.
masters
rapid
club
convert bullet "$games"/lichess/{carlsen,one-player-bullet}.pgn.zst
static=(--depth 0 --quiet --random-moves 0.8 --skip-plies 6 --option Hash=1)
label club-static club "${static[@]}"
label rapid-static rapid "${static[@]}"
label bullet-static bullet "${static[@]}"
label masters-static masters "${static[@]}" --fraction 0.5
"$here/make-endings" >endings.csv
convert endings endings.csv --eval-side white
# The labels are already of quiet positions, whatever was played in them.
stage nnue nnue-buckets 24000 --data masters-static:52 --data club-static:16 --data rapid-static:14 \
    --data bullet-static:15 --data endings:3 --set head.value.positions=all
ship nnue nnue
