# shellcheck shell=bash disable=SC2154
# The .deb, for scripts/package: debhelper builds a copy of the tree, with packaging/debian at its top.

SOURCES=(CMakeLists.txt LICENSE README.md bench cmake deploy docs packaging screenshots src themes tools)

write_changelog() {
    cat <<EOF
lagtop ($version) unstable; urgency=medium

  * lagtop $version.

 -- $(sed -n 's/^Maintainer: //p' "$root/packaging/debian/control")  $(date -R -u -d "@$SOURCE_DATE_EPOCH")
EOF
}

make_package() {
    is_debian || die "a .deb is made on Debian or Ubuntu; elsewhere, try: scripts/package tarball"
    need build librdkafka deb
    local tree=$work/lagtop
    mkdir "$tree"
    (cd "$root" && cp -R "${SOURCES[@]}" "$tree")
    cp -R "$root/packaging/debian" "$tree"
    cp "$root/deploy/lagtop.service" "$tree/debian"
    write_changelog >"$tree/debian/changelog"

    say "Building in $tree"
    # What `need` has found will do, whether or not it came from a package.
    (cd "$tree" && DEB_BUILD_OPTIONS=noautodbgsym quietly dpkg-buildpackage --build=binary --no-sign \
        --no-check-builddeps --jobs="${LAGTOP_JOBS:-auto}") || die "dpkg-buildpackage failed"
    local name
    name=lagtop_${version}_$(dpkg --print-architecture).deb
    mv "$work/$name" "$output_dir"
    echo "$output_dir/$name"
}
