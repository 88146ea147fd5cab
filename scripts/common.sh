# shellcheck shell=bash
# What the scripts share. Sourcing it moves to the root of the repository.

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

step() { printf '\n==> %s\n' "$*" >&2; }

fail() {
  printf 'error: %s\n' "$*" >&2
  exit 1
}

# install_packages NAME...: installs those of the Debian packages that are missing.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This system has no apt-get. These packages, or their equivalents, are taken to be there: $*" >&2
    return
  fi
  local package missing=()
  for package in "$@"; do
    [[ $(dpkg-query --show --showformat='${db:Status-Status} ' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0

  step "Installing ${missing[*]}"
  local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=300)
  if ((EUID != 0)); then
    command -v sudo >/dev/null || fail "there is no sudo. As root, run: apt-get install ${missing[*]}"
    apt=(sudo "${apt[@]}")
  fi
  # One unreachable source fails the update, though the others may hold all that is needed.
  "${apt[@]}" update || echo "apt-get update failed; going on with the lists at hand." >&2
  "${apt[@]}" install --yes --no-install-recommends "${missing[@]}"
}

install_build_packages() {
  install_packages g++ cmake ninja-build pkg-config ccache ffmpeg \
    libavcodec-dev libavfilter-dev libavformat-dev libavutil-dev libswresample-dev libswscale-dev \
    libasound2-dev libcli11-dev libcpp-httplib-dev \
    libfmt-dev libhwy-dev libspdlog-dev libxxhash-dev nlohmann-json3-dev
}

install_test_packages() {
  install_build_packages
  install_packages libbenchmark-dev libgmock-dev libgtest-dev
}

# install_python_packages REQUIREMENT...: installs them into build/venv.
install_python_packages() {
  if [[ ! -x build/venv/bin/pip ]]; then
    install_packages python3 python3-venv
    python3 -m venv build/venv
  fi
  build/venv/bin/pip install --quiet --disable-pip-version-check "$@"
}

# A build against another FFmpeg gets folders of its own, and that FFmpeg's programs.
build_folder=build
if [[ -n ${FRAMEFUSE_FFMPEG_PREFIX:-} ]]; then
  [[ $FRAMEFUSE_FFMPEG_PREFIX == /* && -x $FRAMEFUSE_FFMPEG_PREFIX/bin/ffmpeg ]] ||
    fail "FRAMEFUSE_FFMPEG_PREFIX must be the absolute path of a folder that holds bin/ffmpeg."
  build_folder=build-$(basename "$FRAMEFUSE_FFMPEG_PREFIX")
  mkdir -p "$build_folder/ffmpeg/bin"
  ln -sf "$FRAMEFUSE_FFMPEG_PREFIX"/bin/{ffmpeg,ffprobe} "$build_folder/ffmpeg/bin"
  PATH=$PWD/$build_folder/ffmpeg/bin:$PATH
fi

# fetch_nvjpeg FOLDER: puts NVIDIA's wheel for that build's Toolkit in FOLDER/nvjpeg.
fetch_nvjpeg() {
  local nvcc major wheel
  nvcc=$(sed -n 's/^CUDAToolkit_BIN_DIR:PATH=//p' "$1/CMakeCache.txt")/nvcc
  major=$("$nvcc" --version | sed -nE 's/.*release ([0-9]+).*/\1/p') || return
  wheel="nvidia-nvjpeg==$major.*"
  ((major >= 13)) || wheel=nvidia-nvjpeg-cu$major
  step "Fetching nvJPEG, which this CUDA Toolkit lacks"
  (install_python_packages --retries 1 --no-deps --upgrade --target "$1/nvjpeg" "$wheel")
}

# configure FOLDER [CMAKE_OPTION...]
configure() {
  local folder=$1 generator=(-G Ninja)
  shift
  [[ ! -f $folder/CMakeCache.txt ]] || generator=()
  cmake -S . -B "$folder" "${generator[@]}" --log-level=NOTICE \
    -DFRAMEFUSE_FFMPEG_PREFIX="${FRAMEFUSE_FFMPEG_PREFIX:-}" "$@"
  if grep -q '^FRAMEFUSE_NVJPEG:.*NOTFOUND$' "$folder/CMakeCache.txt" &&
    ! grep -q '^FRAMEFUSE_CUDA:BOOL=OFF$' "$folder/CMakeCache.txt"; then
    if fetch_nvjpeg "$folder"; then
      cmake -S . -B "$folder" --log-level=NOTICE
    else
      echo "nvJPEG could not be fetched, so this build does JPEG on the CPU." >&2
    fi
  fi
}

# compile FOLDER [TARGET...]: every target by default.
compile() {
  local folder=$1
  shift
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" --target "${@:-all}"
}
