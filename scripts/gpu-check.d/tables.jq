# From report.json to tables.
include "columns";

"\(.version) on \(.device)\(if .rehearsal then ": a rehearsal, whose times mean nothing" else "" end)",
(.speed[]
 | "",
   "\(.net), for each launch; limits \(.ceiling_gb_per_s | decimals(1)) GB/s and \(.ceiling_tflops | decimals(3)) TFLOP/s",
   row("kernel"; ["% of time", "MB", "MFLOP", "microseconds", "time/floor"]),
   (.kernels[]
    | row(.kernel; [(100 * .share | decimals(1)), (.bytes / .launches / 1e6 | decimals(3)),
                    (.flops / .launches / 1e6 | decimals(3)), (1000 * .time_ms / .launches | decimals(1)),
                    (.gap | decimals(1))]))),
(select(.speed != [])
 | "", row("training, positions/s"; ["batch", "no loader", "plykiln", "torch eager", "compiled", "ratio"]),
   (.speed[]
    | row(.net; [.batch, (.without_loader, .samples_per_s, .torch_eager, .torch_compiled | decimals(0)), (.ratio | decimals(2))]))),
"",
(.checks[] | (.status | left(9)) + (.stage | left(11)) + (.name | left(29)) + .detail),
"\(.passed) passed, \(.failed) failed, \(.skipped) skipped in \(.seconds) s"
