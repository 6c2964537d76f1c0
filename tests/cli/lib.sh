# shellcheck shell=bash
# What the shell tests share. A script defines functions named test_*, and ends with `run_tests`. Each runs
# under `set -e` in an empty folder of its own, in which `fixtures` leads to tests/fixtures.
set -uo pipefail

TESTS=${TESTS:-$(realpath "$(dirname "$0")/..")}
SKIPPED=77

fail() {
	echo "$*"
	exit 1
}

skip() {
	echo "$*"
	exit $SKIPPED
}

# expect STATUS COMMAND...: runs COMMAND, and leaves its output in the files `out` and `err`.
expect() {
	local wanted=$1 status=0
	shift
	"$@" >out 2>err || status=$?
	((status == wanted)) || fail "$*: exit status $status, not $wanted; it said: $(<err)"
}

# holds FILE PATTERN...: FILE matches each extended regular expression.
holds() {
	local pattern
	for pattern in "${@:2}"; do
		grep -qE -- "$pattern" "$1" || fail "no /$pattern/ in $1: $(head -c 2000 "$1")"
	done
}

same() {
	[[ $1 == "$2" ]] || fail "expected '$2', but got '$1'"
}

# refused STATUS PATTERN COMMAND...: COMMAND gives no results, and one line that matches.
refused() {
	expect "$1" "${@:3}"
	[[ ! -s out && $(wc -l <err) == 1 ]] || fail "${*:3}: expected just one line of error, but got: $(cat out err)"
	holds err "$2"
}

# run_test NUMBER NAME COMMAND...: reports on one test in TAP.
run_test() {
	local folder output status
	folder=$(mktemp -d)
	ln -s "$TESTS/fixtures" "$folder"
	output=$(
		exec 2>&1
		set -eE
		trap 'echo "line $LINENO failed: $BASH_COMMAND" >&2' ERR
		cd "$folder"
		"${@:3}"
	)
	status=$?
	rm -rf "$folder"
	case $status in
	0) echo "ok $1 - $2" ;;
	"$SKIPPED") echo "ok $1 # SKIP $2: $output" ;;
	*) printf 'not ok %s - %s\n# %s\n' "$1" "$2" "${output//$'\n'/$'\n# '}" ;;
	esac
}

run_tests() {
	local names i
	mapfile -t names < <(compgen -A function test_)
	echo "1..${#names[@]}"
	for i in "${!names[@]}"; do
		run_test $((i + 1)) "${names[i]#test_}" "${names[i]}"
	done
}
