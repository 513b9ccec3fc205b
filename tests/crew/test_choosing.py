"""--devices and the limits on the command line, with a stand-in for NVIDIA's driver."""

import os
import shutil
from pathlib import Path
from unittest import mock

from structures import InFolder, pdb, walk, write
from support import MEROS, main, meros, table

BUILD = Path(MEROS).parent


class Choosing(InFolder):
    def embed(self, driver, *options, device="auto", status=0, **variables):
        path = f"{BUILD / 'mock'}:{os.environ.get('LD_LIBRARY_PATH', '')}"
        with mock.patch.dict(os.environ, MOCK_DRIVER=driver, LD_LIBRARY_PATH=path):
            os.environ.pop("CUDA_VISIBLE_DEVICES", None)
            os.environ.update(variables)
            said = meros("embed", *options, write("a.pdb", pdb(walk(10))), "out", device=device, status=status).stderr
        self.assertEqual(Path("out.npy").exists(), status == 0)
        Path("out.npy").unlink(missing_ok=True)
        return said

    def test_no_gpu_is_a_cpu_run(self):
        self.assertIn("device: cpu", self.embed("100"))
        self.assertIn("device: cpu", self.embed("803", CUDA_VISIBLE_DEVICES=""))
        self.assertIn("device: cpu", self.embed("803", device="cpu"))
        self.assertRegex(self.embed("100", device="cuda", status=1), "no GPU is visible.*-d cpu")

    def test_an_unusable_gpu_is_an_error(self):
        self.assertRegex(self.embed("803", status=1), "unsupported display driver.*803.*-d cpu")
        self.assertRegex(self.embed("999", status=1), "error 999.*-d cpu")
        self.assertRegex(self.embed("0 97", status=1), "cuda:1, Mock 7, is too old.*7.0.*-d cpu")
        self.assertRegex(self.embed("0 97", device="0", status=1), "cannot use cuda:0.*-d cpu")

    def test_each_call_of_the_driver_fails(self):
        for call in range(10):  # cuInit, the count, and four for each card
            self.assertRegex(self.embed(f"803@{call} 99", status=1), "driver cannot start.*803.*-d cpu")

    def test_a_build_without_cuda(self):
        with mock.patch("support.MEROS", shutil.copy(MEROS, Path.cwd())):
            self.assertRegex(self.embed("0 9", status=1), "cannot use cuda:0.*-d cpu")

    def test_bad_lists(self):
        self.assertIn("no cuda:2", self.embed("0 99", device="cuda:0,cuda:2", status=1))
        self.assertIn("cuda:1 twice", self.embed("0 99", device="1,cuda:1", status=2))
        self.assertIn("mixes cpu and cuda", self.embed("0 99", device="cpu,0", status=2))
        for names in ("gpu", "0,", "cuda:x", "cuda:-1", "cuda,cuda", "", "x" * 99, "cpu," * 64 + "cpu"):
            self.embed("0 99", device=names, status=2)

    def test_too_little_memory(self):
        self.assertIn("--max-memory must be at least 256M", self.embed("100", "--max-memory", "100M", status=2))
        self.assertIn("needs 2048 MiB of host memory", self.embed("0 99", "--max-memory", "1G", status=1))
        self.assertIn(
            "--max-gpu-memory leaves", self.embed("", "--max-gpu-memory", "100K", device="emulated", status=2)
        )
        self.assertIn(
            "--max-gpu-memory is 1025 MiB", self.embed("", "--max-gpu-memory", "1025M", device="emulated", status=1)
        )

    def test_threads_follow_affinity(self):
        allowed = os.sched_getaffinity(0)
        self.addCleanup(os.sched_setaffinity, 0, allowed)
        os.sched_setaffinity(0, {min(allowed)})
        self.assertIn(", 1 thread\n", self.embed("100"))

    def test_selftest_of_several(self):
        rows = table(meros("selftest", device="cpu,cpu,cpu").stdout)
        self.assertEqual({row["result"] for row in rows}, {"ok"})
        stages = [row["stage"] for row in rows]
        self.assertEqual([stages.count(stage) for stage in ("align", "collectives", "scaling")], [3, 1, 3])


main()
