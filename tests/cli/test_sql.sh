#!/usr/bin/env bash
# `sql` and `export` as programs: scripts, mistakes, what a query may not do, folders, and the manual's schema.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

trace=fixtures/wake-chain.data

# answer ARGUMENT...: the rows of a query, without their heading.
answer() {
	perfsift sql --format csv "$@" | tail -n +2 | xargs
}

test_a_script_comes_from_an_argument_a_file_or_standard_input() {
	local script=$'-- a comment\nCREATE TEMP VIEW named AS SELECT comm FROM tasks;\nSELECT * FROM named ORDER BY 1; /* the end */'
	echo "$script" >script.sql
	same "$(answer -i $trace -- "$script")" "alpha beta gamma"
	same "$(answer -i $trace "$script")" "alpha beta gamma"
	same "$(answer -i $trace -f script.sql)" "alpha beta gamma"
	same "$(answer -i $trace <script.sql)" "alpha beta gamma"
	same "$(answer -i - -f script.sql <$trace)" "alpha beta gamma"
	refused 2 'needs a query' perfsift sql -i - <$trace
	refused 2 'one query' perfsift sql -i $trace SELECT 1
	refused 2 'is not SQL' perfsift sql -i $trace -f $trace
	refused 1 'absent.sql' perfsift sql -i $trace -f absent.sql
}

test_text_shows_each_result_but_csv_only_one() {
	same "$(perfsift sql -i $trace 'SELECT 1 AS a; SELECT 2 AS b')" $'a\n1\n\nb\n2'
	expect 2 perfsift sql -i $trace --format csv 'SELECT 1 AS a; SELECT 2 AS b'
	holds err 'query:1:16.*one table'
}

test_only_a_column_without_text_is_aligned_to_the_right() {
	same "$(perfsift sql -i $trace "SELECT 1 AS a, 1 AS b UNION ALL SELECT 'long', 100 UNION ALL SELECT 2, NULL")" \
		$'a       b\n1       1\nlong  100\n2       -'
}

test_streams_can_be_read_in_several_passes() {
	local count='SELECT count(*) FROM sched_delays JOIN tasks USING (task_id)'
	same "$(answer -i - "$count" < <(cat fixtures/sched-4cpu.data))" 1389
	same "$(answer -i $trace --attach b=<(cat fixtures/sched-zstd.data) \
		'SELECT count(*) FROM b.sched_delays JOIN b.tasks USING (task_id)')" 751
	same "$(answer -i fixtures/dwarf.data --symbol-path fixtures/load --kallsyms <(zstd -dc fixtures/kallsyms.zst) \
		"SELECT count(*) > 0 FROM samples_view WHERE symbol = 'default_idle' OR symbol LIKE '%spin_unlock%'")" 1
}

test_recordings_and_databases_can_be_attached() {
	perfsift export -i fixtures/sched-zstd.data -o 'odd ?#% name.db' 2>/dev/null
	same "$(answer -i fixtures/sched-4cpu.data --attach 'db=odd ?#% name.db' --attach dir=fixtures/sched-threads.data \
		'SELECT count(*) FROM sched_delays UNION ALL SELECT count(*) FROM db.sched_delays
		UNION ALL SELECT count(*) FROM dir.sched_delays')" "1389 751 936"
	same "$(answer -i 'odd ?#% name.db' --attach r=$trace 'SELECT max(command) FROM r.samples_view')" unknown
	refused 2 NAME=FILE perfsift sql -i $trace --attach $trace 'SELECT 1'
	refused 2 taken perfsift sql -i $trace --attach MAIN=$trace 'SELECT 1'
	refused 1 absent perfsift sql -i $trace --attach a=absent 'SELECT 1'
}

# mistake PATTERN QUERY: on a recording and on a database.
mistake() {
	refused 2 "$1" perfsift sql -i $trace "$2"
	refused 2 "$1" perfsift sql -i trace.db "$2"
}

test_a_mistake_is_pointed_at() {
	perfsift export -i $trace -o trace.db
	mistake 'query:2:12, at .dur_nz FROM.*did you mean dur_ns\?' $'SELECT cpu,\n  start_ns,dur_nz FROM sched_delays'
	mistake 'query:1:27, at .sched_delay.*did you mean sched_delays\?' "SELECT 'sched_delay' FROM sched_delay"
	mistake 'did you mean tp_sched_switch\?' 'SELECT * FROM sched_switch'
	mistake 'no such column: comm; tasks has one' 'SELECT comm FROM sched_delays'
	mistake 'did you mean task_id\?' 'SELECT * FROM offcpu JOIN tasks USING (taskid)'
	mistake 'did you mean percentile\?' 'SELECT precentile(1, 2)'
	mistake 'use percentile\(x, p\)' 'SELECT quantile_disc(dur_ns, 0.5) FROM sched_delays'
	mistake 'name a script with -f' worst.sql
	mistake '--schema lists' .tables
	mistake '--schema lists' 'SHOW TABLES'
	mistake 'single quotes' 'SELECT * FROM tasks WHERE comm = "alpha"'
	mistake 'syntax error' 'SELECT * FORM tasks'
	mistake 'query:1:14, at the end' 'SELECT * FROM'
	mistake 'no value' 'SELECT * FROM tasks WHERE tid = ?'
	printf 'CREATE TEMP VIEW mine AS SELECT 1;\n\nSELECT * FROM mien' >script.sql
	refused 2 '^perfsift: script.sql:3:15, .*did you mean mine\?' perfsift sql -i $trace -f script.sql
}

