"""The Containerfile's step that writes package records, run by itself on this machine's packages."""

import re
import unittest

from tools import PROGRAM, ROOT, Case, run


class Records(Case):
    def test_each_library_has_its_packages_record(self) -> None:
        image = self.folder / "image"
        for folder in ("etc", "var/lib/dpkg"):
            (image / folder).mkdir(parents=True)
        for library in re.findall(r"/\S+", run(["ldd", PROGRAM])):
            self.write(f"image{library}", "")
        (step,) = re.findall(r"(?ms)^RUN (set -f.*?[^\\])$", (ROOT / "deploy/Containerfile").read_text())
        run(["sh", "-c", step.replace("/image", str(image))])

        query = ["dpkg-query", "--show", "--showformat=${Package} ${source:Package} ${Version}\n"]
        recorded = run([*query, f"--admindir={image}/var/lib/dpkg"]).splitlines()
        for expected in run([*query, "libssl3", "libc6", "zlib1g", "ca-certificates"]).splitlines():
            self.assertIn(expected, recorded)
        self.assertNotIn("dpkg", [line.split()[0] for line in recorded])
        self.assertIn("ID=debian", (image / "etc/os-release").read_text())


if __name__ == "__main__":
    unittest.main()
