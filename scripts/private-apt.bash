# Downloads and unpacks Debian packages without root, and without touching the system's apt state. Source it.

DEBIAN_KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# debian_mirror LABEL: the address of this machine's source with that label, Debian or Debian-Security.
debian_mirror() {
	# shellcheck disable=SC2016 # apt expands the field
	apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' "Label: $1" 2>/dev/null | sed -n 1p
}

# private_apt_open FOLDER ARCH SUITE: makes private_apt work on that suite, with its state in FOLDER.
private_apt_open() {
	local folder=$1 arch=$2 suite=$3 mirror security
	mirror=${DEBIAN_MIRROR:-$(debian_mirror Debian)}
	if [ -z "$mirror" ] || [ ! -r "$DEBIAN_KEYRING" ]; then
		echo "No Debian mirror is known. Run apt-get update; or, on another distribution, install" \
			"debian-archive-keyring and set DEBIAN_MIRROR to a mirror's address." >&2
		return 1
	fi
	mkdir -p "$folder"/{lists/partial,archives/partial,empty}
	: >"$folder/status"
	echo "deb [signed-by=$DEBIAN_KEYRING] $mirror $suite main" >"$folder/sources.list"
	security=$(debian_mirror Debian-Security)
	if [[ -n $security && $suite != *-* && $suite != unstable ]]; then
		echo "deb [signed-by=$DEBIAN_KEYRING] $security $suite-security main" >>"$folder/sources.list"
	fi
	cat >"$folder/apt.conf" <<END
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Architectures;
APT::Architecture "$arch";
APT::Architectures { "$arch"; };
APT::Install-Recommends "false";
APT::Sandbox::User "$(id -un)";
Acquire::Languages "none";
Acquire::Retries "3";
Dir::State "$folder";
Dir::State::status "$folder/status";
Dir::Cache "$folder";
Dir::Etc::SourceList "$folder/sources.list";
Dir::Etc::SourceParts "$folder/empty";
Dir::Etc::PreferencesParts "$folder/empty";
END
	PRIVATE_APT=$folder
	private_apt get -qq update --error-on=any
}

# private_apt get|cache ARGUMENT...
private_apt() {
	"apt-$1" -c "$PRIVATE_APT/apt.conf" "${@:2}"
}

# unpack_packages FOLDER PACKAGE...: just these packages.
unpack_packages() {
	(cd "$PRIVATE_APT/archives" && private_apt get -qq download "${@:2}") && unpack_downloads "$1"
}

# unpack_with_dependencies FOLDER PACKAGE...
unpack_with_dependencies() {
	private_apt get -qq -y --download-only install "${@:2}" >/dev/null && unpack_downloads "$1"
}

unpack_downloads() {
	local file
	mkdir -p "$1"
	for file in "$PRIVATE_APT"/archives/*.deb; do
		dpkg -x "$file" "$1" && rm "$file" || return
	done
}
