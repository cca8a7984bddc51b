# shellcheck shell=bash
# Results are a noisy target and masters resign a piece down, so values come from evals alone.
resnet_options=(--set head.value.eval_share=1 --set head.value.weight=1.5 --set train.lr=0.003
    --set 'head.policy.target=best played')

masters
rapid
stage resnet-1 resnet-6x64 26000 "${resnet_options[@]}" --data masters:85 --data rapid:15 \
    --set train.schedule=constant --set train.warmup=0.02

rapid_searched
stage resnet-2 resnet-6x64 32000 "${resnet_options[@]}" --data masters:79 --data rapid-searched:21 \
    --init-from runs/resnet-1/last.h5 --seed 2 \
    --set train.schedule=linear --set train.warmup=0.003 --set train.final_lr=0.005
ship resnet resnet-2
