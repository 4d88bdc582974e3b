# shellcheck shell=bash
# What run, test, playground and CI share: installing what is missing, and building.
# It speaks only on stderr, so that `scripts/run snapshot | ...` pipes lagtop's output alone.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
build=${LAGTOP_BUILD_DIR:-$root/build}
cache=${XDG_CACHE_HOME:-$HOME/.cache}/lagtop
venv=$cache/venv

OLDEST_LIBRDKAFKA=2.0.2
PREFERRED_LIBRDKAFKA=2.10

say() {
    printf '==> %s\n' "$*" >&2
}

die() {
    printf 'error: %s\n' "$*" >&2
    exit 1
}

has_command() {
    PATH=$PATH:/usr/sbin type -P "$1" >/dev/null
}

has_library() {
    pkg-config --exists "$1" 2>/dev/null
}

has_header() {
    echo "#include <$1>" | cc -E - >/dev/null 2>&1
}

has_module() {
    python3 -c "import $1" 2>/dev/null
}

has_file() {
    [[ -e $1 ]]
}

has_plugin() {
    compgen -G "/usr/lib*/$1" >/dev/null || compgen -G "/usr/lib/*/$1" >/dev/null
}

has_runtime() {
    compgen -G "$(clang --print-runtime-dir 2>/dev/null)/libclang_rt.$1*" >/dev/null
}

is_debian() {
    has_command apt-get && has_command dpkg
}

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

# Runs a command in silence, unless it fails.
quietly() {
    local output
    output=$("$@" 2>&1 </dev/null) || {
        printf '%s\n' "$output" >&2
        return 1
    }
}

# Debian starts and enables a server as it installs it. Tests start their own, on loopback.
without_services() {
    local policy=/usr/sbin/policy-rc.d
    if [[ -e $policy ]]; then
        "$@"
        return
    fi
    (
        trap 'as_root rm -f "$policy"' EXIT
        printf '#!/bin/sh\nexit 101\n' | as_root tee "$policy" >/dev/null
        as_root chmod +x "$policy"
        "$@"
    )
}

apt_install() {
    quietly as_root env DEBIAN_FRONTEND=noninteractive \
        apt-get install -y -q --no-install-recommends -o DPkg::Lock::Timeout=300 "$@"
}

