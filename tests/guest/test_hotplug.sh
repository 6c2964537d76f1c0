#!/usr/bin/env bash
# CPUs come online and go offline in a throw-away guest, while it is recorded.
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

GUEST_APPEND='nokaslr maxcpus=2 possible_cpus=12' run_in_guest 3 record-hotplug

# renamings CPU PROGRAM NAME: how many of the workload's the program finds there.
renamings() {
	"$2" script -f -F cpu,event,trace -i "$made/$3.data" 2>/dev/null |
		grep -cE "^\\[00$1\\] +task:task_rename: .*newcomm=(odd|even)"
}

test_every_form_has_all_samples_of_a_cpu_that_comes_goes_and_comes_again() {
	local name program
	for name in sched pipe off-cpu command process; do
		ended $name 0 ' 0 lost'
		for program in perfsift $(perfs); do
			same "$name $program $(renamings 2 "$program" $name)" "$name $program 200"
		done
		same "$(info late_records "$made/$name.data") $(info bad_records "$made/$name.data")" "0 0"
	done
}

test_a_cpu_that_was_gone_between_two_looks_is_recorded_again() {
	ended blink 0 '1 CPU came online or went offline'
	same "$(renamings 1 perfsift blink)" 100
	between 1 2 "$(info gaps "$made/blink.data")"
}

test_the_unseen_time_is_a_gap_and_the_time_offline_is_not() {
	local name
	for name in sched pipe; do
		ended $name 0 '1 CPU came online or went offline, and ran unmeasured for at most [0-9]+ ms'
		between 4 12 "$(info gaps "$made/$name.data")"
		expect 3 perfsift sched latency --strict -p --format json -i "$made/$name.data"
		same "$(jq -s 'map(select(.comm == "ping" or .comm == "pong")) |
			length == 4 and all(.switches > 0 and .unmeasured_in_gaps == 0)' out)" true
		between 1 1000 "$(jq -s 'map(.unmeasured_in_gaps) | add' out)"
	done
}

test_tasks_are_followed_there_without_a_gap() {
	same "$(info gaps "$made/command.data") $(info gaps "$made/process.data")" "0 0"
	! grep warning "$made/command.err" "$made/process.err"
}

test_a_buffer_that_could_not_be_locked_in_advance_is_mapped_later() {
	ended frugal 0 '1 CPU came online'
	between 50 1000 "$(samples 'map(select(.cpu == 2)) | length' -i "$made/frugal.data")"
}

test_long_waits_there_are_samples_of_their_own() {
	local name
	for name in off-cpu command; do
		same "$(samples 'map(select(.event == "offcpu-time" and .cpu == 2 and .comm == "sleep" and
			.period >= 140e6 and .period < 280e6)) | length' -i "$made/$name.data")" 2
	done
}

# A count that began again at 0 would give a period near 2^64.
test_the_counts_in_samples_run_on() {
	local program
	for program in perfsift $(perfs); do
		"$program" script -f -F cpu,event,period -i "$made/counts.data" 2>/dev/null |
			awk '/^\[002\].*task_rename/ { sum += $2 } END { print sum }' >sum
		between 200 220 "$(<sum)"
	done
}

# The command renames itself at each exec too, and little else does.
test_stat_counts_there_and_says_that_it_missed_a_moment() {
	local own
	own=$(jq .count "$made/stat-command.json")
	between 200 260 "$own"
	between $((own - 2)) $((own + 20)) "$(jq .count "$made/stat.json")"
	same "$(jq -r .status "$made/stat.json" "$made/stat-command.json")" $'partial\nexact'
}

run_tests
