# shellcheck shell=bash
# shellcheck disable=SC2154 # setup.sh, which is read first, sets $cache and $apt.
# Installs the Prometheus that the tests of the export run.

# Takes Debian 13's programs, without their services, into $cache/prometheus. Debian builds Prometheus without its
# receiver of OTLP, so VictoriaMetrics is that receiver.
need_prometheus() {
    [[ ! -x $cache/prometheus/victoria-metrics ]] || return 0
    say "unpacking Debian 13's Prometheus and VictoriaMetrics into $cache/prometheus"
    rm -rf "$cache/prometheus"
    mkdir -p "$cache/prometheus/work"
    (
        cd "$cache/prometheus/work" || exit
        private_index trixie
        apt-get "${apt[@]}" download -qq prometheus promtool victoria-metrics >&2
        for package in ./*.deb; do dpkg-deb --extract "$package" unpacked; done
        mv unpacked/usr/bin/{promtool,prometheus,victoria-metrics} ..
    )
    rm -r "$cache/prometheus/work"
}