# need PURPOSE... installs whatever scripts/packages.txt lists for these purposes and is missing.
need() {
    local purpose package kind name unit packages=() described=() units=()
    while read -r purpose package kind name unit; do
        [[ " $* " == *" $purpose "* ]] || continue
        "has_$kind" "$name" && continue
        packages+=("$package")
        described+=("$(printf '%-26s the %s %s' "$package" "$kind" "$name")")
        [[ -z $unit ]] || units+=("$unit")
    done < <(grep -v -e '^#' -e '^$' "$root/scripts/packages.txt")
    ((${#packages[@]})) || return 0

    if ! is_debian; then
        echo "Install these and run this again. The names on the left are Debian's." >&2
        printf '  %s\n' "${described[@]}" >&2
        exit 1
    fi
    if ((EUID != 0)) && ! has_command sudo; then
        die "there is no sudo here, so run this as root first: apt-get install ${packages[*]}"
    fi
    say "Installing with apt-get: ${packages[*]}"
    # One stale third-party source fails the update, though what we need may well be there.
    quietly as_root apt-get update -q || say "apt-get update failed; going on with the lists at hand"
    if ((${#units[@]} == 0)); then
        apt_install "${packages[@]}" || die "apt-get could not install the packages"
    else
        without_services apt_install "${packages[@]}" || die "apt-get could not install the packages"
        ! has_command systemctl || as_root systemctl disable --quiet "${units[@]}" 2>/dev/null || true
    fi
}

# need_python FILE... keeps a virtual environment with these requirements, and puts it first on PATH.
need_python() {
    local file stamp
    if ! "$venv/bin/python" -m pip --version >/dev/null 2>&1; then
        python3 -m venv --clear "$venv" >&2 || die "could not make a Python environment in $venv"
    fi
    for file in "$@"; do
        stamp=$venv/installed-$(basename "$file")
        cmp -s "$file" "$stamp" && continue
        say "Installing with pip, into $venv: $(grep -o '^[a-z-]*' "$file" | xargs)"
        quietly "$venv/bin/python" -m pip install -r "$file" || die "pip could not install $file"
        cp "$file" "$stamp"
    done
    export PATH=$venv/bin:$PATH:/usr/sbin PYTHONPATH=$root/tests:$root/tools
}

find_conda() {
    type -P micromamba mamba conda "${MAMBA_EXE:-}" "${CONDA_EXE:-}"
}

# need_conda FOLDER FILE PACKAGE fetches a package from conda-forge into a folder of the cache, unless that
# has the file. It fails where no conda is at hand.
need_conda() {
    local prefix=$cache/$1 conda
    [[ -e $prefix/$2 ]] && return
    read -r conda < <(find_conda) || return 1
    say "Installing with $(basename "$conda"), into $prefix: $3, from conda-forge"
    quietly "$conda" create -y -q -p "$prefix" --override-channels -c conda-forge "$3"
}

fetch_conda_librdkafka() {
    need_conda librdkafka lib/librdkafka.so.1 "librdkafka>=$PREFERRED_LIBRDKAFKA"
}

# Sets rdkafka_prefix, which is empty for the system's. $LAGTOP_LIBRDKAFKA may insist on one.
choose_librdkafka() {
    rdkafka_prefix=
    case ${LAGTOP_LIBRDKAFKA:-best} in
    system) ;;
    conda)
        fetch_conda_librdkafka || die "LAGTOP_LIBRDKAFKA=conda needs a working conda or micromamba"
        rdkafka_prefix=$cache/librdkafka
        ;;
    best)
        if ! has_library "rdkafka >= $PREFERRED_LIBRDKAFKA" && fetch_conda_librdkafka; then
            rdkafka_prefix=$cache/librdkafka
        fi
        ;;
    *) die "LAGTOP_LIBRDKAFKA is '$LAGTOP_LIBRDKAFKA'; it may be system, conda or best" ;;
    esac
    [[ -z $rdkafka_prefix ]] || return 0
    need librdkafka
    has_library "rdkafka >= $OLDEST_LIBRDKAFKA" ||
        die "this system's librdkafka is $(pkg-config --modversion rdkafka), and lagtop needs" \
            "$OLDEST_LIBRDKAFKA. Install micromamba and run this again: it will fetch a newer one."
}

# need_to_build [PURPOSE...]: all that the build needs, and more, in one call to the package manager.
need_to_build() {
    if is_debian || [[ -z $(find_conda) ]]; then need build librdkafka "$@"; else need build "$@"; fi
    choose_librdkafka
}

# build_target TARGET [CMAKE_OPTION...]. $LAGTOP_CMAKE_OPTIONS adds further options.
build_target() {
    local target=$1 options
    read -ra options <<<"${LAGTOP_CMAKE_OPTIONS:-}"
    if [[ ! -e $build/CMakeCache.txt ]]; then
        say "Building in $build"
        ! has_command ninja || options+=(-G Ninja)
    fi
    local configure=(cmake -S "$root" -B "$build" "-DLAGTOP_RDKAFKA_PREFIX=$rdkafka_prefix" "${@:2}")
    quietly "${configure[@]}" "${options[@]}" || die "CMake could not configure $build"

    local compile=(cmake --build "$build" --target "$target" --parallel "${LAGTOP_JOBS:-$(nproc)}")
    # Progress is for a person who waits; a log wants only what went wrong.
    if [[ -t 2 ]]; then "${compile[@]}" >&2; else quietly "${compile[@]}"; fi || die "the build failed"
}
