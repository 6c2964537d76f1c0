#!/usr/bin/env bash
# The terminal browser, in a real terminal: a tmux server of each test's own.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "$0")/lib.sh"

SYMBOLS='--kallsyms fixtures/kallsyms.zst --symbol-path fixtures/load --symfs fixtures'
PROFILE="-i fixtures/switch-events.data $SYMBOLS"
unset NO_COLOR TMUX
export LC_ALL=C.UTF-8

tmux() {
	command tmux -u -S socket -f /dev/null "$@"
}

# start COMMAND: runs it on a screen of 80x24, or $SIZE. Its pid goes to `pid`; its exit status and the terminal's
# modes go to the screen, once it has ended.
start() {
	local size=${SIZE:-80x24}
	trap 'tmux kill-server 2>/dev/null || true' EXIT
	cat >run <<-SCRIPT
		trap : INT QUIT
		modes=\$(stty -g)
		sh -c 'echo \$\$ >pid; exec "\$@"' sh env $*
		status=\$?
		[ "\$modes" = "\$(stty -g)" ] && modes=restored
		echo "ended \$status, \$modes"
		exec sleep 600
	SCRIPT
	tmux new-session -d -x "${size%x*}" -y "${size#*x}" sh run
}

stop() {
	tmux kill-server
	rm -f socket
}

keys() {
	local key
	for key; do
		tmux send-keys -- "$key"
		# Or else it would join the next key.
		[[ $key != Escape ]] || sleep 0.2
	done
}

# shows PATTERN...: waits until the screen matches each, and leaves it in the file `screen`.
shows() {
	local tries pattern
	for ((tries = 0; tries < 1200; tries++)); do
		tmux capture-pane -p -J >screen
		for pattern; do
			grep -qE -- "$pattern" screen || { sleep 0.05 && continue 2; }
		done
		return
	done
	fail "no /$pattern/ on the screen: $(<screen)"
}

lacks() {
	! grep -qE -- "$1" screen || fail "/$1/ is on the screen: $(<screen)"
}

# ends STATUS: the program has gone, and left the terminal as it found it.
ends() {
	shows '^(\^.)?ended '
	holds screen "ended $1, restored"
	same "$(tmux display-message -p '#{alternate_on} #{cursor_flag} #{keypad_cursor_flag}')" '0 1 0'
}

quits() {
	keys q
	ends 0
}

test_it_opens_only_between_terminals() {
	local line
	for line in '--stdio' '--format text' '| cat' '</dev/null' '--tui | cat'; do
		start "perfsift report $PROFILE -g none -q --percent-limit 55 $line"
		ends 0
		holds screen '56.72% +0.10% +swapper'
		stop
	done
	refused 2 'cannot go with' perfsift report --tui -o out.txt
}

test_a_terminal_that_is_unknown_gets_text() {
	start "TERM=nonesuch perfsift report $PROFILE -g none --percent-limit 55 -s dso"
	ends 0
	holds screen 'try TERM=xterm' '# Children'
}

test_the_recording_can_come_from_standard_input() {
	start "perfsift report --tui -i - $SYMBOLS <fixtures/dwarf.data"
	shows '282 samples'
	quits
}

test_entries_unfold_into_callees_and_callers() {
	start "perfsift report $PROFILE"
	shows '^cpu-clock: 982 samples' '^\+ +56.72% +0.10% +swapper +\[kernel.kallsyms\] +\[k\] do_idle'
	keys Down Down Enter
	shows '^  - 56.72% do_idle' '^    \+ 54.28% default_idle_call'
	keys g Enter
	shows '^ +cpu_startup_entry' '^    \+ 11.20% rest_init'
	keys e e
	shows '^ +start_kernel'
	keys C
	shows '^\+ .* do_idle' '^\+ .* spin'
	keys E End
	shows '^- +0.[0-9]+% '
	quits
}

# The figures of the first entries in $1.
figures() {
	grep -E '^[-+ ] +[0-9.]+% ' "$1" | grep -oE '^[-+ ]( +[0-9.]+%)+' | tr -d +- | sed -n 1,15p | xargs
}

