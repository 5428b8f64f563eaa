#!/usr/bin/env bash
# Builds the image. The system's python3 is left alone, since Gradescope's harness runs on it.
set -euo pipefail
umask 022  # student code runs as another user, who must be able to read Python
export PIP_ROOT_USER_ACTION=ignore
cd /autograder/source
chmod 700 .

prefix=/opt/cv-grader
version=$(cat python-version)
temporary_directory=$(mktemp -d)
step="starting"
trap 'status=$?; rm -rf "$temporary_directory"
      [ $status = 0 ] || echo "ERROR: this autograder cannot work. It failed while $step." >&2' EXIT

install_package() {
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends --no-upgrade "$1"
}

# Ubuntu 22.04's python3.11 is a release candidate.
has_required_version() {
    "$1" -c "import sys; v = sys.version_info
sys.exit(('%d.%d' % v[:2], v.releaselevel) != ('$version', 'final'))" 2>/dev/null
}

step="installing libseccomp"
[[ $(PATH=$PATH:/sbin:/usr/sbin ldconfig -p) == *libseccomp.so.2* ]] || install_package libseccomp2

step="installing Python $version"
if ! has_required_version $prefix/bin/python; then
    rm -rf $prefix
    system_python=/usr/bin/python$version
    if ! { has_required_version "$system_python" && "$system_python" -m venv $prefix; }; then
        rm -rf $prefix
        python3 -m pip --version >/dev/null 2>&1 || install_package python3-pip
        python3 -m pip install --quiet --no-cache-dir --only-binary :all: \
            --target "$temporary_directory" py-rattler==0.30.2
        PYTHONPATH=$temporary_directory python3 fetch_python.py "$version" $prefix "$temporary_directory/cache"
    fi
fi

# PyPI's build of PyTorch for Linux includes gigabytes of GPU libraries. uv can fetch the CPU build.
install_cpu_torch() {
    $prefix/bin/python -I -m pip install --quiet --no-cache-dir --target "$temporary_directory/uv" uv==0.14.1 &&
        "$temporary_directory/uv/bin/uv" pip install --quiet --no-cache --only-binary :all: \
            --python $prefix/bin/python --torch-backend cpu "$@"
}

read -ra torch_requirements <<<"$(sed -nE '/^torch(vision|audio)?==/p' requirements.txt | xargs)"
if ((${#torch_requirements[@]})) && ! install_cpu_torch "${torch_requirements[@]}"; then
    echo "WARNING: the CPU build of PyTorch could not be installed, so the much larger default build is used."
fi

step="installing the libraries in requirements.txt"
$prefix/bin/python -I -m pip install --quiet --no-cache-dir --only-binary :all: --requirement requirements.txt

step="grading a trial submission"
OPENBLAS_NUM_THREADS=1 $prefix/bin/python -I -m grader.lms.gradescope.autograder check
cat README.txt
