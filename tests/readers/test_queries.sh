#!/usr/bin/env bash
# The queries in tools/fleet give the same answers in DuckDB as in `perfsift sql`.
# shellcheck source=tests/readers/lib.sh
. "$(dirname "$0")/lib.sh"

test_duckdb_agrees_on_a_small_fleet() {
	local recording
	needs_readers
	make_recordings 8
	for recording in recordings/*.data; do
		expect 0 perfsift export -i "$recording" "${SYMBOLS[@]}" --format parquet -o fleet --tables '*'
	done
	our_answers >wanted
	duckdb_answers fleet | diff wanted -
}

run_tests