# view_has_command OPTIONS PATTERN KEY...: after the keys, the command line that the browser gives prints what it shows.
view_has_command() {
	start "perfsift report $1"
	shows 'q quit'
	keys "${@:3}" Home
	shows "$2" 'q quit'
	keys '!' q n
	shows 'Samples'
	cp screen view
	quits
	eval "$(grep '^perfsift report' screen) -g none" >text 2>/dev/null
	[[ $(figures view) ]] || fail "no entries: $(<view)"
	same "$(figures text)" "$(figures view)"
	stop
}

test_each_view_has_a_command_line() {
	view_has_command "$PROFILE" 'Only tasks named hog 1, code in load' c Home Down Down t d
	view_has_command "$PROFILE" 'Only thread 0; absolute' o 7 t F
	view_has_command "$PROFILE --cpu 0-1" "names with 'lock' --cpu=0-1; relative" / lock Enter F
	view_has_command "$PROFILE" 'Only \+1.* s to \+2.* s, code in \[kernel' T NPage NPage NPage Enter NPage NPage Enter k
	view_has_command "-i fixtures/offcpu-bpf.data $SYMBOLS" '^offcpu-time \(2 of 2\)' Tab o 4
	view_has_command "--wall -i fixtures/sched-8cpu-callchains.data $SYMBOLS" 'Only \+' T NPage NPage NPage Enter NPage Enter
}

# screen_has_command COMMAND KEY...: runs the command line of the screen that the keys open, and leaves its output in `out`.
screen_has_command() {
	start "perfsift $1"
	shows 'q quit'
	keys "${@:2}" '!' q q
	quits
	expect 0 eval "$(grep '^perfsift [a-z]* --' screen)"
	stop
}

test_the_other_screens_have_command_lines_too() {
	local diff="diff --tui fixtures/dwarf.data fixtures/switch-events.data $SYMBOLS -b"
	screen_has_command "report $PROFILE" / spin Enter t a
	holds out '^spin in /data/load: 58 samples'
	screen_has_command "$diff" b
	holds out '% +13.34% +\[.\] spin' '--hog'
	screen_has_command "report --wall $PROFILE --no-children" t f
	holds flames.html 'wall-clock time'
}

test_escape_undoes_the_last_zoom() {
	start "perfsift report $PROFILE --no-children"
	shows 'q quit'
	keys t k
	shows 'Only tasks named swapper, code in'
	keys Escape
	shows '^Only tasks named swapper *$'
	keys Escape
	shows '5.91% +hog 1'
	lacks Only
	quits
}

test_callers_are_above_and_callees_below() {
	start "perfsift report $PROFILE"
	shows 'q quit'
	keys Down b
	shows 'Of it'
	same "$(grep '%' screen | awk '{ print $1, $NF }' | xargs)" \
		'caller rest_init caller start_secondary 56.72% cpu_startup_entry self code) callee do_idle'
	keys Down Down Enter
	shows '^ +56.72% +100.0% .* do_idle' '^self +0.10%' '^callee +54.28% +95.7% .* default_idle_call'
	keys Escape
	shows '^callee .* do_idle'
	keys q
	quits
}

test_the_flame_graph_zooms() {
	start "perfsift report $PROFILE"
	shows 'q quit'
	keys f
	shows '^100.00% \(4.935 s\) +all' '^▏secondary_startup_64_no_verify {14}▏\[libc.so.6\]'
	keys Up Right Enter Up Up
	shows '^13.03% .* hog in load' '^▏\[libc.so.6\] *$' '^>hog'
	keys / spin Enter n
	shows '% .* spin in load'
	keys q
	quits
}

