# Bash completion for weft. Commands, flags and their values are read from weft's own --help.
# shellcheck shell=bash

# A flag's choices are its placeholder, "a|b", or its description where that is a list, "a, b or c".
_weft_choices() {
	sed -nE -e "s/^  (.*, )?$1(, --[a-z-]+)?=([a-z]+(\|[a-z]+)+) .*/\3/p" \
		-e "s/^  (.*, )?$1(, --[a-z-]+)?=[A-Z]+ +([A-Z][^:]*: )?(([a-z]+( \([^)]*\))?(, | or ))+[a-z]+).*/\4/p" |
		sed -E 's/ \([^)]*\)//g; s/ or a$//; s/ or |, |\|/ /g'
}

_weft() {
	local weft=${COMP_WORDS[0]/#\~/$HOME} command=${COMP_WORDS[1]-}
	local word=${COMP_WORDS[COMP_CWORD]} flag=${COMP_WORDS[COMP_CWORD - 1]} words help i
	# Bash splits --flag=value into three words.
	if [[ $word == = ]]; then
		word=
	elif [[ $flag == = ]]; then
		flag=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	COMPREPLY=()

	if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
		words=$("$weft" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
		mapfile -t COMPREPLY < <(compgen -W "$words help --help --version" -- "$word")
		return
	fi
	for ((i = 2; i < COMP_CWORD; i++)); do
		[[ $command == record && ${COMP_WORDS[i]} == -- ]] || continue
		((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$word")
		return
	done

	help=$("$weft" help "$command" 2>/dev/null)
	if [[ $flag =~ ^-[a-z-]+$ ]] && grep -qE -- "^  (.*, )?$flag(, --[a-z-]+)?=" <<<"$help"; then
		mapfile -t COMPREPLY < <(compgen -W "$(_weft_choices "$flag" <<<"$help")" -- "$word")
	elif [[ $word == -* ]]; then
		words=$(sed -nE 's/^  (-., )?(--[a-z-]+).*/\2/p' <<<"$help")
		mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
	elif [[ $help == *'] PID'* ]] && ((COMP_CWORD == 2)); then
		mapfile -t COMPREPLY < <(cd /proc && compgen -G "${word:-[1-9]}*")
	elif [[ $help =~ \]\ PID\ ([a-z|]+) ]] && ((COMP_CWORD == 3)); then
		mapfile -t COMPREPLY < <(compgen -W "${BASH_REMATCH[1]//|/ }" -- "$word")
	elif [[ $command != record ]]; then
		compopt -o filenames 2>/dev/null
		mapfile -t COMPREPLY < <(
			compgen -f -X '!*.weft*' -- "$word"
			compgen -d -- "$word"
		)
	fi
}

complete -o default -F _weft weft
