# Completes kuntur and the condor_* commands. The build puts the tables that this reads above it.
# shellcheck shell=bash disable=SC2154

_kuntur_offer() {
    mapfile -t COMPREPLY < <(compgen -P "${3-}" -W "$1" -- "$2")
}

# Where it offers nothing, bash offers files.
_kuntur() {
    local word=$2 command=${COMP_WORDS[1]} first=2 name dashes=-

    for name in "${!_kuntur_links[@]}"; do
        [[ ${_kuntur_links[$name]} == "${1##*/}" ]] && command=$name first=1
    done
    [[ $word == --* ]] && dashes=--
    COMPREPLY=()
    if ((COMP_CWORD < first)); then
        _kuntur_offer "${!_kuntur_flags[*]} help" "$word"
    elif [[ $command == help ]]; then
        _kuntur_offer "${!_kuntur_flags[*]}" "$word"
    elif [[ -z $command || " ${COMP_WORDS[*]:0:COMP_CWORD} " == *" -- "* ]]; then
        return
    elif [[ $word == -* ]]; then
        _kuntur_offer "${_kuntur_flags[$command]-}" "${word#"$dashes"}" "$dashes"
    elif ((COMP_CWORD == first)); then
        _kuntur_offer "${_kuntur_verbs[$command]-}" "$word"
    fi
}

complete -o bashdefault -o default -F _kuntur kuntur "${_kuntur_links[@]}"