test_annotation_starts_at_the_hottest_line() {
	seq -f 'line %g of the source' 50 >load.c
	SIZE=80x12 start "perfsift report $PROFILE --no-children -d load --prefix ."
	shows 'q quit'
	keys a
	shows '^131 samples, 13.34%, in spin' '100.00 +12ae: +mov'
	keys / jle Enter Enter
	shows 'load.c:40 +line 40 of the source'
	keys t t H
	shows ' 131 +12ae'
	keys q
	quits
}

test_annotation_has_the_keys_of_perf() {
	seq -f 'line %g of the source' 50 >load.c
	start "perfsift report $PROFILE --no-children --prefix ."
	shows 'q quit'
	keys / spin Enter a / jle Enter J
	shows '┌─ +12ac: +jle 0x12c3' '1 │ +12ae: ' '1 └→ +12c3: ' 'load.c:40 +line 40'
	keys o k j
	shows ' 13: +jle 2a *$' '^ +line 40 of'
	lacks 'load.c|→'
	keys b P
	shows 'shares by samples' 'Wrote perf.annotation.0'
	holds perf.annotation.0 '^spin in /data/load: 131 samples'
	keys c
	shows 'no cycles of branches'
	keys B
	shows 'no branch counters'
	keys q
	quits
}

test_annotation_has_three_levels_of_offsets() {
	SIZE=80x60 start "perfsift report $PROFILE -S hog"
	shows 'q quit'
	keys a O
	shows 'for the targets of jumps\.' '^ +call <spin>' '[0-9a-f]:  mov .0x186a0'
	keys O
	shows 'and calls' '[0-9a-f]:  call <spin>' '^ +ret'
	keys O
	shows 'for all' '[0-9a-f]:  ret'
	keys q
	quits
}

test_annotation_has_the_cycles_of_the_view() {
	local -A slow=([--branch-stack]=Home [--no-branch-stack]=End) # the key that leads to that task
	local truth option
	mapfile -t truth < <(gen-branches "$(realpath fixtures/load)" perf.data | sed 's/[()]/./g')
	for option in "${!slow[@]}"; do
		start "perfsift report $option -S spin --sort comm,sym"
		shows 'q quit'
		keys a c
		shows 'Cycles.min/max. +A +B' " ${truth[2]} .* jl "
		keys B
		shows '^A = branch-instructions' '^B = branch-misses'
		keys q T Home Enter NPage Enter
		shows 'Only \+' " ${truth[0]} .* jl "
		keys q Escape "${slow[$option]}" t a c
		shows 'Only tasks named slow' " ${truth[1]} .* jl "
		keys q
		quits
		stop
	done
}

# The kernel's functions come between these, but their code is missing.
test_annotation_goes_through_the_functions_by_heat() {
	start "perfsift report $PROFILE --no-children"
	shows 'q quit'
	keys Down Down a '>'
	shows '^2 samples, 0.20%, in main '
	keys '<' '<'
	shows '^131 samples, 13.34%, in spin ' 'No hotter function'
	keys q
	quits
}

test_relative_shares_stay_in_the_list() {
	start "perfsift report $PROFILE --no-children -d load --percentage relative -s sym"
	shows '97.04% +\[.\] spin'
	keys f
	shows '^100.00% \(4.935 s\) +all'
	keys q b
	shows '^self +13.34% '
	keys a
	shows '^131 samples, 13.34%'
	keys q q
	quits
}

test_a_diff_leads_into_either_recording() {
	start "perfsift diff --tui fixtures/dwarf.data fixtures/switch-events.data $SYMBOLS"
	shows '\+45.72%\* +\[kernel.kallsyms\] +\[k\] native_safe_halt' '27.66% +-14.32%'
	keys / spin Enter Down Home d b
	shows 'in fixtures/switch-events.data' 'Of it'
	keys s
	shows 'in fixtures/dwarf.data' 'Of it'
	keys q
	quits
}

test_what_was_left_out_is_a_key_away() {
	start "perfsift report --off-cpu -i fixtures/sched-8cpu-callchains.data $SYMBOLS"
	shows '^off-CPU time: [0-9.]+ s .* warnings: w' 'Self +Time'
	keys w
	shows 'left out 30.57'
	keys q P
	shows 'Wrote perf.hist.0'
	same "$(stat -c %a perf.hist.0)" 600
	holds perf.hist.0 "of event 'off-CPU time'"
	quits
}

