#!/usr/bin/env bash
# Where results go: files, pipes and devices.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

trace=fixtures/sched-4cpu.data

files() {
	find . -mindepth 1 -maxdepth 1 ! -name out ! -name err ! -name fixtures -printf '%f\n' | sort | xargs
}

test_a_file_gets_what_standard_output_would() {
	expect 0 perfsift sched latency -i $trace --format csv -o result.csv
	same "$(<out)" ""
	perfsift sched latency -i $trace --format csv | cmp - result.csv
	same "$(files)" result.csv
}

test_a_file_has_the_permissions_that_the_umask_allows() {
	umask 027
	perfsift info -i $trace -o info.txt
	perfsift export -i $trace -o trace.db
	same "$(stat -c %a info.txt trace.db | xargs)" "640 640"
}

test_a_rewritten_recording_is_private() {
	umask 022
	perfsift inject -i $trace -o new.data
	same "$(stat -c %a new.data)" 600
}

test_a_failed_command_leaves_the_old_file() {
	echo old >result
	expect 1 perfsift sched latency -i fixtures/dwarf.data -o result
	same "$(<result)" old
	same "$(files)" result
}

# with_small_files COMMAND...: as if the disk were full after 16 KiB.
with_small_files() (
	trap '' XFSZ
	ulimit -f 16
	"$@"
)

test_a_failed_write_leaves_the_old_file() {
	echo old >result
	refused 1 result with_small_files perfsift dump -i $trace -o result
	refused 1 result with_small_files perfsift export -i $trace --tables 'sched_*,tp_*' -o result
	same "$(<result)" old
	same "$(files)" result
}

test_a_full_disk_leaves_the_old_timeline_and_the_old_recording() {
	local name
	for name in old.html old.json old.data; do
		echo old >$name
	done
	refused 1 old.html with_small_files perfsift timeline -i $trace -o old.html
	refused 1 old.json with_small_files perfsift timeline -i $trace -o old.json
	refused 1 old.data with_small_files perfsift inject -i $trace -o old.data
	same "$(cat old.* | xargs)" "old old old"
	same "$(files)" "old.data old.html old.json"
}

test_an_interrupted_timeline_or_inject_leaves_the_old_file() {
	local command pid
	mkfifo input
	echo old >old.json
	for command in timeline inject; do
		perfsift $command -i - -o old.json <input &
		pid=$!
		exec 3>input
		cat fixtures/sched-pipe.data >&3
		kill -TERM $pid
		exec 3>&-
		wait $pid && fail "$command ignored the signal"
		same "$(<old.json) $(files)" "old input old.json"
	done
}

test_inject_feeds_a_pipe() {
	perfsift inject -i fixtures/sched-s390x.data | perfsift sched latency -i - >piped
	perfsift sched latency -i fixtures/sched-s390x.data | cmp - piped
}

test_an_interrupted_export_leaves_nothing() {
	local pid
	mkfifo input
	perfsift export -i - -o trace.db <input &
	pid=$!
	exec 3>input
	# This is far more than a pipe holds, so perfsift is at work once it is all written.
	cat fixtures/sched-pipe.data >&3
	kill -TERM $pid
	exec 3>&-
	wait $pid && fail "the signal was ignored"
	same "$(files)" input
}

test_the_input_is_never_replaced() {
	local name
	cp $trace perf.data
	ln perf.data hard
	ln -s perf.data soft
	for name in perf.data ./perf.data hard soft; do
		perfsift dump -o $name 2>err && fail "dump wrote to $name"
		holds err input
		perfsift export -o $name 2>err && fail "export wrote to $name"
	done
	# shellcheck disable=SC2094 # that is the mistake under test
	perfsift dump -i - -o perf.data <perf.data 2>err && fail "dump wrote to its standard input"
	cmp $trace perf.data
}

test_no_file_of_an_input_directory_is_replaced() {
	cp -r fixtures/sched-threads.data perf.data
	perfsift dump -o perf.data/data.1 2>err && fail "dump wrote to its input"
	diff -r fixtures/sched-threads.data perf.data
}

test_a_named_pipe_is_written_in_place() {
	mkfifo pipe
	perfsift evlist -i $trace -o pipe &
	timeout 60 cat pipe >got
	wait $!
	holds got sched:sched_switch
	test -p pipe
}

test_a_write_error_is_a_failure() {
	local status=0
	perfsift sched latency -i $trace >/dev/full 2>err || status=$?
	same $status 1
	holds err 'No space'
	refused 1 absent/result perfsift info -i $trace -o absent/result
}

test_a_closed_pipe_ends_the_program_quietly() {
	local handler status
	for handler in - ''; do
		status=0
		# shellcheck disable=SC2064 # the default action, and then none
		(trap "$handler" PIPE && exec perfsift dump -i $trace 2>err) | head -n 1 >out || status=$?
		[[ $status == 0 || $status == 141 ]] || fail "exit status $status"
		same "$(<err)" ""
		test -s out
	done
}

test_a_stream_gives_results_before_it_ends() {
	mkfifo input output
	perfsift dump --sorted -i - <input >output &
	exec 3>input
	cat fixtures/cpu-clock-s390x-pipe.data >&3 &
	timeout 60 grep -q SAMPLE output || fail "nothing came while the input was open"
	exec 3>&-
	wait
}

test_output_is_the_same_for_any_jobs_locale_and_time_zone() {
	local command
	for command in info "sched latency" "dump --sorted"; do
		# shellcheck disable=SC2086 # the command is several words
		cmp <(LC_ALL=C TZ=UTC perfsift $command -i $trace --jobs 1) \
			<(LC_ALL=C.UTF-8 TZ=JST-9 perfsift $command -i $trace --jobs 4 || echo failed)
	done
}

test_dev_stdout_appends_to_a_redirected_file() {
	echo before >log
	perfsift evlist -i fixtures/dwarf.data -o /dev/stdout >>log
	same "$(<log)" $'before\ncpu-clock'
}

test_an_input_that_shrinks_is_an_error_and_no_crash() {
	cp fixtures/sched-s390x.data perf.data
	{ perfsift dump --format json 2>err || echo $? >status; } | { head -c 1 >/dev/null && : >perf.data && cat >/dev/null; }
	same "$(<status)" 1
	holds err '/perf.data shrank'
}

# It has begun its output, and waits for the symbols. The signal is the one that a cut mapping raises.
test_an_input_that_shrinks_under_archive() {
	local pid status=0
	mkfifo kallsyms
	perfsift archive -i fixtures/dwarf.data --kallsyms kallsyms -o out.tar 2>err &
	pid=$!
	{ kill -BUS $pid; wait $pid || status=$?; } >kallsyms
	same $status 1
	holds err shrank
	same "$(find . -name '*out.tar*')" ''
}

run_tests
