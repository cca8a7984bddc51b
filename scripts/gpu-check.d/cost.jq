# From the emulator's ledger to what gpu-cost prints.
include "columns";

# What an H100 reaches in practice.
def launch_s: 2.5e-6;
def bytes_per_s: if .kind == "upload" or .kind == "download" then 5e10 else 3e12 end;
def flops_per_s: if .fp32 then 5e13 else 6e14 end;

# Only a kernel's bytes are taken on trust. The emulator counts the rest itself.
def costed:
  if .kind == "kernel" and .name == "" then error("a kernel was launched with no Cost") else . end
  | if .kind != "kernel" then .bytes = .seen_bytes else . end
  | {name: (if .name == "" then .kind else .name end), kind, bytes, flops,
     time_ms: (1000 * (launch_s + ([.bytes / bytes_per_s, .flops / flops_per_s] | max)))};

def total(amount): map(amount) | add // 0;
def totals:
  (map(select(.kind == "upload")) | length) as $uploads
  | {launches: (length - $uploads), $uploads, bytes: total(.bytes), flops: total(.flops), time_ms: total(.time_ms)};
def line($name): row($name; [.launches, .uploads, (.bytes / 1e6, .flops / 1e9 | decimals(1)), (.time_ms | decimals(3))]);

(map(has("passes")) | index(true)) as $start
| (.[$start + 1:] | map(costed)) as $step
| .[$start] + ($step | totals)
  + {kinds: ($step | group_by(.kind) | map({(.[0].kind): totals}) | add),
     kernels: ($step | group_by(.name) | map({name: .[0].name} + totals) | sort_by(-.time_ms)),
     sequence: $step}
| if $json then . else
    "\(.name), a training step of \(.batch) positions in \(.passes) pass\(if .passes > 1 then "es" else "" end); times are estimates for an H100",
    row(""; ["launches", "uploads", "MB", "GFLOP", "ms"]),
    (.kernels[] | line(.name)), "",
    (.kinds | to_entries[] | .key as $kind | .value | line("every \($kind)")),
    line("total")
  end
