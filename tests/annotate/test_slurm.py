"""The array script on a one-node Slurm of the test's own, on loopback, with a task that is requeued."""

import getpass
import os
import shutil
import socket
import subprocess
from pathlib import Path

from proteomes import OPTIONS, make_proteome, record, tables, wait_for
from structures import InFolder, pdb, walk, write
from support import MEROS, main, meros, skip

SCRIPT = Path(__file__).parents[2] / "hpc/annotate.sbatch"
os.environ["PATH"] = f"{Path(MEROS).parent}:{os.environ['PATH']}:/usr/sbin"

CONFIGURATION = """
ClusterName=test
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket,cred_expire=5
StateSaveLocation={folder}
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
NodeName=node NodeHostname={host} NodeAddr=127.0.0.1 CPUs=32 RealMemory=70000
PartitionName=all Nodes=node Default=YES
"""


def free_ports():
    with socket.create_server(("127.0.0.1", 0)) as one, socket.create_server(("127.0.0.1", 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]


def run(*words):
    return subprocess.run(list(map(str, words)), capture_output=True, text=True, check=False).stdout.strip()


class Slurm(InFolder):
    def serve(self, *words):
        with open(f"{words[0]}.log", "w") as log:
            daemon = subprocess.Popen(words, stdout=log, stderr=log)
        self.addCleanup(daemon.wait)
        self.addCleanup(daemon.terminate)

    def start_cluster(self):
        folder, host = Path.cwd(), socket.gethostname().split(".")[0]
        text = CONFIGURATION.format(folder=folder, host=host, ports=free_ports(), user=getpass.getuser())
        os.environ["SLURM_CONF"] = str(write(folder / "slurm.conf", text))
        write("munge.key", os.urandom(64)).chmod(0o600)
        files = (f"--{name}-file={folder}/munge.{name}" for name in ("key", "pid", "seed"))
        self.serve("munged", "--foreground", "--force", f"--socket={folder}/munge.socket", *files)
        wait_for(Path("munge.socket").exists, "munged")
        self.serve("slurmctld", "-D")
        self.serve("slurmd", "-D", "-N", "node")
        wait_for(lambda: run("sinfo", "-h", "-o", "%T") == "idle", "the node")
        self.addCleanup(run, "scancel", "--partition=all")

    def test_requeued_task(self):
        """The task that gets the last input, a pipe, waits there until it has been requeued."""
        self.start_cluster()
        make_proteome(120)
        os.mkfifo("last.pdb")
        arguments = (*OPTIONS, "-d", "cpu", "proteome.tar", "last.pdb", "db")
        job = run("sbatch", "--parsable", "--gres=none", "--array=1-2", SCRIPT, 2, *arguments, "out")
        run("sbatch", f"--dependency=afterok:{job}", "--wrap", "meros merge out.1 out.2 out")

        wait_for(lambda: len(run("squeue", "-h", "-r", "-j", job).splitlines()) == 1, "the other task")
        stuck = 2 if Path("out.1_run.json").exists() else 1
        wait_for(Path(f"out.{stuck}.journal").exists, "the journal")
        run("scontrol", "requeue", f"{job}_{stuck}")
        wait_for(lambda: run("squeue", "-h", "-j", job, "-o", "%T") == "PENDING", "the requeue")
        self.serve("cp", write("model.pdb", pdb(walk(30))), "last.pdb")
        wait_for(Path("out_run.json").exists, "the merge")

        Path("model.pdb").replace("last.pdb")
        meros("annotate", *arguments, "whole", status=3)
        self.assertEqual(tables("out"), tables("whole"))
        self.assertEqual(record("out")["counts"]["restarts"], 1)
        self.assertIn("resuming after", Path(f"slurm-{job}_{stuck}.out").read_text())


if not all(map(shutil.which, ("munged", "slurmctld", "slurmd", "sbatch"))):
    skip("Slurm is not installed: slurmctld, slurmd and slurm-client")
main()