test_a_query_changes_nothing() {
	local statement
	perfsift export -i $trace -o trace.db
	cp trace.db before.db
	for statement in 'DELETE FROM tasks' 'UPDATE tasks SET tid = 1' 'INSERT INTO tasks (tid) VALUES (1)' 'DROP TABLE tasks' \
		'DROP VIEW samples_view' 'CREATE TABLE t (x)' 'ALTER TABLE tasks RENAME TO t' 'PRAGMA user_version = 7' \
		'PRAGMA journal_mode = WAL' 'PRAGMA writable_schema = 1' "ATTACH 'new.db' AS n" "VACUUM INTO 'new.db'" VACUUM \
		"UPDATE sqlite_master SET name = 'x'"; do
		mistake 'a query cannot' "$statement"
	done
	refused 2 'is an input' perfsift sql -i trace.db -o trace.db 'SELECT 1'
	refused 2 'is an input' perfsift sql -i $trace --attach a=trace.db -o trace.db 'SELECT 1'
	cmp trace.db before.db
	same "$(echo ./*.db*)" "./before.db ./trace.db"
	same "$(answer -i trace.db 'CREATE TEMP TABLE t AS SELECT * FROM tasks; CREATE INDEX temp.i ON t (tid);
		DELETE FROM t WHERE tid > 101; SELECT comm FROM t')" alpha
}

test_a_database_that_cannot_be_used_is_refused_by_name() {
	perfsift export -i $trace -o trace.db
	refused 2 'trace.db is a database' perfsift sql -i trace.db --cpu 0 'SELECT 1'
	refused 2 'trace.db is a database, and --symbol-path' perfsift sql -i trace.db --symbol-path fixtures 'SELECT 1'
	refused 2 'trace.db is a database, and --itrace' perfsift sql -i trace.db --itrace=b 'SELECT 1'
	expect 0 perfsift sql -i trace.db --attach a=$trace --symbol-path fixtures 'SELECT 1'
	head -c 20000 trace.db >cut.db
	refused 1 'cut.db' perfsift sql -i cut.db 'SELECT * FROM tasks'
	sqlite3 trace.db 'PRAGMA user_version = 99'
	refused 1 'trace.db has schema version 99' perfsift sql -i trace.db 'SELECT 1'
	refused 1 'trace.db has schema version 99' perfsift sql -i $trace --attach a=trace.db 'SELECT 1'
}

test_warnings_come_once_however_many_passes_there_are() {
	expect 3 perfsift sql -i fixtures/sched-lost.data --strict \
		'SELECT count(symbol) FROM samples_view; SELECT count(*) FROM sched_delays; SELECT max(symbol_id) FROM samples'
	same "$(grep -c 'lost 168' err) $(grep -c 'symbols are missing' err)" "1 1"
	expect 0 perfsift sql -i fixtures/dwarf.data 'SELECT * FROM sched_delays'
	holds err 'no sched_switch events'
	expect 0 perfsift sql -i fixtures/switch-events.data 'SELECT count(*) FROM sched_delays'
	holds err 'only delays after preemption'
	expect 0 perfsift sql -i fixtures/offcpu-direct.data 'SELECT count(*) FROM offcpu'
	holds err 'began asleep'
	expect 0 perfsift sql -i $trace 'SELECT count(*) FROM branch_stacks; SELECT * FROM calls; SELECT * FROM calls_view'
	same "$(grep -c 'has no branch stacks' err) $(grep -c 'gives no calls' err)" "1 1"
}

test_a_database_is_no_more_complete_than_its_recording() {
	local input tables
	perfsift export -i $trace -o whole.db
	expect 0 perfsift sql -i whole.db --strict 'SELECT 1'
	same "$(<err)" ""
	sqlite3 other.db 'CREATE TABLE metadata (x);
		CREATE VIEW trace_errors AS WITH t (kind) AS (SELECT NULL UNION ALL SELECT kind FROM t) SELECT * FROM t'
	expect 0 timeout 20 perfsift sql -i other.db --strict 'SELECT 1'
	for input in sched-lost killed; do
		for tables in metadata trace_errors; do
			perfsift export -i fixtures/$input.data --tables $tables -o part.db 2>/dev/null
			expect 0 perfsift sql -i part.db 'SELECT 1'
			holds err 'warning: part.db comes from a recording with records that were cut off, lost'
			expect 3 perfsift sql -i whole.db --attach old=part.db --strict 'SELECT 1'
		done
	done
}

