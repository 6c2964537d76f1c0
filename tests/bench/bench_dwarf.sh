#!/usr/bin/env bash
# `script` on DWARF stacks: its speed against perf's, with and without inlined frames.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

STACKS=20000
PATIENCE=20

# A line of addresses for each stack. Where the copy of a stack ends, perf adds some that are not code.
addresses() {
	awk '/^\t/ && $NF !~ /^\(\[(unknown|stack|heap)\]\)$/ { printf " %s", $1 } !NF { print "" }'
}

# same_stacks PERCENT ARGUMENT...
# At least PERCENT of the stacks must be equal. Nearly all others must be ones that perf got only part of.
same_stacks() {
	perfsift script "${@:2}" 2>/dev/null | addresses >ours
	"$PERF" script "${@:2}" 2>/dev/null | addresses >theirs
	paste ours theirs | awk -F '\t' -v least="$1" '
		$1 == $2 { equal++; next }
		{
			count = split($1, ours, " ")
			wanted = split($2, theirs, " ")
			for (i = next_one = 1; i <= count; i++)
				next_one += ours[i] "" == theirs[next_one] ""
			partial += next_one > wanted
		}
		END {
			other = NR - equal - partial
			printf "  of %d stacks %d are equal, perf has part of %d, and %d differ\n", NR, equal, partial, other
			exit !NR || 100 * equal < least * NR || 100 * other > NR
		}' || { echo "  perfsift and perf DISAGREE: compare $PWD/ours and theirs" >&2; exit 1; }
	rm ours theirs
}

# races FILE RATIO INLINED-RATIO
races() {
	echo "  without inlined frames:"
	race_fastest "$2" script --no-inline -i "$1"
	beside_copying "$1" script --no-inline
	echo "  with them:"
	# A perf that asks addr2line about a large, stripped binary can take many minutes.
	if timeout $PATIENCE perf script --inline -i "$1" >/dev/null 2>&1; then
		race_fastest "$3" script --inline -i "$1"
	else
		echo "  $(perf --version) is left out: it did not finish in $PATIENCE s"
		race "$3" script --inline -i "$1"
	fi
}

# An older perf cannot read a newer one's recordings.
recorder=$(command -v perf)

compiler_profile compiler-dwarf $STACKS --call-graph dwarf
heading "script: the compiler, $(samples_in compiler-dwarf) DWARF stacks"
# perf loses its way in a library that was mapped at another address before an exec, so it has less to do here.
same_stacks 0 --no-inline -i compiler-dwarf.data
races compiler-dwarf.data 18 3

HERTZ=3000 compiler_profile compiler-dwarf-short 4000 --call-graph dwarf
heading "script: a short recording, $(samples_in compiler-dwarf-short) DWARF stacks"
same_stacks 0 --no-inline -i compiler-dwarf-short.data
race_fastest 8 script --no-inline -i compiler-dwarf-short.data
beside_copying compiler-dwarf-short.data script --no-inline

# One process, with debug information and much inlining. It is recorded anew, since its binary changes.
trace sched-small gen-sched --samples 1000000 --cpus 4
"$recorder" record -q -e cpu-clock -c 100000 -m 8M --call-graph dwarf,4096 -o own-dwarf.data -- \
	perfsift export --jobs 1 -i sched-small.data -o own.db
rm -f own.db own-dwarf.data.old
heading "script: perfsift itself, $(samples_in own-dwarf) DWARF stacks"
same_stacks 99 --no-inline -i own-dwarf.data
races own-dwarf.data 18 3

# The gold linker is a large C++ program, full of templates, for which Debian has debug information.
if [[ ! -e gold.data ]]; then
	"$recorder" record -q -e cpu-clock -c 200000 -m 8M --call-graph dwarf -o gold.data -- bash -c \
		'for _ in {1..30}; do ld.gold -r -o gold.o --whole-archive "$@"; done' bash \
		"$(cc -print-file-name=libstdc++.a)" "$(cc -print-file-name=libasan.a)"
fi
heading "script: gold, $(samples_in gold) DWARF stacks"
same_stacks 0 --no-inline -i gold.data
races gold.data - -
