"""clrun run, as a user runs it. The arguments are the paths of the command and of plain_program."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

CLRUN, PLAIN = (os.path.abspath(sys.argv.pop(1)) for _ in range(2))
MODES = ([], ["--debug"], ["--faster"])


class RunTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def clrun(self, code, *arguments, **variables):
        done = subprocess.run(
            [CLRUN, "run", *arguments],
            cwd=self.folder,
            env=os.environ | variables,
            capture_output=True,
            text=True,
            timeout=120,
        )
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done

    def report(self, options, *command, code=0, **variables):
        self.done = self.clrun(code, *options, "--json", "report.json", "--", *command, **variables)
        return json.loads((self.folder / "report.json").read_text())

    def findings(self, report):
        return [finding for kernel in report["kernels"] for finding in kernel["findings"]]

    def reasons(self, report):
        return [
            (part["launches"], part["reason"]) for kernel in report["kernels"] for part in kernel["unchecked"]
        ]

    def test_right_programs_run_and_are_checked_in_each_mode(self):
        for name in (
            "repeats",
            "usesEvents",
            "usesMemoryOfAllKinds",
            "releasesAll",
            "changesAHeader",
            "usesThreads",
        ):
            for mode in MODES:
                with self.subTest(name=name, mode=mode):
                    report = self.report([*mode, "--strict"], PLAIN, name)
                    self.assertEqual(self.reasons(report), [])
                    self.assertEqual(report["checked"], report["launches"])

    def test_the_table_and_the_json_agree(self):
        (kernel,) = self.report([], PLAIN, "repeats")["kernels"]
        self.assertEqual((kernel["name"], kernel["launches"]), ("add", 40))
        self.assertGreater(kernel["deviceNanos"], 0)
        self.assertIn("40 of 40 launches were checked, with 0 findings", self.done.stderr)
        self.assertRegex(self.done.stderr, rf"\nadd +40 +{kernel['deviceNanos'] / 1e6:.3f} +0\n")
        self.assertEqual(self.done.stdout, "")

    def test_a_finding_is_printed_once_with_its_line_for_all_processes(self):
        for mode in MODES:
            with self.subTest(mode=mode):
                report = self.report(mode, "sh", "-c", '"$0" races && "$0" races', PLAIN)
                (finding,) = self.findings(report)
                self.assertEqual((finding["line"], finding["source"]), (5, "sum[0] += x[get_global_id(0)];"))
                self.assertEqual(self.done.stderr.count("both write"), 1)
                self.assertIn("  5 | sum[0] += x[get_global_id(0)];\n", self.done.stderr)
                self.assertNotIn("racy()", self.done.stderr)
                self.assertEqual(report["launches"], 6)

    def test_each_kind_of_mistake_is_found(self):
        for mode, name, words in (
            ([], "racesOnData", "both write element 0 of argument 2 'n'"),
            (["--faster"], "racesOnData", "both write element 0 of argument 2 'n'"),
            ([], "racesAndWrites", "both write element 0 of argument 2 'n'"),
            ([], "racesLate", "both write"),
            ([], "replacesABuffer", "element 63 of argument 1 'x', which has 63"),
            ([], "givesADouble", "is a real of 4 bytes, but was given 8"),
            (["--debug"], "gathersTooFar", "past the end of argument 1 'at'"),
        ):
            with self.subTest(name=name, mode=mode):
                report = self.report([*mode, "--strict"], PLAIN, name, code=1)
                self.assertIn(words, self.findings(report)[0]["message"])
                self.assertEqual(report["exitCode"], 0)

    def test_what_cannot_be_checked_runs_and_the_table_says_why(self):
        for name, launches, words in (
            ("usesSvm", 1, "shared virtual memory"),
            ("links", 40, "separate compiles"),
            ("launchesFromACallback", 1, "callback"),
            ("launchesFromABuild", 1, "callback"),
            ("hasNoCopy", 1, "checked on the host"),
        ):
            for mode in MODES:
                with self.subTest(name=name, mode=mode):
                    ((count, reason),) = self.reasons(self.report(mode, PLAIN, name))
                    self.assertEqual(count, launches)
                    self.assertIn(words, reason)
                    self.assertIn(f"  {count} not checked: {reason}\n", self.done.stderr)

    def test_a_queue_that_waits_for_the_program_is_never_waited_for(self):
        self.assertEqual(self.report(["--faster"], PLAIN, "holdsTheQueue")["checked"], 2)
        for name in ("holdsTheQueue", "holdsANativeKernel"):
            ((count, reason),) = self.reasons(self.report(["--debug", "--explain"], PLAIN, name))
            self.assertEqual(count, 1)
            self.assertIn("checked on the host", reason)

    def test_a_launch_whose_answer_never_came_is_not_checked(self):
        ((_, reason),) = self.reasons(self.report(["--strict"], PLAIN, "neverWaits", code=1))
        self.assertIn("without waiting", reason)

    def test_kernels_with_like_names_keep_their_findings(self):
        self.assertEqual(len(self.findings(self.report([], PLAIN, "racesInTwins"))), 2)

    def test_explain_changes_nothing_and_writes_a_page_of_the_costliest(self):
        report = self.report(["--explain"], PLAIN, "takesLong")
        self.assertEqual((report["launches"], report["notes"]), (3, []))
        costliest = report["kernels"][0]["name"]
        self.assertIn(f"clrun: {costliest} takes ", self.done.stderr)
        page = (self.folder / "clrun-explain.html").read_text()
        self.assertEqual(re.findall(r"<h1>(\w+) takes", page)[0], costliest)
        self.assertIn("total was not explained", self.clrun(0, "--explain", PLAIN, "races").stderr)

    def test_a_binary_is_checked_only_if_this_process_built_it(self):
        self.assertEqual(self.report(["--faster"], PLAIN, "keepsABinary")["checked"], 40)
        report = self.report(["--strict"], PLAIN, "keepsABinary", code=1)
        self.assertIn("cache of binaries", self.reasons(report)[0][1])

    def test_the_driver_refuses_what_it_would(self):
        for mode in MODES:
            self.assertEqual(self.report(mode, PLAIN, "makesWrongCalls")["launches"], 0)

    def test_faster_chooses_a_block_only_where_the_program_gives_none(self):
        blocks = [
            self.clrun(0, *mode, PLAIN, "printsItsBlocks").stdout.split() for mode in ([], ["--faster"])
        ]
        own = subprocess.run([PLAIN, "printsItsBlocks"], capture_output=True, text=True).stdout.split()
        self.assertEqual(blocks[0], own)
        self.assertNotEqual(blocks[1][0], own[0])
        self.assertEqual(blocks[1][1], "2")

    def test_a_crash_loses_nothing(self):
        report = self.report([], PLAIN, "crashes", code=128 + signal.SIGABRT)
        self.assertEqual((report["launches"], len(self.findings(report))), (3, 1))

    def test_the_program_keeps_its_arguments_and_its_exit_code(self):
        done = self.clrun(7, "sh", "-c", 'echo "$@"; exit 7', "sh", "--help", "--json", "a b")
        self.assertEqual(done.stdout, "--help --json a b\n")
        self.assertIn("nothing was checked", done.stderr)
        self.assertIn("did not start OpenCL", self.report(["--strict"], "true", code=1)["error"])
        self.clrun(128 + signal.SIGTERM, "sh", "-c", "kill $PPID; exec sleep 60")

    def test_wrong_usage_runs_nothing(self):
        for code, words, *arguments in (
            (2, "needs a program", "--strict", "--"),
            (2, "unknown option --fast", "--fast", "touch", "ran"),
            (2, "needs the name of a file", "--json", "--", "touch", "ran"),
            (2, "give one", "--debug", "--faster", "touch", "ran"),
            (1, "cannot write no/such.json", "--json", "no/such.json", "touch", "ran"),
            (1, "cannot run ./absent", "./absent"),
        ):
            self.assertIn(words, self.clrun(code, *arguments).stderr)
        self.assertFalse((self.folder / "ran").exists())

    def test_a_loader_that_ignores_layers_is_passed_over_or_named(self):
        libraries = subprocess.run(["ldd", PLAIN], capture_output=True, text=True).stdout
        loader = Path(re.search(r"libOpenCL.so.1 => (\S+)", libraries)[1])
        deaf = self.folder / "libOpenCL.so.1"
        deaf.write_bytes(loader.read_bytes().replace(b"OPENCL_LAYERS", b"OPENCL_NOTHIN"))
        self.assertEqual(self.report([], PLAIN, "repeats", LD_LIBRARY_PATH=str(self.folder))["checked"], 40)
        self.assertIn("ignores layers", self.done.stderr)
        report = self.report(["--strict"], "env", f"LD_PRELOAD={deaf}", PLAIN, "repeats", code=1)
        self.assertIn("does not read layers", report["error"])


unittest.main()
