#!/usr/bin/env bash
# pyarrow and DuckDB read every Parquet table with the values that SQL gives.
# shellcheck source=tests/readers/lib.sh
. "$(dirname "$0")/lib.sh"

# DuckDB writes what it reads to files of its own, for the same comparison.
read_by_both() {
	local table
	needs_readers
	export_both one "$@"
	same_tables one.db one --statistics
	for table in one/*; do
		mkdir -p "copy/$table"
		echo "COPY (FROM '$table/one.parquet') TO 'copy/$table/one.parquet';"
	done | expect 0 duckdb -bail
	same_tables one.db copy/one
}

test_a_scheduler_trace_with_stacks() {
	read_by_both -i fixtures/stalls/request.data
}

test_a_profile_with_inlined_functions() {
	read_by_both -i fixtures/dwarf.data --symbol-path fixtures/load
}

test_spans_and_losses() {
	read_by_both -i fixtures/spans/io.data
	rm -r one copy
	read_by_both -i fixtures/sched-lost.data
}

test_fields_of_every_kind() {
	gen-fields 12000 1 fields.data
	read_by_both -i fields.data
}

# A page ends at 256 rows, a block of differences at 129, and a miniblock at 33.
test_tables_that_end_around_a_boundary() {
	local rows
	needs_readers
	for rows in 1 2 33 34 129 130 256 257 258; do
		gen-fields $rows 1 fields.data
		expect 0 perfsift export -i fields.data --tables 'tp_*' --format parquet -o all --recording-id $rows
		perfsift sql -i fields.data --format csv "SELECT $rows AS id, sample_id, noise, walk FROM tp_odd_fields0" | tail -n +2
	done >wanted
	duckdb -csv -noheader -c "SELECT recording_id::INT, sample_id, noise, walk FROM 'all/*/*.parquet' ORDER BY ALL" | diff wanted -
}

test_row_groups_of_a_long_trace() {
	local table=tp_sched_stat_runtime
	local query="SELECT count(*), sum(time_ns), sum(runtime), count(DISTINCT comm), max(comm) FROM $table"
	needs_readers
	gen-sched --samples 1000000 --cpus 4 long.data >/dev/null
	expect 0 perfsift export -i long.data --format parquet --tables $table -o long
	same "$(duckdb -list -noheader -c "SELECT num_row_groups FROM parquet_file_metadata('long/*/*')")" 2
	for query in "$query" "$query WHERE sample_id BETWEEN 900000 AND 910000" "$query WHERE comm > 'h'"; do
		same "$(duckdb -csv -noheader -c "CREATE VIEW $table AS FROM 'long/*/*.parquet'; $query")" \
			"$(perfsift sql -i long.data --format csv "$query" | tail -n 1)"
	done
}

run_tests
