# shellcheck shell=bash
# Bash completion for the plykiln programs, which answer from their own option tables.

_plykiln_complete() {
    local word program=${COMP_WORDS[0]/#\~/$HOME}
    COMPREPLY=()
    while IFS= read -r word; do
        if [[ $word == :files ]]; then
            compopt -o filenames 2>/dev/null
            mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -f -- "$2")
        else
            COMPREPLY+=("$word")
        fi
    done < <("$program" --complete "${COMP_WORDS[@]:1:COMP_CWORD}" 2>/dev/null | sort -u)
}

complete -F _plykiln_complete plykiln-pgn2bin plykiln-train plykiln-eval plykiln-engine
