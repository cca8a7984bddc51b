# shellcheck shell=bash disable=SC2154 # The lists of options are in shared.bash.
net resnet
stage fhe fhe-wide 36000 "${student_options[@]}" \
    --data masters:85 --data rapid-searched:15 --set head.value.weight=0.75
ship fhe fhe
