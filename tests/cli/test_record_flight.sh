#!/usr/bin/env bash
# --overwrite, --switch-output and --dump-on, on our own children. tests/guest has those of whole machines.
# shellcheck source=tests/record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

FAULTS=(-e page-faults:u -c 1 -d)

record() {
	needs_event cpu-clock
	perfsift record "$@" 2>said && return
	! grep 'cannot use BPF' said || exit $SKIPPED
	fail "record $*: $(<said)"
}

dumps() {
	find . -name 'perf.data.*[0-9]' | sort
}

has_dumps() {
	(($(dumps | wc -l) >= $1))
}

# pages FILE...: the numbers of those that the step `touch` faulted in, in the order of time.
pages() {
	local file
	for file; do
		perfsift script -F addr -i "$file" 2>/dev/null | sed -n 's/^ *4\([0-9a-f]\{7\}\)$/0x\1/p'
	done | xargs -r printf '%d\n' | awk -v size="$(getconf PAGESIZE)" '{ print $1 / size }'
}

# One CPU, so that there is one ring.
pin() {
	taskset -cp "$(taskset -cp $BASHPID | sed 's/.*[^0-9]//')" $BASHPID >/dev/null
}

test_a_ring_keeps_the_newest_records_and_says_from_when() {
	pin
	record "${FAULTS[@]}" --overwrite -m 16K troubles touch=3000
	pages perf.data >kept
	between 100 400 "$(wc -l <kept)"
	seq "$(head -n 1 kept)" 2999 | cmp - kept
	same "$(info 'whole_from_ns | max')" "$(info start_ns)"
	expect 0 perfsift info --strict
	for perf in $(perfs); do
		agree_on_samples "$perf" perf.data
	done
}

test_a_ring_that_wraps_while_it_is_copied_gives_an_unbroken_run() {
	local file
	record "${FAULTS[@]}" --overwrite --switch-output=10ms --switch-max-files 12 -m 8K \
		taskset -c "$(taskset -cp $BASHPID | sed 's/.*[^0-9]//')" troubles touch=20000
	# shellcheck disable=SC2046 # the names have no blanks
	between 100 20000 "$(pages $(dumps) | wc -l)"
	for file in $(dumps); do
		pages "$file" | awk 'NR > 1 && $1 != last + 1 { exit 1 } { last = $1 }' ||
			(($(info gaps "$file"))) || fail "$file has a hole, and does not say so"
	done
}

test_rings_can_be_dumped_to_a_compressed_pipe_on_any_clock() {
	record "${FAULTS[@]}" --overwrite -z -k perf -o - troubles touch=500 >perf.data
	seq 0 499 | cmp - <(pages perf.data)
}

# series OPTION...: every fault is in just one file, which can name its task and its function.
series() {
	local file
	record "${FAULTS[@]}" "$@" troubles victim touch=1500 dump nap=200 touch=1500 dump nap=200 touch=1500
	between 2 100 "$(dumps | wc -l)"
	[[ ! -e perf.data ]] || fail "perf.data is left"
	# shellcheck disable=SC2046 # the names have no blanks
	seq 0 4499 | cmp - <(pages $(dumps))
	for file in $(dumps); do
		[[ $file =~ \.20[0-9]{14}$ ]] || fail "$file is not named as perf would"
		expect 0 perfsift script --strict -F comm,addr,ip,sym -i "$file"
		! grep -E ' 4[0-9a-f]{7} ' out | grep -vE 'victim .* touch$' || fail "$file lacks names"
	done
	for perf in $(perfs); do
		agree_on_samples "$perf" "$(dumps | sed -n 2p)"
	done
}

test_files_switch_at_a_signal() {
	series --switch-output
	same "$(dumps | wc -l)" 3
}

test_files_switch_at_a_size() {
	series --switch-output=50K -m 16M
}

test_files_switch_at_a_time() {
	series --switch-output=150ms -z
}

test_dumps_at_a_signal_neither_repeat_nor_miss_records() {
	series --switch-output --overwrite -k perf
	same "$(dumps | wc -l)" 3
}

test_an_event_switches_and_is_not_recorded() {
	pin
	record -e dummy --overwrite --switch-output-event page-faults/period=2000/u troubles touch=2500 nap=300
	same "$(dumps | wc -l)" 2
	same "$(info 'events | map(select(contains("fault"))) | length' "$(dumps | head -n 1)")" 0
}

