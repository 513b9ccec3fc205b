"""The includes follow the table of layers in docs/architecture.md."""

import re
import unittest
from pathlib import Path

from support import main

ROOT = Path(__file__).parents[2]


def layers():
    """For each folder of the table, the folders that it may use."""
    section = (ROOT / "docs/architecture.md").read_text().split("## Layers")[1].split("\n## ")[0]
    allowed = {}
    for row in re.findall(r"^\| (`.*) \|.*\|(.*)\|$", section, re.MULTILINE):
        own, used = (re.findall(r"`([\w/]+)/`", cell) for cell in row)
        for folder in own:
            allowed[folder] = None if "anything" in row[1] else {*own, *used, "base"}
    return allowed


class Layers(unittest.TestCase):
    def test_includes(self):
        allowed = layers()

        def layer_of(path):
            return max((folder for folder in allowed if path.startswith(f"{folder}/")), key=len)

        paths = {path for folder in allowed for path in (ROOT / folder).rglob("*")}
        sources = [path for path in paths if path.suffix in (".c", ".h", ".cu", ".cpp")]
        self.assertGreater(len(sources), 300)
        for source in sources:
            own = layer_of(str(source.relative_to(ROOT)))
            for header in re.findall(r'^#include "(\w+/.*)"', source.read_text(), re.MULTILINE):
                with self.subTest(source=source, header=header):
                    self.assertTrue(allowed[own] is None or layer_of(header) in allowed[own])


main()
