root=${RUNNER_TEMP:-$CI_PROJECT_DIR}/.snowball-ci
name=git-snowball-$(uname -m)-unknown-linux-gnu
work=$(mktemp -d)
download() { curl -fsSL --retry 3 -o "$work/$1" "${SNOWBALL_RELEASE%/}/$1"; }
wanted=
if [ -n "${SNOWBALL_RELEASE:-}" ] && [ "$(uname -s)" = Linux ]; then
  download SHA256SUMS
  if [ -n "${SNOWBALL_SHA256:-}" ]; then
    echo "$SNOWBALL_SHA256  $work/SHA256SUMS" | sha256sum --check
  fi
  wanted=$(awk -v file="$name.tar.gz" '$2 == file { print $1 }' "$work/SHA256SUMS")
fi
if [ -n "$wanted" ]; then
  download "$name.tar.gz"
  echo "$wanted  $work/$name.tar.gz" | sha256sum --check
  mkdir -p "$root"
  tar -xzf "$work/$name.tar.gz" -C "$root" --strip-components 1 "$name/bin"
else
  : "${SNOWBALL_SOURCE:?set SNOWBALL_RELEASE to a release for this machine, or this to --git URL --rev COMMIT. A protected variable reaches only protected branches}"
  # From outside the checkout, whose rust-toolchain.toml would choose the compiler.
  (cd / && echo "$SNOWBALL_SOURCE" | xargs cargo install --locked --root "$root")
fi
