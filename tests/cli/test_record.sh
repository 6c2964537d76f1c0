#!/usr/bin/env bash
# `record`, on the real kernel. Each test records only its own children.
# shellcheck source=tests/record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

CLOCK=(-e cpu-clock:u -c 1000000)
NAMES='map(.comm) | unique | join(" ")'

test_a_command_gets_samples_with_stacks_and_a_closing_line() {
	needs_event cpu-clock:u
	expect 0 perfsift record "${CLOCK[@]}" -g workload spin 100
	holds err "^perfsift: wrote [0-9.]+ kB to perf.data: $(info samples) samples, 0 lost; next: perfsift report$"
	between 50 300 "$(info samples)"
	same "$(info truncated) $(stat -c %a perf.data)" "false 600"
	expect 0 perfsift flamegraph
	holds out 'main;outer;middle;burn[; ]'
}

test_the_default_event_suits_the_machine() {
	needs_event cpu-clock:u
	expect 0 perfsift-record -o "it's here" workload spin 20
	holds err "-i 'it'\\\\''s here'$"
	expect 0 perfsift evlist -i "it's here"
	holds out 'cycles|^cpu-clock'
}

test_dwarf_stacks_unwind() {
	needs_event cpu-clock:u
	expect 0 perfsift record "${CLOCK[@]}" --call-graph dwarf,2000 workload spin 50
	expect 0 perfsift flamegraph
	holds out '_start;.*main;outer;middle;burn[; ]'
}

test_the_header_describes_the_machine_and_the_date() {
	local began
	needs_event cpu-clock:u
	began=$(date +%s)
	expect 0 perfsift record "${CLOCK[@]}" workload spin 20
	same "$(info hostname) $(info os_release) $(info arch)" "$(uname -nrm)"
	between "$began" "$(date +%s)" "$(date -d "$(info start_utc)" +%s)"
	same "$(info 'command_line | join(" ")')" "perfsift record ${CLOCK[*]} workload spin 20"
	expect 0 perfsift record "${CLOCK[@]}" -k perf workload spin 20
	same "$(info start_utc)" null
}

test_build_ids_are_those_of_the_files() {
	local id
	needs_event cpu-clock:u
	id=$(readelf -n "$(command -v workload)" | sed -n 's/.*Build ID: //p')
	expect 0 perfsift record "${CLOCK[@]}" workload spin 5
	expect 0 perfsift info --table features --format json
	holds out "$id"
	expect 0 perfsift record "${CLOCK[@]}" -B workload spin 5
	! { perfsift dump && perfsift info --table features --format json; } | grep "$id"
}

