"""What the option table gives: help, suggestions, the man page and shell completion."""

import re
import shlex
import shutil
import subprocess
import unittest
from pathlib import Path

from support import MEROS, main, scratch

DOCS = Path(__file__).parents[2] / "docs"


def run(*arguments):
    return subprocess.run([MEROS, *arguments], text=True, capture_output=True, check=False)


def options_of(command, kind="--help-all"):
    return set(re.findall(r"^  (?:-\w,|   ) (--[\w-]+)", run(command, kind).stdout, re.MULTILINE))


def shell(*command):
    return subprocess.run(command, text=True, capture_output=True, check=True).stdout


COMMANDS = re.findall(r"^  ([a-z-]+) ", run("--help").stdout, re.MULTILINE)
OPTIONS = set().union(*map(options_of, COMMANDS))


class Help(unittest.TestCase):
    def test_program(self):
        self.assertRegex(run("--version").stdout, r"^meros \d+\.\d+\.\d+\n$")
        self.assertEqual([run(*words).returncode for words in ([], ["serch"], ["--help"])], [2, 2, 0])
        self.assertLessEqual({"annotate", "easy-search", "selftest"}, set(COMMANDS))
        self.assertEqual(run("help", "segment").stdout, run("segment", "-h").stdout)

    def test_help_is_one_screen(self):
        for command in COMMANDS:
            lines = run(command, "--help").stdout.splitlines()
            self.assertLessEqual(len(lines), 32, command)
            self.assertLessEqual(max(map(len, lines)), 100, command)

    def test_defaults_are_each_commands_own(self):
        self.assertRegex(run("search", "-h").stdout, r"--mintm .* \[0\.5\]\n")
        self.assertRegex(run("annotate", "--help-all").stdout, r"--length_conditional_iterate .* \[on\]\n")
        self.assertRegex(run("segment", "--help-all").stdout, r"--length_conditional_iterate .* residues\n")
        self.assertRegex(run("cluster", "--help-all").stdout, r"--mincos .* candidate \[-1\]\n")

    def test_idle_options_are_accepted_and_not_shown(self):
        self.assertFalse(options_of("inspect") & {"--devices", "--weights"})
        self.assertNotIn("conf_threshold", run("segment", "--help").stdout)
        for command in COMMANDS:
            self.assertEqual(run(command, "-d", "cpu", "-t", "1", "--weights", "w", "--device=cpu", "-h").returncode, 0)

    def test_suggestions(self):
        for line, message in (
            ("serch", "no command 'serch'; did you mean search?"),
            ("easy_search", "did you mean easy-search?"),
            ("frobnicate", "no command 'frobnicate'; see"),
            ("-d cpu search", "a command must come before -d"),
            ("search --top-k=3", "has no option --top-k; did you mean --topk?"),
            ("search --cnadidates 3", "did you mean --candidates?"),
            ("search --headers", "did you mean --output_headers?"),
            ("search --min 1", "did you mean --mincos, --mintm or --mincov?"),
            ("search -device cpu", "did you mean --devices?"),
            ("search --pairs x", "search has no option --pairs; it belongs to align\n"),
            ("segment -k 3", "segment has no option -k; it belongs to search and easy-search\n"),
            ("search --xylophone", "search has no option --xylophone\n"),
            ("search --" + "x" * 5000, "search has no option --xxx"),
            ("segment --iterate=yes", "--iterate takes no value"),
            ("--completion csh", "takes bash, zsh or fish"),
        ):
            done = run(*line.split())
            self.assertEqual(done.returncode, 2, line)
            self.assertIn(message, done.stderr)

    def test_every_option_is_in_the_manual(self):
        documented = set(re.findall(r"--[\w-]+", " ".join(page.read_text() for page in DOCS.glob("*.md"))))
        self.assertGreater(len(OPTIONS), 50)
        self.assertEqual(sorted(OPTIONS - documented), [])

    def saved(self, name, *arguments):
        path = scratch(self) / name
        path.write_text(run(*arguments).stdout)
        return path

    @unittest.skipUnless(shutil.which("groff"), "needs groff")
    def test_man_page(self):
        page = self.saved("meros.1", "--man")
        done = subprocess.run(["groff", "-man", "-ww", "-Tascii", "-P-cbou", page], text=True, capture_output=True)
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        self.assertEqual(OPTIONS - set(re.findall(r"--[\w-]+", done.stdout)), set())
        self.assertIn("meros easy-search [options] INPUT... DB PREFIX TMP", done.stdout)

    def check_completion(self, complete):
        self.assertEqual(complete("meros ea"), ["easy-search"])
        self.assertEqual(complete("meros search --minc"), ["--mincos", "--mincov"])
        self.assertEqual(complete("meros search --iter"), [])
        self.assertEqual(complete("meros search -d c"), ["cpu", "cuda"])
        self.assertEqual(complete("meros segment --plddt y"), ["yes"])

    def test_bash(self):
        script = self.saved("meros", "--completion", "bash")

        def complete(line):
            *_, before, word = words = line.split()
            call = f"COMP_WORDS=({line}); COMP_CWORD={len(words) - 1}; _meros meros {word} {before}"
            return shell("bash", "-c", f'source {shlex.quote(str(script))}; {call}; echo "${{COMPREPLY[@]}}"').split()

        self.check_completion(complete)

    @unittest.skipUnless(shutil.which("fish"), "needs fish")
    def test_fish(self):
        script = self.saved("meros.fish", "--completion", "fish")

        def complete(line):
            offered = shell("fish", "-N", "-c", f"source {shlex.quote(str(script))}; complete -C '{line}'")
            return [row.split("\t")[0] for row in offered.splitlines() if row.startswith(line.split()[-1])]

        self.check_completion(complete)

    @unittest.skipUnless(shutil.which("zsh"), "needs zsh")
    def test_zsh(self):
        """Its completion runs only on a terminal, so this looks at what the script hands to _arguments."""
        script = self.saved("_meros", "--completion", "zsh")
        call = f"_arguments() print -rl -- $@; words=(meros align -); CURRENT=3; source {shlex.quote(str(script))}"
        handed = shell("zsh", "-f", "-c", call).splitlines()
        self.assertIn("--fastmode[TM-align's -fast]", handed)
        self.assertIn(r"--pairs=[align only these pairs\: query, target]:TSV:_files", handed)


main()
