# shellcheck shell=bash disable=SC2154 # The lists of options are in shared.bash.
net resnet
stage transformer transformer-4x128 28000 "${student_options[@]}" --batch 64 \
    --data masters:80 --data rapid-searched:20 --set head.value.weight=1.5 \
    --set train.lr=0.0018 --set train.beta2=0.99 --set train.pair_prior=4.5
ship transformer transformer