test_tables_cuts_an_export_down() {
	expect 0 perfsift export -i fixtures/sched-4cpu.data --tables 'tasks,sched_[sd]*' --tables machines -o trace.db
	same "$(<err)" ""
	same "$(sqlite3 trace.db "SELECT name FROM sqlite_master WHERE type <> 'index'" | xargs)" \
		"tasks sched_slices sched_delays machines machines_view"
	refused 2 'did you mean offcpu\?' perfsift export -i $trace --tables ofcpu -o other.db
	test ! -e other.db
}

test_table_says_what_it_cannot_do() {
	refused 2 'samples_view is a view.*perfsift sql' perfsift table samples_view -i $trace
	expect 0 perfsift table sched_cpus -i $trace --comms 'hog 1'
	holds err 'sched_cpus counts all tasks'
}

test_a_directory_has_a_file_for_each_table() {
	local format table
	for format in csv json; do
		perfsift export -i fixtures/sched-lost.data --tables '*' --format $format --recording-id web7 -o folder/ 2>/dev/null
		for table in metadata trace_errors samples tp_sched_switch calls cbr; do
			perfsift sql -i fixtures/sched-lost.data --format $format "SELECT 'web7' AS recording_id, * FROM $table" \
				2>/dev/null | cmp - folder/$table.$format
		done
	done
	same "$(find folder -mindepth 1 | wc -l)" $((2 * $(perfsift sql -i fixtures/sched-lost.data --schema --format json 2>/dev/null |
		jq -r 'select(.kind == "table").table' | uniq | wc -l)))
	touch file
	refused 2 'needs a directory' perfsift export -i $trace --format csv -o file
	refused 2 'regular file' perfsift export -i $trace -o folder
	refused 2 'all.csv would be an SQLite database' perfsift export -i $trace -o all.csv
	refused 2 'all.JSON would be an SQLite database' perfsift export -i $trace -o all.JSON
	refused 2 'give --format pprof' perfsift export -i $trace -o cpu.pb.gz
	refused 2 'are for --format pprof' perfsift export -i $trace -o all.db --wall
	refused 2 'not for a profile' perfsift export -i $trace --format pprof --tables tasks
	refused 2 'add --off-cpu' perfsift export -i $trace --format pprof --min 1ms
	cp $trace folder/tasks.csv
	refused 2 'is an input' perfsift export -i folder/tasks.csv --format csv -o folder
}

# id_of ARGUMENT...
id_of() {
	perfsift export --tables machines --format json -o folder "$@"
	jq -r .recording_id folder/machines.json | uniq
}

test_a_recording_has_an_id_of_its_own() {
	same "$(id_of -i fixtures/sched-4cpu.data)" guest-0a53ade6388a3fdb
	same "$(id_of -i - < <(cat fixtures/sched-pipe.data))" "$(id_of -i fixtures/sched-pipe.data)"
	[[ $(id_of -i fixtures/preempted-6.1.data) != "$(id_of -i fixtures/interrupt-wakeup.data)" ]]
	head -c 200000 fixtures/sched-pipe.data >start.data
	[[ $(id_of -i start.data 2>/dev/null) != "$(id_of -i fixtures/sched-pipe.data)" ]]
}

test_a_folder_outlives_a_full_disk_and_a_signal() {
	local pid folder
	perfsift export -i $trace --format csv -o old
	cp -r old before
	mkfifo input
	for folder in old new; do
		(ulimit -f 100 && refused 1 "$folder/.*too large" perfsift export -i fixtures/sched-4cpu.data --format csv -o $folder)
		perfsift export -i - --format csv -o $folder <input &
		pid=$!
		exec 3>input
		cat fixtures/sched-pipe.data >&3
		kill -TERM $pid
		exec 3>&-
		wait $pid && fail "the signal was ignored"
	done
	diff -r before old
	same "$(find . -mindepth 1 -maxdepth 1 -type d | sort | xargs)" "./before ./old"
}

schema_as_markdown() {
	perfsift sql --schema --format json | jq -rs '
		def in_order: . as $all | [foreach .[].table as $name ([]; [.[-1], $name]; select(.[0] != .[1])[1])] |
			map(. as $name | $all | map(select(.table == $name)));
		(map(select(.kind == "table")) | in_order[] |
			"\n### `\(.[0].table)`\n\nA row is \(.[0].table_description).\n\n| Column | Type | Meaning |\n|---|---|---|",
			(.[] | "| `\(.column)` | \(.type // "any") | \(.description) |")),
		"\n### Views\n\n| View | A row is | Columns |\n|---|---|---|",
		(map(select(.kind == "view")) | in_order[] |
			"| `\(.[0].table)` | \(.[0].table_description) | \(map("`\(.column)`") | join(", ")) |")'
}

test_the_manual_has_the_schema() {
	local page=$TESTS/../doc/sql.md
	{ sed '/^<!-- The rest is generated/q' "$page" && schema_as_markdown; } >fresh
	[[ ! ${UPDATE-} ]] || cp fresh "$page"
	diff -u "$page" fresh || fail "if this is meant, run: make check ONLY=test_sql UPDATE=1"
}

run_tests
