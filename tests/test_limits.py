"""Input past a stated limit is refused before the work that the limit guards against."""

import gzip
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import skmedtx as mt

SPARE_BYTES = 500_000_000


def write_files(folder):
    """Files that are each past a limit. Most are sparse, so they take no disk."""
    sizes = {
        "table.csv": 4_000_000_001,
        "dictionary.csv": 20_000_001,
        "note.txt": 100_000_001,
        "large.skmedtx": 100_000_001,
        "long.ndjson": 100_000_001,
        "long.json": 1_000_000_001,
        "person.csv": 20_000_000,
    }
    starts = {"person.csv": b"person_id,year_of_birth\n1,"}
    for name, size in sizes.items():
        with open(f"{folder}/{name}", "wb") as file:
            file.write(starts.get(name, b""))
            file.truncate(size)
    Path(folder, "packed.csv.gz").write_bytes(gzip.compress(b"a" * 10**7) * 100)
    Path(folder, "deep.skmedtx").write_text("[" * 10**6)
    Path(folder, "deep.json").write_text('{"a":' * 10**5)
    Path(folder, "dense.json.gz").write_bytes(gzip.compress(b'{"entry": [' + b"{}," * 20_000_000, 1))


def refusals(folder):
    """Each limit as its message states it, and a call that passes it."""
    rng = np.random.default_rng(0)
    tall, wide, two = rng.normal(size=(40_000, 2)), rng.normal(size=(4, 20_001)), [0, 1] * 2
    y, text = np.arange(len(tall)) % 2, ["a " * 1_000_001]
    write_files(folder)
    asked = {"index_time": pd.Series(["2030-01-01"], [1])}
    codes = pd.DataFrame({"code": pd.Categorical(range(len(tall)))})
    return [
        ("LabelMatcher takes up to 20,000", lambda: mt.LabelMatcher().fit(wide)),
        ("VIFFilter takes at most 5,000", lambda: mt.VIFFilter().fit(wide)),
        ("TWNFIClassifier takes at most 5,000", lambda: mt.TWNFIClassifier().fit(wide, two)),
        ("at most 1,000 categories", lambda: mt.CFSSelector().fit(codes, y)),
        ("2 to 1,000 classes", lambda: mt.CFSSelector().fit(tall, np.arange(len(tall)) // 4)),
        ("n_anchors.*4096", lambda: mt.GraphFeatures(40_000).fit(tall)),
        ("n_hidden.*4096", lambda: mt.ELMClassifier(n_hidden=40_000).fit(tall, y)),
        ("n_ramps.*4096", lambda: mt.TRSVMClassifier(n_ramps=40_000).fit(tall, y)),
        ("at most 2,000 rows", lambda: mt.TRSVMClassifier(n_ramps="all").fit(tall, y)),
        ("2,000 clusters", lambda: mt.EvolvingClustering(threshold=1e-6).fit(tall)),
        ("1,000,000,000 pairs", lambda: mt.gower_distances(tall)),
        ("degree.*4", lambda: mt.DerivedTraitImputer(degree=50).fit(tall)),
        ("2,000,000", lambda: mt.NoteParser(["age"]).fit_transform(text)),
        ("2,000,000", lambda: mt.Deidentifier().fit_transform(text)),
        ("2,000,000", lambda: mt.TextNormalizer().fit_transform(text)),
        ("4,000,000,000", lambda: mt.read_table(f"{folder}/table.csv")),
        ("100,000,000", lambda: mt.read_notes(f"{folder}/note.txt")),
        ("250 times its size", lambda: mt.read_table(f"{folder}/packed.csv.gz")),
        ("20,000,000", lambda: mt.read_codebook(f"{folder}/dictionary.csv")),
        ("unpacks to more than", lambda: mt.read_codebook(f"{folder}/packed.csv.gz")),
        ("100,000,000", lambda: mt.load_model(f"{folder}/large.skmedtx")),
        ("not a whole file", lambda: mt.load_model(f"{folder}/deep.skmedtx")),
        ("line past the limit of 100,000,000", lambda: mt.read_fhir(f"{folder}/long.ndjson", **asked)),
        ("the limit is 1,000,000,000", lambda: mt.read_fhir(f"{folder}/long.json", **asked)),
        ("JSON objects in", lambda: mt.read_fhir(f"{folder}/dense.json.gz", **asked)),
        ("nested too deeply", lambda: mt.read_fhir(f"{folder}/deep.json", **asked)),
        ("under 4,194,304 bytes", lambda: mt.read_omop(folder, **asked)),
    ]


def refuse_all(folder):
    import resource

    from threadpoolctl import threadpool_limits

    threadpool_limits(1)  # each thread reserves address space
    pa.set_cpu_count(1)
    for name in mt.__all__:
        getattr(mt, name)
    cases = refusals(folder)
    with open("/proc/self/statm") as file:
        cap = int(file.read().split()[0]) * resource.getpagesize() + SPARE_BYTES
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    for message, call in cases:
        with pytest.raises(ValueError, match=message):
            call()
    print("refused", len(cases))


@pytest.mark.skipif(sys.platform != "linux", reason="the cap on memory needs Linux")
def test_each_limit_refuses_under_a_cap_on_memory(tmp_path):
    assert subprocess.check_output([sys.executable, __file__, tmp_path], text=True).startswith("refused")


if __name__ == "__main__":
    refuse_all(sys.argv[1])
