#!/usr/bin/env bash
# Whole machines are recorded in a throw-away guest with 8 CPUs, by the static recorder, and read out here.
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

# With KASLR, and without the binaries afterwards, so that names can come only from the archive.
GUEST_APPEND='' run_in_guest 8 record-machine
rm "$made/workload"

test_the_static_recorder_is_small() {
	between 1 2999999 "$(stat -c %s "$made/perfsift-record")"
	! readelf -l "$made/perfsift-record" | grep INTERP
}

test_an_archive_names_kernel_and_user_functions() {
	local in=(-i "$made/cpu.data" --symbol-path "$made/cpu.tar")
	ended cpu 0 ' 0 lost'
	ended archive 0
	same "$(info cpus "$made/cpu.data") $(samples 'map(.cpu) | unique | length' "${in[@]}")" "8 8"
	same "$(samples 'map(select(.sym == "burn") | .comm) | unique | join(" ")' "${in[@]}")" \
		"child resident thread workload"
	same "$(samples 'map(select(.dso == "[kernel.kallsyms]") | .sym != null) | unique | .[]' "${in[@]}")" true
	expect 0 perfsift flamegraph "${in[@]}"
	holds out '^resident;.*main;outer;middle;burn' '^swapper;.*do_idle' '\bp9_'
}

test_cpus_that_stay_online_leave_no_gap() {
	same "$(grep -c offline "$made/cpu.err") $(info gaps "$made/cpu.data")" "0 0"
}

# Those of --off-cpu have several functions, whose names are in their BTF.
test_bpf_programs_that_were_loaded_have_the_kernel_s_names() {
	local program
	between 3 100 "$(wc -l <"$made/bpf.symbols")"
	same "$(records KSYMBOL '.[].name' -i "$made/bpf.data" | sort)" "$(awk '{ print $3 }' "$made/bpf.symbols" | sort)"
	for program in perfsift $(perfs); do
		expect 0 "$program" script -f -F ip,sym -i "$made/bpf.data"
		holds out "$(grep -o 'bpf_prog_.*_busy' "$made/bpf.symbols")"
	done
}

test_cgroups_that_existed_have_names() {
	same "$(perfsift report -i "$made/cpu.data" --comms resident --sort cgroup --format json | jq -r .cgroup)" /box/inner
}

test_only_the_chosen_cpus_are_sampled_but_all_are_followed() {
	same "$(samples 'map(.cpu) | unique | join(" ")' -i "$made/chosen.data")" "1 3"
	same "$(samples 'map(select(.dso == "/data/workload") | .comm) | unique | .[]' -i "$made/chosen.data")" workload
}

test_scheduler_recordings_are_sound() {
	local name
	for name in sched zstd pipe; do
		ended $name 0 ' 0 lost; next: perfsift sched latency'
		expect 0 perfsift sched latency --strict -i "$made/$name.data"
		holds out workload\|thread\|ping
	done
	expect 0 perfsift evlist -i "$made/sched.data"
	holds out 'sched_wakeup$' sched_waking
}

test_perf_reads_the_same_events() {
	local program name fields=(-F 'comm,tid,cpu,time,event,trace' --ns)
	[[ $(perfs) ]] || skip "there is no perf"
	for program in $(perfs); do
		for name in sched zstd pipe; do
			expect 0 "$program" script -f "${fields[@]}" -i "$made/$name.data"
			same "$(grep -c ' sched:' out)" "$(info samples "$made/$name.data")"
		done
		expect 0 "$program" report -f --stdio --no-children -g none --sort comm,dso -i "$made/cpu.data"
		holds out 'resident +resident' 'swapper +\[kernel'
	done
}

# perf counts a switch-in with no known start as a delay of zero, and shows microseconds.
test_perf_6_12_finds_the_same_delays() {
	local program name
	program=$(perfs | sed -n 1p)
	[[ $program && $("$program" --version) == *' 6.12'* ]] || skip "tests/bench/build-perf has not built perf 6.12"
	for name in sched zstd; do
		"$program" sched -f -i "$made/$name.data" latency -p |
			awk -F '[|]' '/max:/ { sub(/.*:/, "", $1); gsub(/[^0-9]/, "", $5); print $1 + 0, $5 + 0 }' | sort >theirs
		perfsift sched latency -p --format json -i "$made/$name.data" |
			jq -r '"\(.tid) \(.max_delay_ns // 0)"' | sort >ours
		join theirs ours >both
		between 5 1000 "$(wc -l <both)"
		same "$(wc -l <theirs) $(awk '($2 - $3 / 1000) ^ 2 > 1' both)" "$(wc -l <both) "
	done
}

test_a_killed_recorder_and_a_full_disk_leave_usable_files() {
	local name
	ended full 1 'No space left on device'
	for name in killed full; do
		expect 0 perfsift sched latency -i "$made/$name.data"
		holds err unfinished
		holds out '^(p[io]ng|workload) '
	done
}

test_each_refusal_names_its_setting() {
	ended forbidden 1 'perf_event_paranoid is 3'
	ended all-cpus 1 'perf_event_paranoid=0'
	ended tracefs 1 'tracefs'
	ended hidden 0 'kptr_restrict is 2'
}

run_tests
