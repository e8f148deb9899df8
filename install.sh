#!/bin/sh
# Installs a release of git-snowball, with its manual pages and completions, after checking its checksum.
set -eu

# The release workflow fills this in for the copy that it publishes.
from=''
prefix=$HOME/.local

usage() {
	cat <<-EOF
		usage: install.sh [--from URL|FOLDER] [--prefix FOLDER]
		  --from    where the release's archives and SHA256SUMS are${from:+ (default: $from)}
		  --prefix  where bin/ and share/ go (default: $prefix)
	EOF
}

fail() {
	printf 'install.sh: %s\n' "$*" >&2
	exit 1
}

target() {
	case $(uname -sm) in
	'Linux x86_64') echo x86_64-unknown-linux-gnu ;;
	'Linux aarch64') echo aarch64-unknown-linux-gnu ;;
	'Darwin x86_64') echo x86_64-apple-darwin ;;
	'Darwin arm64') echo aarch64-apple-darwin ;;
	MINGW*x86_64 | MSYS*x86_64) echo x86_64-pc-windows-msvc ;;
	*) fail "there is no release for $(uname -sm); build from source with cargo install" ;;
	esac
}

fetch() {
	case $from in
	*://*) curl --fail --silent --show-error --location --output "$work/$1" "$from/$1" ;;
	*) cp -- "$from/$1" "$work/$1" ;;
	esac || fail "cannot get $from/$1"
}

sha256() {
	if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi <"$1" | cut -d ' ' -f 1
}

main() {
	while [ $# -gt 0 ]; do
		case $1 in
		--from) from=${2:?needs a URL or a folder after --from} ;;
		--prefix) prefix=${2:?needs a folder after --prefix} ;;
		-h | --help) usage && exit ;;
		*) usage >&2 && exit 2 ;;
		esac
		shift 2
	done
	[ -n "$from" ] || fail "say where the release is, with --from URL or --from FOLDER"
	from=${from%/}
	name=git-snowball-$(target)
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT

	fetch SHA256SUMS
	fetch "$name.tar.gz"
	wanted=$(tr -d '\r*' <"$work/SHA256SUMS" | awk -v file="$name.tar.gz" '$2 == file { print tolower($1) }')
	[ -n "$wanted" ] || fail "SHA256SUMS does not list $name.tar.gz; nothing was installed"
	[ "$wanted" = "$(sha256 "$work/$name.tar.gz")" ] ||
		fail "the checksum of $name.tar.gz is wrong; nothing was installed"

	tar -xzf "$work/$name.tar.gz" -C "$work"
	program=$work/$name/bin/git-snowball
	case $name in *windows*) program=$program.exe ;; esac
	version=$("$program" --version) ||
		fail "the release does not run on this system; build from source with cargo install"

	mkdir -p "$prefix/bin" "$prefix/share"
	cp -R "$work/$name/share/." "$prefix/share/"
	# In one step, since a hook may be running the old program.
	cp "$program" "$prefix/bin/.git-snowball.new"
	mv -f "$prefix/bin/.git-snowball.new" "$prefix/bin/${program##*/}"

	echo "Installed $version in $prefix/bin."
	case :$PATH: in
	*:"$prefix/bin":*) ;;
	*) echo "Add that folder to PATH, so that git finds it." ;;
	esac
}

# Called last, so that a download cut short runs nothing.
main "$@"
