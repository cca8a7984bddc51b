# The cluster scripts under a real SLURM, and ranks on two hosts. It needs root.
.PHONY: check-cluster
check-cluster: programs
	@scripts/install-deps cluster
	@unshare --net --mount --uts tests/run tests/cluster/check_cluster.sh
