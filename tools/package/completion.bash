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

# Whether a word from number $1 on, before the cursor's, is neither an option nor a piece of an option's value.
_perfsift_has_operand() {
	local i before
	for ((i = $1; i < COMP_CWORD; i++)); do
		before=${COMP_WORDS[i - 1]:-none}
		[[ ${COMP_WORDS[i]} == [-=:]* || $before == [=:] || ${values[$before]+set} ]] || return 0
	done
	return 1
}

_perfsift() {
	local word=$2 before=$3 flags operands joined='' start group
	local -A values

	if [[ ${COMP_WORDS[1]} == help ]] && ((COMP_CWORD > 1)); then
		local -a words=("$1" "${COMP_WORDS[@]:2}")
		local COMP_WORDS=("${words[@]}") COMP_CWORD=$((COMP_CWORD - 1))
	fi
	# Bash splits --format=csv into three words.
	if [[ ${COMP_WORDS[COMP_CWORD]} == = ]]; then
		word='' joined='='
	elif [[ $before == = ]]; then
		before=${COMP_WORDS[COMP_CWORD - 2]} joined='='
	fi
	# The command is the longest that the words before the cursor's name, and its own words begin at `start`.
	for ((start = COMP_CWORD < 4 ? COMP_CWORD : 4; start > 1; start--)); do
		! _perfsift_offers "${COMP_WORDS[*]:1:start-1}" || break
	done
	group=${COMP_WORDS[*]:1:COMP_CWORD-1}
	_perfsift_command "$1" "${group:+$group }" "$word"

	if ((start == 1)) || [[ $word && ${#COMPREPLY[@]} != 0 ]]; then
		return
	elif [[ $operands == @commands ]] && _perfsift_has_operand $start; then
		_perfsift_reply @files "$word"
	elif [[ $joined || ${values[${before:-none}]+set} ]]; then
		_perfsift_reply "${values[$before]-${values[$before=]-}}" "$word"
	elif [[ $word == -* || ! $operands ]]; then
		_perfsift_reply "$flags" "$word"
	else
		_perfsift_reply "$operands" "$word"
	fi
}

complete -F _perfsift perfsift perfsift-record
