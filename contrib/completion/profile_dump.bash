# Bash completion for profile_dump. Options, views and exports come from its --help.
# shellcheck shell=bash

# Prints the choices that --help lists below option $1.
_profile_dump_list_choices() {
    "${COMP_WORDS[0]}" --help | sed -n "/^  $1=/,/^  -/s/^      \([a-z][a-z]*\) .*/\1/p"
}

_profile_dump() {
    local word=${COMP_WORDS[COMP_CWORD]} option=${COMP_WORDS[COMP_CWORD - 1]} words=
    # Bash splits --option=value into three words.
    if [ "$word" = = ]; then
        word=
    elif [ "$option" = = ]; then
        option=${COMP_WORDS[COMP_CWORD - 2]}
    fi

    case $option in
    --view | --export) words=$(_profile_dump_list_choices "$option") ;;
    --format) words='table csv json' ;;
    --by) words='site name thread process size request' ;;
    --sort) words='name count total self avg min p50 p99 p999 max' ;;
    -t | --time-unit) words='sec msec usec nsec' ;;
    -T | --threads) words=all ;;
    --name | --trace | --tid | --pid | --rank | --host | --from | --to) ;;
    --base-from | --base-to) ;;
    --last | --top | --width | --fail-above) ;;
    *)
        if [[ $word != -* ]]; then
            compopt -o filenames
            mapfile -t COMPREPLY < <(compgen -f -- "$word")
            return
        fi
        words=$("${COMP_WORDS[0]}" --help | sed -nE 's/^  (-., )?(--[a-z-]+=?).*/\2/p')
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$word")
    if [[ ${COMPREPLY[0]:-} == *= ]]; then
        compopt -o nospace
    fi
}

complete -F _profile_dump profile_dump
