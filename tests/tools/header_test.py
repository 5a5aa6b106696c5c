"""clrun header, as a user runs it. The arguments are the command's path, and a compiler with its flags."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

PROGRAM, *COMPILER = sys.argv[1:]
del sys.argv[1:]
CHECKERS = "clang", "driver", "parser"
GOOD = "kernel void k(global int* x) { *x = 1; }\n"


class HeaderTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="a $b 'c ")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, text):
        (self.folder / name).parent.mkdir(exist_ok=True)
        (self.folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())

    def run_in_folder(self, code, *command, **variables):
        done = subprocess.run(
            command, cwd=self.folder, env=os.environ | variables, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, code, done.stdout + done.stderr)
        return done.stdout + done.stderr

    def header(self, code, *arguments, **variables):
        return self.run_in_folder(code, PROGRAM, "header", *arguments, **variables)

    def test_the_header_holds_the_files_and_odd_text_stays_text(self):
        self.write("my headers/step.h", "#define STEP 2\r\n")
        comment = b'/* Adds. \\\r\n * #error "\xff\xe2\x80\xae \x0c ??/\r\n */\r\n'
        self.write(
            "in/2d exp.cl",
            b"\xef\xbb\xbf#include <step.h>\r\n"
            + comment
            + b"kernel void add(global int* x) { *x += STEP + sizeof(TEXT); }\r\nkernel void none(void) {}",
        )
        self.write("exp.cl", GOOD)
        self.header(0, "in/2d exp.cl", "-I", "my headers", '-DTEXT="\\"ü?"')
        self.header(0, "exp.cl")
        self.assertIn("/// Adds.\n", (self.folder / "2d exp.cl.hpp").read_text())
        self.write(
            "main.cpp",
            '#include "2d exp.cl.hpp"\n#include "exp.cl.hpp"\n#include <cmath>\n'
            "int main() { int x = 0; exp_::k(0, clrun::out(x)); cl_2d_exp::add(0, clrun::inout(x)); "
            "cl_2d_exp::none(clrun::Range{1}); return x; }",
        )
        self.run_in_folder(0, COMPILER[0], "main.cpp", *COMPILER[1:])
        for name in "in/2d exp.cl", "my headers/step.h", "exp.cl":
            (self.folder / name).unlink()
        self.run_in_folder(1 + 2 + 5, "./a.out")

    def test_each_call_gets_its_own_file_and_no_path_is_kept(self):
        def kernel(number):
            return (
                f'#include "common.h"\nkernel void k(global int* x) {{ *x = 10 * *x + {number} + COMMON; }}'
            )

        self.write("common.h", "#define COMMON 0\n")
        for name, number in ("ä.cl", 1), ("ö.cl", 2), ("k.cl", 3):
            self.write(name, kernel(number))
            self.header(0, str(self.folder / name), "-g", "-I", str(self.folder))
        self.assertNotIn(self.folder.name, (self.folder / "k.cl.hpp").read_text())
        self.write("common.h", "#define COMMON 1\n")
        self.write("k.cl", kernel(3))
        self.write(
            "main.cpp",
            '#include "ä.cl.hpp"\n#include "ö.cl.hpp"\n#include "k.cl.hpp"\n#include <iostream>\n'
            "int main() { int x = 0; auto y = clrun::inout(x); xc3xa4::k(0, y); xc3xb6::k(0, y); k::k(0, y);"
            'clrun::Cl_Interface<>("k.cl").runKernel("k", 0, y);'
            f'clrun::Cl_Interface<>::fromSource(R"({kernel(4)})").runKernel("k", 0, y); std::cout << x; }}',
        )
        self.run_in_folder(0, COMPILER[0], "main.cpp", *COMPILER[1:])
        for prefers in "0", "1":
            self.assertEqual(self.run_in_folder(0, "./a.out", CLRUN_PREFER_DISK=prefers), "12345")

    def test_each_of_the_types_is_checked(self):
        self.write(
            "k.cl", "#ifndef M_PI_F\n#define M_PI_F 3.f\n#endif\nkernel void k(global T* x) { *x %= 2; }"
        )
        self.assertEqual(self.header(0, "k.cl", "--types", "T=int,long"), "")
        self.assertIn("does not compile with T=float", self.header(1, "k.cl", "--types", "T=int,float"))
        self.assertIn("REAL=float,double", self.header(2, "k.cl", "--types", "int,long"))
        self.assertIn("given twice", self.header(2, "k.cl", "--types", "T=int", "-DT=long"))

    def test_each_checker_gives_the_place_of_an_error(self):
        self.write("k.cl", '#include "k.h"\n')
        for text, place in [
            ("kernel void k(global int* x) {\n  x[0] = x[1] + y;\n}", "k.h:2:17: error: "),
            ("kernel void k(global int* x) {\n  x[get_globl_id(0)] = 1;\n}", "k.h:2:5: error: "),
            ("kernel void k(global int* x) {\n  x[0] = x[1] + ];\n}", "k.h:2:17: error: "),
            ('\n#include "absent.h"', r"k.h:2:\d+: error: .*absent.h"),
        ]:
            self.write("k.h", text)
            for checker in CHECKERS:
                with self.subTest(text=text, checker=checker):
                    self.assertRegex(self.header(1, "k.cl", "--check-with", checker), place)
        self.assertEqual(sorted(path.name for path in self.folder.iterdir()), ["k.cl", "k.h"])

    def test_the_checker_is_the_best_that_is_there(self):
        self.write("k.cl", "kernel void k(global int* x) { *x = y; }")
        nothing = {"OCL_ICD_VENDORS": str(self.folder), "OCL_ICD_FILENAMES": ""}
        self.assertIn("says clang", self.header(1, "k.cl", **nothing))
        self.assertIn("says the OpenCL driver", self.header(1, "k.cl", PATH=""))
        self.assertIn("says clrun's parser", self.header(1, "k.cl", PATH="", **nothing))
        self.assertIn("install it", self.header(1, "k.cl", "--check-with", "clang", PATH=""))
        self.header(0, "k.cl", "--check-with", "none")

    def test_warnings_are_shown(self):
        self.write("k.cl", "#warning slow\n" + GOOD)
        for checker in CHECKERS:
            self.assertRegex(self.header(0, "k.cl", "--check-with", checker), r"k.cl:1:\d+: warning: slow")

    def test_a_file_may_be_meant_for_some_devices(self):
        self.write("k.cl", "#ifndef cl_made_up\n#error this needs another device\n#endif\n" + GOOD)
        for checker in CHECKERS:
            self.assertNotIn("warning", self.header(0, "k.cl", "--check-with", checker))
        self.write("k.cl", "#ifdef cl_made_up\n#define V 1\n#endif\nkernel void k(global int* x) { *x = V; }")
        for checker in CHECKERS:
            self.assertIn("k.cl:4:37: warning: on some", self.header(0, "k.cl", "--check-with", checker))

    def test_a_header_is_written_only_if_it_changes(self):
        header = self.folder / "k.cl.hpp"
        self.write("k.cl", GOOD)
        self.header(0, "k.cl", "--embedded-as", "k.cl")
        os.utime(header, (1, 1))
        self.write("k.cl", GOOD.replace("1", "2"))
        self.header(0, "k.cl", "--embedded-as", "k.cl")
        self.assertEqual(header.stat().st_mtime, 1)
        self.write("k.cl", GOOD.replace("int", "long"))
        self.header(0, "k.cl", "--embedded-as", "k.cl")
        self.assertIn("x needs an array of long", header.read_text())

    def test_bad_requests(self):
        self.write("k.cl", GOOD)
        self.assertIn("would be lost", self.header(1, "k.cl", "-o", "k.cl"))
        self.assertIn("cannot write", self.header(1, "k.cl", "-o", "absent/k.hpp"))
        self.assertIn("cannot find", self.header(1, "absent.cl"))
        for wrong in [], ["k.cl", "k.cl"], ["k.cl", "-o"], ["k.cl", "--namespace", "new"], ["k.cl", "--frob"]:
            self.assertIn("--help", self.header(2, *wrong))


unittest.main()
