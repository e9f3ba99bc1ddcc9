#!/usr/bin/env bash
# Installs this checkout as a service, or upgrades to it. Settings and data are kept.
set -euo pipefail
umask 022
usage="usage: sudo $0 [none | picamera gpio gige usb-spectrometer mqtt lab]"
source=$(cd "$(dirname "$0")/.." && pwd)
home=/opt/weldgauge

refuse() { echo "install.sh: $*" >&2; exit 2; }
has_systemd() { [[ -d /run/systemd/system ]]; }

[[ ${1-} != --help && ${1-} != -h ]] || { echo "$usage"; exit; }
wanted=("$@")
if (($# == 0)) && [[ -e $home/current/extras ]]; then read -ra wanted <"$home/current/extras"; fi
packages=(ca-certificates gcc libc6-dev python3-dev python3-venv) extras=
for extra in "${wanted[@]}"; do
    case $extra in
        none) continue ;;
        picamera) packages+=(python3-picamera2); continue ;; # it must match the system's libcamera
        gige) packages+=(gir1.2-aravis-0.8 libgirepository1.0-dev libcairo2-dev pkg-config) ;;
        usb-spectrometer) packages+=(libusb-1.0-0) ;;
        gpio | mqtt | lab) ;;
        *) refuse "no extra is called '$extra'; $usage" ;;
    esac
    extras+=${extras:+,}$extra
done
((EUID == 0)) || refuse "this needs root; $usage"
(($(getconf LONG_BIT) == 64)) || refuse "this needs a 64-bit system"

mkdir -p "$home/releases"
exec 9<"$home"
flock --nonblock 9 || refuse "another install is under way"

echo "Installing system packages"
export DEBIAN_FRONTEND=noninteractive
apt-get update -qq
# PyPI has no lgpio wheel for Python 3.13; Raspberry Pi OS has its own build.
if [[ $extras == *gpio* ]] && apt-cache show python3-lgpio &>/dev/null; then
    packages+=(python3-lgpio)
fi
apt-get install -y -qq -o Dpkg::Use-Pty=0 --no-install-recommends --no-upgrade \
    "${packages[@]}" >/dev/null

# Each version is built beside the one in use, which is not touched until the new one works.
previous=$(readlink "$home/current" || true)
release=$(mktemp -d "$home/releases/$(date +%Y%m%d)-XXXX")
chmod 755 "$release"
clean_up() {
    [[ $(readlink "$home/current") != "$release" ]] || return 0
    rm -rf "$release"
    echo "install.sh: failed${previous:+; the version from before is still in use}" >&2
}
trap clean_up EXIT

echo "Building in $release"
mkdir "$release/source"
tar -C "$source" -c --exclude '*.so' --exclude '*.egg-info' --exclude __pycache__ \
    pyproject.toml setup.py MANIFEST.in README.md constraints.txt ext firmware_py web |
    tar -C "$release/source" -x --no-same-owner --no-same-permissions
/usr/bin/python3 -m venv --system-site-packages "$release" # for picamera2 and lgpio from apt
# As a variable, the pins reach the build's own Cython and setuptools too.
export PIP_CONSTRAINT=$release/source/constraints.txt PYTHONNOUSERSITE=1
pip=(nice "$release/bin/pip" install --quiet --disable-pip-version-check --no-cache-dir)
"${pip[@]}" "$release/source${extras:+[$extras]}"
if [[ ${wanted[*]} == *picamera* ]]; then
    "${pip[@]}" --ignore-installed --no-deps simplejpeg # apt's is built for NumPy 1
    "$release/bin/python" -I -c 'import picamera2'
fi
rm -rf "$release/source"
echo "${wanted[*]}" >"$release/extras"
"$release/bin/python" -I -c 'import weldgauge.cli.main, weldgauge.daemon.service, weldgauge_web.app'

for group in dialout gpio plugdev video weldgauge; do groupadd --system --force "$group"; done
id weldgauge &>/dev/null ||
    useradd --system --gid weldgauge --home-dir /var/lib/weldgauge --shell /usr/sbin/nologin weldgauge
install -d -m 750 -o weldgauge -g weldgauge /var/lib/weldgauge
# New files here take the group, so that the service can read a secret of mode 640.
install -d -m 2750 -g weldgauge /etc/weldgauge
[[ -e /etc/weldgauge/weldgauge.toml ]] ||
    install -m 640 -g weldgauge "$source/systemd/weldgauge.toml" /etc/weldgauge
cp -r "$source/systemd" "$release/systemd"

# Each release carries its own unit and rules, so that going back takes them back too.
switch_to() {
    install -D -m 644 -t /etc/systemd/system "$1/systemd/weldgauge.service"
    install -D -m 644 -t /etc/udev/rules.d "$1/systemd/70-weldgauge.rules"
    install -D -m 644 -t /etc/sysctl.d "$1/systemd/60-weldgauge.conf"
    install -D -m 755 -t /usr/local/bin "$1/systemd/weldgauge"
    sync --file-system "$1" # after a power cut the link must not name half-written files
    ln -sfn "$1" "$home/next"
    mv -T "$home/next" "$home/current"
    if has_systemd; then systemctl daemon-reload; fi
}
switch_to "$release"
"$release/bin/weldgauge" password --if-missing --data /var/lib/weldgauge
if command -v systemctl >/dev/null; then systemctl enable --quiet weldgauge; fi

if has_systemd; then
    systemctl restart systemd-sysctl &&
        udevadm control --reload &&
        udevadm trigger --settle --subsystem-match={gpio,pwm,dma_heap,usb} ||
        echo "install.sh: reboot for the device rules to take effect" >&2
    # This returns once the daemon has said that it is serving.
    if ! systemctl restart weldgauge; then
        journalctl --unit weldgauge --lines 20 --no-pager >&2 || true
        if [[ $previous ]]; then switch_to "$previous"; systemctl restart weldgauge; fi
        exit 1
    fi
    echo "Running. Settings: /etc/weldgauge/weldgauge.toml. Log: journalctl -u weldgauge"
else
    echo "Installed. systemd is not running, so the service starts at the next boot."
fi

for old in "$home"/releases/*; do
    [[ $old == "$release" || $old == "$previous" ]] || rm -rf "$old"
done