# Once the file is empty, only the header needs it.
test_regrouping_reads_nothing_and_a_lost_file_is_an_error() {
	cp fixtures/switch-events.data perf.data
	start "perfsift report $SYMBOLS"
	shows 'q quit'
	: >perf.data
	keys o 8
	shows '% +001'
	keys i
	ends 1
	holds screen 'shrank'
}

test_signals_restore_the_terminal() {
	local signal
	for signal in INT TERM HUP QUIT ABRT; do
		start "perfsift report $PROFILE"
		shows 'q quit'
		kill -"$signal" "$(<pid)"
		ends $((128 + $(kill -l "$signal")))
		stop
	done
}

write_odd_names() {
	objcopy --redefine-sym spin=$'空闲e\u0301\e[2J\a\xff' --redefine-sym "hog=$(printf '长%.0s' {1..60})" fixtures/load odd
}

test_names_stay_text_and_keep_their_columns() {
	write_odd_names
	start "perfsift report -i fixtures/switch-events.data --symbol-path odd -s sym,comm"
	shows $'空闲e\u0301''\\x1b\[2J\\x07\\xff +hog 1' '长+… +hog 1'
	sed -n 's/\(hog\|swapper\).*//p' screen | while IFS= read -r line; do wc -L <<<"$line"; done | sort -u >widths
	same "$(wc -l <widths)" 1
	quits
}

test_no_color_and_no_unicode() {
	write_odd_names
	start "NO_COLOR=1 LC_ALL=C perfsift report -i fixtures/switch-events.data --symbol-path odd"
	shows '\\xe7\\xa9\\xba' '[-:=+*#]{20}'
	keys f
	shows '^>all' '^\|\[kernel'
	tmux capture-pane -p -e >screen
	lacks $'\e\\[([0-9]+;)*(3[0-8]|4[0-8])[;m]|[^[:print:]\e]|▏'
	keys q
	quits
}

# Seeded keys and sizes, under the sanitizers. SEEDS=100 tries more.
test_no_keys_or_sizes_upset_it() {
	local commands=("report $PROFILE" "report --wall -i fixtures/offcpu-bpf.data" "report -H $PROFILE"
		"report --group -i fixtures/offcpu-bpf.data $SYMBOLS" "report -i fixtures/wake-chain.data"
		"diff --tui fixtures/offcpu-bpf.data fixtures/sched-4cpu.data fixtures/dwarf.data $SYMBOLS"
		"report --by recording -i fixtures/dwarf.data -i fixtures/offcpu-bpf.data $SYMBOLS")
	local all=(Up Down Down Down Left Right NPage PPage Home End Enter Enter Enter Tab BTab BSpace Space
		a b f t d k / T F s m '!' i w e E C g c o L n H V p l j J O B '<' '>' + - 1 3 6 '?' Escape)
	local seed round typed
	for ((seed = 0; seed < ${SEEDS:-${#commands[@]}}; seed++)); do
		RANDOM=$seed
		start "perfsift ${commands[seed % ${#commands[@]}]}"
		shows 'q quit'
		for ((round = 0; round < 8; round++)); do
			typed=()
			while ((${#typed[@]} < 40)); do typed+=("${all[RANDOM % ${#all[@]}]}"); done
			tmux send-keys -- "${typed[@]}" ';' resize-window -x $((RANDOM % 3 ? 1 + RANDOM % 12 : 100)) \
				-y $((RANDOM % 3 ? 30 : 1 + RANDOM % 6))
			sleep 0.05
		done
		tmux resize-window -x 200 -y 100
		for ((round = 0; round < 1200; round++)); do
			kill -0 "$(<pid)" 2>/dev/null || break
			tmux send-keys Enter q q
			sleep 0.02
		done
		shows 'ended 0, restored'
		stop
	done
}

run_tests
