# shellcheck shell=bash
# Completion for perfsift and perfsift-record. The build fills in the commands and their options.

# Sets `commands` to those of the program $1.
_perfsift_commands() {
	case $1 in
	# @COMMANDS@
	esac
}

# Sets `flags`, `values` and `operands` for the command $1. An offer is some words, or @files, @folders or @commands.
_perfsift_offers() {
	case $1 in
	# @OFFERS@
	*) return 1 ;;
	esac
}

_perfsift_reply() {
	case $1 in
	@files) mapfile -t COMPREPLY < <(compgen -f -- "$2") ;;
	@folders) mapfile -t COMPREPLY < <(compgen -d -- "$2") ;;
	@commands) mapfile -t COMPREPLY < <(compgen -c -- "$2") ;;
	*) mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2") ;;
	esac
	[[ $1 != @* ]] || compopt -o filenames 2>/dev/null
	return 0
}

# Offers the word that may follow $2, which is nothing or a group such as "sched ", among the commands of program $1.
_perfsift_command() {
	local commands=() command words=
	_perfsift_commands "${1##*/}"
	for command in "${commands[@]}"; do
		[[ $command == "$2"* ]] || continue
		command=${command#"$2"}
		[[ "$words " == *" ${command%% *} "* ]] || words+=" ${command%% *}"
	done
	[[ $2 ]] || words+=" --help --version"
	_perfsift_reply "$words" "$3"
}

_perfsift() {
	local word=$2 before=$3 flags operands joined=
	local -A values

	# Bash splits --format=csv into three words.
	if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
		word='' joined='='
	elif [[ $before == = ]]; then
		before=${COMP_WORDS[COMP_CWORD - 2]} joined='='
	fi

	if ((COMP_CWORD == 1)); then
		_perfsift_command "$1" "" "$word"
	elif ! _perfsift_offers "${COMP_WORDS[1]}" && ((COMP_CWORD == 2)); then
		_perfsift_command "$1" "${COMP_WORDS[1]} " "$word"
	elif [[ ! ${flags-} ]] && ! _perfsift_offers "${COMP_WORDS[*]:1:2}"; then
		COMPREPLY=()
	elif [[ " ${COMP_WORDS[*]:0:COMP_CWORD} " == *' -- '* ]]; then
		_perfsift_reply "$([[ $before == -- ]] && echo "$operands" || echo @files)" "$word"
	elif [[ $joined || ${values[${before:-none}]+set} ]]; then
		_perfsift_reply "${values[$before]-${values[$before=]-}}" "$word"
	elif [[ $word == -* || ! $operands ]]; then
		_perfsift_reply "$flags" "$word"
	else
		_perfsift_reply "$operands" "$word"
	fi
}

complete -F _perfsift perfsift perfsift-record
