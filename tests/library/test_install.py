"""The tarball, unpacked and moved: the program, the libraries and the Python package, with no way back to the build."""

import os
import re
import shlex
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

from libraries import BUILD, CHECKOUT

from support import EXAMPLES, class_scratch, main, table


def run(*command, status=0, **environment):
    """With none of the test's environment but the path."""
    environment = {"PATH": os.environ["PATH"], "OMP_WAIT_POLICY": "passive", **environment}
    done = subprocess.run(command, env=environment, text=True, capture_output=True, check=False)
    assert done.returncode == status, f"{command} ended with {done.returncode}:\n{done.stdout}{done.stderr}"
    return done.stdout if status == 0 else done.stderr


class Installed(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        class_scratch(cls, enter=True)
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-B", Path("packed").resolve())
        (tarball,) = Path("packed").glob("meros-*.tar.gz")
        run("tar", "-xf", tarball)
        shutil.rmtree("packed")
        cls.prefix = Path(tarball.name.removesuffix(".tar.gz")).rename("moved").resolve()
        cls.examples = cls.prefix / "share/meros/examples"
        cls.version = run(cls.prefix / "bin/meros", "--version").split()[1]
        cls.shipped = [path for path in cls.prefix.rglob("*") if path.is_file() and not path.is_symlink()]

        # It is loaded as the CUDA module is, and runs here.
        cls.modules = cls.prefix / "lib/meros" / cls.version
        cls.modules.mkdir(parents=True, exist_ok=True)
        shutil.copy(BUILD / "meros-emulated.so", cls.modules)

        for name, files in (("domains", "cytochromes/d1[c-k]*"), ("proteins", "cytochromes/d2pcbb_*")):
            Path(name).mkdir()
            for file in EXAMPLES.glob(files):
                shutil.copy(file, name)
        cls.query = next(Path("proteins").iterdir())
        path = f"{cls.prefix}/bin:{os.environ['PATH']}"
        readme = (CHECKOUT / "README.md").read_text()
        lines = re.findall(r"^(?:    )?(?:build/)?(meros (?:createdb domains/|easy-search proteins/).*)", readme, re.M)
        assert len(lines) == 2, "the README should make db of domains/, and search it with proteins/"
        for line in lines:
            run("sh", "-c", line, PATH=path)
        cls.readme_hits = Path("out_search.tsv").read_text()
        options = ("-k", "3", "--output_headers", "--format", "chopping,target,q_tm")
        run("meros", "easy-search", cls.query, "db", "three", "tmp", *options, PATH=path)
        rows = table(Path("three_search.tsv").read_text())
        cls.wanted = "".join("\t".join(["d2pcbb_", *row.values()]) + "\n" for row in rows)

    def check_example(self, *command, **environment):
        self.assertEqual(run(*command, self.query, "db", **environment), self.wanted)
        # Once the module has loaded, the next thing to fail is the database.
        self.assertIn("absent", run(*command, self.query, "absent", "emulated", status=1, **environment))

    def test_the_readmes_search(self):
        self.assertRegex(self.readme_hits, r"^d2pcbb__merizo_01\t.*\td1[c-k]")
        self.assertEqual(self.wanted.count("\n"), 3)
        run(self.prefix / "bin/meros", "align", "-d", "emulated", self.query, self.query)

    def test_nothing_leads_back(self):
        for path in self.shipped:
            is_binary = path.read_bytes()[:4] == b"\x7fELF"
            text = run("readelf", "-d", path) if is_binary else path.read_text("latin-1")
            if path.suffix != ".a":
                self.assertNotRegex(text, rf"(?<![\w}}])({re.escape(str(CHECKOUT))}/|{re.escape(str(BUILD))})", path)
        for link in filter(Path.is_symlink, self.prefix.rglob("*")):
            self.assertTrue(link.resolve(strict=True).is_relative_to(self.prefix), link)

    def test_no_library_comes_from_the_working_directory(self):
        built = [BUILD / "meros", *BUILD.glob("*.so")]
        for path in [*built, self.prefix / "bin/meros", *self.prefix.rglob("*.so")]:
            for folders in re.findall(r"Library r(?:un)?path: \[(.*)\]", run("readelf", "-d", path)):
                for folder in folders.split(":"):
                    self.assertRegex(folder, r"^(/|\$ORIGIN)", path)
        Path("planted").mkdir()
        Path("planted/libm.so.6").write_text("not a library")
        run("env", "-C", "planted", BUILD / "meros", "--version")

    def test_what_else_is_there(self):
        names = {path.name for path in self.shipped}
        self.assertLessEqual({"meros.1", "meros.bash", "_meros", "meros.fish", "py.typed", "library.md"}, names)
        self.assertEqual((BUILD / "meros-cuda.so").exists(), (self.modules / "meros-cuda.so").exists())
        self.assertIn(f"version: {self.version}\n", (CHECKOUT / "packaging/conda/recipe.yaml").read_text())

    def test_the_libraries_give_the_header_and_no_more(self):
        declared = set(re.findall(r"\b(meros_\w+)\(", (self.prefix / "include/meros.h").read_text()))
        shared, static = self.prefix / "lib/libmeros.so", self.prefix / "lib/libmeros.a"
        self.assertEqual(set(run("nm", "-Dj", "--defined-only", shared).split()), declared)
        self.assertEqual(set(run("nm", "-gj", "--defined-only", static).split()) - {"meros.o:"}, declared)
        linked = run("readelf", "-d", shared)
        self.assertIn("soname: [libmeros.so.0]", linked)
        self.assertNotRegex(linked, "cairo|curl|microhttpd|cublas|cuda|nccl")
        called = {name.split("@")[0] for name in run("nm", "-Duj", shared).split()}
        self.assertIn("malloc", called)
        self.assertEqual(called & {"exit", "_exit", "printf", "__printf_chk", "puts", "perror", "stderr"}, set())

    def test_pkg_config(self):
        for package in ("meros", "meros-static"):
            flags = run("pkg-config", "--cflags", "--libs", package, PKG_CONFIG_PATH=self.prefix / "lib/pkgconfig")
            run("cc", "-Wall", "-Werror", self.examples / "find_relatives.c", *shlex.split(flags), "-o", package)
            self.assertEqual("libmeros.so" in run("readelf", "-d", package), package == "meros")
            self.check_example(f"./{package}")

    def test_cmake(self):
        run("cmake", "-S", self.examples, "-B", "out", f"-DCMAKE_PREFIX_PATH={self.prefix}")
        run("cmake", "--build", "out")
        self.check_example("out/find_relatives")
        self.check_example("out/find_relatives_static")

    def test_python(self):
        packages = self.prefix / "lib/python3/dist-packages"
        self.check_example(sys.executable, "-B", self.examples / "find_relatives.py", PYTHONPATH=packages)


main()
