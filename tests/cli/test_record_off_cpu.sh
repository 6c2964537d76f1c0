#!/usr/bin/env bash
# `record --off-cpu`, on children whose waits are known. A busy machine can only make a wait longer.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

MS=1000000
waiter=$(mktemp -d)/waiter
trap 'rm -r "${waiter%/*}"' EXIT
${CC:-cc} -O1 -pthread -o "$waiter" "$TESTS/cli/waiter.c" || exit 1

# record ARGUMENT...: records waits alone, or skips the test if BPF cannot be used.
record() {
	perfsift record --off-cpu -e dummy "$@" 2>said || { grep -q paranoid said && skip "no perf events: $(<said)"; } ||
		fail "record $*: $(<said)"
	! grep 'cannot use BPF' said || exit $SKIPPED
}

# sum COLUMN [CONDITION]: over the rows of `offcpu`, which has one for each task.
sum() {
	perfsift offcpu --format json | jq -s "map(select(${2:-true}).$1 // 0) | add // 0"
}

between() {
	(($1 >= $2 && $1 < $3)) || fail "$1 is not between $2 and $3"
}

test_a_wait_below_the_threshold_is_summed() {
	record --off-cpu-thresh 2000000 sleep 1
	holds said 'read as microseconds, so 2000 ms' 'next: perfsift offcpu'
	between "$(sum accumulated_ns '.comm == "sleep"')" $((999 * MS)) $((1900 * MS))
	same "$(sum waits)" 0
}

test_a_wait_above_it_is_one_sample_and_in_no_sum() {
	record -D 500 --off-cpu-thresh 1999999 "$waiter" 1000 2000
	same "$(sum waits)" 1
	between "$(sum max_ns)" 2000000000 $((3000 * MS))
	between "$(sum accumulated_ns)" 0 $((400 * MS))
}

test_children_and_threads_are_followed_unless_that_is_refused() {
	record --off-cpu-thresh 150ms "$waiter" child thread
	between "$(sum max_ns '.pid != .tid')" $((199 * MS)) $((700 * MS))
	same "$(perfsift offcpu --format json | jq -s 'map(select(.waits > 0)) | length')" 3
	record --no-inherit --off-cpu-thresh 150ms "$waiter" child thread
	same "$(perfsift offcpu --format json | wc -l)" 1
}

test_stacks_go_from_the_scheduler_to_the_program() {
	record --off-cpu-thresh 150ms "$waiter" 100 200
	! grep "addresses are hidden" said || exit $SKIPPED
	perfsift script -F period,ip,sym,dso --no-inline | tr -d '\n' | sed -E 's/ [0-9]{9} /\n&/g' | grep nanosleep >stacks
	same "$(grep -cE '^ *[0-9]{9}\s+[0-9a-f]+ __schedule .*do_nanosleep .*nanosleep[^ ]* \(/[^)]*libc' stacks)" 2
}

test_what_does_not_fit_in_the_buffer_is_summed() {
	record -m 1 --off-cpu-thresh 0 "$waiter" flood >sleeps
	local overflows direct naps all
	read -r naps all <sleeps
	overflows=$(sed -n 's/.*: \([0-9]*\) long waits did not fit.*/\1/p' said)
	direct=$(sum waits)
	((overflows > 0 && direct > 0)) || fail "$direct were direct; it said: $(<said)"
	# No nap may be missing. Writing the counts and exiting can take some more waits, but none counts twice.
	between $((overflows + direct)) "$naps" $((all + 50))
	(($(sum accumulated_ns) >= overflows * MS / 2)) || fail "the sum is too small"
	expect 0 perfsift offcpu --strict
}

test_a_process_that_runs_already() {
	# shellcheck disable=SC2046 # a word for each nap
	"$waiter" $(printf '20 %.0s' {1..3000}) &
	local pid=$!
	# shellcheck disable=SC2064 # it is this pid that is meant
	trap "kill $pid" EXIT
	for option in -p -t; do
		record $option $pid sleep 0.5
		same "$(perfsift offcpu --format json | jq .tid)" $pid
		between "$(sum total_ns)" $((200 * MS)) $((3000 * MS))
	done
}

test_a_compressed_pipe_with_cpu_samples_and_cgroups() {
	record true
	perfsift record --off-cpu --off-cpu-thresh 150ms --all-cgroups -k perf -e cpu-clock -g -z -o - "$waiter" 100 200 >perf.data
	between "$(sum max_ns)" $((199 * MS)) $((700 * MS))
	between "$(sum accumulated_ns)" $((99 * MS)) $((600 * MS))
	expect 0 perfsift offcpu --strict --by cgroup --format json
	grep -q cgroup /proc/mounts || skip "no cgroups are mounted"
	holds out '"cgroup":"/'
}

test_ids_are_those_of_the_recorders_namespace() {
	record true
	unshare -pf --mount-proc true || skip "no pid namespace may be made"
	unshare -pf --mount-proc perfsift record --off-cpu -e dummy "$waiter" 100
	same "$(perfsift offcpu --format json | jq -r '"\(.comm) \(.tid < 10)"')" "waiter true"
}

test_without_bpf_it_records_switches() {
	local drop=()
	((EUID)) || drop=(setpriv --bounding-set '-bpf,-sys_admin')
	"${drop[@]}" perfsift record --off-cpu -e dummy "$waiter" 200 2>said || skip "no perf events: $(<said)"
	grep -q 'cannot use BPF: .*; recording context switches instead' said || skip "BPF could not be taken away"
	between "$(sum max_ns '.source == "switch"')" $((199 * MS)) $((700 * MS))
}

test_options() {
	refused 2 'is for --off-cpu' perfsift record --off-cpu-thresh 1s true
	refused 2 'off-cpu-thresh' perfsift record --off-cpu --off-cpu-thresh soon true
	refused 2 'off-cpu-thresh' perfsift record --off-cpu --off-cpu-thresh 99999999999999999999 true
	expect 0 perfsift record --dry-run --off-cpu -e dummy --format csv
	holds out 'offcpu-time,,1,0xa'
}

run_tests
