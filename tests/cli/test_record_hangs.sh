#!/usr/bin/env bash
# Waits that are under way when `record` starts or stops, in a child that says when it blocked and woke.
# shellcheck source=tests/record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

MS=1000000
hanger=$(mktemp -d)/hanger
trap 'rm -r "${hanger%/*}"' EXIT
${CC:-cc} -O1 -pthread -o "$hanger" "$TESTS/cli/hanger.c" || exit 1

start_hanger() {
	needs_event dummy
	"$hanger" "$@" >truth &
	pid=$!
	# shellcheck disable=SC2064 # it is this pid that is meant
	trap "kill $pid" EXIT
}

has_deadlocked() {
	(($(grep -c teller truth) == 2)) && ! grep -q ') R' /proc/"$pid"/task/*/stat
}

# record OPTION...: skips the test if the options need BPF, and that cannot be used.
record() {
	perfsift record -e dummy "$@" 2>said || fail "record $*: $(<said)"
	! grep 'cannot use BPF' said || exit $SKIPPED
}

# first JQ-FILTER: of the first row of `offcpu --list`.
first() {
	perfsift offcpu --list --top 1 --format json 2>/dev/null | jq -r "$1"
}

# The tellers lead, in the function that deadlocked, and their waits reach the recording's end.
assert_deadlock() {
	same "$(first '"\(.comm) \(.open) \(.total_ns)"')" "teller $1 null"
	same "$(first '.start_ns + .at_least_ns')" "$(info stopped_ns)"
	same "$(first '[.stack[].sym] | index("transfer") != null')" true
	expect 0 perfsift offcpu --strict
	head -n 2 out >top
	holds top 'teller' 'at least' 'transfer'
}

deadlock_before_the_recording() {
	start_hanger 0
	await has_deadlocked
	record "$@" -p $pid sleep 0.6
	assert_deadlock open_throughout
	between $((250 * MS)) $((5000 * MS)) "$(first .at_least_ns)"
	! grep -qa A_SECRET perf.data || fail "the program's data is in the recording"
}

test_a_deadlock_before_the_recording_with_switches() {
	deadlock_before_the_recording --switch-events
}

test_a_deadlock_before_the_recording_with_bpf() {
	deadlock_before_the_recording --off-cpu
}

test_the_kernels_own_clock_and_a_delay() {
	deadlock_before_the_recording --switch-events -k perf -D 50
}

deadlock_during_the_recording() {
	local blocked woke
	start_hanger 3000 3000
	record "$@" -p $pid sh -c 'until grep -q latecomer truth; do sleep 0.1; done; sleep 0.5'
	blocked=$(grep " $(first .tid) " truth | cut -d' ' -f3)
	(($(info started_ns) < blocked - 200 * MS)) || skip "the recorder was too slow to start"
	assert_deadlock open_at_end
	between "$blocked" $((blocked + 200 * MS)) "$(first .start_ns)"
	woke=$(grep latecomer truth | cut -d' ' -f3)
	perfsift offcpu --list --comms latecomer --format json 2>/dev/null | jq 'select(.open == "open_at_start")' >late
	between $((woke - 200 * MS)) "$woke" "$(jq '.start_ns + .at_least_ns' late)"
	holds late '"latecomer"'
}

test_a_deadlock_during_the_recording_with_switches() {
	deadlock_during_the_recording --switch-events
}

test_a_deadlock_during_the_recording_with_bpf() {
	deadlock_during_the_recording --off-cpu
}

test_a_command_that_hangs_until_the_recorder_is_told_to_stop() {
	local option
	needs_event dummy
	for option in --switch-events --off-cpu; do
		rm -f truth
		perfsift record $option -e dummy "$hanger" 0 >truth 2>said &
		await grep -qs teller truth
		sleep 0.4
		kill $!
		wait $! || true
		assert_deadlock open_at_end
	done
}

has_saved() {
	[[ $(first .comm) == teller ]]
}

test_a_killed_recorder_leaves_its_sums_and_the_hang() {
	record --off-cpu true
	start_hanger 0 1
	rm perf.data
	perfsift record --off-cpu -e dummy -p $pid 2>said &
	await has_saved
	kill -KILL $!
	wait $! || true
	between $((300 * MS)) $((30000 * MS)) "$(perfsift offcpu --comms ticker --format json 2>/dev/null | jq .accumulated_ns)"
}

test_perf_reads_it_without_complaint() {
	local perf form
	[[ $(perfs) ]] || skip "no perf"
	start_hanger 0 1
	for form in '-o perf.data' '-z -o perf.data' '-o -'; do
		# shellcheck disable=SC2086 # two or three words
		perfsift record -q --switch-events -e cpu-clock -p $pid $form sleep 0.2 >piped
		[[ ! -s piped ]] || mv piped perf.data
		same "$(first .comm)" teller
		for perf in $(perfs); do
			expect 0 "$perf" script -f -i perf.data --show-switch-events
			same "$(<err)" ""
		done
	done
}

run_tests
