#!/usr/bin/env bash
# `export`: a CPU profile against perf's export-to-sqlite.py, and the rate of a scheduler trace.
# perf takes so long that it is timed once.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

EVENTS=2000000
MAX_MB=128

# Each sample, with the function of its innermost frame. perf misses the names of some PLT stubs. It also misnames
# callers that have no symbol, so whole stacks are for compare-export, on a program that has them all.
# A chain that it drops for a stray marker leaves only the root, which is path 1.
samples_of() {
	sqlite3 "$1" "SELECT time, tid, command, ip_hex, v.dso_short_name, v.symbol, iif(call_path_id > 1, p.symbol, v.symbol)
		FROM samples_view AS v JOIN samples USING (id, time) JOIN call_paths_view AS p ON p.id = call_path_id" |
		sed -E 's/[^|]*@plt/unknown/g'
}

rows_in() {
	sqlite3 "$1" "SELECT 'SELECT count(*) FROM \"' || name || '\";' FROM sqlite_master WHERE type = 'table'" |
		sqlite3 "$1" | awk '{ sum += $1 } END { print sum }'
}

compiler_profile compiler 200000 -g
heading "export: the compiler, $(samples_in compiler) samples with call chains"
perf_us=0
for program in perf "$PERF"; do
	FRESH=perf.db RUNS=1 best_of "$("$program" --version)" "$program" script -i compiler.data \
		-s "$("$program" --exec-path)/scripts/python/export-to-sqlite.py" perf.db all calls callchains
	perf_us=$((perf_us == 0 || best_us < perf_us ? best_us : perf_us))
done
FRESH=ours.db best_of perfsift perfsift export -i compiler.data -o ours.db
target "times as fast" "$(calc "$perf_us / $best_us")" '>=' 20
rss_below $MAX_MB
samples_of ours.db >ours
samples_of perf.db >theirs
agree "perfsift and perf" ours theirs

heading "export: the rows of perf's views"
perf record -q -e cpu-clock:u -g -o generator.data -- gen-sched --samples 1000000 generated.data >/dev/null
export PERFSIFT=perfsift KEEP=compared
"$(dirname "$0")/compare-export" generator.data
if [[ $(uname -m) == x86_64 ]]; then
	trace pt-calls gen-pt threads=3 passes=3
	"$(dirname "$0")/compare-export" --itrace=be pt-calls.data
fi
rm -rf generator.data* generated.data compared

trace sched-4cpu gen-sched --samples $EVENTS --cpus 4 --churn $((EVENTS / 2000))
heading "export: $((EVENTS / 1000000)) million scheduler events"
FRESH=ours.db RUNS=${RUNS:-2} best_of perfsift perfsift export -i sched-4cpu.data -o ours.db
rows=$(rows_in ours.db)
target "thousands of rows a second" "$(calc "$rows * 1000 / $best_us")" '>=' 500
rss_below $MAX_MB
sqlite3 ours.db 'SELECT count(*), sum(dur_ns) FROM sched_delays' >ours
jq -rs '"\(map(.switches) | add)|\(map(.total_delay_ns) | add)"' sched-4cpu.truth >theirs
agree "perfsift and the simulator" ours theirs
RUNS=${RUNS:-2} best_of "the same $rows rows as CSV" perfsift export -i sched-4cpu.data --format csv -o exported
rm -rf perf.db ours.db exported
