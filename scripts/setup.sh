# shellcheck shell=bash
# Installs what ./dev needs, where it is missing. Nothing goes into the checkout.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/troupe

# What a program that is built on the installed library needs too.
library_packages=(
  libboost-url1.81-dev libboost1.81-dev libcaf-dev libcli11-dev libfmt-dev liblz4-dev libsimdjson-dev libspdlog-dev
  libssl-dev libyaml-cpp-dev nlohmann-json3-dev prometheus-cpp-dev zlib1g-dev
)
family_packages=(libabsl-dev libc-ares-dev libeigen3-dev libgrpc++-dev libgrpc-dev libprotobuf-dev libre2-dev)
# shellcheck disable=SC2034 # ./dev reads it.
build_packages=(
  ca-certificates catch2 ccache clang-19 clang-format-19 clang-tidy-19 cmake git librapidcheck-dev lld-19 ninja-build
  openssl pkgconf protobuf-compiler python3 python3-venv shellcheck "${library_packages[@]}" "${family_packages[@]}"
)
# The sanitizers' runtimes and libFuzzer, and the symbolizer for their reports.
# shellcheck disable=SC2034 # ./dev reads it.
sanitizer_packages=(libclang-rt-19-dev llvm-19)

as_root() {
  if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

install_packages() {
  local packages=("$@")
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
  command -v node >/dev/null || install_packages nodejs
  local venv=$cache/linters
  if cmp -s scripts/linters.txt "$venv/installed.txt" && "$venv/bin/mypy" --version &>/dev/null; then return; fi
  echo "Installing ruff and mypy in $venv"
  python3 -m venv --clear "$venv"
  "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement scripts/linters.txt
  cp scripts/linters.txt "$venv/installed.txt"
}

# Takes a prefix and its packages. Fails if there is no installer.
install_from_conda_forge() {
  local installer prefix=$1
  shift
  for installer in micromamba mamba conda; do
    command -v "$installer" >/dev/null || continue
    echo "Installing $* in $prefix"
    # An interrupted install leaves a folder that the next would refuse.
    rm -rf "$prefix"
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$@"
    return
  done
  return 1
}

install_control_plane() {
  if python3 scripts/control_plane.py --check 2>/dev/null; then return; fi
  install_from_conda_forge "$cache/control-plane" kubernetes-server=1.34 kubernetes-client=1.34 etcd && return
  echo "Real clusters need etcd, etcdctl, kube-apiserver, kube-controller-manager and kubectl (1.34)." >&2
  echo "Put them on PATH, or install micromamba, mamba or conda, and ./dev gets them from conda-forge." >&2
  return 1
}

# Debian's packages of these servers would start them as services, on every interface, so they are only unpacked.
unpack_servers() {
  local folder=$cache/servers
  PATH=$PATH:$folder/usr/bin
  if hash prometheus promtool redis-server 2>/dev/null; then return; fi
  command -v dpkg-deb >/dev/null || return 0
  install_packages redis-tools
  echo "Unpacking prometheus in $folder"
  mkdir -p "$folder"
  (cd "$folder" && apt-get download -qq prometheus 2>/dev/null && dpkg-deb -x prometheus_*.deb . && rm prometheus_*.deb)
  # Debian's server is this program under another name.
  ln -sf "$(command -v redis-check-rdb)" "$folder/usr/bin/redis-server"
}

# What only the tests run.
install_test_tools() {
  install_packages chromium
  unpack_servers
  PATH=$PATH:$cache/tools/bin
  command -v helm >/dev/null || install_from_conda_forge "$cache/tools" kubernetes-helm
}

# PyPI's PyTorch would bring gigabytes of CUDA.
install_optuna() {
  local python=$cache/optuna/bin/python
  if "$python" -c 'import optuna' 2>/dev/null; then return; fi
  install_from_conda_forge "$cache/optuna" python=3.12 pip pytorch-cpu=2.13 scipy greenlet
  "$python" -m pip install --quiet --root-user-action=ignore optuna==5.1.0
}
