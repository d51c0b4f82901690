# shellcheck shell=bash
# Fetches Debian's kernels for scripts/guest. None is ever installed.

# download_from_bookworm METAPACKAGE VERSION: leaves the kernel's package in this folder.
download_from_bookworm() {
    local package
    ! can_install || update_package_lists
    package=$(apt-cache depends "$1" | sed -n 's/^ *Depends: \(linux-image-.*\)/\1/p')
    [[ $package == linux-image-$2.* ]] || fail "apt offers no Linux $2 here; the guests need Debian 12"
    apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package" >&2
}

# download_from_backports VERSION: the same for Debian 13's backports.
download_from_backports() {
    local apt release
    private_index trixie-backports
    release=$(apt-cache "${apt[@]}" pkgnames "linux-binary-$1." | sed -n 's/^linux-binary-\(.*+deb13-amd64\)$/\1/p' |
        sort --version-sort | tail -n 1)
    [[ -n $release ]] || fail "trixie-backports no longer offers Linux $1; give scripts/guest its successor"
    apt-get "${apt[@]}" download -qq linux-{base,binary,modules}-"$release" >&2
}

# fetch_kernel VERSION SCRATCH FOLDER: keeps in FOLDER the kernel's image, and the modules that reach the host's files.
fetch_kernel() (
    local version=$1 folder=$3 package release module number=10
    mkdir -p "$2/guest/modules"
    cd "$2" || exit
    say "downloading Linux $version into $folder"
    case $version in
    6.1) download_from_bookworm linux-image-amd64 "$version" ;;
    6.12) download_from_bookworm linux-image-6.12-amd64 "$version" ;;
    *) download_from_backports "$version" ;;
    esac
    for package in ./*.deb; do dpkg-deb --extract "$package" root; done
    [[ -d root/lib ]] || ln -s usr/lib root/lib
    release=$(ls root/lib/modules)
    /sbin/depmod --basedir "$PWD/root" "$release"

    while read -r module; do
        number=$((number + 1))
        xzcat --force "$module" >"guest/modules/$number.ko"
    done < <(/sbin/modprobe --dirname "$PWD/root" --set-version "$release" --show-depends --all \
        virtio_pci virtio_console 9pnet_virtio 9p overlay | awk '$1 == "insmod" && !seen[$2]++ { print $2 }')
    cp "$(find root -type f -name 'vmlinuz*')" guest/vmlinuz
    mkdir -p "$(dirname "$folder")"
    mv --no-target-directory guest "$folder"
)
