#!/usr/bin/env bash
# Names, lines and stacks of the code that node, Java and Python make as they run.
# shellcheck source=tests/record/lib.sh
. "$(dirname "$0")/../record/lib.sh"

PATH=${XDG_CACHE_HOME:-$HOME/.cache}/perfsift/python3.13/bin:$PATH

needs() {
	command -v "$1" >/dev/null || skip "there is no $1"
	needs_event cpu-clock:u
	trap clean_up EXIT
}

record() {
	expect 0 perfsift record -q -e cpu-clock:u -F 499 "$@"
}

pid_of() {
	samples '.[0].pid' -i "${1:-perf.data}"
}

# The runtimes write in /tmp, whatever TMPDIR says.
clean_up() {
	local file
	[[ -z ${background-} ]] || kill -9 "$background" 2>/dev/null || true
	for file in *.data; do
		rm -f "/tmp/perf-$(pid_of "$file").map" "/tmp/jit-$(pid_of "$file").dump"
	done
}

# Nearly all of its time goes to the division on line 4. Its argument is how many rounds to run.
write_script() {
	cat >app.js <<-'END'
		function hot(n) {
		  let s = 1.5;
		  for (let i = 1; i < n; i++) {
		    s = 1e9 / (1e3 / (7 / (3 / s)));
		  }
		  return s;
		}
		function outer(rounds) {
		  for (let k = 0; k < rounds; k++) globalThis.sum = hot(100000);
		}
		console.log("started");
		outer(Number(process.argv[2]));
	END
}

test_node_has_lines_and_whole_stacks() {
	needs node
	write_script
	record --call-graph dwarf,16384 node --perf-prof app.js 100
	expect 0 perfsift flamegraph
	holds out ';_start;.*node::Start;.*;JS:\*(hot|outer) [^;]*app.js'
	expect 0 perfsift report --no-children -s srcline --format json
	same "$(jq -rs 'map(select(.srcline | startswith("app.js:")))[0].srcline' out)" app.js:4
}

test_a_later_process_does_not_name_the_code() {
	needs node
	write_script
	record node --perf-basic-prof app.js 50
	local map
	map=/tmp/perf-$(pid_of).map
	expect 0 perfsift report
	holds out 'JS:\*'
	sleep 0.2
	sed 's/JS:/later:/' "$map" >later
	cat later >"$map"
	expect 0 perfsift report
	same "$(grep -c later: out)" 0
	holds err "may be another process's"
	expect 0 perfsift archive
	same "$(tar tf perf.data.symbols.tar | grep -c '\.map')" 0
	expect 0 perfsift report --symbol-path "$map"
	holds out 'later:\*'
}

test_a_process_may_go_on_with_its_map_after_the_recording() {
	needs node
	write_script
	node --perf-basic-prof app.js 1e9 >started &
	background=$!
	await grep -qs 'JS:\*hot' "/tmp/perf-$background.map"
	record -p "$background" sleep 0.3
	sleep 0.2
	echo '1000 10 appended' >>"/tmp/perf-$background.map"
	expect 0 perfsift report
	holds out 'JS:\*(hot|outer)'
	[[ $(stat -c %W "/tmp/perf-$background.map") != 0 ]] || return 0
	kill -9 "$background"
	wait "$background" || background=
	expect 0 perfsift report
	holds out 'JS:\*(hot|outer)'
}

test_the_map_of_a_running_container() {
	local isolate=(unshare -rpfm --kill-child) pid
	needs node
	"${isolate[@]}" mount -t tmpfs none /tmp 2>/dev/null || skip "this user may not make namespaces"
	write_script
	"${isolate[@]}" sh -c 'mount -t tmpfs none /tmp && cd /tmp && exec node --perf-basic-prof - 1e9' <app.js >started &
	background=$!
	await test -s started
	pid=$(pgrep -P "$background")
	await grep -qs 'JS:\*hot' "/proc/$pid/root/tmp/perf-1.map"
	record -p "$pid" sleep 0.3
	expect 0 perfsift report
	holds out 'JS:\*(hot|outer)'
}

test_java_is_matched_across_runs() {
	needs javac
	cat >App.java <<-'END'
		public class App {
			static long hot(long s) {
				for (int i = 1; i < 100000; i++) s = s * 31 + s / i;
				return s;
			}
			public static void main(String[] args) {
				long s = 1;
				for (int k = 0; k < 500; k++) s = hot(s);
				System.out.println(s);
			}
		}
	END
	javac App.java
	for run in old new; do
		record -o $run.data java -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit \
			-XX:CompileCommand=dontinline,App::hot App
	done
	expect 0 perfsift diff old.data new.data --format json
	same "$(jq -cs 'map(select(.sym // "" | test("App.hot")) | .samples > 0 and .baseline_samples > 0)' out)" '[true]'
}

test_python_stacks_pass_every_python_frame() {
	needs python3.13
	cat >app.py <<-'END'
		def leaf():
		    s = 0
		    for i in range(2000000):
		        s += i * i
		def middle():
		    leaf()
		middle()
	END
	record --call-graph dwarf,16384 python3.13 -X perf_jit app.py
	expect 0 perfsift flamegraph
	holds out ';_start;.*;py::<module>:.*;py::middle:.*;py::leaf:'
	same "$(grep py::leaf out | grep -cv ';_start;.*;py::middle:')" 0
}

run_tests
