#!/usr/bin/env bash
# tools/fleet/spark_job.py on a standalone Spark cluster: a master and two workers, all on loopback.
# shellcheck source=tests/readers/lib.sh
. "$(dirname "$0")/lib.sh"

SPARK=$INSTALLED/spark/bin
PATIENCE=300
export PYSPARK_PYTHON=$SPARK/python3 SPARK_LOCAL_IP=127.0.0.1 SPARK_LOCAL_HOSTNAME=127.0.0.1

declare -A sessions=()

needs_spark() {
	[[ -x $SPARK/spark-submit ]] || fail "there is no Spark; run make fleet-deps, which needs micromamba"
	needs_readers
	export SPARK_CONF_DIR=$PWD SPARK_LOCAL_DIRS=$PWD/scratch SPARK_DAEMON_MEMORY=512m
	cat >spark-defaults.conf <<-END
		spark.authenticate true
		spark.authenticate.secret $(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
		spark.master.rest.enabled false
		spark.ui.enabled false
		spark.driver.host 127.0.0.1
		spark.sql.shuffle.partitions 2
	END
	trap stop_all EXIT
}

# start NAME COMMAND...: in a session of its own, which holds all that it starts.
start() {
	setsid "${@:2}" >"$1.out" 2>"$1.log" &
	sessions[$1]=$!
}

processes_of() {
	pgrep -s "${sessions[$1]}" || true
}

stop_all() {
	local name
	for name in "${!sessions[@]}"; do
		processes_of "$name" | xargs -r kill -KILL 2>/dev/null || true
	done
}

start_cluster() {
	local worker
	start master "$SPARK/spark-class" org.apache.spark.deploy.master.Master --host 127.0.0.1 --port 0 --webui-port 0
	await grep -q 'state: ALIVE' master.log
	master=$(grep -om 1 'spark://127.0.0.1:[0-9]*' master.log)
	for worker in first second; do
		WORKER=$worker start $worker "$SPARK/spark-class" org.apache.spark.deploy.worker.Worker \
			--host 127.0.0.1 --webui-port 0 --cores 1 --memory 1g --work-dir "$PWD/$worker" "$master"
	done
	await grep -q 'Successfully registered' first.log
	await grep -q 'Successfully registered' second.log
}

all_listen_on_loopback() {
	local name pids
	pids=$(for name in "${!sessions[@]}"; do processes_of "$name"; done | paste -sd '|')
	ss -Hltnp | grep -E "pid=($pids)," | awk '{ print $4 }' >addresses
	(($(wc -l <addresses) >= 6)) || fail "too few sockets: $(<addresses)"
	same "$(grep -v '127\.0\.0\.1' addresses || true)" ''
}

# It notes each conversion. Once both workers have done some, the first hangs in the middle of reading one.
write_wrapper() {
	cat >wrapper <<-END
		#!/usr/bin/env bash
		cd '$PWD'
		echo "\$WORKER \${*: -1}" >>conversions
		if [[ \$WORKER == first ]] && ((\$(grep -c ^first conversions) > 20)) && grep -q ^second conversions; then
			echo "\${*: -1}" >stuck
			exec '$(command -v perfsift)' "\${@:1:\$# - 1}" - < <(head -c 5000 "\${*: -1}" && sleep $PATIENCE)
		fi
		exec '$(command -v perfsift)' "\$@"
	END
	chmod +x wrapper
}

test_a_fleet_is_converted_and_queried_though_a_worker_dies() {
	local master status=0
	needs_spark
	make_recordings 200
	our_answers >wanted
	echo 'not a recording' >broken.data
	printf '%s\r\n' recordings/*.data '' broken.data >list
	write_wrapper
	start_cluster
	start job "$SPARK/spark-submit" --master "$master" "$FLEET/spark_job.py" 'the [fleet]' --recordings list \
		--perfsift ./wrapper --options="${SYMBOLS[*]@Q}" "${QUERIES[@]/#/--query=}"
	await test -s stuck
	all_listen_on_loopback
	processes_of first | xargs kill -KILL
	wait "${sessions[job]}" || status=$?

	holds job.log 'Lost executor'
	holds <(head -n 1 job.out) '^\{"recording": ".*/broken.data", "status": 1, "error": ".* not a recording'
	same $status 1
	holds conversions "^second $(<stuck)$"
	same "$(find 'the [fleet]' -type f | wc -l)" $((6 * $(find recordings -name '*.data' | wc -l)))
	tail -n +2 job.out | normalize | diff wanted -
	duckdb_answers 'the [fleet]' | diff wanted -
}

# Spark writes what it reads to files of its own, for the comparison.
test_spark_reads_every_table() {
	local name
	needs_spark
	gen-fields 12000 1 fields.data
	export_both stalls -i fixtures/stalls/request.data
	export_both fields -i fields.data
	expect 0 perfsift export -i fields.data --tables tasks --format parquet -o odd --recording-id '_a:b%c*'
	cat >rewrite.py <<-'END'
		from pathlib import Path
		from pyspark.sql import SparkSession
		from spark_job import register

		spark = SparkSession.builder.getOrCreate()
		for name in "stalls", "fields":
		    register(spark, Path(name))
		    for table in Path(name).iterdir():
		        spark.table(table.name).coalesce(1).write.parquet(f"copies/{table}")
		register(spark, Path("odd"))
		print(spark.table("tasks").first().recording_id)
	END
	PYTHONPATH=$FLEET PYTHONDONTWRITEBYTECODE=1 expect 0 "$SPARK/spark-submit" --master local rewrite.py
	same "$(<out)" '_a:b%c*'
	for name in stalls fields; do
		same_tables $name.db copies/$name
	done
}

test_the_job_has_sparks_types() {
	needs_spark
	expect 0 "$SPARK/mypy" --strict --cache-dir cache "$FLEET/spark_job.py"
}

run_tests
