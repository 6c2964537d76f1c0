#!/usr/bin/env bash
# The folder that `export --format parquet` fills. tests/readers has real readers judge the files in it.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

trace=fixtures/wake-chain.data

parquet() {
	perfsift export --format parquet "$@"
}

files() {
	(cd "$1" && find . -mindepth 1 ! -type d -printf '%P\n' | LC_ALL=C sort | xargs)
}

test_each_table_has_a_folder_and_each_recording_a_file() {
	parquet -i fixtures/sched-4cpu.data -o fleet
	same "$(find fleet -type f -printf '%f\n' | uniq)" guest-0a53ade6388a3fdb.parquet
	perfsift export -i fixtures/sched-4cpu.data -o one.db
	same "$(ls -A fleet)" "$(sqlite3 one.db "SELECT name FROM sqlite_master WHERE type = 'table'
		UNION SELECT 'flat_samples'" | sort)"
}

test_any_table_can_be_asked_of_a_profile_that_has_no_stacks() {
	expect 0 parquet -i fixtures/cpu-clock-s390x-pipe.data -o fleet --tables '*' --recording-id a
	[[ -s fleet/why_causes/a.parquet ]]
}

test_exporting_again_replaces_only_its_own_files() {
	parquet -i $trace -o fleet --tables tasks,metadata --recording-id a
	parquet -i $trace -o fleet --tables tasks --recording-id b
	echo mine >fleet/tasks/notes
	cp -r fleet before
	parquet -i fixtures/sched-4cpu.data -o fleet/ --tables tasks --recording-id a
	same "$(diff -rq before fleet)" "Files before/tasks/a.parquet and fleet/tasks/a.parquet differ"
	parquet -i $trace -o fleet --tables tasks --recording-id a
	diff -r before fleet
}

test_many_programs_fill_a_new_folder_at_once() {
	local id
	for id in 1 2 3 4 5 5 5 5; do
		parquet -i $trace -o fleet --tables tasks,samples --recording-id $id 2>&1 &
	done >said
	wait
	same "$(<said)" ''
	same "$(files fleet)" "$(echo {samples,tasks}/{1,2,3,4,5}.parquet)"
	same "$(find . -name '.perfsift*')" ''
}

test_an_id_cannot_leave_its_folder_or_hide_from_a_reader() {
	local id
	for id in ../../up _a.b-c 'é:*' %41; do
		parquet -i $trace -o fleet --tables tasks --recording-id "$id"
	done
	same "$(files fleet/tasks)" '%2541.parquet %2E.%2F..%2Fup.parquet %5Fa.b-c.parquet %C3%A9%3A%2A.parquet'
	refused 2 'cannot be empty' parquet -i $trace -o fleet --recording-id ''
	refused 1 'too long' parquet -i $trace -o fleet --recording-id "$(printf %0300d 1)"
}

test_threads_do_not_change_the_files() {
	parquet -i fixtures/sched-s390x.data -o one --jobs 1
	parquet -i fixtures/sched-s390x.data -o two --jobs 2
	diff -r one two
}

test_a_failure_leaves_the_folder_as_it_was() {
	parquet -i $trace -o fleet --recording-id a
	cp -r fleet before
	(ulimit -f 8 && expect 1 parquet -i fixtures/sched-4cpu.data -o fleet --recording-id a)
	holds err 'fleet/.*/a.parquet: File too large'
	rm -r {before,fleet}/tasks
	touch {before,fleet}/tasks
	refused 1 'fleet/tasks/a.parquet: Not a directory' parquet -i fixtures/switch-events.data -o fleet \
		--recording-id a --tables metadata,tasks,sched_delays
	diff -r before fleet
	refused 2 'needs a directory' parquet -i $trace
	refused 2 'all.parquet would be an SQLite database' perfsift export -i $trace -o all.parquet
}

test_a_private_recording_makes_private_files_in_folders_that_others_can_fill() {
	install -m 600 $trace private.data
	(umask 002 && parquet -i private.data -o fleet --tables tasks --recording-id a)
	same "$(stat -c %a fleet fleet/tasks fleet/tasks/a.parquet | xargs)" '775 775 600'
}

test_flat_samples_have_a_tracepoint_only_with_its_stacks() {
	local query='SELECT count(*) FROM flat_samples'
	same "$(perfsift sql -i fixtures/sched-4cpu.data --format csv "$query" | tail -n 1)" 0
	same "$(perfsift sql -i fixtures/sched-8cpu-callchains.data --format csv "$query" | tail -n 1)" 5180
}

test_flat_samples_add_up_to_the_report_and_the_flame_graph() {
	local input=(-i fixtures/dwarf.data --symbol-path fixtures/load --comms load)
	perfsift report "${input[@]}" --no-children --sort comm,dso,sym --format json 2>/dev/null |
		jq -c 'select(.sym) | {comm, dso, sym, period}' | sort >wanted
	holds wanted '"dso":"load"'
	perfsift sql "${input[@]}" --format json 2>/dev/null \
		'SELECT comm, dso, sym, sum(period) AS period FROM flat_samples WHERE sym NOT NULL GROUP BY 1, 2, 3' |
		sort | diff wanted -
	perfsift flamegraph "${input[@]}" 2>/dev/null | sort >wanted
	perfsift sql "${input[@]}" --format json 2>/dev/null \
		'SELECT comm, stack_cut_short AS cut, stack, sum(period) AS period FROM flat_samples GROUP BY 1, 2, 3' |
		jq -r '"\([.comm, (select(.cut == 1) | "[truncated]")] + (.stack | fromjson | reverse) | join(";")) \(.period)"' |
		sort | diff wanted -
}

run_tests
