#!/usr/bin/env bash
# The example of doc/contributing/new-analysis.md, added to the program as that page says.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

root=$(dirname "$TESTS")
built=$(dirname "$(command -v perfsift)")
trace=fixtures/sched-4cpu.data

# A copy of the sources and their objects, so that make builds only what changes.
build_with_example() {
	cp -a "$root"/{Makefile,reader,decode,sched,offcpu,export,tools} .
	ln -s "$TESTS" tests
	mkdir -p build/san
	cp -a "$built"/../embed build
	cp -as "$built"/{reader,decode,sched,offcpu,export,tools} build/san
	rm build/san/export/schema/registry.*
	# shellcheck disable=SC2016 # the backquotes are Markdown's
	sed -n '/^```c$/,/^```$/ { /^```/d; p }' "$root"/doc/contributing/new-analysis.md >sched/arrivals.c
	sed -i 's/^\tX(tasks)/\tX(arrivals) X(tasks)/' export/schema/registry.c
	MAKEFLAGS='' make -s WERROR=1 build/san/perfsift >log 2>&1 || fail "$(<log)"
	PATH=$PWD/build/san:$PATH
}

test_one_file_and_one_line_give_every_format() {
	local truth
	truth=$(perfsift script -i $trace 2>/dev/null | LC_ALL=C sed -n 's/.*sched_migrate_task.* dest_cpu=//p' | sort -n | uniq -c | awk '{ print $2 "," $1 }')
	same "$(wc -l <<<"$truth")" 4
	build_with_example

	same "$(perfsift table arrivals -i $trace | awk 'NR > 1 { print $1 "," $2 }')" "$truth"
	same "$(perfsift table arrivals -i $trace --format csv)" "cpu,tasks"$'\n'"$truth"
	same "$(perfsift table arrivals -i $trace --format json | jq -r '"\(.cpu),\(.tasks)"')" "$truth"
	same "$(perfsift sql -i $trace --format csv 'SELECT * FROM arrivals' | sed 1d)" "$truth"
	perfsift export -i $trace -o trace.db 2>/dev/null
	same "$(sqlite3 -csv trace.db 'SELECT * FROM arrivals')" "$truth"

	same "$(perfsift table arrivals -i $trace --format csv --comms nobody 2>/dev/null)" cpu,tasks
	expect 0 perfsift sql --schema arrivals
	holds out 'how many times a task was moved there'
	expect 0 perfsift info -i $trace
	holds out 'perfsift table arrivals'
	refused 1 'record -e sched:sched_migrate_task' perfsift table arrivals -i fixtures/dwarf.data
}

run_tests
