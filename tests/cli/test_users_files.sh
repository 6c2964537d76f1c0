#!/usr/bin/env bash
# What an output does to the files around it: who may read it, what it may replace, and what it leaves behind.
# shellcheck source=tests/record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

trace=fixtures/sched-8cpu-callchains.data

modes() {
	stat -c %a "$@" | sort -u | xargs
}

# with_mode MODE [RECORDING]: makes perf.data.
with_mode() {
	umask 022
	install -m "$1" "${2:-$trace}" perf.data
}

# gives MODE OUTPUT ARGUMENT...
gives() {
	rm -rf "$2"
	expect 0 perfsift "${@:3}" --output "$2"
	[[ $(modes "$2") == "$1" ]] || fail "${*:3} gave $2 the mode $(modes "$2"), not $1"
}

# shares OUTPUT ARGUMENT...: it follows the umask, and may, since it has no kernel address.
shares() {
	gives 644 "$@"
	! grep -qE 'ffffffff[89a-f][0-9a-f]{7}' "$1" || fail "${*:2} shares a kernel address"
}

test_raw_addresses_stay_as_private_as_the_recording() {
	with_mode 600
	gives 600 x script
	gives 600 x dump
	gives 600 x export
	gives 600 x sql 'SELECT ip + 0 FROM samples'
	gives 600 x offcpu --list --format json
	gives 600 x sched timehist --format json
	gives 600 x sched why --format json
	gives 700 x export --format csv
	same "$(modes x/*)" 600
	with_mode 600 fixtures/dwarf.data
	gives 600 x annotate spin --symbol-path fixtures/load
}

test_a_report_is_private_if_it_shows_an_address_for_want_of_a_name() {
	with_mode 600
	gives 600 x report
	gives 600 x report --sort srcline
	gives 600 x report --format csv
	gives 600 x diff perf.data perf.data
	shares x report --sort comm,dso -g none
	shares x report -g none --no-children --kallsyms fixtures/kallsyms.zst
}

test_pages_and_summaries_follow_the_umask() {
	local name
	with_mode 600
	for name in x.html x.svg x.folded; do
		shares $name flamegraph --off-cpu
	done
	shares x.html timeline
	shares x.json timeline
	shares x info
	shares x sched latency --format json
	shares x sched timehist
	shares x sched why
	shares x offcpu --by stack
}

test_every_input_has_a_say() {
	with_mode 644
	install -m 640 fixtures/kallsyms.zst kallsyms
	install -m 600 $trace private.data
	gives 644 x export
	gives 755 x export --format json
	gives 640 x script --kallsyms kallsyms
	gives 600 x sql --attach old=private.data 'SELECT 1'
	gives 600 private.db export -i private.data
	gives 600 x sql -i private.db 'SELECT 1'
	gives 644 x script -i - <perf.data
	gives 600 x script -i - <private.data
	gives 600 x script -i - < <(cat perf.data)
	cp -r --no-preserve=mode fixtures/sched-threads.data folder
	gives 644 x dump -i folder
	chmod 640 folder/data.1
	gives 640 x dump -i folder
	chmod 700 folder
	gives 600 x dump -i folder
}

test_another_group_gains_nothing() {
	with_mode 640
	chgrp 4242 perf.data 2>/dev/null || skip "this user has no other group"
	gives 600 x script
	install -m 640 -g 4242 /dev/null x
	perfsift script -o x 2>err
	same "$(stat -c '%a %g' x)" "640 4242"
}

test_no_file_is_more_readable_than_the_one_that_it_replaces() {
	with_mode 644
	install -m 600 /dev/null page.html
	install -m 640 /dev/null trace.db
	perfsift timeline -o page.html 2>err
	perfsift export -o trace.db 2>err
	perfsift export --format csv -o tables 2>err
	chmod 600 tables/samples.csv
	perfsift export --format csv -o tables 2>err
	same "$(stat -c %a page.html trace.db tables/samples.csv tables/tasks.csv | xargs)" "600 640 600 644"
}

# spares FILE ARGUMENT...
spares() {
	cp "$1" before
	expect 2 perfsift "${@:2}" --output "$1"
	holds err 'is an input'
	cmp "$1" before
}

test_an_output_spares_every_file_that_is_named() {
	with_mode 644
	cp fixtures/{kallsyms.zst,load,archive-1/symbols.tar} .
	cp $trace other.data
	cp -r --no-preserve=mode fixtures/sched-threads.data folder
	echo 'SELECT 1' >query.sql
	spares kallsyms.zst script --kallsyms kallsyms.zst
	spares kallsyms.zst archive --kallsyms kallsyms.zst
	spares load export --vmlinux load
	spares load inject --symbol-path load
	spares symbols.tar report --symbol-path symbols.tar
	spares other.data dump --tracing-data other.data
	spares folder/data.1 dump --tracing-data folder
	spares other.data flamegraph --format csv --diff other.data
	spares other.data diff perf.data other.data
	spares other.data sql --attach old=other.data 'SELECT 1'
	spares query.sql sql -f query.sql
	# shellcheck disable=SC2094 # that is the mistake under test
	spares query.sql sql <query.sql
}

