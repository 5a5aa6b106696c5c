#!/usr/bin/env bash
# sysroot.sh FOLDER ARCHITECTURE PACKAGE...
# Unpacks Debian packages, with all that they need, in a folder. Nothing is installed.
set -euo pipefail
root=$1 architecture=$2
shift 2
[[ ! -e $root/complete ]] || exit 0
echo "Unpacking $* for $architecture in $root"
mkdir -p "$root"/apt/{lists,archives}/partial
# For the machine's own architecture, what is installed already is left out.
status=/dev/null
[[ $architecture != "$(dpkg --print-architecture)" ]] || status=/var/lib/dpkg/status
apt=(apt-get -qq -o "APT::Architecture=$architecture" -o "APT::Architectures=$architecture" -o Debug::NoLocking=1
  -o "Dir::State::Lists=$root/apt/lists" -o "Dir::State::Status=$status" -o "Dir::Cache=$root/apt"
  -o "APT::Sandbox::User=$(id -un)")
"${apt[@]}" update
"${apt[@]}" install --download-only --reinstall --no-install-recommends "$@"
for package in "$root"/apt/archives/*.deb; do dpkg-deb --extract "$package" "$root"; done
rm -r "$root/apt"
# Absolute links would lead out of the folder.
find "$root" -type l -lname '/*' -print0 | while IFS= read -rd '' link; do
  ln -sfn "$root$(readlink "$link")" "$link"
done
touch "$root/complete"
