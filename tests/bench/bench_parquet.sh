#!/usr/bin/env bash
# `export --format parquet` against the SQLite export of the same trace, and the memory of Parquet and pprof.
# `make check-readers` checks what the files hold.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

EVENTS=2000000
MAX_MB=128

megabytes() {
	calc "$(du -sb "$1" | cut -f 1) / 1e6"
}

rm -rf ours.db parquet
trace sched-4cpu gen-sched --samples $EVENTS --cpus 4 --churn $((EVENTS / 2000))
heading "parquet: $((EVENTS / 1000000)) million scheduler events"
for ((run = 0; run < ${RUNS:-3}; run++)); do
	FRESH=ours.db time_once SQLite perfsift export -i sched-4cpu.data -o ours.db
	rm -rf parquet
	time_once Parquet perfsift export -i sched-4cpu.data --format parquet -o parquet
done
sum_up SQLite
sqlite_us=$best_us
sum_up Parquet
target "times as fast" "$(calc "$sqlite_us / $best_us")" '>=' 4
rss_below $MAX_MB
echo "  $(megabytes ours.db) MB as SQLite, and $(megabytes parquet) MB as Parquet"
target "times as small" "$(calc "$(megabytes ours.db) / $(megabytes parquet)")" '>=' 5

for tracepoints in 1 500; do
	trace fields-$tracepoints gen-fields $EVENTS $tracepoints
	heading "parquet: $((EVENTS / 1000000)) million events with random fields, of $tracepoints tracepoints"
	RUNS=1 best_of Parquet perfsift export -i fields-$tracepoints.data --format parquet -o parquet
	rss_below $MAX_MB
done

compiler_profile compiler 200000 -g
heading "parquet and pprof: the compiler, $(samples_in compiler) samples with call chains"
RUNS=${RUNS:-3} best_of Parquet perfsift export -i compiler.data --format parquet -o parquet
rss_below $MAX_MB
RUNS=${RUNS:-3} best_of pprof perfsift export -i compiler.data --format pprof -o compiler.pb.gz
rm -rf ours.db parquet compiler.pb.gz
