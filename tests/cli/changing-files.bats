# Binaries that change or vanish: their samples get the recorded names, or a warning and none.
# shellcheck disable=SC2016 # the workloads' shells expand these
load helpers
load readers

# build ID: alpha and beta, and their libraries, with --build-id=ID.
build() {
	local name
	for name in alpha beta; do
		cp "$(program named.c -DNAME=$name "-Wl,--build-id=$1")" $name
		cp "$(program named.c -DNAME=$name "-Wl,--build-id=$1" -DLIBRARY -shared -fPIC)" $name.so
	done
	rm -rf "$HOME/.debug"
}

record() {
	perf record -e cpu-clock:u -F 1000 "$@"
}

# names [SCRIPT-OPTION...]: alpha and beta in the order of their samples.
names() {
	perf script -G -F ip,sym "$@" | grep -Eow 'alpha|beta' | uniq | xargs
}

# Each comm is the name of the function that ran.
refute_wrong_names() {
	perf script -G -F comm,ip,sym >script.txt
	assert_file_matches script.txt '^ *(alpha|beta) '
	refute_file_matches script.txt '^ *alpha .* beta$|^ *beta .* alpha$'
}

teardown() {
	[ -z "${OUTSIDE:-}" ] || rm -rf "$OUTSIDE"
	common_teardown
}

@test "a binary that is deleted, replaced or overwritten afterwards keeps its names" {
	for id in sha1 none; do
		build $id
		cp alpha app
		record ./app 50
		cp beta app
		assert_equal "$(names)" alpha
		cp beta new && mv new app
		assert_equal "$(names)" alpha
		rm app
		assert_equal "$(names)" alpha
	done
}

@test "without the cache there is a warning and no name, until --symfs gives the file" {
	for id in sha1 none; do
		build $id
		cp alpha app
		record -N ./app 50
		cp beta app
		touch -r alpha app
		assert_equal "$(names)" ""
		run perf report --stdio
		assert_output_matches 'app.*has changed since it was recorded'
		install -D alpha "root$PWD/app"
		assert_equal "$(names --symfs root)" alpha
	done
}

@test "a binary that is deleted or replaced while it runs keeps its names" {
	for id in sha1 none; do
		build $id
		for change in 'rm app' 'cp beta new; mv new app'; do
			rm -rf "$HOME/.debug"
			cp alpha app
			record ./app 200 "$change"
			assert_equal "$(names)" alpha
		done
	done
}

@test "each build that ran under one path has its own names" {
	for id in sha1 none; do
		build $id
		record --call-graph dwarf sh -c 'cp alpha app; ./app 200; cp beta app; ./app 200; rm app; cp alpha app; ./app 200; rm app'
		assert_equal "$(names)" "alpha beta alpha"
	done
}

@test "builds that follow each other faster than they can be read get no wrong name" {
	for id in sha1 none; do
		build $id
		mkdir -p links
		ln -sf ../app links/alpha
		ln -sf ../app links/beta
		record -F 5000 sh -c 'for i in $(seq 12); do for name in alpha beta; do
			cp -p $name app; links/$name $((1 + i % 4)); [ $((i % 3)) != 0 ] || rm app; done; done'
		refute_wrong_names
	done
}

@test "a file that changed before the recorder could look gets a warning and no name" {
	for id in sha1 none; do
		build $id
		for change in 'cp beta app' 'cp -p beta app' 'rm app; cp beta app'; do
			cp alpha app
			record sh -c "kill -STOP \$PPID; ./app 40; $change; kill -CONT \$PPID"
			assert_equal "$id, $change: $(names -c app)" "$id, $change: "
			run perf report --stdio
			assert_output_matches 'app.*has changed since it was recorded'
		done
	done
}

@test "a change is noticed too when the workload is idle from then until the recorder looks" {
	build none
	cp alpha app
	mkfifo go
	background perf record -e cpu-clock:u -F 1000 sh -c 'kill -STOP $PPID; ./app 40; cp beta app; : >changed; read -r _ <go'
	wait_until test -e changed
	sleep 0.3
	kill -CONT "$PID"
	wait_until test -s perf.data
	sleep 0.3
	echo >go
	wait "$PID"
	assert_equal "$(names -c app)" ""
	run perf report --stdio
	assert_output_matches 'app.*has changed since it was recorded'
}

@test "a killed, truncated or piped recording does not take a later build for the recorded one" {
	build none
	cp alpha app
	run record -o killed.data ./app 200 true 'sleep 0.5; kill -9 $(cut -d " " -f 4 /proc/$PPID/stat)'
	assert_status 137
	record -N -o - ./app 50 >piped.data
	record -N -o whole.data ./app 50
	read -r start size < <(od -An -t u8 -j 40 -N 16 whole.data)
	head -c $((start + size - 100)) whole.data >cut.data
	for file in killed piped cut; do
		cp alpha app
		assert_equal "$file: $(names -i $file.data)" "$file: alpha"
		cp -p beta app
		assert_equal "$file: $(names -i $file.data)" "$file: "
	done
}

