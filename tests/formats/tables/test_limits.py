import gzip
import os
import subprocess
import sys

import pytest

# The cap is set once the libraries are loaded, so that it bounds what reading adds.
CAPPED = r"""
import re, resource, sys
from pathlib import Path
from psvopt.errors import InputError
from psvopt.formats.tables import Selection, read_table

def main(warm_up, *paths):
    read_table(warm_up)
    used = int(re.search(r"VmData:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024
    resource.setrlimit(resource.RLIMIT_DATA, (used + 400 * 2**20,) * 2)
    for path in paths:
        try:
            print(read_table(path, Selection(categorical=["id"] * path.endswith("ids"))).X.shape)
        except InputError as error:
            print(error)

main(*sys.argv[1:])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="the memory cap needs Linux")
@pytest.mark.skipif("ASAN_OPTIONS" in os.environ, reason="the sanitizer runs out under the cap")
def test_every_limit_is_refused_under_a_memory_cap(save):
    files = {
        "past the limit of 100,000 features": "1 1:1\n0 4000000000:1\n",
        "the limit is 100,000": ("1," * 200_000 + "a\n") * 2,
        "the limit of 10,000 classes": "".join(f"1,{n}\n" for n in range(20_000)),
        "line 1 is longer than the limit": gzip.compress(b"1" * 2**20) * 200,
        "the decompressed size is past the limit": gzip.compress(b"1,a\n" * 2**18) * 2000,
        "the limit is 8 GiB": "1 1:1\n0 100000:1\n" * 10_000,
        "does not fit in the memory": "1 1:1\n0 100000:1\n" * 2000,
        "40,000 rows of 40,000 features": "id,y\n" + "".join(f"p{n},a\n" for n in range(40_000)),
    }
    paths = [
        save(text, f"{n}ids" if n == len(files) - 1 else str(n))
        for n, text in enumerate(files.values())
    ]
    command = [sys.executable, "-c", CAPPED, save("1,a\n2,b\n"), *paths]
    answers = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    for expected, answer in zip(files, answers.splitlines(), strict=True):
        assert expected in answer