test_a_task_that_is_older_than_the_chronicle_and_has_exited_is_named() {
	cp "$(command -v troubles)" .
	record -e cpu-clock --overwrite --switch-output --archive ./troubles start-elder=100 churn=330000 programs=20 \
		dump nap=2000 end-elder
	rm troubles
	same "$(samples 'map(select(.comm == "elder" and .sym == "spin")) | length > 10' -i "$(dumps | tail -n 1)")" true
	same "$(records MMAP2 'length < 200000' -i "$(dumps | tail -n 1)")" true
}

test_only_its_own_oldest_files_are_removed() {
	echo earlier | tee perf.data.2020010100000000 >perf.data
	needs_event cpu-clock
	perfsift record -e cpu-clock --overwrite --switch-output --switch-max-files 2 --archive \
		troubles spin=20 dump nap=60000 2>said &
	local recorder=$! first count
	await has_dumps 2
	first=$(dumps | tail -n 1)
	echo mine >"$first"
	for count in 2 3 4; do
		kill -USR2 $recorder
		await eval "((\$(grep -c wrote said) == $count))"
	done
	kill -TERM $recorder
	expect 143 wait $recorder
	holds said 'made 5 dumps, and kept the last 2$'
	same "$(cat perf.data perf.data.2020010100000000 "$first" | xargs)" "earlier earlier mine"
	same "$(dumps | wc -l) $(find . -name '*.tar' | wc -l)" "4 2"
}

# The recorder is stopped while its child writes, so the change comes before it learns that the file is there.
test_a_dump_that_is_changed_as_soon_as_it_appears_is_not_removed() {
	needs_event cpu-clock
	troubles nap=60000 &
	local task=$! recorder first
	perfsift record -e cpu-clock -p $task --overwrite --switch-output --switch-max-files 1 --archive 2>said &
	recorder=$!
	# shellcheck disable=SC2064 # it is these pids that are meant
	trap "kill -KILL $task $recorder 2>/dev/null || true" EXIT
	await grep -q 'recording into' said
	kill -USR2 $recorder
	until [[ $(<"/proc/$recorder/task/$recorder/children") ]] || grep -qE 'wrote|lost' said; do :; done
	kill -STOP $recorder
	await has_dumps 1
	first=$(dumps)
	echo mine | tee "$first" >"$first.symbols.tar"
	kill -CONT $recorder
	kill -TERM $recorder
	expect 0 wait $recorder
	holds said 'made 2 dumps'
	same "$(cat "$first" "$first.symbols.tar" | xargs)" "mine mine"
}

test_a_dump_that_cannot_be_written_leaves_nothing_and_recording_goes_on() {
	local mode
	needs_event cpu-clock
	for mode in --overwrite -N; do
		(ulimit -f 100 && record -e page-faults:u -c 1 $mode --switch-output troubles touch=4000 dump nap=300 touch=10)
		holds said 'a dump is lost, but recording goes on: .*too large' 'made 1 dump; lost 1$'
		same "$(samples 'map(select(.sym == "touch")) | length' -i perf.data*)" 10
		rm perf.data*
		same "$(find . -name '.perf*')" ""
	done
}

test_it_stops_at_the_largest_size() {
	needs_event cpu-clock
	expect 0 perfsift record "${FAULTS[@]}" --max-size 100K troubles touch=5000 nap=60000
	holds err 'has reached --max-size 100K'
	between 102400 1000000 "$(info size)"
	expect 0 perfsift info --strict
}

test_a_stall_gives_one_dump_and_other_tasks_give_none() {
	record -e cpu-clock --off-cpu --dump-on 'syscall>1h' --dump-on 'Blocked > 600ms comm=other, victim' \
		troubles nap=700 victim potter=100 nap=900 potter=300
	holds said 'made 1 dump$'
	expect 0 perfsift info --format json -i "$(dumps)"
	same "$(jq -r '"\(.trigger) \(.trigger_comm) \(.trigger_ended) \(.trigger_dur_ns / 1e8 | floor >= 9)"' out)" \
		"blocked>600ms victim true true"
	same "$(jq '.started_ns < .trigger_start_ns - 1e8 and .stopped_ns > .trigger_start_ns + .trigger_dur_ns + 9e7' out)" true
	same "$(perfsift offcpu --format json -i "$(dumps)" | jq -s 'map(.max_ns) | max > 9e8')" true
}

