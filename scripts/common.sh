# Shared by the scripts beside it, which source it.

cd "$(dirname "${BASH_SOURCE[0]}")/.."

build_packages=(g++ cmake ninja-build libcli11-dev libfmt-dev libjpeg-dev libpng-dev libutf8proc-dev libyaml-cpp-dev
  libzip-dev libzstd-dev nlohmann-json3-dev zlib1g-dev)
[[ $(uname -m) != x86_64 ]] || build_packages+=(libxbyak-dev)

onnx_packages=(libonnx-dev libprotobuf-dev protobuf-compiler)

mpi_packages=(libopenmpi-dev openmpi-bin)

editor_packages=(qt6-base-dev qt6-qpa-plugins libgl-dev libgif-dev fonts-inter fonts-dejavu-core)

is_debian() {
  command -v apt-get >/dev/null && command -v dpkg-query >/dev/null
}

# Takes Debian's names for the packages.
install_missing() {
  if ! is_debian; then
    echo "This is not Debian or Ubuntu, so nothing is installed for you. If the next step fails, install" >&2
    echo "your system's counterparts of: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "Some packages are missing. As root, run: apt-get install ${missing[*]}" >&2
      exit 1
    fi
    as_root=(sudo)
  fi
  echo "Installing with apt-get: ${missing[*]}" >&2
  # One broken source in the list need not stop the install.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

python_tools=$PWD/build/python-tools

# install_python_tools REQUIREMENTS puts them into a virtual environment of the build's own.
install_python_tools() {
  install_missing python3-dev python3-venv
  [[ -x $python_tools/bin/pip ]] || python3 -m venv "$python_tools" || return
  "$python_tools/bin/pip" install --quiet --disable-pip-version-check -r "$1"
}

# build PRESET [TARGET [OPTION...]]. $GANGLION_CMAKE_OPTIONS adds options for CMake.
build() {
  local options=()
  read -ra options <<<"${GANGLION_CMAKE_OPTIONS:-}"
  if [[ ! -e build/CMakeCache.txt ]] && command -v ninja >/dev/null; then options+=(-G Ninja); fi
  cmake --preset "$1" "${@:3}" "${options[@]}"
  cmake --build build --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" ${2:+--target "$2"}
}
