# Shared by start and test: system packages and the checkout's .venv.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv
PATH=${PATH//"$venv/bin:"/} # it has no pip, so must not be the python3 that installs

qt_packages() {
    awk '!/^#/ { print $1 }' "$root/resources/opscope_resources/qt-libraries.txt"
    echo fonts-dejavu-core
}

# Installs the Debian packages that are missing where permitted, else names them.
system_packages() {
    command -v dpkg-query >/dev/null || return 0
    local package missing=() as_root=()
    for package in "$@"; do
        # Newer releases add "t64" to some library packages' names.
        dpkg-query -W -f '${db:Status-Status}\n' "$package" "${package}t64" \
            2>/dev/null | grep -x installed >/dev/null || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo -n)
    if "${as_root[@]}" true 2>/dev/null; then
        echo "Installing ${missing[*]}" >&2
        "${as_root[@]}" apt-get update -qq >&2 || true
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
            apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 && return 0
    fi
    echo "Some system packages are missing. To install them:" >&2
    echo "sudo apt-get install ${missing[*]}" >&2
}

# Debian's Python can lack ensurepip, so the environment uses the pip outside it.
pip_into() {
    local folder=$1
    shift
    [ -x "$folder/bin/python" ] || "${PYTHON:-python3}" -m venv --without-pip "$folder"
    "${PYTHON:-python3}" -m pip --python "$folder/bin/python" install --quiet \
        --disable-pip-version-check --constraint "$root/packaging/constraints.txt" "$@"
}

# Installs the checkout with the given extras, again only after the pins changed.
install_checkout() {
    local stamp=$venv/installed$1 wanted
    wanted=$(cat "$root/pyproject.toml" "$root/packaging/constraints.txt" | cksum)
    [ "$(cat "$stamp" 2>/dev/null)" != "$wanted" ] || return 0
    echo "Installing Opscope$1 into $venv; this takes a few minutes, once." >&2
    pip_into "$venv" --editable "$root$1" >&2
    # pip leaves an editable install uncompiled, and every worker process imports it.
    "$venv/bin/python" -m compileall -q "$root/app"
    echo "$wanted" >"$stamp"
}
