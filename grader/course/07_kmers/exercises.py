"""Counting k-mers: what is checked, and on which cases."""

from itertools import product
from random import Random

from grader import Budget, Criterion, Exercise, Question
from grader.exercise import Inputs

KMERS = "mr.pairs_from(partial(kmer_mapper, k=k), name, sequence)"
CHUNKS = "overlapping_chunks(sequence, size, k)"
REVERSE_COMPLEMENT = "reverse_complement(sequence)"
SPECTRUM = "mr.map_reduce(spectrum_mapper, spectrum_reducer, counts)"
TRIPLETS = ["".join(triplet) for triplet in product("ACGT", repeat=3)]


def bases(random: Random, length: int) -> str:
    return "".join(random.choices("ACGT", k=length))


def without_repeats(random: Random, length: int, k: int) -> str:
    """A sequence in which no k-mer occurs twice."""
    while True:
        sequence = bases(random, length)
        kmers = [sequence[start : start + k] for start in range(length - k + 1)]
        if len(set(kmers)) == len(kmers):
            return sequence


def record(sequence: str, k: int = 3, name: str | int = "gene") -> Inputs:
    return {"name": name, "sequence": sequence, "k": k}


def any_k(random: Random) -> Inputs:
    """Three k-mers, of which two are judged: losing only the last costs another criterion."""
    k = random.choice([1, 1, 2, 4, 5, 6, 9])
    return record(without_repeats(random, k + 2, k), k)


kmer_mapper = Exercise(
    "kmer_mapper",
    ["kmer_mapper"],
    [
        Criterion(
            "starts at the first base, and slides one base at a time",
            2,
            f"{KMERS}[:3]",
            [record("TGCATTACGGA"), record("CCGATAGCTTG", name=0)],
            lambda random: record(without_repeats(random, 10, 3), name=random.randint(0, 1)),
        ),
        Criterion(
            "goes on to the last whole k-mer, and no further",
            2,
            KMERS,
            [
                record("GATTC"),
                record("ACTCATGAG"),
                record("TAG", name="just long enough"),
                record("CA", name="too short for a 3-mer"),
            ],
            lambda random: record(without_repeats(random, random.randint(1, 12), 3)),
            hidden_count=12,
        ),
        Criterion(
            "emits a k-mer each time that it occurs",
            1,
            f"{KMERS}[:4]",
            [record("AAAAACGTCA"), record("CTCTCTGGAT")],
            lambda random: record(bases(random, 2) * 3 + bases(random, 4)),
        ),
        Criterion(
            "works for any k",
            1,
            f"{KMERS}[:2]",
            [record("ACTGGTCAAT", 2), record("GATTACAGGC", 5), record("TCA", 1)],
            any_k,
        ),
    ],
)


def cutting(sequence: str, size: int, k: int) -> Inputs:
    return {"sequence": sequence, "size": size, "k": k}


def some_cutting(random: Random, k: int, left_over: bool = False) -> Inputs:
    """The last chunk always holds a k-mer: one that doesn't may as well be kept as dropped."""
    size = random.randint(k + 1, k + 4)
    length = size * random.randint(2, 4) + left_over * random.randint(k, size - 1)
    return cutting(bases(random, length), size, k)


def any_overlap(random: Random) -> Inputs:
    """It may be longer than a chunk. The first three chunks each hold a k-mer even so."""
    k, size = random.choice([1, 2, 4, 5, 6]), random.randint(2, 7)
    return cutting(bases(random, 3 * size + k), size, k)


chunks = Exercise(
    "chunks",
    ["overlapping_chunks"],
    [
        Criterion(
            "starts a chunk every `size` bases, from 0",
            1,
            f"[record[0] for record in {CHUNKS}]",
            [cutting("ACTCATGAGTTC", 4, 3), cutting("GGATCCATTAGCATG", 5, 3)],
            lambda random: some_cutting(random, 3),
        ),
        Criterion(
            "overlaps just enough to finish a chunk's last 3-mer",
            2,
            CHUNKS,
            [cutting("ACTCATGA", 4, 3), cutting("ACTCATGAG", 5, 3), cutting("TTGACCGTA", 3, 3)],
            lambda random: some_cutting(random, 3),
        ),
        Criterion(
            "overlaps just enough for any k",
            1,
            f"list({CHUNKS})[:3]",
            [
                cutting("GATTACAGC", 3, 2),
                cutting("CCGATAGCTTGA", 6, 5),
                cutting("TGCATTACG", 3, 1),
                cutting("AGGCTTACGA", 2, 5),
            ],
            any_overlap,
        ),
        Criterion(
            "keeps a last chunk that is shorter than the others",
            1,
            f"list({CHUNKS})[-1:]",
            [cutting("GATTACAGGCT", 4, 3), cutting("TGCATTACGGATC", 5, 3)],
            lambda random: some_cutting(random, 3, left_over=True),
        ),
    ],
)


def mirrored(random: Random) -> Inputs:
    """The same backwards, so that only the complement shows."""
    half = bases(random, random.randint(0, 5))
    return {"sequence": half + bases(random, random.randint(0, 1)) + half[::-1]}


reverse_complement = Exercise(
    "reverse_complement",
    ["reverse_complement"],
    [
        Criterion(
            "swaps A with T, and C with G, in a sequence of any length",
            1,
            REVERSE_COMPLEMENT,
            [{"sequence": "ACGTGCA"}, {"sequence": "GGTAATGG"}, {"sequence": ""}],
            mirrored,
        ),
        Criterion(
            "reads the facing strand in the opposite direction",
            2,
            REVERSE_COMPLEMENT,
            [{"sequence": "AACG"}, {"sequence": "GATTC"}, {"sequence": "ACTCATGAG"}],
            lambda random: {"sequence": bases(random, random.randint(1, 14))},
        ),
    ],
)


def some_counts(random: Random) -> Inputs:
    different = random.sample(range(1, 25), 3)
    counts = different + random.choices(different, k=random.randint(2, 6))
    return {"counts": list(zip(sorted(random.sample(TRIPLETS, len(counts))), counts, strict=True))}


spectrum = Exercise(
    "spectrum",
    ["spectrum_mapper", "spectrum_reducer"],
    [
        Criterion(
            "gives one output for each count that occurs, from the smallest up",
            2,
            f"[output[0] for output in {SPECTRUM}]",
            [
                {"counts": [("AAA", 12), ("ACG", 9), ("CTT", 12), ("GGA", 100)]},
                {"counts": [("AC", 4), ("CA", 1), ("GG", 4), ("TA", 2), ("TT", 1)]},
            ],
            some_counts,
        ),
        Criterion(
            "says how many k-mers have each count",
            1,
            SPECTRUM,
            [
                {"counts": [("GA", 5), ("TC", 5), ("TG", 1)]},
                {"counts": [("ATG", 3), ("CAT", 1), ("GAT", 2), ("TGA", 2)]},
            ],
            some_counts,
            any_order=True,
        ),
        Criterion(
            "is right with the work spread over several keys",
            1,
            SPECTRUM,
            [{"counts": [("AC", 3), ("CA", 1), ("GG", 3), ("TA", 2)]}],
            some_counts,
            any_order=True,
            hidden_count=4,
            budget=Budget(least_keys=2),
        ),
    ],
)

EXERCISES = [kmer_mapper, chunks, reverse_complement, spectrum]

QUESTIONS = [
    Question(
        "chunk_size",
        {
            "Says that tiny chunks repeat much of the input in their overlaps": 1,
            "Says that huge chunks leave most of the machines with no record": 1,
            "Proposes a size that gives every machine work, with little overlap": 1,
        },
    ),
]