test_a_stall_that_goes_on_is_dumped_when_the_recorder_ends() {
	troubles victim potter=1500 nap=60000 &
	# shellcheck disable=SC2064 # it is this pid that is meant
	trap "kill $!" EXIT
	record -e cpu-clock -p $! --dump-on "syscall>500ms,pid=$!" sleep 3
	same "$(info trigger_ended "$(dumps)")" false
}

test_a_storm_is_limited_and_counted() {
	local steps
	read -ra steps <<<"$(printf 'nap=5 %.0s' {1..400})"
	record -e cpu-clock --dump-on 'blocked>4ms' troubles "${steps[@]}"
	# Fewer than three if stalls are caught while they go on, as each of those prolongs the dump.
	between 1 3 "$(dumps | wc -l)"
	between 390 410 "$(sed -n 's/.*made [1-3] dumps\?; \([0-9]*\) more stalls had no dump.*/\1/p' said)"
}

test_without_bpf_conditions_are_refused() {
	local drop=()
	((EUID)) || drop=(setpriv --bounding-set '-bpf,-sys_admin')
	refused 1 'dump-on cannot use BPF: ' "${drop[@]}" perfsift record --dump-on 'delay>1s' true
}

test_the_caller_of_a_lock_appears_without_frame_pointers() {
	record --off-cpu --call-graph dwarf -e dummy troubles contend=200
	! grep 'no stacks' said || exit $SKIPPED
	perfsift offcpu --by stack --format json >stacks
	same "$(grep wait_for_lock stacks | grep -cv wait_for_work) $(grep -c wait_for_work stacks)" "1 1"
}

test_deferred_stacks_are_whole() {
	local mode
	for mode in -N --overwrite; do
		record -e cpu-clock --call-graph fp,32,defer $mode workload spin 100
		expect 0 perfsift script -F ip,sym
		holds out ' outer$'
	done
}

test_options() {
	refused 2 'needs those quotes' perfsift record --dump-on delay
	refused 2 'takes delay, blocked or syscall' perfsift record --dump-on 'slow>1s'
	refused 2 'with its unit' perfsift record --dump-on 'delay>100'
	refused 2 'above 0' perfsift record --dump-on 'delay>0ms'
	refused 2 'takes comm, cgroup, pid or tid' perfsift record --dump-on 'delay>1s,name=x'
	refused 2 'takes a number' perfsift record --dump-on 'delay>1s,pid=x'
	refused 2 'empty limit' perfsift record --dump-on 'delay>1s,comm='
	refused 2 'not patterns' perfsift record --dump-on 'delay>1s,comm=x*'
	refused 2 'needs commas' perfsift record --dump-on 'delay>1s,comm=x pid=1'
	refused 2 'takes signal, a size' perfsift record --switch-output=100 true
	refused 2 'would never switch' perfsift record --overwrite --switch-output=5M true
	refused 2 'is for --switch-output' perfsift record --switch-max-files 2 true
	refused 2 'takes a size' perfsift record --max-size 5 true
	refused 2 'give --archive no name' perfsift record --switch-output --archive=x true
	refused 2 'many files' perfsift record -e dummy --switch-output -o /dev/null true
	refused 2 'would overwrite itself' perfsift record --overwrite --call-graph dwarf -m 2 true
	refused 2 'need the time' perfsift record -e cpu-clock/time=0/ --overwrite true
	refused 2 'must follow the -e' perfsift record --filter x -e cpu-clock true
	refused 2 'is neither' perfsift record -e cpu-clock --filter x true
	refused 2 'is none' perfsift record -e cpu-clock --exclude-perf true
	refused 2 'with -a or -C' perfsift record -e cpu-clock -G x true
	refused 2 'must follow the -e' perfsift record --dry-run -a -G x -e cpu-clock
	refused 2 'has no event for y' perfsift record --dry-run -a -e cpu-clock -G ,y
	refused 2 'has no user' perfsift record --dry-run -u no-such-user
	refused 1 'has no processes' perfsift record --dry-run -u 4000000001
	expect 0 perfsift record --dry-run --format json -e cpu-clock/config4=7/ --overwrite --switch-output=5m \
		--no-bpf-event -B --buildid-mmap
	holds out 'write_backward.*"config4":"0x7"' '"size":144' build_id
}

run_tests
