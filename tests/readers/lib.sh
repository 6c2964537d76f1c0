# shellcheck shell=bash
# What the tests of other readers share.
# shellcheck source=tests/record/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../record/lib.sh"

INSTALLED=${XDG_CACHE_HOME:-$HOME/.cache}/perfsift
PATH=$INSTALLED/readers/bin:$PATH

needs_readers() {
	if ! command -v duckdb >/dev/null || ! python3 -c 'import pyarrow.parquet' 2>/dev/null; then
		skip "it needs DuckDB and pyarrow; with micromamba, make dev-deps installs them"
	fi
}

# export_both NAME OPTION...: writes all tables to the database NAME.db and to the folder NAME.
export_both() {
	expect 0 perfsift export --tables '*' -o "$1.db" "${@:2}"
	expect 0 perfsift export --tables '*' -o "$1" --format parquet --recording-id "$1" "${@:2}"
}

# same_tables DATABASE FOLDER [OPTION]...
same_tables() {
	expect 0 python3 "$TESTS/readers/same_tables.py" "$@"
}
