"""Fails unless a folder of Parquet files, as pyarrow reads it, has the tables of an SQLite export."""
import argparse
import json
import sqlite3
import sys
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

SQL_TYPES = {"int64": ("INTEGER", "HEXINT"), "bool": ("INTEGER",), "double": ("REAL",),
             "string": ("TEXT", ""), "binary": ("BLOB",), "list": ("TEXT",)}


def require(condition: object, complaint: str) -> None:
    if not condition:
        sys.exit(complaint)


def signed(number: int) -> int:
    return number - (1 << 64) if number >= 1 << 63 else number


def from_json(item: Any) -> Any:
    """SQL has a list as JSON, in which numbers are unsigned and a frame's addresses are strings."""
    if isinstance(item, dict):
        return {name: signed(int(value, 16)) if name in ("ip", "symoff") and value else value
                for name, value in item.items()}
    return signed(item) if isinstance(item, int) else item


def sql_cells(db: sqlite3.Connection, table: str, field: Any) -> list[Any]:
    column = quoted(field.name)
    if field.type == pa.string():
        column = f"CAST({column} AS TEXT)"
    cells = [row[0] for row in db.execute(f"SELECT {column} FROM {quoted(table)} ORDER BY rowid")]
    if pa.types.is_list(field.type):
        return [cell and [from_json(item) for item in json.loads(cell)] for cell in cells]
    return cells


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def compare(db: sqlite3.Connection, name: str, table: Any, recording_id: str) -> None:
    columns = db.execute("SELECT name, type, pk FROM pragma_table_info(?)", [name]).fetchall()
    require(table.column_names == ["recording_id"] + [column[0] for column in columns],
            f"{name} has the columns {table.column_names}")
    require(set(table["recording_id"].unique().to_pylist()) <= {recording_id}, f"{name} has a wrong id")
    # SQLite keeps such a table in the order of its key.
    if columns[0][2]:
        table = table.sort_by(columns[0][0])
    for column, sql_type, _ in columns:
        field = table.schema.field(column)
        require(sql_type in SQL_TYPES[str(field.type).split("<")[0]], f"{name}.{column} is {field.type}")
        ours, theirs = table[column].to_pylist(), sql_cells(db, name, field)
        require(len(ours) == len(theirs), f"{name} has {len(ours)} rows, not {len(theirs)}")
        if ours != theirs:
            row = next(row for row in range(len(ours)) if ours[row] != theirs[row])
            sys.exit(f"{name}.{column} is {ours[row]!r} in row {row}, not {theirs[row]!r}")


def check_statistics(path: Path) -> None:
    file = pq.ParquetFile(path)
    for index in range(file.num_row_groups):
        rows, group = file.read_row_group(index), file.metadata.row_group(index)
        for chunk in map(group.column, range(group.num_columns)):
            where = f"{chunk.path_in_schema} in row group {index} of {path}"
            require(chunk.compression == "ZSTD", f"{where} is not compressed")
            if chunk.path_in_schema not in rows.column_names:
                continue
            values, given = rows[chunk.path_in_schema], chunk.statistics
            require(given.null_count == values.null_count, f"{where} miscounts its nulls")
            bounds = tuple(pc.min_max(values).as_py().values())
            if given.has_min_max or (values.type == pa.int64() and bounds[0] is not None):
                require((given.min, given.max) == bounds, f"{where} has wrong bounds")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("database", type=Path, help="whose name is also the id of the recording")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--statistics", action="store_true", help="check those of the row groups too")
    args = parser.parse_args()
    db = sqlite3.connect(args.database)
    names = {row[0] for row in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")}
    folders = {unquote(folder.name): folder for folder in args.folder.iterdir()}
    require(names == folders.keys(), f"only one side has {names ^ folders.keys()}")
    for name, folder in folders.items():
        [path] = folder.glob("*.parquet")
        compare(db, name, pq.ParquetFile(path).read(), args.database.stem)
        if args.statistics:
            check_statistics(path)


if __name__ == "__main__":
    main()
