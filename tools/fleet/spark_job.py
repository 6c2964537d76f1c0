"""Converts recordings to Parquet on Spark's executors, registers the tables, and runs queries on them.

The driver and every executor must see the output directory at the same path. The executors need perfsift
and the recordings too. It prints lines of JSON: one for each recording that failed, then the queries' rows.
"""
import argparse
import json
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import TypedDict

from pyspark.sql import SparkSession

TABLES = "metadata,tasks,sched_delays,why_stalls,why_causes,flat_samples"
# Those that come of the recording itself: it cannot be converted, or it fails --strict.
FINAL_STATUSES = (1, 3)


class Failure(TypedDict):
    recording: str
    status: int
    error: str


def export(command: list[str], recording: str) -> list[Failure]:
    """Returns what went wrong. Any other failure raises, for Spark to retry: that replaces the same files."""
    done = subprocess.run([*command, "-i", recording], stdin=subprocess.DEVNULL, stderr=subprocess.PIPE,
                          encoding="utf-8", errors="replace", check=False)
    sys.stderr.write(done.stderr)
    if done.returncode == 0:
        return []
    failure = Failure(recording=recording, status=done.returncode, error=done.stderr.strip())
    if done.returncode not in FINAL_STATUSES:
        raise RuntimeError(failure)
    return [failure]


def convert(spark: SparkSession, command: list[str], recordings: list[str]) -> list[Failure]:
    """Runs the command on each recording, as a task of its own. Returns what went wrong."""
    tasks = spark.sparkContext.parallelize(recordings, max(len(recordings), 1))
    return list(tasks.flatMap(lambda recording: export(command, recording)).collect())


def register(spark: SparkSession, directory: Path) -> None:
    """Makes a view of each table. The fields of a tracepoint may differ from one kernel to the next."""
    for table in directory.resolve().glob("[a-z]*/"):
        pattern = re.sub(r"[][*?{}\\]", r"\\\g<0>", f"file://{table}")
        frame = spark.read.parquet(pattern, pathGlobFilter="*.parquet",
                                   mergeSchema=table.name.startswith("tp_"))
        frame.createOrReplaceTempView(f"`{table.name}`")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path, help="for the Parquet files")
    parser.add_argument("--recordings", type=Path, metavar="LIST", help="a file with a path on each line")
    parser.add_argument("--query", type=Path, action="append", default=[], metavar="FILE",
                        help="run the SQL in this file; may be repeated")
    parser.add_argument("--perfsift", default="perfsift", metavar="PATH", help="the program on the executors")
    parser.add_argument("--tables", default=TABLES, metavar="LIST", help="default: %(default)s")
    parser.add_argument("--options", type=shlex.split, default=[], metavar="TEXT",
                        help="more for perfsift export, as in --options='--symbol-path /srv/symbols'")
    return parser.parse_args()


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeError) as error:
        sys.exit(f"cannot read {path}: {error}")


def main() -> int:
    args = parse_arguments()
    lines = read_text(args.recordings).splitlines() if args.recordings else []
    # An executor has a working directory of its own.
    recordings = sorted({str(Path(line.strip()).absolute()) for line in lines if line.strip()})
    program = str(Path(args.perfsift).absolute()) if "/" in args.perfsift else args.perfsift
    command = [program, "export", "--format", "parquet", "-o", str(args.directory.absolute()),
               "--tables", args.tables, "--jobs", "1", *args.options]
    queries = [read_text(path) for path in args.query]
    if not recordings and not args.directory.is_dir():
        sys.exit(f"there are no recordings to convert, and {args.directory} is not a directory")

    with SparkSession.builder.appName("perfsift").getOrCreate() as spark:
        failures = convert(spark, command, recordings)
        for failure in failures:
            print(json.dumps(failure))
        register(spark, args.directory)
        for query in queries:
            for row in spark.sql(query).toLocalIterator():
                print(json.dumps(row.asDict(recursive=True), default=str))
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
