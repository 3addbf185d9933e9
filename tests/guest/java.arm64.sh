# shellcheck shell=dash
# runtime: java

# percent PART WHOLE: of the folded stacks that match.
percent() {
	grep -E -- "$2" folded | PART=$1 awk '{ all += $NF } $0 ~ ENVIRON["PART"] { part += $NF } END { print 100 * part / all }'
}

test_java_has_its_methods() {
	perf record -q -g -F 500 -e cpu-clock java -Xshare:off -cp /programs Planted 0.4 shares
	perf flame -q -o - >folded
	assert_between "$(percent ';Planted\.heavy;' ';Planted\.(heavy|light);')" 58 75
	assert_between "$(percent ';Planted\.spin;Planted\.work;Planted\.culprit' ';Planted\.(heavy|light);')" 50 100
	assert_between "$(percent 'Deflater\.deflateBytesBytes;Java_java_util_zip' ';Planted\.inLibrary;')" 30 100
	assert_between "$(percent ';JavaMain;|;thread_native_entry;' ';(java|jdk|sun|Planted)\.')" 97 100
	assert_between "$(percent 'cut stack' ';(java|jdk|sun|Planted)\.')" 0 3
	hand_back folded
}
