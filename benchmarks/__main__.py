"""Prints the tables of docs/benchmarks.md."""

import argparse
import platform
from importlib.metadata import version

import latens
from benchmarks import (
    auto,
    edit,
    edit_search,
    family,
    hmm,
    lda,
    odd_inputs,
    plsa,
    ranking,
    scaling,
    sharding,
    tagging,
    text,
    transport,
    variational,
)
from benchmarks.corpora import NAMES
from benchmarks.measuring import Grid
from latens._checks import thread_count

SECTIONS = {
    "text": text.vectorizing,
    "command": text.command,
    "lda": lda.against_samplers,
    "plsa": plsa.iterations,
    "methods": lda.methods,
    "variational": variational.fits,
    "transform": variational.inference,
    "lsa": family.lsa,
    "coherence": family.coherences,
    "mixture": family.short_texts,
    "threads": scaling.threads,
    "size": scaling.size,
    "start-up": scaling.start_up,
    "streaming": sharding.streaming,
    "shard-quality": sharding.quality,
    "cluster": sharding.cluster,
    "cluster-costs": sharding.costs,
    "hmm": hmm.grid_of_jobs,
    "hmm-calls": hmm.small_calls,
    "hmm-fits": hmm.fits,
    "hmm-sparse": hmm.sparse_chains,
    "hmm-memory": hmm.memory,
    "segmenting": tagging.segmenting,
    "tagging": tagging.tagging,
    "long-lines": tagging.long_lines,
    "edit-calls": edit.single_calls,
    "edit-batches": edit.batches,
    "edit-genomes": edit.genomes,
    "edit-search": edit_search.searches,
    "emd": transport.exact,
    "emd-images": transport.images,
    "emd-line": transport.line,
    "emd-memory": transport.memory,
    "sinkhorn": transport.entropic,
    "ranking": ranking.races,
    "odd-inputs": odd_inputs.sweep,
    "sizes": auto.sizes,
    "report": auto.report,
    "ensembles": auto.ensembles,
    "classifiers": auto.classifiers,
    "flaml": auto.flaml,
}
PEERS = """scikit-learn tomotopy topica enstop hmmlearn dynamax jieba rjieba nltk python-crfsuite
rapidfuzz polyleven symspellpy edlib pywfa pot scors rapidstats flaml"""

parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
parser.add_argument("--only", nargs="+", choices=SECTIONS, default=SECTIONS)
parser.add_argument("--corpora", nargs="+", choices=NAMES, default=NAMES)
parser.add_argument("--topics", nargs="+", type=int, default=[20, 100])
parser.add_argument("--states", nargs="+", type=int, default=[2, 4, 16, 64, 256])
parser.add_argument("--threads", nargs="+", type=int, default=[1, 2])
parser.add_argument("--repeats", type=int, default=3)
options = parser.parse_args()

widest = latens.simd_level()
levels = [widest, "avx2"] if widest == "avx512" else [widest]
print(f"{platform.machine()}, {thread_count(-1)} cores, SIMD {' and '.join(levels)}")
print(", ".join(f"{name} {version(name)}" for name in ("latens", *PEERS.split())))
grid = Grid(
    options.corpora, options.topics, options.threads, levels, options.repeats, options.states
)
for section in options.only:
    SECTIONS[section](grid)
