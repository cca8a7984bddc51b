# shellcheck shell=bash disable=SC2154,SC2016
# The stages of gpu-check. The seconds that each command may take add up to more than the whole
# limit, so the checks of correctness come first and PyTorch last.

precisions() { if [[ $device == *bf16 ]]; then echo fp32 bf16; else echo fp32; fi; }
wanted_net() { [[ -z $nets ]] || listed "$1" "$nets"; }

wanted_configs() {
    local name
    while read -r name _; do
        if wanted_net "$name"; then echo "$name"; fi
    done < <(grep '^[a-z]' "$root/tests/model/narrowed.txt")
}

# Sets `narrow` to the options that make a config small.
narrow_options() {
    local settings setting
    read -ra settings < <(grep -E "^$1( |$)" "$root/tests/model/narrowed.txt") || true
    narrow=()
    for setting in "${settings[@]:1}"; do narrow+=(--set "$setting"); done
}

make_shards() {
    local games=()
    $rehearse && games=(--max-games 1) # Which a net starts to learn by heart within a few steps.
    [[ -d $scratch/shards ]] ||
        require "$1" shards shards 30 plykiln-pgn2bin "$root/data/sample.pgn.zst" -o "$scratch/shards" \
            --val-fraction 0 "${games[@]}"
}

check_ops() {
    local precision few=()
    $rehearse && few=(--only net --steps 1)
    for precision in $(precisions); do
        require ops "$precision" "ops $precision" 45 \
            plykiln-op-check --device cuda --precision "$precision" --json "${few[@]}" || continue
        judge ops "$precision" '.[0] | {ok: (.failed == 0 and .passed > 0), cases,
            detail: "\(.passed) cases; worst error of outputs \([.cases[].outputs] | max | rounded), of gradients \([.cases[].gradients] | max | rounded)"}' \
            "ops $precision"
    done
}

run_sanitizer() {
    local tool=$1 ours=()
    # cuBLAS's own kernels take minutes under these tools, and a race there would not be ours.
    # Ours are told by their unnamed namespace, as many of cuBLAS's are called "kernel" too.
    # Each filter needs an option of its own: a comma between two would ask for both at once.
    [[ $tool == memcheck ]] || ours=(--kernel-name kns=_GLOBAL__N_ --kernel-name kns=finish_sums_kernel)
    # The back end checks each call's result itself, and cuBLAS makes calls that are meant to fail.
    if attempt "$tool" 150 "$sanitizer" --tool "$tool" --error-exitcode 1 --report-api-errors no \
        "${ours[@]}" plykiln-op-check --device cuda --steps 1; then
        record sanitizer "$tool" passed "$(last_words "$tool")"
    elif grep -qa 'Device not supported' "$(output_of "$tool")" "$(errors_of "$tool")"; then
        record sanitizer "$tool" skipped "compute-sanitizer does not support this device"
    else
        record sanitizer "$tool" failed "$(last_words "$tool")"
    fi
}

check_sanitizer() {
    local sanitizer tool
    if ! sanitizer=$(PATH=$PATH:/usr/local/cuda/bin command -v compute-sanitizer); then
        record sanitizer compute-sanitizer skipped "it is not installed"
        return
    fi
    for tool in memcheck racecheck synccheck; do run_sanitizer $tool & done
    wait
}

# first_step CHECK ATTEMPT CONFIG OPTION...: the attempt's output is the run's metrics.
first_step() {
    narrow_options "$3"
    local batch=64
    $rehearse && batch=8
    require configs "$1" "$2" 20 plykiln-train "$root/configs/$3.ini" "${narrow[@]}" "${@:4}" \
        --data "$scratch/shards" --steps 1 --batch $batch --set train.accumulate=1 --threads 1 \
        --force --out "$scratch/run" && cp "$scratch/run/metrics.jsonl" "$(output_of "$2")"
}

