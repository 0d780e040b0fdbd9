# shellcheck shell=bash
# What the project's scripts share: paths, and the creation of a build directory.

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
deps=${UCSPROF_DEPS:-${XDG_CACHE_HOME:-$HOME/.cache}/ucsprof}
export UCSPROF_DEPS=$deps

# A tree that was configured in place cannot also be built elsewhere.
if [ -e "$top/config.status" ]; then
    build=${UCSPROF_BUILD:-$top}
else
    build=${UCSPROF_BUILD:-$top/build}
fi
build=$(realpath -m "$build")

# The release of clang and its tools, as contrib/packages.txt names it.
llvm=$(sed -n 's/.* clang-\([0-9][0-9]*\) .*/\1/p' "$top/contrib/packages.txt")
# shellcheck disable=SC2034  # Options for configure_in.
clang=(CC="clang-$llvm" CXX="clang++-$llvm")

print_step() {
    printf '== %s\n' "$*"
}

die() {
    printf '%s: %s\n' "${0##*/}" "$*" >&2
    exit 1
}

# run_quietly COMMAND...: shows the command's output only if it fails.
run_quietly() {
    local output
    output=$("$@" 2>&1) || {
        # Without make's progress lines, which would bury the error.
        printf '%s\n' "$output" | sed -E '/^  (AR|CC|CCLD|GEN) /d' >&2
        die "failed: $*"
    }
}

# configure_in DIRECTORY [CONFIGURE_OPTION...]
# Runs configure unless it last ran with these options and the same packages were installed.
# Without options, a directory keeps its previous options, such as its --prefix.
configure_in() {
    local directory=$1 stamp
    shift
    [ -x "$top/configure" ] || run_quietly autoreconf -i "$top"
    mkdir -p "$directory"
    stamp="$* $(stat -c %Y /var/lib/dpkg/status 2>/dev/null || true)"
    if [ -e "$directory/Makefile" ] && [ "$(cat "$directory/.configured" 2>/dev/null)" = "$stamp" ]; then
        return
    fi
    if [ $# = 0 ] && [ -x "$directory/config.status" ]; then
        (cd "$directory" && run_quietly ./config.status --recheck && run_quietly ./config.status)
    else
        (cd "$directory" && run_quietly "$top/configure" "$@")
    fi
    printf '%s\n' "$stamp" >"$directory/.configured"
}

# make_in DIRECTORY [MAKE_ARGUMENT...]
make_in() {
    make -s --no-print-directory -j"$(nproc)" -C "$@"
}
