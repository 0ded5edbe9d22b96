#!/bin/sh
# make_env.sh PREFIX PIP_ARGUMENTS...: build a conda environment with R, irace and this package.
set -eu
case $1 in /*) prefix=$1 ;; *) prefix=$PWD/$1 ;; esac
shift

tool=$(command -v micromamba || command -v mamba || command -v conda || true)
if [ -z "$tool" ]; then
    echo "No conda tool found; fetching micromamba into .bootstrap"
    python3 -m venv .bootstrap/python
    .bootstrap/python/bin/python -m pip install --quiet 'py-rattler==0.30.0'
    .bootstrap/python/bin/python scripts/fetch_micromamba.py .bootstrap/micromamba
    tool=$PWD/.bootstrap/micromamba/bin/micromamba
    export MAMBA_ROOT_PREFIX="$PWD/.bootstrap/root"
    # This build trusts only its own certificates, unless told of those that Python uses.
    [ -z "${SSL_CERT_FILE:-}" ] || export MAMBA_SSL_VERIFY="${MAMBA_SSL_VERIFY:-$SSL_CERT_FILE}"
fi

if ! cmp -s environment.yml "$prefix/environment.yml"; then
    rm -rf "$prefix"
    "$tool" env create --yes --prefix "$prefix" --file environment.yml
    cp environment.yml "$prefix/environment.yml"
fi

# irace's program finds its library from its own real path, so it must be linked and not copied.
ln -sf ../lib/R/library/irace/bin/irace "$prefix/bin/irace"
PATH=$prefix/bin:$PATH
# rpy2 is built here, and R's headers need the compiler that came with R.
CC=$(R CMD config CC) python -m pip install --quiet --root-user-action=ignore \
    --constraint constraints.txt rpy2 "$@"
