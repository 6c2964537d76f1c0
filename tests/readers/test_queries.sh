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

# With so few rows, DuckDB 1.5 chooses a plan that loses some in about every other run, unless it is told not to.
test_duckdb_answers_the_same_each_time() {
	local i hosts=(-i 'fixtures/sched-{4cpu,zstd,cgroups}.data' -i fixtures/stalls/request.data)
	needs_readers
	expect 0 perfsift export "${hosts[@]}" --format parquet -o fleet --tables '*'
	expect 0 perfsift sql "${hosts[@]}" --format json -f "$FLEET/worst_hosts.sql"
	normalize <out >wanted
	holds wanted '"recordings":4'
	for ((i = 0; i < 8; i++)); do
		(cd fleet && duckdb -jsonlines -f "$FLEET/duckdb_views.sql" -f "$FLEET/worst_hosts.sql") | normalize | diff wanted -
	done
}

run_tests
