# shellcheck shell=bash disable=SC2154 # The lists of options are in shared.bash.
net resnet
masters
stage fhe fhe-wide 24000 "${decay[@]}" --set train.warmup=0.02 --seed 4 \
    --data masters --teacher resnet.safetensors --set 'head.policy.target=visits played'
ship fhe fhe
