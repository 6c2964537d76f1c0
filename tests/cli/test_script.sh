#!/usr/bin/env bash
# `script` on real recordings, and on pipes and terminals.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

# as_perf RECORDING OPTION...: golden/perf-script has what perf 6.12 prints for the same. UPDATE=1 leaves it alone.
as_perf() {
	expect 0 perfsift script -i "fixtures/$1.data" "${@:2}"
	zstd -dc "$TESTS/golden/perf-script/$1.txt.zst" >expected
	diff -au --label perf --label perfsift expected out >differences ||
		fail "script differs from perf on $*:"$'\n'"$(head -n 30 differences)"
}

test_lines_are_those_of_perf() {
	as_perf sched-4cpu
	as_perf sched-pipe --ns -F +pid
	as_perf sched-s390x --show-task-events
	as_perf sched-threads --cpu 1
	as_perf sched-zstd --show-mmap-events
	as_perf sched-8cpu-callchains -F comm,event,ip --max-stack 5
	as_perf switch-events -F comm,cpu,time,period --show-switch-events
	as_perf dwarf -F tid,uregs
}

test_the_header_is_the_same_in_any_time_zone() {
	cp fixtures/sched-zstd.data perf.data
	touch -d '2024-02-03 04:05:06 UTC' perf.data
	TZ=JST-9 expect 0 perfsift script --header-only
	holds out '^# captured on    : Sat Feb  3 04:05:06 2024$' '^# data size      : 76781$' \
		'^# compressed : Zstd, level = 1, ratio = 6$' '^# missing features: BUILD_ID BRANCH_STACK ' \
		'^# event : name = sched:sched_switch, , id = \{ 64, 65, 66, 67 \}, type = 2 \(tracepoint\), size = 128'
	same "$(grep -c '^[^#]' out)" 0
}

test_lines_flow_while_a_pipe_is_open() {
	local line
	mkfifo input output
	perfsift script -i - <input >output &
	exec 3>input 4<output
	cat fixtures/sched-pipe.data >&3 &
	read -r -t 20 line <&4 || fail "nothing came before the end of the input"
	[[ $line == *sched:sched_* ]] || fail "not a sample: $line"
	exec 3>&-
	cat <&4 >/dev/null
	wait
}

test_a_terminal_gets_only_utf8() {
	command -v script >/dev/null || skip "util-linux's script is not installed"
	script -qec 'perfsift script -F comm -i fixtures/sched-4cpu.data' /dev/null </dev/null >out
	holds out 'bad \\xff\\xfe'
}

test_lines_with_no_symbols_miss_none() {
	expect 0 perfsift script -i fixtures/sched-4cpu.data
	same "$(<err)" ""
}

run_tests
