# shellcheck shell=bash disable=SC2154 # The lists of options are in shared.bash.
pretrain
club
stage human human 22000 "${decay[@]}" --set train.lr=0.0025 --seed 3 \
    --data rapid:58 --data club:35 --data masters:7 \
    --init-from runs/resnet-1/last.h5 --init-partial --set head.value.eval_share=0.9 --set head.value.weight=0.5
ship human human
