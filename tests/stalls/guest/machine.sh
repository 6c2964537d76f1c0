# shellcheck shell=bash
# Sets a guest up for planted stalls.

# make_disk NAME NANOSECONDS: a disk in memory, whose requests a timer completes.
make_disk() {
	local disk=/sys/kernel/config/nullb/$1
	mkdir "$disk"
	echo 256 >"$disk/size"
	echo 1 >"$disk/memory_backed"
	echo 2 >"$disk/irqmode"
	echo "$2" >"$disk/completion_nsec"
	echo 1 >"$disk/power"
}

make_disks() {
	mount -t configfs none /sys/kernel/config
	make_disk nullb0 40000000
	make_disk nullb1 40000000
	make_disk nullb2 200000
	make_disk nullb3 40000000
	busybox mkswap /dev/nullb3 >/dev/null
	busybox swapon /dev/nullb3
	echo 0 >/proc/sys/vm/page-cluster
	mkdir /slow
	mkfs.ext4 -q -b 4096 -N 64 -E nodiscard,lazy_itable_init=0,lazy_journal_init=1 /dev/nullb0 32M
	mount -t ext4 -o noatime /dev/nullb0 /slow
	head -c 65536 /dev/zero | tee /slow/cold >/slow/log
	truncate -s 4G /slow/sparse
	sync -f /slow
}

# Packets from the namespace `far` take 150 ms. It is told our hardware address, or ARP would take as long again.
make_network() {
	mkdir -p /run /var
	ln -s /run /var/run
	ip netns add far
	ip -batch - <<-END
		link set lo up
		link add near address 02:00:00:00:00:01 type veth peer name far netns far
		address add 192.0.2.1/24 dev near
		link set near up
	END
	ip -n far -batch - <<-END
		address add 192.0.2.2/24 dev far
		link set far up
		neighbour add 192.0.2.1 lladdr 02:00:00:00:00:01 dev far
	END
	tc -n far qdisc add dev far root netem delay 150ms
}

set_up_machine() {
	local module
	for module in configfs crc16 crc32c_generic mbcache jbd2 ext4 veth sch_netem; do
		busybox insmod "modules/$module.ko"
	done
	busybox insmod modules/null_blk.ko nr_devices=0
	[[ -e /sys/fs/cgroup/cgroup.procs ]] || mount -t cgroup2 none /sys/fs/cgroup
	echo +cpu +memory +io >/sys/fs/cgroup/cgroup.subtree_control
	mount -t debugfs none /sys/kernel/debug
	make_disks
	make_network
}

save_kallsyms() {
	cat /proc/kallsyms >/tmp/kallsyms
	cp /tmp/kallsyms /data
}

# Prints perf's command line, without what an old kernel lacks. irq_work_exit cannot be sampled.
perf_recorder() {
	local event events='sched:*,irq:*,timer:hrtimer_expire_*,block:*' cgroups=--all-cgroups
	[[ ! -d /sys/kernel/tracing/events/lock ]] || events+=',lock:*'
	printf '5.7\n%s\n' "$(uname -r)" | sort -CV || cgroups=
	for event in /sys/kernel/tracing/events/irq_vectors/*/; do
		event=${event%/}
		[[ $event == */irq_work_exit ]] || events+=,irq_vectors:${event##*/}
	done
	echo "./perf record -a -g $cgroups -k CLOCK_MONOTONIC -m 64M --no-buildid-cache -e $events"
}
