#!/usr/bin/env bash
# `why` against the truth of stalls that were planted on real kernels; and the grader against made-up answers.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

test_each_planted_stall_is_explained() {
	"$TESTS/stalls/grade" fixtures/stalls >grades || fail "$(grep -v '^right' grades)"
	holds grades '^33 right, 1 unknown, 0 wrong$'
}

test_a_mutex_is_known_without_the_symbols_of_the_c_library() {
	perfsift why -i fixtures/stalls/alone.data --comms victim --top 1 >out 2>err
	holds out 'middle .* was waiting for a lock held by holder'
	holds out 'libc.so.6'
}

test_the_last_thread_of_a_child_is_no_worker_of_the_kernel() {
	perfsift why -i fixtures/stalls/alone.data --comms victim --top 1 >out 2>err
	holds out 'waiting for its child holder .*, which was waiting for an idle CPU'
}

test_without_the_kernels_symbols_there_is_a_warning() {
	cp fixtures/stalls/alone.data .
	perfsift why -i alone.data >out 2>err
	holds err 'go unrecognised; give --kallsyms'
	holds out 'waiting for the disk'
}

test_the_next_step_can_be_pasted_into_a_shell() {
	local name
	for name in 'a b' "it's" é $'tab\t\\\'\xff'; do
		cp fixtures/stalls/alone.data "$name"
		perfsift why -i "$name" --top 1 >out 2>err
		holds out 'Next: perfsift .* -i '
		expect 0 bash -c "$(sed -n 's/^ *Next: //p' out)"
	done
}

# grade_of ROW...: each is "CAUSE NS TID CULPRIT DETAIL". Of 100 ns, task 2 was 60 on a disk, or in the CAUSE that is
# set, and 40 behind task 3.
grade_of() {
	printf 's\t1\t0\t100\t%b\n' "${CAUSE:-disk}"'\t2\t0\tsda\t60' 'cpu\t2\t3\t-\t40' ${MORE:+"$MORE"} >truth
	printf '%s\n' "$@" |
		jq -R 'split(" ") | map(tonumber? // .) |
			{ cause: .[0], dur_ns: .[1], tid: .[2], culprit_tid: (.[3] | numbers // null), detail: .[4] }' |
		jq -rs --rawfile truth truth --arg scenario s -f "$TESTS/stalls/grade.jq" | cut -f1
}

test_the_grader_tells_right_from_unknown_and_wrong() {
	same "$(grade_of 'disk 60 2 - sda' 'cpu 40 2 3')" right
	same "$(grade_of 'disk 55 2 - 8:0' 'cpu 38 2 3' 'wakeup 7 1')" right
	same "$(grade_of 'unknown 60 2' 'cpu 40 2 3')" unknown
	same "$(grade_of 'disk 60 2 - sda' 'cpu 40 2')" unknown
	same "$(grade_of 'disk 60 2 - sda' 'cpu 39 2 3')" wrong
	same "$(grade_of 'disk 60 2 - sda' 'cpu 40 2 4')" wrong
	same "$(grade_of 'disk 60 2 - sdb' 'cpu 40 2 3')" wrong
	same "$(grade_of 'disk 60 1 - sda' 'cpu 40 2 3')" wrong
	same "$(grade_of 'timer 60 2' 'cpu 40 2 3')" wrong
	same "$(grade_of 'disk 100 2 - sda')" wrong
	same "$(MORE='runnable\t1\t0\t-\t25' grade_of 'disk 45 2 - sda' 'cpu 30 2 3' 'cpu 25 1 9')" right
	same "$(MORE='runnable\t2\t0\t-\t40' grade_of 'disk 60 2 - sda' 'cpu 40 2 4')" wrong
}

test_the_grader_takes_nothing_else_for_a_planted_wakeup() {
	local CAUSE=wakeup
	same "$(grade_of 'wakeup 55 2' 'running 5 1' 'cpu 40 2 3')" right
	same "$(grade_of 'unknown 60 2' 'cpu 40 2 3')" unknown
	same "$(grade_of 'wakeup 60 1' 'cpu 40 2 3')" wrong
	same "$(grade_of 'running 60 2' 'cpu 40 2 3')" wrong
	same "$(grade_of 'irq 60 2' 'cpu 40 2 3')" wrong
	same "$(grade_of 'throttled 60 2' 'cpu 40 2 3')" wrong
	same "$(MORE='runnable\t2\t0\t-\t100' grade_of 'cpu 60 2 9' 'cpu 40 2 3')" wrong
}

run_tests
