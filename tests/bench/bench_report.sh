#!/usr/bin/env bash
# `report` with call graphs: its speed against perf's, and its memory as samples grow.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# The named entries of a report, with their shares. The two tools tell unknown addresses apart differently,
# and perf misses the names of some PLT stubs.
entries() {
	awk '/^ +[0-9.]+% +[0-9.]+% / && !/\] (0x?[0-9a-f]+|\[unknown\])$|@plt$/ { $1 = $1; print }'
}

# The few chains that perf drops for a stray marker can add to a caller's share, by its last digit at most.
rounded_as_in() {
	awk '{ key = $0; sub(/^[^ ]* /, "", key) }
	     NR == FNR { children[key] = $1; same[$0]; next }
	     $0 in same { print; next }
	     (key in children) && ($1 - children[key]) ^ 2 < 0.011 ^ 2 { $1 = children[key] }
	     (key in children) || $1 + 0 > 0' "$1" -
}

# against_perf RATIO NAME
# With inlined frames, perf would spend most of its time waiting for addr2line.
against_perf() {
	heading "report: the compiler, $(samples_in "$2") samples with call chains"
	"$PERF" report --stdio --no-inline -g none -w 8,8,20,80,100000 -i "$2.data" 2>/dev/null | entries >theirs
	perfsift report --stdio --no-inline -g none -i "$2.data" 2>/dev/null | entries | rounded_as_in theirs >ours
	agree "perfsift and perf" ours theirs
	race_fastest "$1" report --stdio --no-inline -i "$2.data"
	beside_copying "$2.data" report --stdio --no-inline
}

compiler_profile compiler 200000 -g
compiler_profile compiler-tenth 20000 -g
against_perf 25 compiler
ten_times_the_samples compiler-tenth compiler report --stdio --no-inline
HERTZ=20000 compiler_profile compiler-short 40000 -g
against_perf 18 compiler-short
