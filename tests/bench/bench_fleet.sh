#!/usr/bin/env bash
# Many recordings in one command: a hundred against a loop over them, and the memory of a thousand.
# shellcheck source=tests/bench/lib.sh
. "$(dirname "$0")/lib.sh"

# fleet FOLDER COUNT SAMPLES: scheduler traces of different machines.
fleet() {
	local seed
	mkdir -p "$1"
	for ((seed = 1; seed <= $2; seed++)); do
		[[ -e $1/$seed.data ]] || gen-sched --seed "$seed" --cpus 4 --samples "$3" "$1/$seed.data" >/dev/null
	done
}

# against_a_loop FOLDER ARGUMENT...
against_a_loop() {
	local folder=$1 loop_us run
	shift
	heading "$*, $(find "$folder" -name '*.data' | wc -l) recordings"
	for ((run = 0; run < ${RUNS:-5}; run++)); do
		# shellcheck disable=SC2016 # the inner shell expands them
		time_once "a loop" sh -c 'for file in "$0"/*.data; do perfsift "$@" -i "$file" || exit; done' "$folder" "$@"
		time_once "one command" perfsift "$@" -i "$folder/*.data"
	done
	sum_up "a loop"
	loop_us=$best_us
	sum_up "one command"
	target "percent of the loop's time" "$(calc "100 * $best_us / $loop_us")" '<=' 60
}

fleet fleet-100 100 50000
fleet fleet-1000 1000 5000

# Real stacks, of parts of one recording of the compiler.
compiler_profile fleet-profile 100000 -g
mkdir -p fleet-profiles
for ((part = 0; part < 100; part++)); do
	[[ fleet-profiles/$part.data -nt fleet-profile.data ]] ||
		perfsift inject -i fleet-profile.data --time "+$((part * 80))ms,+$((part * 80 + 2000))ms" -o "fleet-profiles/$part.data"
done

against_a_loop fleet-100 sched latency
against_a_loop fleet-100 offcpu
against_a_loop fleet-100 sql 'SELECT count(*), max(dur_ns) FROM sched_delays'
against_a_loop fleet-100 export --format parquet -o fleet-parquet
against_a_loop fleet-profiles report --no-children -g none
against_a_loop fleet-profiles flamegraph

heading "The delays of a hundred recordings"
perfsift sched latency -i 'fleet-100/*.data' --by recording --format json | jq -r '"\(.file) \(.switches) \(.total_delay_ns)"' >ours
for file in fleet-100/*.data; do
	perfsift sched latency -i "$file" --by all --format json | jq -r --arg file "$file" '"\($file) \(.switches) \(.total_delay_ns)"'
done >theirs
agree "one command and the loop" ours theirs

heading "A thousand recordings"
for command in 'sched latency' 'sched latency --by recording' 'offcpu --by waker' 'why --by cause' report \
	'export --format parquet -o fleet-parquet'; do
	read -ra words <<<"$command"
	RUNS=1 best_of "${command% -o *}" perfsift "${words[@]}" -i 'fleet-1000/*.data'
	rss_below 256
done
RUNS=1 best_of sql perfsift sql -i 'fleet-1000/*.data' \
	'SELECT comm, max(dur_ns) FROM sched_delays JOIN tasks USING (recording_id, task_id) GROUP BY comm'
rss_below 256
rm -rf fleet-parquet