test_threads_and_children_are_followed_unless_forbidden() {
	local option
	needs_event cpu-clock:u
	expect 0 perfsift record "${CLOCK[@]}" workload family 30
	same "$(samples "map(select(.sym == \"burn\")) | $NAMES")" "child thread workload"
	for option in --no-inherit --per-thread; do
		expect 0 perfsift record "${CLOCK[@]}" $option workload family 30
		same "$(samples "$NAMES")" workload
	done
}

has_thread() {
	grep -qs thread /proc/"$1"/task/*/comm
}

test_running_tasks_are_described_and_recorded() {
	local pid tid
	needs_event cpu-clock:u
	cp "$(command -v workload)" .
	./workload family 5000 &
	pid=$!
	# shellcheck disable=SC2064 # the pids are known now
	await has_thread $pid && trap "kill $pid $(cat /proc/$pid/task/$pid/children)" EXIT
	tid=$(grep -l thread /proc/$pid/task/*/comm | cut -d/ -f5)
	expect 0 perfsift record "${CLOCK[@]}" -p $pid,$pid -t "$tid" sleep 0.3
	same "$(samples "map(select(.sym == \"burn\")) | $NAMES")" "thread workload"
	same "$(records ID_INDEX '.[0].ids | map(.tid) | unique | length')" 2
	same "$(records MMAP2 'map(select(.filename | endswith("workload")))[0].build_id')" \
		"$(readelf -n workload | sed -n 's/.*Build ID: //p')"
	expect 0 perfsift record "${CLOCK[@]}" -t "$tid" -a sleep 0.3
	holds err 'warning: -a and -C are ignored'
	same "$(samples "map(select(.sym == \"burn\")) | $NAMES")" thread
}

test_recording_a_process_ends_when_it_does() {
	local pid
	needs_event cpu-clock:u
	mkfifo go
	{ read -r <go; workload spin 30; } &
	pid=$!
	timeout 20 perfsift record "${CLOCK[@]}" -p $pid 2>err &
	await test -e perf.data
	echo >go
	wait $!
	between 10 200 "$(samples 'map(select(.sym == "burn")) | length')"
}

test_recording_a_process_ends_with_it_though_its_child_is_busy() {
	local pid
	needs_event task:task_rename
	mkfifo go
	{ read -r <go; workload rename 2000000000 & echo $! >child; sleep 0.2; } &
	pid=$!
	trap 'kill "$(<child)"' EXIT
	timeout 20 perfsift record -e task:task_rename -z -m 1 -p $pid 2>err &
	await test -e perf.data
	echo >go
	wait $!
}

# measure_relay ARGUMENT...
measure_relay() {
	local pid
	rm -f go
	workload relay 200 &
	pid=$!
	await has_thread $pid
	expect 0 perfsift "$@" -e page-faults:u -p $pid sh -c "sleep 0.05; touch go; while [ -e /proc/$pid/exe ]; do sleep 0.02; done"
	wait $pid
	! grep warning err
}

test_threads_that_start_while_attaching_are_measured_once() {
	needs_event page-faults:u
	for _ in 1 2 3; do
		measure_relay record -c 1
		same "$(samples 'map(select(.sym == "fault")) | length')" 2000
		measure_relay stat --format json
		between 2000 2400 "$(jq .count out)"
		same "$(jq -r .status out)" exact
	done
}

test_a_delay_leaves_out_the_start() {
	needs_event cpu-clock:u
	expect 0 perfsift record "${CLOCK[@]}" -D 1000 workload phases 650
	same "$(samples 'map(.sym | select(. == "early" or . == "late")) | unique | join(" ")')" late
	expect 0 perfsift record "${CLOCK[@]}" --initial-delay 1000s true
	holds err 'nothing was measured' ' 0 samples'
}

test_every_hit_of_a_tracepoint_arrives_in_every_form() {
	local renames='map(select(.event == "task:task_rename")) | length' options words
	needs_event task:task_rename
	for options in "" -z "-z9 -e sched:sched_process_e*,cpu-clock" "-o -" "-o - -z" --per-thread; do
		read -ra words <<<"$options"
		expect 0 perfsift record -e task:task_rename -m 8M "${words[@]}" workload rename 3000
		[[ $options != -o* ]] || mv out perf.data
		between 3000 3001 "$(samples "$renames")"
		same "$(info late_records) $(info truncated) $(info compressed)" "0 false $([[ $options == *-z* ]] && echo true || echo false)"
	done
	expect 0 perfsift record -e task:task_rename -c 100 workload rename 3000
	same "$(info samples)" 30
}

# The recorder is stopped, so the loss is at the end, where the kernel writes no record of it.
test_what_is_lost_is_counted() {
	local lost
	needs_event task:task_rename
	# shellcheck disable=SC2016 # for the workload's shell
	expect 0 perfsift record -e task:task_rename -m 1 sh -c 'kill -STOP $PPID; workload rename 2000; kill -CONT $PPID'
	perfsift evlist -v | grep -q LOST || skip "before Linux 6.0, counters do not know their losses"
	lost=$(($(info lost_records) + $(info lost_samples)))
	holds err " $lost lost \\(a larger -m"
	# Each renaming is a sample and a COMM.
	between 4000 4030 $((lost + $(info samples) + $(records COMM length)))
}

test_a_loss_at_the_very_end_is_a_gap() {
	needs_event page-faults:u
	# shellcheck disable=SC2016 # for the workload's shell
	perfsift record -e page-faults:u -c 1 -m 1 sh -c 'kill -STOP $PPID; echo $$ >pid; touch go; exec workload relay 0' 2>err &
	await test -s pid
	await grep -q '^State:.Z' "/proc/$(<pid)/status"
	kill -CONT $!
	wait $!
	between 1 "$(nproc --all)" "$(info gaps)"
	same "$(info lost_samples)" 0
	holds err " $(info lost_records) lost"
}

test_context_switches_make_waits() {
	needs_event dummy:u
	expect 0 perfsift record -e dummy:u --switch-events sleep 0.2
	holds err 'next: perfsift offcpu$'
	between 199000000 2000000000 "$(perfsift offcpu --by task --format json 2>/dev/null | jq .total_ns)"
}

test_samples_have_their_cgroup() {
	local own
	needs_event cpu-clock:u
	grep -q ' cgroup2 ' /proc/self/mounts || skip "cgroup2 is not mounted"
	perfsift record "${CLOCK[@]}" --all-cgroups workload spin 20 2>err || skip "$(<err)"
	own=$(sed -n 's/^[0-9]*:[^:]*perf_event[^:]*://p; s/^0:://p' /proc/self/cgroup | head -n 1)
	same "$(perfsift report --sort cgroup --format json | jq -r .cgroup)" "$own"
}

test_a_group_can_be_read_in_its_leader_s_samples() {
	needs_event cpu-clock:u
	expect 0 perfsift record -e '{cpu-clock,task-clock}:uS' -c 1000000 workload spin 30
	holds err 'with :S, .* is not sampled in new threads'
	same "$(samples 'map(.event) | unique | length')" 2
}

test_the_status_is_the_command_s_and_the_last_recording_is_kept() {
	needs_event cpu-clock:u
	echo first >perf.data
	expect 7 perfsift record "${CLOCK[@]}" sh -c 'exit 7' -x
	same "$(<perf.data.old)" first
	cp perf.data second
	# shellcheck disable=SC2016 # for the workload's shell
	expect 139 perfsift record -q "${CLOCK[@]}" -- sh -c 'ulimit -c 0; kill -SEGV $$'
	same "$(<err)" ""
	cmp second perf.data.old
}

test_a_command_that_cannot_run_changes_nothing() {
	needs_event cpu-clock:u
	echo first >perf.data
	echo older >perf.data.old
	refused 1 'Workload failed: No such file or directory' perfsift record "${CLOCK[@]}" ./nonesuch
	refused 1 'Workload failed: Permission denied' perfsift record "${CLOCK[@]}" -o - ./perf.data
	refused 1 'cannot write nowhere/x' perfsift record "${CLOCK[@]}" -o nowhere/x touch ran
	same "$(cat perf.data perf.data.old; ls -A)" $'first\nolder\nerr\nfixtures\nout\nperf.data\nperf.data.old'
}

test_the_command_inherits_nothing_of_the_recorder_s() {
	local look='grep -E "^Sig(Blk|Ign)" /proc/self/status; ls /proc/self/fd; ulimit -n'
	needs_event cpu-clock:u
	expect 0 env --default-signal sh -c "$look"
	mv out plain
	expect 0 env --default-signal perfsift record "${CLOCK[@]}" sh -c "$look"
	diff plain out
	expect 0 perfsift record "${CLOCK[@]}" -o - echo hello
	holds err '^hello$'
	same "$(info form out)" pipe
	expect 0 perfsift record "${CLOCK[@]}" --archive=- echo hello
	holds err '^hello$'
	same "$(tar tf out | sed -n 1p)" perfsift-archive/index
}

# has_samples [LEAST]
has_samples() {
	[[ $(info samples) -ge ${1:-1} ]]
}

test_signals_finish_the_file() {
	local signal status
	needs_event cpu-clock:u
	for signal in INT TERM; do
		rm -f perf.data
		perfsift record "${CLOCK[@]}" workload spin 20000 2>err &
		await has_samples
		kill -$signal $!
		wait $! || status=$?
		same "$status $(info truncated)" "143 false"
		holds err "$(info samples) samples"
	done
}

test_a_killed_recorder_leaves_tracepoints_that_decode() {
	local option
	needs_event task:task_rename
	for option in -z0 -z; do
		rm -f perf.data
		# shellcheck disable=SC2016 # for the workload's shell
		perfsift record $option -e task:task_rename sh -c 'workload rename 50; echo $$ >pid; exec sleep 20' &
		await has_samples 51
		await test -s pid
		kill -KILL $! "$(<pid)"
		wait $! || rm pid
		expect 0 perfsift script
		same "$(grep -c 'task:task_rename: .*newcomm=odd' out) $(info truncated) $(info hostname)" "25 true $(uname -n)"
	done
}

test_a_full_disk_leaves_what_fitted() {
	needs_event task:task_rename
	expect 1 bash -c 'ulimit -f 200; exec perfsift record -e task:task_rename -m 8M workload rename 20000'
	holds err 'cannot write perf.data: File too large; .*can be analysed'
	expect 0 perfsift script
	between 500 2000 "$(grep -c newcomm= out)"
}

test_a_closed_pipe_ends_the_recording() {
	needs_event cpu-clock:u
	timeout 15 perfsift record "${CLOCK[@]}" -o - workload spin 20000 2>err | head -c 8 >start || same $? 143
	same "$(<start)$(<err)" PERFILE2
}

test_wrong_options_are_refused() {
	refused 2 '-F and -c' perfsift record -F 10 -c 10 true
	refused 2 "no choice 'guess'.*fp, dwarf or lbr" perfsift record --call-graph guess true
	refused 2 65528 perfsift record --call-graph dwarf,70000 true
	refused 2 'PAGES' perfsift record -m 3X true
	refused 2 '0 to 22' perfsift record -z23 true
	refused 2 'milliseconds' perfsift record -D soon true
	refused 2 'CPU 99999 is not online' perfsift record -C 99999 true
	refused 1 'no process 2147483647' perfsift record -p 2147483647
	refused 2 '--switch-events' perfsift record --swich-events true
	[[ ! -e perf.data ]]
}

# as_nobody STATUS ARGUMENT...
as_nobody() {
	expect "$1" setpriv --reuid=65534 --regid=65534 --clear-groups ./perfsift-record "${@:2}"
}

test_lack_of_permission_names_the_setting() {
	((EUID == 0)) || skip "only root can become another user"
	[[ $(</proc/sys/kernel/perf_event_paranoid) == 2 ]] || skip "kernel.perf_event_paranoid is not 2"
	needs_event cpu-clock:u
	cp "$(command -v perfsift-record)" .
	chmod 777 .
	export ASAN_OPTIONS=$ASAN_OPTIONS:detect_leaks=0
	as_nobody 0 -e cpu-clock /bin/true
	holds err 'only user space.*perf_event_paranoid=1'
	same "$(perfsift evlist)" cpu-clock:u
	as_nobody 1 -e cpu-clock:k /bin/true
	holds err 'no permission.*perf_event_paranoid is 2.*perf_event_paranoid=1'
	as_nobody 1 -e cpu-clock -p $$
	holds err "task $$ belongs to another user"
	ulimit -l 64
	as_nobody 1 -e cpu-clock:u -m 256M /bin/true
	holds err 'locked-memory limit.*perf_event_mlock_kb.*ulimit -l'
}

test_perfsift_finds_the_recorder_beside_itself_or_in_path() {
	local command words
	cp "$(command -v perfsift)" .
	refused 1 'needs the program perfsift-record' env PATH=/nowhere ./perfsift record true
	expect 0 ./perfsift record --help
	perfsift --help >all
	while IFS= read -r command; do
		grep -qxF "$command" all || fail "perfsift --help lacks '$command'"
		read -ra words <<<"${command:0:18}"
		expect 0 perfsift help "${words[@]}"
		holds out "usage: perfsift ${words[*]} " "^  perfsift ${words[*]}"
	done < <(perfsift-record --help | sed -n '/^commands:/,/^$/ { /^  /p }')
	! readelf -d "$(command -v perfsift-record)" | grep -E 'libdw|libipt|sqlite'
}

test_perf_reads_the_same_samples() {
	local program options words
	needs_event sched:sched_switch
	[[ $(perfs) ]] || skip "there is no perf"
	for options in -g "--call-graph dwarf,1024" -z "-o -" "-o - -z"; do
		read -ra words <<<"$options"
		expect 0 perfsift record "${CLOCK[@]}" -e sched:sched_switch/call-graph=no/u "${words[@]}" workload family 20
		[[ $options != -o* ]] || mv out perf.data
		for program in $(perfs); do
			agree_on_samples "$program" perf.data
			[[ $options == *-g* ]] || continue
			"$program" script -f --no-inline -F ip,sym | tr -d ' \t\n' >stacks
			holds stacks 'burn[0-9a-f]+middle[0-9a-f]+outer[0-9a-f]+family[0-9a-f]+main'
		done
	done
}

run_tests
