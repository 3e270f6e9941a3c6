"""Our partitions and order, held against Hadoop's own classes, which come with PySpark."""

import importlib.util
import shutil
import subprocess
from pathlib import Path
from random import Random

import pytest
from support import require

from mrlib.backends.streaming import lines
from mrlib.backends.streaming.command import main

LIBRARY = "org.apache.hadoop.mapred.lib"
WORDS = ["a", "b", "ab", "B", "é", "日本", "😀", "a b", "a\x01", "a\x00", "abcdefg", "abcdefgh"]
WORDS += ["abcdefghijklmn", "abcdefghijklmno", "abcdefghijklmnz", "7", "10"]
NUMBERS = ["0", "7", "007", "10", "-3", "-12", "2.5", "2.50", "2.25", "-0.5", ".5", "9" * 25, "3kg"]


def job(fields, partition=None, order=None, separator="\t"):
    properties = {"mapreduce.job.reduces": 7, "stream.num.map.output.key.fields": fields}
    if separator != "\t":
        properties["stream.map.output.field.separator"] = separator
        properties["map.output.key.field.separator"] = separator
    if partition is not None:
        properties["mapred.partitioner.class"] = f"{LIBRARY}.KeyFieldBasedPartitioner"
        properties["mapreduce.partition.keypartitioner.options"] = partition
    if order is not None:
        properties["mapred.output.key.comparator.class"] = f"{LIBRARY}.KeyFieldBasedComparator"
        properties["mapreduce.partition.keycomparator.options"] = order
    return properties


JOBS = [
    job(1),
    job(3),
    job(1, "", ""),
    job(1, "-k1,1", "-r"),
    job(2, "-k1,1", "-k1,1 -k2,2n"),
    job(2, "-k1,1", "-k1,1 -k2,2nr"),
    job(2, "-k 2", "-k2nr -k1r"),
    job(3, "-k1,2", "-k3,3 -k2,2n", ","),
    job(3, "-k3,3 -k1,1", "-r -k1,1 -k2n,2", "|"),
    job(3, "-k1.2,1.3", "-k1.2,1.4 -k3.1,3.2r"),
    job(2, "-k5,5", "-k1,9"),
    job(3, "") | {"num.key.fields.for.partition": 2},
]


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    pyspark = importlib.util.find_spec("pyspark")
    require(pyspark and shutil.which("javac"), "needs PySpark's jars and a Java compiler")
    random, folders = Random(14), [tmp_path_factory.mktemp("job") for _ in JOBS]
    for folder, properties in zip(folders, JOBS, strict=True):
        mark = properties.get("stream.map.output.field.separator", "\t")
        columns = [WORDS, NUMBERS, WORDS][: properties["stream.num.map.output.key.fields"]]
        keys = [mark.join(map(random.choice, columns)) for _ in range(400)]
        files = {
            "keys": keys,
            "lines": [f"{key}{mark}{row}" for row, key in enumerate(keys)],
            "properties": [f"{name}={value}" for name, value in properties.items()],
        }
        for name, rows in files.items():
            (folder / name).write_bytes("\n".join(rows).encode())
    jars, program = Path(pyspark.origin).parent / "jars", Path(__file__).parent / "HadoopOrder.java"
    subprocess.run(["java", "-cp", str(jars / "*"), program, *folders], check=True)
    return folders


@pytest.mark.parametrize("batch", [lines._BATCH, 50])
@pytest.mark.parametrize("number", range(len(JOBS)))
def test_each_line_is_where_hadoop_puts_it(folders, number, batch, monkeypatch, tmp_path):
    monkeypatch.setattr(lines, "_BATCH", batch)
    folder, flags = folders[number], [f"-D{name}={value}" for name, value in JOBS[number].items()]
    main(
        [
            *flags,
            "-input",
            str(folder / "lines"),
            "-output",
            str(tmp_path / "out"),
            "-mapper",
            "cat",
        ]
    )
    ours = [
        (partition, int(line.rpartition(b"\t")[2]))
        for partition, part in enumerate(sorted(tmp_path.glob("out/part-*")))
        for line in part.read_bytes().splitlines()
    ]
    answer = [
        tuple(map(int, line.split())) for line in (folder / "answer").read_text().splitlines()
    ]
    assert len(ours) == 400
    assert ours == sorted(answer, key=lambda placed: placed[0])
