#!/usr/bin/env bash
# `stat`, on its own children and with software events, whose counts the workloads here decide.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

need_counters() {
	perfsift stat -e dummy:u true >/dev/null 2>err || skip "no perf events here: $(<err)"
}

need_tracepoint() {
	need_counters
	perfsift stat -e "$1" --format json true 2>err | jq -e '.count != null' >/dev/null ||
		skip "cannot count $1: $(<err)"
}

# within LEAST MOST NUMBER
within() {
	(($1 <= $3 && $3 <= $2)) || fail "$3 is not from $1 to $2"
}

test_counts_are_exact_and_cover_children() {
	local event=syscalls:sys_enter_write twice='for _ in 1 2; do dd if=/dev/zero of=/dev/null count=500 status=none; done; :'
	need_tracepoint $event
	expect 0 perfsift stat -e "$event,{dummy,$event}" --format json sh -c "$twice"
	same "$(jq -r '"\(.count) \(.status)"' out | xargs)" "1000 exact 0 exact 1000 exact"
	expect 0 perfsift stat -i -e $event --format json sh -c "$twice"
	same "$(jq .count out)" 0
}

test_the_delay_leaves_out_the_start() {
	local event=sched:sched_process_exec steps='/bin/true; /bin/true; /bin/true; sleep 1; /bin/true; :'
	need_tracepoint $event
	expect 0 perfsift stat -e $event --format json sh -c "$steps"
	same "$(jq .count out)" 6
	for option in -D --delay --initial-delay; do
		expect 0 perfsift stat -e $event $option 600 --format json sh -c "$steps"
		same "$(jq .count out)" 1
	done
}

test_the_delay_without_privileges() {
	local whole
	need_counters
	expect 0 perfsift stat -e faults:u --format json sh -c '/bin/true; sleep 0.7'
	whole=$(jq .count out)
	expect 0 perfsift stat -e faults:u -D 500 --format json sh -c '/bin/true; sleep 0.7'
	within 0 $((whole / 3)) "$(jq .count out)"
}

test_nothing_is_counted_if_the_delay_outlasts_the_command() {
	need_counters
	expect 0 perfsift stat -e faults:u -D 20s --format json true
	same "$(jq -c '[.count, .status]' out)" '[null,"not counted"]'
	holds err delay
}

test_a_running_process() {
	local pid
	need_counters
	timeout 20 sh -c 'echo $$ >pid; while :; do :; done' &
	until [[ -s pid ]]; do sleep 0.01; done
	pid=$(<pid)
	expect 0 perfsift stat -e task-clock:u -p "$pid" --format json sleep 0.3
	kill "$pid"
	within 1000000 5000000000 "$(jq .count out)"
}

test_counting_ends_with_the_process_or_a_signal() {
	need_counters
	(sleep 1 & echo $! >pid && wait) &
	until [[ -s pid ]]; do sleep 0.01; done
	expect 0 timeout 20 perfsift stat -e task-clock:u -p "$(<pid)"
	holds out 'ms task-clock:u' elapsed
	# shellcheck disable=SC2016
	expect 143 timeout 20 perfsift stat -e task-clock:u sh -c 'kill $PPID; exec sleep 10'
	holds out 'ms task-clock:u'
}

test_every_format() {
	need_counters
	expect 0 perfsift stat echo hello
	holds out '^hello$' 'ms task-clock.* CPUs' '[0-9] +page-faults.* a second' cycles 'elapsed, .* user, .* system'
	expect 0 perfsift stat -e cs:u --format csv echo hello
	holds out '^event,count,value,unit,status,raw_count,enabled_ns,running_ns' '^cs:u,0,,,exact,0,'
	same "$(<err) $(wc -l <out)" 'hello 2'
	expect 0 perfsift stat -e cs:u --format json -o counts echo hello
	same "$(<out) $(jq .event counts)" 'hello "cs:u"'
	expect 0 perfsift stat -e cs:u --format json --table times sleep 0.1
	within 100000000 20000000000 "$(jq .elapsed_ns out)"
}

test_an_event_that_the_machine_lacks() {
	need_counters
	expect 0 perfsift stat -e software/config=999/u,faults:u --format json true
	same "$(jq -r .status out | paste -sd,)" 'not supported,exact'
	holds err 'cannot count software/config=999/u'
}

test_what_permissions_hide_is_not_zero() {
	need_counters
	((EUID == 0 && $(</proc/sys/kernel/perf_event_paranoid) == 2)) || skip "needs root, and perf_event_paranoid 2"
	expect 0 setpriv --bounding-set -all perfsift stat -e cs,faults --format json true
	same "$(jq -r '"\(.event) \(.status)"' out | paste -sd,)" 'cs:u not counted,faults:u exact'
	holds err perf_event_paranoid
}

test_the_exit_status_is_the_commands() {
	need_counters
	expect 7 perfsift stat -e cs:u sh -c 'exit 7'
	holds out cs:u
	refused 1 'Workload failed: No such file or directory' perfsift stat -e cs:u ./nonesuch
}

test_list_does_not_deny_what_it_cannot_see() {
	expect 0 env TRACEFS_PATH=/nowhere perfsift list tracepoint
	holds err 'tracepoints are left out'
	same "$(wc -l <err)" 1
}

run_tests
