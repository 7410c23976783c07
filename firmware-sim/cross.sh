#!/usr/bin/env bash
# Runs a cargo command for a bare-metal target, and installs the target first if need be:
#
#   firmware-sim/cross.sh thumbv6m-none-eabi build --release -p kafedge-core
#
# The target comes from rustup. Where rustup has none or cannot download, `core` is compiled once
# from rust-src, rustup's or conda-forge's, into a private sysroot in the user's cache.
set -euo pipefail

if [ $# -lt 2 ]; then
    echo "usage: $0 TARGET CARGO-COMMAND [ARGUMENT...]" >&2
    exit 2
fi
target=$1 command=$2
shift 2

version=$(rustc --version | cut -d' ' -f2)
cache=${XDG_CACHE_HOME:-$HOME/.cache}/kafedge/rust-$version
sysroot=$cache/$target

build_sysroot() {
    local library
    library=$(rustc --print sysroot)/lib/rustlib/src/rust/library
    if [ ! -d "$library" ] && ! rustup component add rust-src 2>/dev/null; then
        if ! command -v micromamba >/dev/null; then
            echo "$target is not installed, and neither is rust-src to build it from" >&2
            exit 1
        fi
        library=$cache/source/lib/rustlib/src/rust/library
        [ -d "$library" ] ||
            micromamba create -qy -p "$cache/source" -c conda-forge --no-deps "rust-src=$version"
    fi

    echo "Compiling core for $target into $sysroot" >&2
    # Built aside and then moved, so that an interrupted build is never taken for a sysroot.
    local staging
    mkdir -p "$cache"
    staging=$(mktemp -d "$cache/staging.XXXXXX")
    local rustc=(
        env RUSTC_BOOTSTRAP=1 rustc --edition 2024 --crate-type rlib --target "$target"
        -Copt-level=3 -Cpanic=abort -Zforce-unstable-if-unmarked --cap-lints allow
        "--remap-path-prefix=$library=library"
        --sysroot "$staging" --out-dir "$staging/lib/rustlib/$target/lib"
    )
    "${rustc[@]}" --crate-name core "$library/core/src/lib.rs"
    "${rustc[@]}" --crate-name compiler_builtins \
        "$library/compiler-builtins/compiler-builtins/src/lib.rs" \
        --cfg 'feature="compiler-builtins"' --cfg 'feature="mem"' \
        --cfg 'feature="unstable-intrinsics"' \
        --cfg intrinsics_enabled --cfg arch_enabled --cfg optimizations_enabled
    mv "$staging" "$sysroot"
}

options=()
if [ ! -d "$(rustc --print target-libdir --target "$target")" ]; then
    [ -d "$sysroot" ] || rustup target add "$target" 2>/dev/null || build_sysroot >&2
    [ ! -d "$sysroot" ] || options=(--config "target.$target.rustflags=['--sysroot=$sysroot']")
fi
exec cargo "$command" --target "$target" ${options[@]+"${options[@]}"} "$@"
