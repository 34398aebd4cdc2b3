"""A real Dask scheduler and worker processes on the loopback interface."""

import os
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

from distributed import Client, LocalCluster


class Machines:
    def __init__(self, address, folder):
        self.address, self.folder, self.processes = address, folder, []

    def add(self, count=1, first_on_path=()):
        """Start one-thread workers in a folder of their own, and wait until they have joined."""
        path = os.pathsep.join(map(str, [*first_on_path, Path(__file__).parents[1]]))
        command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address]
        command += ["--nthreads=1", "--no-nanny", "--no-dashboard", "--host=127.0.0.1"]
        command += ["--dashboard-address=127.0.0.1:0", f"--local-directory={self.folder}"]
        settings = {"cwd": self.folder, "env": os.environ | {"PYTHONPATH": path}}
        for _ in range(count):
            self.processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL, **settings))
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(sum(p.poll() is None for p in self.processes), timeout=120)

    def kill(self, position):
        self.processes[position].kill()
        self.processes[position].wait()


@contextmanager
def dask_cluster(folder, workers=2):
    with LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    ) as cluster:
        machines = Machines(cluster.scheduler_address, folder)
        machines.scheduler = cluster.scheduler
        try:
            if workers:
                machines.add(workers)
            yield machines
        finally:
            for position in range(len(machines.processes)):
                machines.kill(position)
