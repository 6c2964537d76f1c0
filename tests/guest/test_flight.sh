#!/usr/bin/env bash
# The flight recorder, and perf's options that need a whole machine.
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

run_in_guest 2 record-flight

dumps() {
	find "$made" -name "$1.data.*[0-9]" | sort
}

# only_dump NAME: leaves its path in $dump.
only_dump() {
	dump=$(dumps "$1")
	[[ -f $dump ]] || fail "not just one dump: $(<"$made/$1.err")"
}

first_cause() {
	perfsift why --format json --table causes -i "$dump" 2>/dev/null | jq -rs ".[0] | $1"
}

comms() {
	samples "map(select(${2:-true}).comm) | unique | join(\" \")" -i "$made/$1.data"
}

test_a_delay_of_any_task() {
	ended delay 0 'delay>2s: .* stalled for 2\.' 'made 1 dump'
	only_dump delay
	same "$(first_cause '"\(.cause) \(.culprit_comm)"')" "cpu troubles"
	expect 0 perfsift report -i "$dump" --strict
	holds out ' spin$'
	for perf in $(perfs); do
		expect 0 "$perf" script -G -F time -i "$dump"
		same "$(wc -l <out)" "$(info samples "$dump")"
	done
}

test_a_task_that_is_woken_and_never_runs() {
	ended starved 0 'delay>500ms: victim .* stalled for at least 1[0-9]\.' 'made 1 dump$'
	only_dump starved
	same "$(first_cause '"\(.cause) \(.culprit_comm)"')" "cpu troubles"
}

test_a_call_in_a_cgroup_that_was_made_anew_and_is_longer_than_the_rings() {
	ended long 0 'syscall>200ms: troubles .* stalled for 2\.[0-9]* s$' 'made 1 dump$'
	only_dump long
	same "$(info gaps "$dump") $(first_cause '"\(.cause) \(.dur_ns > 1.9e9)"')" "0 timer true"
}

test_a_hang_fires_once() {
	ended hang 0 'stalled for at least 1[0-9]\.' 'made 1 dump$'
	only_dump hang
	expect 0 perfsift why -i "$dump"
	holds out 'victim .* waited at least 1[0-9]\..*which set off blocked>300ms' nanosleep
}

test_a_full_disk_costs_a_dump() {
	ended full 0 'a dump is lost.*No space left' 'made 1 dump; lost 1$'
	same "$(<"$made/full.left")" filler
	only_dump full
	expect 0 perfsift info --strict -i "$dump"
}

test_a_full_disk_costs_a_file_of_a_series() {
	ended filling 0 'a dump is lost.*No space left' 'made 1 dump; lost 1$'
	only_dump filling
	expect 0 perfsift sched latency --strict -i "$dump"
}

test_a_cpu_that_returns() {
	ended hotplug 0
	only_dump hotplug
	between 20 10000 "$(samples 'map(select(.comm == "victim" and .cpu == 1)) | length' -i "$dump")"
	between 1 10 "$(info gaps "$dump")"
}

test_each_file_of_a_series_has_its_kernel_and_its_tasks() {
	local file elders=0
	ended parts 0
	between 2 10 "$(dumps parts | wc -l)"
	for file in $(dumps parts); do
		expect 0 perfsift why --strict -i "$file"
		expect 0 perfsift script -F comm,ip,sym,dso -i "$file"
		holds out ' __schedule '
		elders=$((elders + $(grep -c '^elder' out || true)))
	done
	between 1 100000 $elders
}

test_a_tracepoint_switches_the_output() {
	ended event 0
	between 2 4 "$(dumps event | wc -l)"
	same "$(info 'events | join(" ")' "$(dumps event | head -n 1)")" "cpu-clock dummy:u"
}

test_filters_are_combined() {
	same "$(info samples "$made/filter.data") $(comms filter)" "2 victim"
	ended bad-filter 1 "refuses the filter 'nonsense == 1'"
}

# A command has the recorder's name too, until it is let go.
own_samples() {
	# shellcheck disable=SC2016 # for jq
	samples '(map(select(.comm == "troubles"))[0].pid) as $command |
		map(select(.comm == "perfsift-record" and .pid != $command)) | length' -i "$made/$1.data"
}

test_the_recorder_can_be_left_out() {
	between 1 10000 "$(own_samples with-own)"
	same "$(own_samples without-own) $(comms without-own '.comm == "troubles"')" "0 troubles"
}

test_each_event_has_its_cgroup() {
	same "$(comms cgroups '.event == "cpu-clock"'), $(comms cgroups '.event == "task-clock"')" "victim, workload"
}

test_the_tasks_of_a_user() {
	same "$(comms user)" victim
}

test_conditions_need_privileges() {
	ended unprivileged 1 'dump-on cannot use BPF: it takes root'
}

test_an_older_kernel_does_not_defer_stacks() {
	ended defer 0
	between 10 100000 "$(info samples "$made/defer.data")"
}

test_the_caller_of_a_lock_is_unwound() {
	ended locks 0
	expect 0 perfsift offcpu --by stack -i "$made/locks.data" --format json
	holds out wait_for_lock wait_for_work
}

test_rare_stalls_are_explained() {
	local truth
	"$TESTS/stalls/record-flight" "$(dirname "$(command -v perfsift)")" flight
	"$TESTS/stalls/grade" flight >grades || fail "$(<grades)"
	for truth in flight/*.tsv; do
		dump=${truth%.tsv}.data
		cut -f 5 "$truth" | grep -qx "$(first_cause .cause)" || fail "plain why misses the cause in $truth"
	done
}

run_tests
