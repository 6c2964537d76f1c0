#!/usr/bin/env bash
# Each set of events is recorded in a guest with a slow disk and KVM, and checked against what the workload did.
# shellcheck source=tests/guest/lib.sh
. "$(dirname "$0")/lib.sh"

for program in spans-load vm; do
	cc -D_GNU_SOURCE -O1 -fno-omit-frame-pointer -pthread -o "$made/$program" "$TESTS/guest/$program.c" || exit 1
done
GUEST_MODULES='configfs null_blk,irqmode=2,completion_nsec=5000000 irqbypass kvm ccp kvm-amd' run_in_guest 4 record-sets

# count NAME PATTERN: how many samples' lines match.
count() {
	perfsift script -G -F comm,event,trace -i "$made/$1.data" 2>/dev/null | grep -cE "$2"
}

# memos NAME KIND JQ-FILTER: applies the filter to the array of them.
memos() {
	records BPF_EVENT "map(select(.flags == \"$(printf %#x "$2")\")) | $3" --sorted -i "$made/$1.data"
}

test_each_recording_names_its_reader() {
	ended syscalls 0 ' 0 lost; next: perfsift syscalls -i'
	ended irq 0 ' 0 lost; next: perfsift irq -i'
	ended io 0 ' 0 lost; next: perfsift io -i'
	ended lock 0 ' 0 lost; next: perfsift lock contention -i'
	ended kvm 0 ' 0 lost; next: perfsift kvm stat report -i'
	ended why 0 ' 0 lost; next: perfsift why -i'
}

test_the_events_are_those_of_the_workloads() {
	same "$(count syscalls 'spans-load .*sys_enter: NR 110 ')" 100
	same "$(count irq 'softirq_entry: .*NET_RX')" 25
	same "$(count io 'block_rq_complete: .* RS? .* \+ 8 ')" 20
	between 5 100 "$(count lock 'waiter .*sys_enter_futex')"
	same "$(count kvm 'kvm_pio: pio_write at 0x10')" 200
	same "$(count all 'kvm_pio: pio_write at 0x10')" 20
}

test_a_command_s_sleeps_have_their_wakeups() {
	between 6 1000 "$(count syscalls 'swapper .*sched_waking: comm=spans-load')"
}

# sums NAME JQ-FILTER COMMAND...: applies the filter to each row.
sums() {
	perfsift "${@:3}" --format json -i "$made/$1.data" 2>/dev/null | jq -r "$2"
}

test_the_commands_find_what_the_workloads_did() {
	same "$(sums syscalls '"\(.count) \(.errors)"' syscalls --name chdir)" "12 10"
	same "$(sums syscalls .count syscalls --name getsid)" 20
	between 90 99 "$(sums syscalls '100 * .blocked_ns / .total_ns | floor' syscalls --name nanosleep)"
	same "$(sums irq .count irq --name NET_RX)" 25
	same "$(sums io '"\(.name) \(.count) \(.bytes)"' io --op read)" "nullb0 40 245760"
	same "$(sums lock '"\(.purpose) \(.count) \(.releaser_comm)"' lock contention -Y futex --comms waiter)" "lock 5 spans-load"
	same "$(sums kvm .count kvm stat report --name io)" 300
	same "$(sums all .count kvm stat report --event mmio)" 10
}

test_a_sleep_in_a_pid_namespace_is_blocked() {
	between 98 99 "$(sums nested '100 * .blocked_ns / .total_ns | floor' syscalls --comms sleep --name '*sleep')"
}

test_a_probe_and_its_return_are_a_span() {
	same "$(sums probes '"\(.count) \(.unmeasured)"' spans --begin load:nap --end load:nap_return)" "25 0"
	between 2000000 20000000 "$(sums probes .min_ns spans --begin nap --end nap_return)"
}

test_perf_reads_them() {
	local program name
	for program in $(perfs); do
		for name in syscalls irq io lock kvm all why; do
			expect 0 "$program" report -f -D -i "$made/$name.data"
			same "$(grep -ac 'PERF_RECORD_SAMPLE(' out)" "$(info samples "$made/$name.data")"
		done
	done
}

test_the_recorder_does_not_trace_itself() {
	same "$(count idle 'perfsift-record .*sys_enter: NR 271 ') $(count nested 'perfsift-record .*sys_enter: NR 271 ')" "0 0"
	between 1 100 "$(count idle ' cat .*sys_enter')"
	between 1 1000 "$(count nested ' sleep .*sys_enter')"
}

test_block_devices_have_their_names() {
	local major minor
	IFS=: read -r major minor <"$made/device"
	same "$(memos io 9 '.[] | "\(.name) \(.number)"')" "nullb0 $((major << 20 | minor))"
}

test_why_notes_the_command_stop_signals_and_steal_time() {
	same "$(memos why 10 '.[].number')" "$(<"$made/command")"
	same "$(count why signal_generate)" 2
	same "$(memos why 11 'map(.pairs | [.[0, 2, 4, 6]]) | unique | flatten | join(" ")')" "0 1 2 3"
	between 5 200 "$(memos why 11 length)"
}

test_throttling_agrees_with_cpu_stat() {
	local cgroup us
	us=$(sed -n 's/^throttled_usec //p' "$made/cpu.stat")
	same "$(memos why 12 '.[].id')" 8
	while read -r cgroup; do
		between $((us * 98 / 100)) $((us * 102 / 100)) "$(memos why 13 "map(select(.cgroup == $cgroup) |
			if .id == 8 then -.moment_ns else .moment_ns end) | add / 1000 | floor")"
	done <"$made/cgroups"
}

test_why_says_what_the_kernel_cannot_give() {
	ended lacking 0 'throttling will be inferred' 'kernel locks .* Linux 5.19'
	same "$(grep -c 'will be' "$made/why.err")" 0
}

test_why_keeps_the_kernel_s_symbols_and_no_others() {
	same "$(tar tf "$made/why.data.symbols.tar" | sed 's/.*[-/]//' | paste -sd' ')" "index kernel.kallsyms.zst"
	expect 0 perfsift script -F ip,sym -i "$made/why.data"
	holds out ' __schedule$'
	ended pipe 0
}

run_tests
