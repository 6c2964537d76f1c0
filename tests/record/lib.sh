# shellcheck shell=bash
# What the recorder's shell tests share.
# shellcheck source=tests/cli/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../cli/lib.sh"

# needs_event EVENT: skips the test unless this user may record it.
needs_event() {
	perfsift record -e "$1" -o /dev/null true 2>err && return
	grep -qE 'no permission|cannot open|tracefs|no .*tracepoint' err || fail "$(<err)"
	skip "$(tail -n 1 err)"
}

# info FIELD [FILE]
info() {
	perfsift info --format json -i "${2:-perf.data}" 2>/dev/null | jq -r ".$1"
}

# samples JQ-FILTER [OPTION]...: applies the filter to the array of all samples.
samples() {
	perfsift script --format json "${@:2}" 2>/dev/null | jq -rs "$1"
}

# records TYPE JQ-FILTER [OPTION]...: applies it to the fields of the records of that type.
records() {
	perfsift dump --format json "${@:3}" 2>/dev/null | jq -rs "map(select(.type == \"$1\") | .fields) | $2"
}

# between LEAST MOST NUMBER
between() {
	(($3 >= $1 && $3 <= $2)) || fail "expected $1 to $2, but got $3"
}

# await COMMAND...: until it succeeds, for $PATIENCE seconds at most, or 20.
await() {
	local end=$((SECONDS + ${PATIENCE:-20}))
	until "$@"; do
		((SECONDS < end)) || fail "gave up waiting for: $*"
		sleep 0.02
	done
}

# The programs that serve as perf: the reference, if it has been built, and the distribution's.
perfs() {
	local program
	for program in "${PERF:-${XDG_CACHE_HOME:-$HOME/.cache}/perf-6.12/bin/perf}" perf; do
		! "$program" --version >/dev/null 2>&1 || echo "$program"
	done
}

# agree_on_samples PERF FILE [OPTION]...: it gives the same lines as perfsift, and some.
agree_on_samples() {
	local fields=(-F 'comm,pid,tid,time,event,ip,sym,dso' --ns -G -i "$2" "${@:3}")
	perfsift script "${fields[@]}" 2>/dev/null | grep -v vdso | sort -b >ours
	expect 0 "$1" script -f "${fields[@]}"
	[[ -s ours ]] || fail "$2 has no samples"
	grep -v vdso out | sort -b | diff -b - ours >differences || fail "$1 disagrees on $2: $(head differences)"
}
