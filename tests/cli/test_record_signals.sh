#!/usr/bin/env bash
# Ctrl-C and its like, while the output of `record` or `stat` waits for a reader.
# shellcheck source=tests/record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

# Eight megabytes a second.
RECORD=(perfsift-record -e cpu-clock:u -c 1000000 --call-graph 'dwarf,8192' -m 64)
# shellcheck disable=SC2016 # for the workload's shell
SPIN=(sh -c 'echo $$ >pid; exec workload spin 60000')

is_gone() {
	[[ ! -e /proc/$1 ]] || grep -qs '^State:.Z' "/proc/$1/status"
}

# waits_in PID PATTERN: it sleeps in such a function of the kernel.
waits_in() {
	grep -qsE "$2" "/proc/$1/wchan"
}

# ends_with STATUS PID
ends_with() {
	local status=0
	await is_gone "$2"
	wait "$2" || status=$?
	same "$status" "$1"
}

# Makes the FIFO `pipe`, which descriptor 3 holds open and never reads.
stall() {
	needs_event cpu-clock:u
	[[ $(</proc/$$/wchan) != 0 ]] || skip "this kernel does not say where a task sleeps"
	trap 'jobs -p | xargs -r kill -KILL; [[ ! -s pid ]] || is_gone "$(<pid)" || kill "$(<pid)"' EXIT
	mkfifo pipe
	exec 3<>pipe
}

fill() {
	! dd if=/dev/zero of=pipe bs=4096 oflag=nonblock 2>/dev/null
}

# given_up SIGNAL: in a folder of its own.
given_up() {
	local lost all
	mkdir "$1" && cd "$1"
	stall
	"${RECORD[@]}" -o - "${SPIN[@]}" >&3 2>err &
	await waits_in $! pipe_write
	kill "-$1" $!
	ends_with 1 $!
	is_gone "$(<pid)" || fail "the command still runs"
	holds err '^perfsift: cannot write standard output: gave up waiting for its reader; the last [0-9]+ of'
	read -r lost all < <(tr -dc '0-9 ' <err && echo)
	(($(sed -n 's/^flags:.//p' /proc/self/fdinfo/3) & 04000)) && fail "the pipe no longer blocks"
	dd if=pipe of=got iflag=nonblock 2>/dev/null || same "$(stat -c %s got)" $((all - lost))
}

test_a_reader_that_takes_nothing_is_given_up() {
	local signal jobs=() job
	needs_event cpu-clock:u
	for signal in INT TERM HUP; do
		given_up $signal &
		jobs+=($!)
	done
	for job in "${jobs[@]}"; do
		wait "$job"
	done
}

# insist PID: signals until it ends.
insist() {
	kill -INT "$1" 2>/dev/null
	is_gone "$1"
}

test_a_second_signal_ends_the_wait_for_a_fifo_that_has_the_messages_too() {
	stall
	"${RECORD[@]}" -o pipe "${SPIN[@]}" 2>&3 &
	await waits_in $! pipe_write
	await insist $!
	ends_with 1 $!
	is_gone "$(<pid)" || fail "the command still runs"
}

test_a_socket_is_given_up_too() {
	stall
	command -v perl >/dev/null || skip "there is no perl"
	perl -MSocket -e '$^F = 9; socketpair(A, B, AF_UNIX, SOCK_STREAM, 0); open STDOUT, ">&A"; exec @ARGV' \
		"${RECORD[@]}" -o - "${SPIN[@]}" 2>err &
	await waits_in $! sock_alloc_send
	await insist $!
	ends_with 1 $!
	holds err 'gave up waiting for its reader'
}

test_a_stall_in_the_opening_records_keeps_the_command_from_running() {
	stall
	fill
	# So many events that their description is written at once.
	"${RECORD[@]}" -e "$(printf 'dummy:u,%.0s' {1..100})dummy:u" -o pipe touch ran 2>err &
	await waits_in $! pipe_write
	await insist $!
	ends_with 1 $!
	holds err 'gave up waiting for its reader'
	[[ ! -e ran ]]
}

test_a_stall_in_the_closing_records_is_given_up() {
	stall
	fill
	"${RECORD[@]}" -o pipe true 2>err &
	await waits_in $! pipe_write
	await insist $!
	ends_with 1 $!
	holds err 'the last ([0-9]+) of the recording.s \1 bytes are lost'
}

test_a_fifo_that_nobody_opens_is_not_waited_for() {
	stall
	mkfifo lonely
	"${RECORD[@]}" -o lonely touch ran &
	await waits_in $! 'wait_for_partner|fifo_open|pipe_wait'
	kill -INT $!
	ends_with 130 $!
	[[ ! -e ran ]]
}

# For longer than a stall may last, it takes too little to make room in the pipe.
test_a_slow_reader_gets_everything_and_the_command_ends_at_once() {
	local recorder
	stall
	"${RECORD[@]}" -o pipe "${SPIN[@]}" 2>err 3>&- &
	recorder=$!
	await waits_in $recorder pipe_write
	exec 4<pipe 3>&-
	kill -INT $recorder
	for _ in {1..8}; do
		dd bs=100 count=1 status=none <&4
		sleep 0.5
	done >perf.data
	is_gone "$(<pid)" || fail "the command still runs"
	cat <&4 >>perf.data
	ends_with 143 $recorder
	holds err " $(info samples) samples"
	same "$(info truncated)" false
}

test_stat_gives_up_too() {
	stall
	fill
	perfsift-record stat -e cpu-clock:u "${SPIN[@]}" >&3 2>err &
	await test -s pid
	kill -TERM $!
	ends_with 1 $!
	holds err 'cannot write standard output: gave up waiting for its reader'
}

test_a_command_that_will_not_end_is_killed_at_the_second_signal() {
	stall
	# shellcheck disable=SC2016 # for the workload's shell
	"${RECORD[@]}" sh -c 'trap "" TERM; echo $$ >pid; exec sleep 60' 2>err &
	await test -s pid
	await insist $!
	ends_with 137 $!
	is_gone "$(<pid)" || fail "the command still runs"
	same "$(info truncated)" false
}

run_tests
