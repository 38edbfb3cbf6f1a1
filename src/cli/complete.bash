_navyk() {
    local line=${COMP_LINE:0:COMP_POINT} words word= candidate
    IFS=$' \t' read -ra words <<< "$line"
    [[ $line == *[[:space:]] ]] && words+=('')
    word=${words[${#words[@]}-1]}
    COMPREPLY=()
    while IFS=$'\t' read -r candidate _; do
        # Bash replaces only $2, the part of the word after its last `=` or `:`.
        [[ $candidate ]] && COMPREPLY+=("${candidate#"${word%"$2"}"}")
    done < <(NAVYK_COMPLETE=fish "$1" -- "${words[@]}" 2> /dev/null)
    if [[ ${COMPREPLY-} == *[=/] ]]; then compopt -o nospace 2> /dev/null; fi
}
complete -o default -F _navyk navyk
