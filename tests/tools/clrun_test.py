"""The clrun command, as a user runs it. The program's path is the first argument."""

import json
import os
import resource
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM = sys.argv.pop(1)
GOOD = "kernel void k(T n, const global T* x, global T* y, local T* s) { y[get_global_id(0)] += *x; }"


class CommandTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def run_clrun(self, code, *arguments, **variables):
        done = subprocess.run(
            [PROGRAM, *arguments],
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done

    def test_devices_marks_the_default_and_says_why(self):
        listing = json.loads(self.run_clrun(0, "devices", "--json").stdout)
        (default,) = (device for device in listing["devices"] if device["default"])
        self.assertIn(default["name"], listing["why"])
        text = self.run_clrun(0, "devices").stdout
        self.assertIn(f"{default['index']} on {default['platform']} (default)", text)
        self.assertIn(listing["why"], text)

    def test_no_driver_says_what_to_install(self):
        nothing = {"OCL_ICD_VENDORS": str(self.folder), "OCL_ICD_FILENAMES": ""}
        self.assertIn("pocl-opencl-icd", self.run_clrun(3, "devices", **nothing).stderr)
        reply = self.run_clrun(3, "check", "k.cl", "--json", **nothing).stdout
        self.assertIn("pocl-opencl-icd", json.loads(reply)["error"])

    def test_check_gives_signatures_and_directions(self):
        (self.folder / "my headers").mkdir()
        (self.folder / "my headers/k.h").write_text(GOOD)
        (self.folder / "k.cl").write_text("#include <k.h>")
        arguments = ["check", "k.cl", "-DT=int", "-I", "my headers", "-cl-mad-enable"]
        self.assertEqual(
            self.run_clrun(0, *arguments).stdout,
            "k(int n, const global int* x, global int* y, local int* s)\n"
            "  n: by value\n  x: to device\n  y: to device and back\n  s: none\n"
            "  No lanes: the items of a group may work together\n",
        )
        report = json.loads(self.run_clrun(0, *arguments, "--json").stdout)
        self.assertIsNone(report["error"])
        self.assertEqual(report["kernels"][0]["parameters"][1]["transfer"], "to device")

    def test_check_names_the_lines_that_waste_work(self):
        (self.folder / "k.cl").write_text("kernel void k(global int* n) {\n  atomic_inc(n);\n}")
        self.assertRegex(self.run_clrun(0, "check", "k.cl").stdout, r"k.cl:2: .* take turns at one element")
        (kernel,) = json.loads(self.run_clrun(0, "check", "k.cl", "--json").stdout)["kernels"]
        self.assertEqual([cause["line"] for cause in kernel["causes"]], [2])

    def test_check_says_what_it_could_not_prove(self):
        (self.folder / "k.cl").write_text(
            "kernel void k(global int* at, global int* x, global int* y) {\n"
            "  y[get_global_id(0)] = x[at[get_global_id(0)]];\n}"
        )
        text = self.run_clrun(0, "check", "k.cl").stdout
        self.assertIn(
            "  x: to device\n    bounds not proved (k.cl:2: x[at[get_global_id(0)]]): the index", text
        )
        at, x, y = json.loads(self.run_clrun(0, "check", "k.cl", "--json").stdout)["kernels"][0]["parameters"]
        self.assertEqual((at["transfer"], at["mayWrite"], at["reason"]), ("to device", False, None))
        self.assertIn("comes from data", x["reason"])
        self.assertEqual((y["transfer"], y["mayRead"]), ("from device", False))

    def test_check_gives_errors_by_file_and_line(self):
        name = 'a "odd" one.cl'
        (self.folder / name).write_text("#define BAD oops\nkernel void k(int n) {\n  n = BAD;\n}")
        self.assertRegex(self.run_clrun(1, "check", name).stderr, rf"(?m)^{name}:3:\d+: error: .*oops")
        first = json.loads(self.run_clrun(1, "check", name, "--json").stdout)["diagnostics"][0]
        self.assertEqual((first["file"], first["line"], first["severity"]), (name, 3, "error"))
        self.assertIn("cannot find", self.run_clrun(1, "check", "absent.cl").stderr)
        self.assertIn("is a folder", self.run_clrun(1, "check", ".").stderr)

    def test_json_is_valid_for_any_bytes(self):
        # After the Latin-1 come an overlong form, a surrogate, too large a code and a character cut short.
        odd = b"caf\xe9 \xc0\x80 \xed\xa0\x80 \xf4\x90\x80\x80 \xe2\x82"
        good = " \u00e9\u20ac\U0001f600.cl"
        name = os.fsdecode(odd + good.encode())
        (self.folder / name).write_bytes(
            b'#warning caf\xe9\nkernel void k(global int* x) { x[x["\xe9"[0]]] = 1; }'
        )
        report = json.loads(self.run_clrun(0, "check", name, "--json", CLRUN_TRACE="trace.json").stdout)
        self.assertIn(odd.decode("latin-1") + good, report["kernels"][0]["parameters"][0]["reason"])
        events = json.loads((self.folder / "trace.json").read_text("utf-8"))["traceEvents"]
        self.assertIn(odd.decode("latin-1") + good, events[-1]["name"])

    def test_selftest_reports_each_check(self):
        report = json.loads(self.run_clrun(0, "selftest", "--json", CLRUN_CACHE="0", CLRUN_DEBUG="1").stdout)
        self.assertRegex(report["device"]["index"], r"\d:\d")
        checks = report["checks"]
        others = {check["name"]: check["result"] for check in checks if check["result"] != "ok"}
        self.assertEqual(others["load from the disk cache"], "skipped")
        self.assertGreater(len(checks) - len(others), 15)
        text = self.run_clrun(1, "selftest", CLRUN_ANALYSE="0").stdout
        self.assertRegex(text, r"read a kernel: FAILED .*analysis is switched off")
        self.assertNotIn("wrong result", text)

    @unittest.skipUnless(sys.platform == "linux", "needs /dev/full")
    def test_output_that_is_lost_is_a_failure(self):
        with open("/dev/full", "w") as full:
            self.assertEqual(subprocess.run([PROGRAM, "devices"], stdout=full, check=False).returncode, 1)

    @unittest.skipUnless(sys.platform == "linux", "needs /dev/full")
    def test_a_trace_that_cannot_be_written_is_a_failure(self):
        for path in "absent/trace.json", "/dev/full":
            for command in ["devices"], ["check", "k.cl"], ["selftest"]:
                text = self.run_clrun(1, *command, CLRUN_TRACE=path).stderr
                self.assertRegex(text, rf"^clrun: cannot write CLRUN_TRACE={path}; [^;]*$")

    def test_a_trace_that_ends_early_is_a_failure(self):
        done = subprocess.run(
            [PROGRAM, "devices"],
            env=os.environ | {"CLRUN_TRACE": str(self.folder / "trace.json")},
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40, 40)),
            restore_signals=False,  # so that SIGXFSZ stays ignored
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual((done.returncode, done.stderr.count("the trace ends early")), (1, 1))

    def test_usage(self):
        self.assertIn("Exit codes", self.run_clrun(0, "--help").stdout)
        for wrong in [], ["frob"], ["check"], ["check", "k.cl", "--frob"], ["check", "k.cl", "-D1=2"]:
            self.assertIn("--help", self.run_clrun(2, *wrong).stderr)
        self.assertIn("-D needs a value", self.run_clrun(2, "check", "k.cl", "-D").stderr)


unittest.main()