test_an_output_spares_the_files_that_are_found() {
	with_mode 644 fixtures/dwarf.data
	install -D fixtures/load root/data/load
	spares root/data/load report --symfs root
	spares root/data/load archive --symfs root
	spares root/data/load sql --symbol-path root 'SELECT 1'
	perfsift archive --symfs root 2>err
	spares perf.data.symbols.tar script
	perfsift report --symbol-path root -o root/report.txt 2>err
	perfsift report --symbol-path root -o root/report.txt 2>err
}

test_a_folder_of_tables_spares_the_inputs_in_it() {
	with_mode 644
	install -D fixtures/kallsyms.zst tables/tasks.csv
	expect 2 perfsift export --format csv -o tables --kallsyms tables/tasks.csv
	holds err 'tables/tasks.csv is an input'
	same "$(ls -A tables)" tasks.csv
	cmp fixtures/kallsyms.zst tables/tasks.csv
}

test_the_recorder_spares_what_it_runs() {
	needs_event cpu-clock:u
	install -D "$(type -P true)" bin/app
	cp bin/app trace.old
	echo true >script
	refused 2 'is an input' perfsift record -e cpu-clock:u -o bin/app ./bin/app
	PATH=$PATH:bin refused 2 'is an input' perfsift record -e cpu-clock:u -o bin/app app
	refused 2 'is an input' perfsift record -e cpu-clock:u -o trace ./trace.old
	refused 2 'is an input' perfsift record -e cpu-clock:u -o script sh script
	refused 2 'is an input' perfsift stat -e cpu-clock:u -o script sh script
	expect 0 perfsift record -e cpu-clock:u true
	expect 0 perfsift record -e cpu-clock:u true perf.data
	expect 2 perfsift record -e cpu-clock:u --archive=script sh script
	same "$(<script)" true
	cmp bin/app trace.old
}

# Another program keeps x.db open, with changes that are only in its log. The descriptor 3 leads to it.
start_viewer() {
	mkfifo commands
	sqlite3 x.db <commands >viewed &
	exec 3>commands
	echo "PRAGMA journal_mode = $1; PRAGMA cache_size = 1; $2; SELECT 'ready';" >&3
	await grep -q ready viewed
}

export_anew() {
	perfsift export -i fixtures/dwarf.data -o "$1" 2>err
	same "$(echo x.db*)" x.db
}

is_the_new_database() {
	same "$(sqlite3 x.db 'PRAGMA integrity_check; SELECT count(*) FROM samples WHERE id' | xargs)" "ok 282"
}

test_the_logs_of_a_viewer_that_crashed_go_with_the_old_database() {
	local mode
	ln -s x.db link
	for mode in WAL DELETE; do
		perfsift export -i $trace -o x.db 2>err
		start_viewer $mode 'CREATE INDEX mine ON samples(cpu); BEGIN; UPDATE samples SET cpu = 9'
		kill -KILL $!
		wait $! || rm commands viewed
		[[ -s x.db-wal || -s x.db-journal ]] || fail "the viewer left no log"
		export_anew link
		is_the_new_database
	done
}

test_a_viewer_keeps_the_old_database_and_harms_no_new_one() {
	perfsift export -i $trace -o x.db 2>err
	start_viewer WAL 'CREATE INDEX mine ON samples(cpu)'
	export_anew x.db
	echo 'CREATE INDEX more ON samples(ip); SELECT count(*) FROM samples WHERE id;' >&3
	exec 3>&-
	wait
	holds viewed '^5180$'
	is_the_new_database
}

test_a_log_that_cannot_be_removed_is_a_failure() {
	echo old >x.db
	mkdir x.db-wal
	expect 1 perfsift export -i $trace -o x.db
	holds err 'cannot remove .*x.db-wal'
	same "$(<x.db)" old
}

test_sigkill_leaves_nothing() {
	local command
	mkdir results results/tables
	mkfifo input
	for command in 'dump -o results/x' 'export -o results/x' 'inject -o results/x' 'archive -o results/x' \
		'export --format csv -o results/x' 'export --format csv -o results/tables'; do
		# shellcheck disable=SC2086 # the command is several words
		perfsift $command -i - <input 2>err &
		exec 3>input
		# This is far more than a pipe holds, so perfsift is at work once it is all written.
		cat fixtures/sched-pipe.data >&3
		kill -KILL $!
		wait $! && fail "$command ended by itself"
		exec 3>&-
		same "$command: $(find results -mindepth 1)" "$command: results/tables"
	done
}

test_there_can_be_more_tables_than_descriptors() {
	perfsift export -i $trace --format csv -o many 2>err
	(ulimit -n 20 && perfsift export -i $trace --format csv -o few 2>err)
	diff -r many few
	same "$(modes few/*)" "$(modes many/*)"
}

# That stands in for a file system that has no nameless files.
test_without_proc_a_file_is_begun_under_a_hidden_name() {
	unshare -Urm mount -t tmpfs none /proc 2>err || skip "no namespace may be made: $(<err)"
	with_mode 644
	# shellcheck disable=SC2016 # for the inner shell
	ASAN_OPTIONS=detect_leaks=0 unshare -Urm sh -c 'mount -t tmpfs none /proc/$$/fd && exec perfsift export -o x.db' 2>err
	same "$(sqlite3 x.db 'PRAGMA integrity_check') $(modes x.db) $(echo .perfsift*)" 'ok 644 .perfsift*'
}

run_tests
