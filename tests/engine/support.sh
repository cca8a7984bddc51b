# shellcheck shell=bash
# What the engine's shell tests share. Source it after the harness.

# make_policy_only_net SHARDS: leaves policy.safetensors, which has no value head.
make_policy_only_net() {
    sed -e '/^\[head value\]/,/^$/d' -e '/^mean = /d' -e '/^wdl = /d' "$ROOT/tests/model/tiny.ini" >policy.ini
    plykiln-train policy.ini --data "$1" --out policy-run --steps 2 --threads 1
    plykiln-train export policy-run/last.h5 -o policy.safetensors
}

# Leaves a briefly trained net in net.safetensors.
make_tiny_net() {
    plykiln-pgn2bin "$ROOT/data/sample.pgn.zst" --max-games 40 --threads 1 -o shards
    plykiln-train "$ROOT/tests/model/tiny.ini" --data shards --out run --steps 20 --threads 1
    plykiln-train export run/last.h5 -o net.safetensors
}

# make_mortal_engine N: leaves ./mortal, a UCI engine that exits at the Nth `go` of its life. It stays
# well once ./mortal.cured exists.
make_mortal_engine() {
    cat >mortal <<END
#!/usr/bin/env bash
while read -r line; do
    [[ \$line == go* && ! -e \$0.cured ]] && ((++searches == $1)) && exit
    echo "\$line"
done | "$(command -v plykiln-engine)"
END
    chmod +x mortal
}
