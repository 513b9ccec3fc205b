"""Each call that writes or reads a file fails in turn, or the run is killed just before it."""

import itertools

from sweep import IS_THOROUGH, LAUNCHER, Sweep, skip_without_launcher

from support import main


class Calls(Sweep):
    def sweep(self, kind, cause, stride):
        for name, line in self.commands():
            whole = self.run_command(line)
            self.assertEqual(whole.status, 0, whole.said)
            for n in itertools.count(1) if IS_THOROUGH else itertools.count(1, stride):
                got = self.run_command(line, launcher=(LAUNCHER, kind, str(n)))
                if not got.fault:
                    break
                self.judge(line, got, whole, cause)
            print(f"{name}: under {n} faults of the kind '{kind}'")
            self.assertTrue(n > 1 or (kind != "read" and whole.files == self.before))

    def test_writes(self):
        self.sweep("write", "Input/output error", 11)

    def test_reads(self):
        self.sweep("read", "Input/output error", 61)

    def test_kills(self):
        self.sweep("kill", None, 13)


skip_without_launcher()
main()
