# shellcheck shell=bash
# What the tests share that have the static recorder work in a guest, and read what it made out here.
# shellcheck source=tests/record/lib.sh
. "$(dirname "${BASH_SOURCE[0]}")/../record/lib.sh"

made=$(mktemp -d)
trap 'rm -rf "$made"' EXIT

# run_in_guest CPUS SCRIPT: its files are left in $made.
run_in_guest() {
	local build
	build=$(dirname "$(command -v perfsift)")
	chmod 755 "$made"
	cp "$build/static/perfsift-record" "$build/workload" "$build/troubles" "$TESTS/guest/steps.sh" "$TESTS/guest/$2" "$made"
	GUEST_TIMEOUT=500 "$TESTS/guest/guest-run" -c "$1" "$made" "./$2" >&2 || exit 1
}

# ended NAME STATUS [PATTERN]...
ended() {
	[[ $(<"$made/$1.status") == "$2" ]] || fail "$1: exit status $(<"$made/$1.status"): $(<"$made/$1.err")"
	holds "$made/$1.err" "${@:3}"
}
