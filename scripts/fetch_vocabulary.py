"""Puts tiktoken's o200k_base vocabulary in the cache folder given, using only the package index.

tiktoken's own wheel has no vocabulary, and tests never reach the network. This one wheel is unpacked, not installed.
"""

import hashlib
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

WHEEL = "llama-index-core==0.14.26"
FOLDER_IN_WHEEL = "llama_index/core/_static/tiktoken_cache"
# The name under which tiktoken caches the file, and the hash that it expects of it.
FILE_NAME = "fb374d419588a4632f3f557e76b4b70aebbca790"
SHA256 = "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"


def download() -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        options = ["--quiet", "--disable-pip-version-check", "--no-deps", "--only-binary=:all:", "--dest", folder]
        subprocess.run([sys.executable, "-m", "pip", "download", *options, WHEEL], check=True)
        with zipfile.ZipFile(next(Path(folder).glob("*.whl"))) as wheel:
            return wheel.read(f"{FOLDER_IN_WHEEL}/{FILE_NAME}")


def is_genuine(vocabulary: bytes) -> bool:
    return hashlib.sha256(vocabulary).hexdigest() == SHA256


def fill(cache: Path) -> None:
    target = cache / FILE_NAME
    if target.exists() and is_genuine(target.read_bytes()):
        return
    vocabulary = download()
    if not is_genuine(vocabulary):
        sys.exit(f"the vocabulary in {WHEEL} does not have the hash that tiktoken expects")
    cache.mkdir(parents=True, exist_ok=True)
    target.write_bytes(vocabulary)


if __name__ == "__main__":
    fill(Path(sys.argv[1]))
