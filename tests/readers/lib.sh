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

FLEET=$TESTS/../tools/fleet
QUERIES=("$FLEET"/{worst_hosts,worst_containers,hottest_functions}.sql)
SYMBOLS=(--symbol-path "$TESTS/fixtures/load")

# make_recordings COUNT: real recordings, and that many simulated ones, of which each host has two.
make_recordings() {
	local i
	mkdir recordings
	cp fixtures/{stalls/*.data*,dwarf.data,switch-events.data,sched-cgroups.data,sched-lost.data,sched-s390x.data} recordings
	for ((i = 0; i < $1; i++)); do
		gen-sched --samples $((2000 + 10 * i)) --cpus $((1 + i % 7)) one.data >/dev/null
		LC_ALL=C sed "s/testbox/$(printf web%04d $((i / 2)))/" one.data >recordings/$i.data
	done
}

# Prints rows of JSON in one form, whichever program wrote them. DuckDB has a sum as a string.
normalize() {
	jq -c 'map_values(if tostring | test("^[0-9.]+$") then tonumber + 0 else . end)'
}

# The answers of `perfsift sql` to all the queries.
our_answers() {
	local query
	for query in "${QUERIES[@]}"; do
		expect 0 perfsift sql -i 'recordings/*.data' "${SYMBOLS[@]}" --format json -f "$query"
		(($(wc -l <out) >= 3)) || fail "$query finds too little: $(<out)" >&2
		normalize <out
	done
}

# duckdb_answers FOLDER
duckdb_answers() {
	local query
	for query in "${QUERIES[@]}"; do
		(cd "$1" && duckdb -jsonlines -f "$FLEET/duckdb_views.sql" -f "$query") | normalize
	done
}
