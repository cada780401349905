# Bash completion for corale. Commands and options come from --help, so they are always current.
# shellcheck shell=bash

_corale_offer() {
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "${COMP_WORDS[COMP_CWORD]}")
}

_corale() {
    local corale=$1 word=$2 previous=$3 command=${COMP_WORDS[1]} i
    if [[ $COMP_CWORD == 1 ]]; then
        _corale_offer "--help --version $("$corale" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p')"
        return
    fi
    if [[ $command == run || $command == doctor ]]; then
        for ((i = 2; i < COMP_CWORD; i++)); do
            case ${COMP_WORDS[i]} in
            --route | --mpi) [[ ${COMP_WORDS[++i]} == = ]] && ((++i)) ;;
            -*) ;;
            *) return 0 ;; # the rest belongs to the launcher
            esac
        done
    fi
    if [[ $previous == --route ]]; then
        _corale_offer "component preload"
    elif [[ $word == -* ]]; then
        _corale_offer "$("$corale" "$command" --help 2>/dev/null | grep -E '^ +-' | grep -Eo -e '--[a-z][a-z0-9-]*')"
    elif [[ $command == settings ]]; then
        _corale_offer "$("$corale" settings 2>/dev/null | sed -n 's/^CORALE_\([A-Z_]*\)=.*/\L\1/p')"
    elif [[ $command == run || $command == doctor || $command == env ]]; then
        mapfile -t COMPREPLY < <(compgen -c -- "$word")
    fi
}

complete -o default -F _corale corale