@test "upstream's pipe on stdin does not take a later build for the recorded one" {
	require_peer 6.12
	build sha1
	local how
	for how in launched attached monotonic; do
		cp alpha app
		case $how in
		launched) peer 6.12 record -q --no-bpf-event -e cpu-clock:u -o - ./app 50 ;;
		monotonic) peer 6.12 record -q --no-bpf-event -e cpu-clock:u -k 1 -o - ./app 50 ;;
		attached)
			background ./app 60000
			wait_until test "/proc/$PID/exe" -ef app
			peer 6.12 record -q --no-bpf-event -e cpu-clock:u -o - -p "$PID" -- let_run "$PID" 100
			kill "$PID"
			wait "$PID" || true
			;;
		esac >pipe.data
		rm -rf "$HOME/.debug"
		assert_equal "$(names -i - < <(cat pipe.data))" alpha
		cp beta app
		assert_equal "$(names -i - < <(cat pipe.data) 2>errors)" ''
		assert_file_matches errors 'app: it has changed since it was recorded'
	done
}

@test "a flight recorder takes hold of a binary long before its dump" {
	build sha1
	record --overwrite sh -c './alpha 200; rm alpha'
	assert_equal "$(names)" alpha
}

@test "a library that is overwritten in place keeps its names" {
	for id in sha1 none; do
		build $id
		cp alpha.so libnamed.so
		gcc -DCLIENT "$PROGRAMS/named.c" -o client -L. -lnamed
		record --call-graph dwarf env LD_LIBRARY_PATH="$PWD" sh -c './client 200; cp beta.so libnamed.so; ./client 200'
		assert_equal "$(names)" "alpha beta"
	done
}

@test "the recorder outlives the truncation of a binary too large to copy, and caches no ruin" {
	for id in sha1 none; do
		build $id
		mkdir -p disk
		cp alpha disk/app
		truncate -s 40M disk/app
		run record --call-graph dwarf sh -c 'disk/app 30 "sleep 0.3" && cp beta disk/app && mv disk gone'
		assert_success
		assert_output_contains "disk/app was overwritten during the recording"
		assert_equal "$(names)" ""
		rm -r gone
	done
}

@test "a binary whose path looks like a perf map's has its names" {
	OUTSIDE=$(mktemp -d /tmp/perf-XXXXXX)
	for id in sha1 none; do
		build $id
		cp alpha "$OUTSIDE/app.map"
		record "$OUTSIDE/app.map" 50
		assert_equal "$(names)" alpha
		rm "$OUTSIDE/app.map"
		assert_equal "$(names)" alpha
	done
}

# Outside, box/app is beta. In the container that `contain COMMAND` starts, it is alpha.
make_container() {
	require_root
	require_mount_namespace
	build "$1"
	mkdir -p box
	cp beta box/app
	cat >contain <<-'EOF'
		#!/bin/sh
		exec unshare -m -p -f --mount-proc --kill-child sh -c "mount -t tmpfs none box && cp alpha box/app && $1"
	EOF
	chmod +x contain
}

@test "a container's files keep their names after it is gone" {
	for id in sha1 none; do
		make_container $id
		run record --call-graph dwarf ./contain 'exec box/app 200'
		assert_equal "$(names)" alpha
		assert_output_matches '^(9[0-9]|100)\.[0-9]% of the stacks are whole'
	done
	make_container sha1
	record ./contain 'exec box/app 200'
	for reader in $(readers); do
		assert_hot "$reader" perf.data alpha
	done
	require_both_peers
}

@test "a brief process in a lasting container has its names" {
	for id in sha1 none; do
		make_container $id
		record -F 5000 ./contain 'sleep 0.2; box/app 4; sleep 0.3'
		assert_equal "$(names)" alpha
	done
}

@test "a container too brief to be seen never gets the names of the host's file" {
	for id in sha1 none; do
		make_container $id
		record -F 5000 sh -c 'for i in 1 2 3 4 5; do ./contain "exec box/app 3"; done'
		perf script -G -F comm,ip,sym,dso >script.txt
		assert_file_matches script.txt 'box/app\)$'
		refute_file_matches script.txt ' beta '
	done
}

@test "a chroot in a container has its names, launched or attached" {
	for id in sha1 none; do
		make_container $id
		cp "$(program named.c -DNAME=alpha "-Wl,--build-id=$id" -static)" alpha
		record ./contain 'exec chroot box /app 200'
		assert_equal "$(names)" alpha

		rm -rf "$HOME/.debug"
		background ./contain 'exec chroot box /app 100000'
		wait_until pgrep -x -P "$PID" app
		record -p "$(pgrep -x -P "$PID" app)" "$(program two-loops.c)" 100
		kill -KILL -- "-$PID"
		assert_equal "$(names)" alpha
	done
}

@test "a workload can unmount the chroot that it ran in" {
	require_root
	require_mount_namespace
	cp "$(program named.c -DNAME=alpha -static)" alpha
	mkdir box
	unshare -m perf record -e cpu-clock:u -F 1000 sh -ec 'mount -t tmpfs none box; mkdir -p box/usr/bin
		cp alpha box/usr/bin; rm alpha; chroot box /usr/bin/alpha 200; umount box'
	assert_equal "$(names)" alpha
}
