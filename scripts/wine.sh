#!/usr/bin/env bash
# Runs Python for Windows under Wine, on this checkout's code: `scripts/wine.sh -m threadtree.server demo`.
# `scripts/wine.sh --install` first puts that Python, the packages and a Wine prefix in .cache/wine.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
home=$root/.cache/wine
version=3.14

export WINEPREFIX=$home/prefix WINEDEBUG=-all LANG=C.UTF-8
# Python's `platform` asks WMI, and Wine 8's aborts. The others would open a window: two installers and the debugger.
# Its C runtime lacks functions that numpy calls, so the one beside Python comes first.
export WINEDLLOVERRIDES='wbemprox,mscoree,mshtml,winedbg.exe=d;ucrtbase=n,b'

install() {
    for program in wine micromamba x86_64-w64-mingw32-ld; do
        command -v "$program" > /dev/null || { echo "$program is not installed: see docs/platforms.md" >&2; exit 1; }
    done
    [ -e "$home/python/python.exe" ] || micromamba create --yes --quiet --prefix "$home/python" \
        --platform win-64 --override-channels --channel conda-forge "python=$version"
    # pip would judge each requirement's markers by this system.
    "$root/.venv/bin/uv" pip install --quiet --python "$root/.venv/bin/python" --link-mode copy \
        --python-platform x86_64-pc-windows-msvc --python-version "$version" --constraint "$root/constraints.txt" \
        --target "$home/python/Lib/site-packages" \
        --editable "$root[acp,codegen,dev,faiss,langchain,postgres,pydantic-ai,semantic]"
    wine winecfg -v win10 < /dev/null > /dev/null 2>&1
    # Packages written in Rust take random bytes from a library that Wine 8 lacks. An older function does the same.
    echo 'EXPORTS ProcessPrng = advapi32.SystemFunction036' > "$home/bcryptprimitives.def"
    x86_64-w64-mingw32-ld --shared --entry 0 "$home/bcryptprimitives.def" \
        --output "$WINEPREFIX/drive_c/windows/system32/bcryptprimitives.dll"
}

if [ "${1:-}" = --install ]; then
    install
else
    # Under Wine, Python cannot start on a stream that is a file.
    wine "$home/python/python.exe" "$@" < /dev/null 2>&1 | cat
fi
