# bash completion for linesman. It asks --help, so it knows whatever the command does.
# shellcheck shell=bash

_linesman_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$2")
    [[ ${COMPREPLY[0]-} != *= ]] || compopt -o nospace 2>/dev/null
}

# The values of an option whose description starts as a list, such as "text or json".
_linesman_values() {
    sed -nE "s/ \([^)]*\)//g
        s/^  (-., )?--[a-z0-9-]+=[^ ]+ +([a-z0-9]+(, [a-z0-9]+)*),? or ([a-z0-9]+).*/\2 \4/p" |
        tr -d ,
}

_linesman() {
    local program=${1/#\~\//$HOME/} word=$2 previous=$3 command=${COMP_WORDS[1]-} help i
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        _linesman_offer "--help --version $("$program" --help 2>/dev/null |
            sed -nE '/^Commands:/,/^$/s/^  ([a-z0-9-]+).*/\1/p')" "$word"
        return
    fi
    # What follows -- is a command line of its own.
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        if declare -F _command_offset >/dev/null; then
            _command_offset $((i + 1))
        elif ((i + 1 == COMP_CWORD)); then
            mapfile -t COMPREPLY < <(compgen -c -- "$word")
        fi
        return
    done
    help=$("$program" help "$command" 2>/dev/null)
    [[ $previous != = ]] || previous=${COMP_WORDS[COMP_CWORD - 2]}
    if [[ $word == -* ]]; then
        _linesman_offer "$(sed -nE 's/^  (-., )?(--[a-z0-9-]+=?).*/\2/p' <<<"$help")" "$word"
    elif [[ $previous == -* ]]; then
        _linesman_offer "$(grep -F -e " $previous=" -e "  $previous, " <<<"$help" |
            _linesman_values)" "$word"
    fi
}

complete -o default -F _linesman linesman
