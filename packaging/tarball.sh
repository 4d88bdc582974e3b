# shellcheck shell=bash disable=SC2154
# The relocatable tarball, for scripts/package. It is compiled with conda-forge's compiler against an old
# glibc, and carries every other library that it loads.

GLIBC=2.28
LIBRARIES=("librdkafka>=$PREFERRED_LIBRDKAFKA" jansson libcurl libmicrohttpd libsqlite libutf8proc libuv ncurses openssl pcre2 xxhash zlib zstd)
KERBEROS_PLUGIN=lib/sasl2/libgssapiv2.so
# Libraries look for their settings and plugins under their prefix. That must not be the build folder,
# which on another host might be anybody's to write.
NOMINAL_PREFIX=/opt/lagtop

machine=$(uname -m)
name=lagtop-$version-linux-$machine
prefix=$work/prefix
tree=$work/$name

fetch_toolchain() {
    local mamba platform=linux-${machine/x86_64/64}
    read -r mamba < <(type -P micromamba mamba "${MAMBA_EXE:-}") ||
        die "the tarball is made of conda-forge's libraries: install micromamba, and run this again"
    say "Installing with $(basename "$mamba"), into $prefix: a compiler and the libraries, from conda-forge"
    quietly "$mamba" create -y -q -p "$prefix" --relocate-prefix $NOMINAL_PREFIX --override-channels \
        -c conda-forge "gcc_impl_$platform" "sysroot_$platform=$GLIBC" "${LIBRARIES[@]}" ||
        die "$mamba could not install them"
    sed -i "s|-Wl,-rpath,$NOMINAL_PREFIX/lib||g; s|$NOMINAL_PREFIX|$prefix|g" "$prefix"/lib/pkgconfig/*.pc
}

compile() {
    # Of the system's headers, uthash's alone.
    mkdir "$work/uthash"
    local header
    header=$(echo '#include <uthash.h>' | cc -M -E - | grep -o '[^ ]*/uthash\.h')
    cp "$header" "${header%/*}/utlist.h" "$work/uthash"
    say "Building in $work/build"
    PKG_CONFIG_LIBDIR=$prefix/lib/pkgconfig:$prefix/share/pkgconfig PKG_CONFIG_PATH='' \
        quietly cmake -S "$root" -B "$work/build" -G Ninja \
        -DCMAKE_C_COMPILER="$prefix/bin/$machine-conda-linux-gnu-gcc" -DCMAKE_BUILD_TYPE=RelWithDebInfo \
        -DCMAKE_C_FLAGS="-D_FORTIFY_SOURCE=2 -fstack-protector-strong -fPIE -ffile-prefix-map=$root=." \
        -DCMAKE_EXE_LINKER_FLAGS="-pie -Wl,-z,relro,-z,now,--disable-new-dtags" \
        -DUTHASH_INCLUDE_DIR="$work/uthash" \
        -DCMAKE_INSTALL_PREFIX=$NOMINAL_PREFIX -DCMAKE_INSTALL_BINDIR=libexec \
        -DCMAKE_BUILD_RPATH="$prefix/lib" -DCMAKE_INSTALL_RPATH="\$ORIGIN/../lib" ||
        die "CMake could not configure the build"
    quietly cmake --build "$work/build" --parallel "${LAGTOP_JOBS:-$(nproc)}" || die "the build failed"
    quietly cmake --install "$work/build" --prefix "$tree" --strip
    install -D "$root/packaging/launcher.sh" "$tree/bin/lagtop"
}

# The libraries to carry, as paths within the prefix.
list_carried() {
    local programs=("$tree/libexec/lagtop" "$prefix/$KERBEROS_PLUGIN")
    echo $KERBEROS_PLUGIN
    LD_LIBRARY_PATH=$prefix/lib ldd "${programs[@]}" | while read -r library _ path; do
        [[ $path != "not found" ]] || die "$library was not found"
        [[ $path != "$prefix"/* ]] || echo "lib/$library"
    done | sort -u
}

make_package() {
    need build tarball
    fetch_toolchain
    compile

    local carried file licences=$tree/share/doc/lagtop/licenses
    list_carried >"$work/carried"
    mapfile -t carried <"$work/carried"
    for file in "${carried[@]}"; do
        install -D -m 644 "$prefix/$file" "$tree/$file"
    done
    cp -R "$prefix/share/terminfo" "$tree/share"
    "$prefix/bin/$machine-conda-linux-gnu-strip" --strip-debug "$tree"/lib/*.so*
    python3 "$root/packaging/licenses.py" "$prefix" "$licences" "${carried[@]}"
    mkdir "$licences/uthash"
    sed '/\*\//q' "$work/uthash/uthash.h" >"$licences/uthash/LICENSE"

    tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner --mtime="@$SOURCE_DATE_EPOCH" \
        -czf "$output_dir/$name.tar.gz" "$name"
    echo "$output_dir/$name.tar.gz"
}
