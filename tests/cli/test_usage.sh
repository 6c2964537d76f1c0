#!/usr/bin/env bash
# Help, the version, and wrong usage.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

COMMANDS=(why info evlist dump script report diff annotate flamegraph "sched latency" "sched timehist" "sched hist" "sched why" offcpu
	syscalls irq io "lock contention" "kvm stat report" spans "pt stats" "pt calls" timeline sql export inject)

test_help_lists_every_command() {
	expect 0 perfsift --help
	holds out "${COMMANDS[@]}"
}

test_every_command_has_help_with_an_example() {
	local command words
	for command in "${COMMANDS[@]}"; do
		read -ra words <<<"$command"
		expect 0 perfsift "${words[@]}" --help
		holds out "[Uu]sage: perfsift $command" --input '[Ee]xample' " +(.* \| )?perfsift $command"
		same "$(<err)" ""
	done
}

test_version() {
	expect 0 perfsift --version
	holds out '^perfsift [0-9]+\.[0-9]+\.[0-9]+'
}

# misused PATTERN ARGUMENT...
misused() {
	expect 2 perfsift "${@:2}"
	same "$(<out)" ""
	holds err "$1"
}

test_wrong_usage_exits_with_2_and_names_the_mistake() {
	cp fixtures/late-wakeup.data perf.data
	expect 2 perfsift
	misused frobnicate frobnicate
	misused latency sched
	misused frobnicate sched frobnicate
	misused --frobnicate info --frobnicate
	misused -i info -i
	misused yaml info --format yaml
	misused nonesuch sched latency --table nonesuch
	misused many sched latency --jobs many
	misused stray info stray
	misused -o export
}

test_a_second_file_does_not_replace_the_first() {
	local command words
	for command in "${COMMANDS[@]}" archive; do
		read -ra words <<<"$command"
		perfsift "${words[@]}" --help | grep -q -- '--input FILES' ||
			misused 'input was given twice' "${words[@]}" -i a.data --input=b.data
	done
	misused 'input was given twice, .* single time line' sched -i a.data timehist -i b.data
	misused 'single time line' timeline -i '*.data'
	misused 'output was given twice' export -o a.db -o b.db
	misused 'output was given twice' record -o a.data -o b.data true
	misused 'file was given twice' sql -f a.sql -f b.sql
	misused 'symfs was given twice' report --symfs a --symfs b
}

test_standard_input_is_only_one_of_the_recordings() {
	misused 'only one' diff - - </dev/null
	misused 'only one' flamegraph -i - --diff - </dev/null
	misused 'only one' sched latency -i - --baseline - </dev/null
}

test_a_mistyped_command_or_flag_suggests_the_nearest() {
	misused 'mean report\?' reprot
	misused 'mean record\?' recrod
	misused 'mean sched latency\?' latency
	misused 'mean sched latency\?' sched latncy
	misused 'mean sched timehist\?' shced timehist
	misused 'mean --version\?' --verison
	misused 'mean --sort\?' report --srot sym
	misused 'mean --help\?' record --hlep true
	misused 'command comes before' -i perf.data info
}

test_a_long_option_with_one_dash_is_not_taken_for_letters() {
	misused 'mean --output\?' info -i fixtures/late-wakeup.data -output=x
	misused 'mean --cpu\?' report -cpu 1
	misused 'mean --help\?' report -help
}

test_help_may_come_first() {
	local word
	for word in help --help -h; do
		same "$(perfsift $word report)" "$(perfsift report --help)"
		same "$(perfsift $word sched record)" "$(perfsift sched record --help)"
		same "$(perfsift $word sched)" "$(perfsift --help)"
		same "$(perfsift $word help)" "$(perfsift --help)"
	done
}

test_the_input_is_perf_data_unless_named() {
	refused 1 'perf\.data' perfsift info
	cp fixtures/sched-4cpu.data perf.data
	expect 0 perfsift info --format json
	same "$(jq .samples out)" 5409
}

run_tests