# Only the first step, because training magnifies rounding until it would hide a fault.
check_config() {
    local name=$1 precision allowed
    first_step "$name" "$name cpu" "$name" --device cpu || return 0
    for precision in $(precisions); do
        if [[ $precision == fp32 ]]; then allowed='[0.0001, 0.01]'; else allowed='[0.01, 0.1]'; fi
        first_step "$name $precision" "$name $precision" "$name" --device cuda \
            --set "train.precision=$precision" || continue
        judge configs "$name $precision" "$allowed"' as $allowed
            | map(select(.kind == "train")) as [$cpu, $gpu]
            | [$gpu.loss / $cpu.loss, $gpu.grad_norm / $cpu.grad_norm | . - 1 | fabs] as [$loss, $norm]
            | {ok: ($loss <= $allowed[0] and $norm <= $allowed[1]), loss_error: $loss, norm_error: $norm,
               detail: "loss within \($loss | rounded) of the CPU, gradient norm within \($norm | rounded)"}' \
            "$name cpu" "$name $precision"
    done
}

check_configs() {
    local name
    make_shards configs || return 0
    for name in $(wanted_configs); do check_config "$name"; done
}

# The check that every job makes before its first step, which gives up a wrong fused kernel with
# only a warning.
check_full_size() {
    local name=$1 size=() warning
    if $rehearse; then narrow_options "$name" && size=("${narrow[@]}" --batch 8 --set train.accumulate=1); fi
    require shapes "$name" "$name shapes" 60 plykiln-train "$root/configs/$name.ini" "${size[@]}" --steps 1 \
        --data "$scratch/shards" --device cuda --force --out "$scratch/run" || return 0
    if warning=$(grep -am 1 'disagree' "$(errors_of "$name shapes")"); then
        record shapes "$name" failed "${warning#*warning: }"
    elif grep -qa 'agree with the CPU' "$(errors_of "$name shapes")"; then
        record shapes "$name" passed "$(grep -aoE 'at batch [0-9]+|using the .*' "$(errors_of "$name shapes")" | paste -sd ';' | sed 's/;/; /g')"
    else
        record shapes "$name" failed "the job did not check the GPU"
    fi
}

check_shapes() {
    local name
    make_shards shapes || return 0
    for name in $(wanted_configs); do check_full_size "$name"; done
}

check_training() {
    local size=(--steps 400 --batch 256) positions=4000 where
    if $rehearse; then
        narrow_options resnet-6x64
        size=(--steps 30 --batch 4 "${narrow[@]}" --set define.blocks=1 --set train.lr=0.02) positions=100
    fi
    make_shards training || return 0
    require training resnet-6x64 training 60 plykiln-train "$root/configs/resnet-6x64.ini" "${size[@]}" \
        --data "$scratch/shards" --out "$scratch/trained" --device cuda --json || return 0
    cp "$scratch/trained/metrics.jsonl" "$(output_of "training metrics")"
    judge training resnet-6x64 '(map(select(.kind == "train")) | last.data_wait) as $data_wait | .[0]
        | {ok: (.last_loss < 0.95 * .first_loss), result: ., $data_wait,
           detail: "loss \(.first_loss | rounded) to \(.last_loss | rounded) in \(.steps) steps, data wait \(1000 * $data_wait | round / 10)%"}' \
        training "training metrics"
    for where in cuda cpu; do
        require training accuracy "accuracy $where" 30 plykiln-eval accuracy "$scratch/trained/last.h5" \
            --data "$scratch/shards" --split all --max-positions $positions --device $where --json || return 0
    done
    judge training accuracy '{ok: ((.[0].top1 - .[1].top1 | fabs) <= 0.02),
        detail: "top-1 \(.[0].top1 | rounded) on the GPU, \(.[1].top1 | rounded) on the CPU"}' \
        "accuracy cuda" "accuracy cpu"
}

# Each net, a batch that fits a card of 8 GB, and the TFLOP/s that it takes to time that batch within
# the seconds allowed.
readonly TIMED_NETS=(resnet-20x256:512:80 transformer-12x512:128:35 transformer-8x256:512:12
    resnet-6x64:256:1 transformer-4x128:256:1 chessnet:256:1 from-to-cnn:256:8 nnue:16384:1)

# Sets `timed` to NET:BATCH for each net wanted, with the batch halved as often as a slow card needs.
choose_batches() {
    local profile tflops entry name batch needed
    profile=$(output_of "card kernels")
    : >"$profile"
    PLYKILN_CUDA_PROFILE=$profile require speed card card 30 \
        plykiln-op-check --device cuda --only cast --steps 1 || return
    tflops=$(jq 'select(.kernel == "ceiling: product") | .flops / .time_ms / 1e9 | ceil' "$profile")
    for entry in "${TIMED_NETS[@]}"; do
        IFS=: read -r name batch needed <<<"$entry"
        while ((needed > ${tflops:-1})); do batch=$((batch / 2)) needed=$((needed / 2)); done
        if wanted_net "$name"; then timed+=("$name:$batch"); fi
    done
}

