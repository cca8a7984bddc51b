# shellcheck shell=bash disable=SC2154 # The lists of options are in shared.bash.
pretrain
rapid_searched
stage resnet-2 resnet-6x64 32000 "${resnet_options[@]}" "${decay[@]}" --seed 2 \
    --data masters:79 --data rapid-searched:21 --init-from runs/resnet-1/last.h5
ship resnet resnet-2
