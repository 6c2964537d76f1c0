#!/usr/bin/env bash
# What the scheduler's commands do with real pipes.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

test_lines_flow_while_a_pipe_is_read() {
	mkfifo input output
	perfsift sched timehist -i - <input >output &
	exec 3>input
	cat fixtures/sched-pipe.data >&3 &
	timeout 60 grep -aq '<idle>' output || fail "nothing came while the input was open"
	exec 3>&-
	wait
}

test_a_limit_holds_when_nobody_reads_the_results() {
	mkfifo output
	# shellcheck disable=SC2094 # a reader that is gone before the first write
	exec 3<>output 4>output 3<&-
	expect 4 bash -c 'perfsift sched latency --fail-above 1ms -i fixtures/sched-4cpu.data >&4'
	holds err 'more than --fail-above 1ms'
}

run_tests
