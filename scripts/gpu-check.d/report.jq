# From the list of checks to report.json.
def count($status): map(select(.status == $status)) | length;
def ceiling($name; amount): first(.[] | select(.kernel == "ceiling: " + $name) | amount / .time_ms) // null;

# A kernel's floor is the longer of moving its bytes and doing its FLOPs, at the rates that a large copy and a
# large product reached. Its gap is its time over that floor.
def with_gaps:
  ceiling("copy"; .bytes) as $bytes_per_ms
  | ceiling("product"; .flops) as $flops_per_ms
  | map(select(.kernel | startswith("ceiling") | not))
  | (map(.time_ms) | add) as $total_ms
  | {ceiling_gb_per_s: (try ($bytes_per_ms / 1e6) catch null),
     ceiling_tflops: (try ($flops_per_ms / 1e9) catch null),
     kernels: map(. + {share: (.time_ms / $total_ms),
                       gap: (try (.time_ms / ([.bytes / $bytes_per_ms, .flops / $flops_per_ms] | max)) catch null)})
              | sort_by(-.time_ms)};

. as $checks
| def peer($name): first($checks[] | select(.stage == "peer" and .name == $name) | .samples_per_s) // null;
  {format: 1, $version, $device, $rehearsal, $seconds,
   passed: count("passed"), failed: count("failed"), skipped: count("skipped"),
   checks: map(del(.kernels, .bench, .real)),
   speed: map(select(.kernels)
              | {net: .name, batch: .bench.batch, samples_per_s: .real.samples_per_s,
                 data_wait: .real.data_wait, without_loader: .bench.samples_per_s,
                 torch_eager: peer(.name + " eager"), torch_compiled: peer(.name + " compiled")}
                + (.kernels | with_gaps)
              # Against eager PyTorch alone, a ratio would flatter us.
              | .ratio = (if .torch_compiled then .samples_per_s / ([.torch_eager, .torch_compiled] | max) else null end))}
