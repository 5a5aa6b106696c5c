"""Runs other projects' tests without clrun and under each mode of clrun run, and compares.

The arguments are the folder that scripts/real.sh has filled, the command, and optionally a pattern of names.
"""

import collections
import json
import os
import random
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

WORK, CLRUN = (Path(argument).resolve() for argument in sys.argv[1:3])
PATTERN = sys.argv[3] if len(sys.argv) > 3 else ""
MODES = {"default": [], "debug": ["--debug"], "faster": ["--faster"]}
ENVIRONMENT = os.environ | {
    "POCL_CACHE_DIR": str(WORK / "pocl"),
    "XDG_CACHE_HOME": str(WORK / "cache"),
    "PYOPENCL_TEST": "portable",
    "OCL_ICD_VENDORS": "/etc/OpenCL/vendors",
    "OPENCV_OPENCL_DEVICE": ":CPU:",
    "OPENCV_OPENCL_CACHE_ENABLE": "0",
    "OPENBLAS_NUM_THREADS": "1",
}


@dataclass
class Program:
    suite: str
    name: str
    command: list
    passed: str  # This matches each test that passed.


def output_of(command):
    done = subprocess.run(
        command, cwd=WORK, env=ENVIRONMENT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=1800
    )
    return done.stdout.decode(errors="replace")


def one_of_each(tests, function_of):
    """PoCL compiles for each set of a test's parameters, so there is time for only one, chosen by a seed."""
    by_function = collections.defaultdict(list)
    for test in tests:
        by_function[function_of(test)].append(test)
    return [random.Random(function).choice(choices) for function, choices in by_function.items()]


def pyopencl():
    pytest = [str(WORK / "python/bin/pytest"), "-p", "no:cacheprovider"]
    for file in sorted((WORK / "pyopencl/test").glob("test_*.py")):
        listed = re.findall(r"^\S+::.*", output_of([*pytest, "-q", "--collect-only", file]), re.M)
        tests = one_of_each(listed, lambda test: test.split("[")[0])
        yield Program("PyOpenCL", file.stem, [*pytest, "-rpf", *tests], r"^PASSED (\S+::.*)")


def boost():
    for file in sorted(filter(Path.is_file, (WORK / "bin").glob("boost_test_*"))):
        yield Program(
            "Boost.Compute", file.name, [file, "--report_level=detailed"], r'case "(.*)" has passed'
        )


def clblast():
    """One routine stands for those that share its kernels."""
    for routine in "amax asum axpy copy dot gemv ger had her2 nrm2 omatcopy swap syrk trsv".split():
        name = f"clblast_test_x{routine}"
        yield Program("CLBlast", name, [name], r"([1-9]\d* passed) / .* / 0 failed")


def opencv():
    for file in sorted((WORK / "bin").glob("opencv_*_tests")):
        tests = []
        for line in output_of([file, "--gtest_list_tests"]).splitlines():
            if re.match(r"\S+\.(\s|$)", line):
                group = line.split()[0]
            elif line.startswith("  "):
                tests.append(group + line.split()[0])
        tests = one_of_each(tests, lambda test: re.sub(r"/\d+$", "", test))
        # A crash of the driver's then loses few tests.
        for first in range(0, len(tests), 25):
            command = [file, "--gtest_filter=" + ":".join(tests[first : first + 25])]
            yield Program("OpenCV", f"{file.name}_{first}", command, r"\[       OK \] (\S+)")


def run(program, mode):
    """Gives the tests that passed, and clrun's report."""
    log = WORK / "logs" / f"{program.name}.{mode}.log"
    report = log.with_suffix(".json")
    before = [CLRUN, "run", *MODES[mode], "--json", report, "--"] if mode in MODES else []
    output = output_of(before + program.command)
    log.write_text(output)
    passed = collections.Counter(re.findall(program.passed, output, re.M))
    return passed, json.loads(report.read_text()) if before else None


def compare(program):
    """Gives the counts of each mode, and prints each test that clrun broke."""
    start = time.monotonic()
    expected, _ = run(program, "plain")
    counts = {}
    for mode in MODES:
        passed, report = run(program, mode)
        for test in expected - passed:
            print(f"BROKEN in {mode} mode: {program.name} {test}", flush=True)
        findings = [finding for kernel in report["kernels"] for finding in kernel["findings"]]
        counts[mode] = collections.Counter(
            tests=expected.total(),
            broken=(expected - passed).total(),
            launches=report["launches"],
            checked=report["checked"],
            findings=len(findings),
        )
    print(f"{program.name}: {expected.total()} tests, {time.monotonic() - start:.0f} s", flush=True)
    return counts


def main():
    (WORK / "logs").mkdir(exist_ok=True)
    programs = [
        p for suite in (pyopencl, clblast, opencv, boost) for p in suite() if re.search(PATTERN, p.name)
    ]
    totals = collections.defaultdict(collections.Counter)
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for program, counts in zip(programs, pool.map(compare, programs), strict=True):
            for mode in MODES:
                totals[program.suite, mode] += counts[mode]

    print(
        "\n| Suite | Mode | Tests | Broken | Launches | Checked | Findings |\n|---|---|--:|--:|--:|--:|--:|"
    )
    is_good = bool(totals)
    for (suite, mode), total in totals.items():
        share = total["checked"] / max(total["launches"], 1)
        cells = (
            suite,
            mode,
            total["tests"],
            total["broken"],
            total["launches"],
            f"{share:.1%}",
            total["findings"],
        )
        print("|", " | ".join(map(str, cells)), "|")
        is_good = is_good and total["tests"] > 0 and total["broken"] == 0 and share >= 0.9
    print(f"The findings are in {WORK / 'logs'}.")
    return 0 if is_good else 1


sys.exit(main())
