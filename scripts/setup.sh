# shellcheck shell=bash
# Installs what ./dev needs, where it is missing. Nothing goes into the checkout.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/troupe

packages=(
  ca-certificates ccache clang-19 clang-format-19 clang-tidy-19 cmake git lld-19 ninja-build openssl
  python3 python3-venv shellcheck
  catch2 libboost-url1.81-dev libboost1.81-dev libcaf-dev libcli11-dev libeigen3-dev libfmt-dev librapidcheck-dev
  liblz4-dev libsimdjson-dev libspdlog-dev libssl-dev libyaml-cpp-dev nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev
)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so the equivalents of these must be installed already: ${packages[*]}" >&2
    return
  fi
  local installed package missing=()
  installed=$(dpkg-query --show --showformat='${db:Status-Status} ${Package}\n')
  for package in "${packages[@]}"; do
    grep -qxF "installed $package" <<<"$installed" || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}"
  if ((EUID != 0)) && ! command -v sudo >/dev/null; then
    echo "error: there is no sudo; as root, run: apt-get install ${missing[*]}" >&2
    return 1
  fi
  as_root apt-get update -qq
  as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}" >/dev/null
}

install_linters() {
  local venv=$cache/linters
  if cmp -s scripts/linters.txt "$venv/installed.txt" && "$venv/bin/mypy" --version &>/dev/null; then return; fi
  echo "Installing ruff and mypy in $venv"
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement scripts/linters.txt
  cp scripts/linters.txt "$venv/installed.txt"
}

install_control_plane() {
  if python3 scripts/control_plane.py --check 2>/dev/null; then return; fi
  local installer prefix=$cache/control-plane
  for installer in micromamba mamba conda; do
    command -v "$installer" >/dev/null || continue
    echo "Installing etcd and Kubernetes 1.34 in $prefix"
    # An interrupted install leaves a folder that the next would refuse.
    rm -rf "$prefix"
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge \
      kubernetes-server=1.34 kubernetes-client=1.34 etcd
    return
  done
  echo "Real clusters need etcd, kube-apiserver, kube-controller-manager and kubectl (1.34)." >&2
  echo "Put them on PATH, or install micromamba, mamba or conda, and ./dev gets them from conda-forge." >&2
  return 1
}
