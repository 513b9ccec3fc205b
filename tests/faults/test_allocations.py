"""Each request for memory, a mapping or a thread fails in turn: a clean error, no leak, no hang, no damage."""

from collections import Counter

from sweep import IS_THOROUGH, WORDS, Sweep

from support import main

DEPTH = 0 if "deep" in WORDS else 2
STRIDE = 1 if IS_THOROUGH else 4


class Allocations(Sweep):
    def test_each(self):
        log, tried, ended = self.folder / "log", set(), 0
        for name, line in self.commands():
            whole = self.run_command(line, FAULT_DEPTH=DEPTH, FAULT_LOG=log)
            self.assertEqual(whole.status, 0, whole.said)
            counts, failed = Counter(log.read_text().split()), 0
            faults = {(site, n) for site, count in counts.items() for n in ({1, count} if not DEPTH else {1})} - tried
            tried |= faults
            for site, n in sorted(faults)[::STRIDE]:
                got = self.run_command(line, FAULT_DEPTH=DEPTH, FAULT=f"{site} {n}")
                failed += got.status != 0
                self.judge(line, got, whole, "memory|thread")
            print(f"{name}: {sum(counts.values())} requests, {len(faults)} new faults, {failed} ended the run")
            ended += failed
        self.assertGreater(ended, 0)


main()