# Sets `bench` to the arguments that plykiln-train and PyTorch share.
bench_arguments() {
    bench=(bench "$root/configs/${1%:*}.ini" --batch "${1#*:}" --steps 5 --device cuda)
    $rehearse || return 0
    narrow_options "${1%:*}"
    bench+=("${narrow[@]}" --batch 1 --steps 1)
}

# time_training NET:BATCH: three intervals of about two seconds, going by bench's rate. The first
# holds the start.
time_training() {
    local name=${1%:*} batch=${1#*:} narrow=() steps=1
    if $rehearse; then
        narrow_options "$name"
        batch=2
    else
        steps=$(jq '[2 * .samples_per_s / .batch | ceil, 10] | max' "$(output_of "$name speed")")
    fi
    make_shards speed && require speed "$name" "$name training" 60 plykiln-train "$root/configs/$name.ini" "${narrow[@]}" \
        --batch "$batch" --steps $((3 * steps)) --set train.log_every="$steps" --set train.accumulate=1 \
        --set train.lr=0.0001 --data "$scratch/shards" --device cuda --force --out "$scratch/run" &&
        jq --slurp 'map(select(.kind == "train"))[1:] | {
            samples_per_s: (length / (map(1 / .samples_per_s) | add)), data_wait: (map(.data_wait) | add / length)}' \
            "$scratch/run/metrics.jsonl" >"$(output_of "$name rate")"
}

time_ours() {
    local name=${1%:*} profile
    bench_arguments "$1"
    require speed "$name" "$name speed" 30 plykiln-train "${bench[@]}" --json || return 0
    profile=$(output_of "$name kernels")
    : >"$profile"
    PLYKILN_CUDA_PROFILE=$profile require speed "$name" "$name profile" 30 \
        plykiln-train "${bench[@]}" --steps 1 || return 0
    time_training "$1" || return 0
    judge speed "$name" '.[:2] as [$bench, $real] | {ok: ($real.samples_per_s > 0 and length > 4), $bench, $real, kernels: .[2:],
        detail: "\($real.samples_per_s | round) positions/s at batch \($bench.batch), data wait \(1000 * $real.data_wait | round / 10)%"}' \
        "$name speed" "$name rate" "$name kernels"
}

# run_twin NAME NET eager|compiled
run_twin() {
    bench_arguments "$2"
    bench+=(--whole-step)
    [[ $3 == eager ]] || bench+=(--compile)
    [[ $2 == transformer-* ]] || bench+=(--channels-last)
    if $rehearse; then bench+=(--device cpu); elif [[ $device == *bf16 ]]; then bench+=(--bf16); fi
    TORCHINDUCTOR_CACHE_DIR=$scratch/compiled attempt "$1" 150 "$python" "$root/scripts/twin" "${bench[@]}"
}

# A peer that fails or runs out of time says nothing against our code.
time_peer() {
    local name="${1%:*} $2"
    if run_twin "$name" "$1" "$2"; then
        judge peer "$name" '.[0] | {ok: true, samples_per_s, detail: "\(.samples_per_s | round) positions/s, PyTorch \(.torch)"}' "$name"
    else
        record peer "$name" skipped "$(last_words "$name")"
    fi
}

check_speed() {
    local python=${PLYKILN_PYTHON:-python3} timed=() net
    # The emulator's cuBLAS is many times quicker than its threads.
    if $rehearse; then export PLYKILN_CUDA_KERNELS=general; fi
    choose_batches || return 0
    for net in "${timed[@]}"; do time_ours "$net"; done
    if ! attempt pytorch 30 "$python" -c "import torch; assert torch.cuda.is_available() or '$rehearse' == 'true'"; then
        record peer PyTorch skipped "$python has no PyTorch that sees the GPU; set PLYKILN_PYTHON"
        return
    fi
    # Compiling takes minutes a net, so all compile at once, into a cache that the timed runs then use.
    for net in "${timed[@]}"; do run_twin "${net%:*} compiling" "$net" compiled & done
    wait
    for net in "${timed[@]}"; do time_peer "$net" compiled; done
    for net in "${timed[@]}"; do time_peer "$net" eager; done
}
