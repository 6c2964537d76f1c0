#!/usr/bin/env bash
# `script`: its speed against perf's on call chains and on a scheduler trace, and its memory as samples grow.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# perf misses the names of some PLT stubs.
without_stub_names() {
	sed '/@plt+0x/ s/^\(\t *[0-9a-f]* \).*@plt/\1@plt/'
}

# perf drops a chain that holds a stray word which looks like a context marker. This does so where FILE has.
without_chains_dropped_in() {
	awk -v RS= -v ORS='\n\n' -v file="$1" '(getline theirs <file) > 0 && theirs !~ /\n/ { sub(/\n.*/, "") } 1'
}

# same_lines ARGUMENT...
same_lines() {
	"$PERF" script "$@" 2>/dev/null | without_stub_names >theirs
	perfsift script "$@" 2>/dev/null | without_stub_names | ${FILTER:-cat} >ours
	cmp -s ours theirs || { echo "  perfsift and perf DISAGREE: compare $PWD/ours and theirs" >&2; exit 1; }
	echo "  perfsift and perf agree on all $(wc -l <ours) lines"
	rm ours theirs
}

compiler_profile compiler 200000 -g
compiler_profile compiler-tenth 20000 -g
heading "script: the compiler, $(samples_in compiler) samples with call chains"
FILTER='without_chains_dropped_in theirs' same_lines -i compiler.data
race_fastest 18 script -i compiler.data
beside_copying compiler.data script
ten_times_the_samples compiler-tenth compiler script

HERTZ=20000 compiler_profile compiler-short 40000 -g
heading "script: a short recording, $(samples_in compiler-short) samples"
FILTER='without_chains_dropped_in theirs' same_lines -i compiler-short.data
race_fastest 12 script -i compiler-short.data
beside_copying compiler-short.data script

trace sched-4cpu gen-sched --samples 2000000 --cpus 4 --churn 1000
heading "script: 2 million scheduler events"
same_lines -i sched-4cpu.data
race_fastest 10 script -i sched-4cpu.data
