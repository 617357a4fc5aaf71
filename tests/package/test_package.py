"""What is installed and packed, and the snippets of docs/integration.md, outside the checkout."""

import os
import re
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

from interface import ROOT, symbols_of

BUILD = Path(os.environ["STRIA_BUILD"])
LIBDIR = os.environ["STRIA_LIBDIR"]
FIRST_ANSWER = "ok: x = (1.33333, 0.5)\n"
LAPACK_NAME = "^[sdcz](getri|(ge|po)(trf|trs|sv))_$"


def snippet(page: str, part: str) -> str:
    """The one block of code on a page of the manual that has `part` in it."""
    blocks = re.findall(r"^```\w+\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)
    (found,) = (block for block in blocks if part in block)
    return str(found)


class FolderTest(unittest.TestCase):
    """Each test has an empty folder, but for copies of the examples."""

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.settings = {key: value for key, value in os.environ.items() if key[:3] != "LD_"}
        for name in ("first.c", "cvode.c", "cluster.c", "heat_rod.f90"):
            shutil.copy(ROOT / "examples" / name, self.folder)

    def shell(self, script: str, status: int = 0) -> str:
        done = subprocess.run(
            ["bash", "-ec", script],
            cwd=self.folder,
            env=self.settings,
            capture_output=True,
            text=True,
        )
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done.stdout

    def project(self, text: str) -> None:
        head = "cmake_minimum_required(VERSION 3.24)\nproject(user C)\n"
        (self.folder / "CMakeLists.txt").write_text(head + text)

    def check_tree(self, prefix: Path) -> None:
        """The command runs on the tree's own libraries, and finds the module beside them."""
        self.assertNotIn(str(BUILD), self.shell(f"ldd '{prefix}/bin/stria'"))
        answer = self.shell(f"printf '4,2,8\\n0,1,2\\n' | '{prefix}/bin/stria' solve --augmented -")
        self.assertEqual(answer, "1\n2\n")
        if any(BUILD.glob("libstria_io_hdf5*")):
            self.shell(f"printf '4,2\\n' | '{prefix}/bin/stria' convert - A.h5")
        self.assertEqual(
            (prefix / LIBDIR / "libstria_gpu.so").exists(), os.environ["STRIA_HAVE_CUDA"] == "ON"
        )


class InstalledTest(FolderTest):
    """The tree has been moved since it was installed."""

    def setUp(self) -> None:
        super().setUp()
        self.prefix = self.folder / "moved"
        self.libraries = self.prefix / LIBDIR
        self.shell(f"cmake --install '{BUILD}' --prefix \"$PWD/first\" && mv first moved")
        self.settings["PKG_CONFIG_PATH"] = str(self.libraries / "pkgconfig")
        self.settings["CMAKE_PREFIX_PATH"] = str(self.prefix)
        self.settings["PATH"] = f"{self.prefix}/bin:{os.environ['PATH']}"

    def needs(self, name: str) -> None:
        if not (self.libraries / f"libstria_{name}.so").exists():
            self.skipTest(f"libstria_{name} was not built")

    def on_ranks(self, part: str) -> str:
        self.needs("mpi")
        launcher = f"mpirun() {{ '{ROOT}/tests/mpi/mpirun.sh' \"${{@:2}}\"; }}\n"
        return self.shell(launcher + snippet("docs/integration.md", part))

    def test_it_runs_and_names_no_folder_that_it_came_from(self) -> None:
        self.check_tree(self.prefix)
        places = f"-e '{self.folder}/first' -e '{ROOT}/' -e '{BUILD}'"
        self.shell(f"grep -rIlF {places} moved", status=1)
        self.shell(f"readelf -d moved/bin/* '{self.libraries}'/*.so | grep -F {places}", status=1)

    def test_only_its_own_names_are_exported(self) -> None:
        libraries = list(self.libraries.glob("*.so"))
        self.assertIn(self.libraries / "libstria.so", libraries)
        for library in libraries:
            is_drop_in = library.name == "libstria_lapack.so"
            for name in symbols_of(library):
                self.assertRegex(name, LAPACK_NAME if is_drop_in else "^stria_")

    def test_the_core_loads_no_cuda_mpi_or_format_library(self) -> None:
        loaded = self.shell(f"ldd '{self.libraries}/libstria.so' | cut -d= -f1")
        self.assertIn("libopenblas", loaded)
        self.assertNotRegex(loaded, r"lib(cu|nv|mpi|scalapack|sundials|hdf5|matio|z\.|zip|bz2|png)")

    def test_each_header_stands_alone_in_c_and_cplusplus(self) -> None:
        for header in (ROOT / "include/stria").glob("*.h"):
            if "generic" not in header.name:
                path = f"moved/include/stria/{header.name}"
                self.shell(f"cc -std=c11 -fsyntax-only -Imoved/include -xc {path}")
        self.shell("c++ -fsyntax-only -Imoved/include -xc++ moved/include/stria/{stria,io}.h")

    def test_a_program_builds_through_cmake(self) -> None:
        self.project(snippet("docs/integration.md", "find_package"))
        self.assertEqual(self.shell("(cmake -B b && cmake --build b) >&2; b/first"), FIRST_ANSWER)

    def test_cmake_names_a_component_that_is_missing(self) -> None:
        self.project("find_package(stria REQUIRED COMPONENTS sparse)")
        self.assertIn("without 'sparse'", self.shell("cmake -B b 2>&1", status=1))

    def test_a_program_builds_through_pkg_config(self) -> None:
        self.assertEqual(self.shell(snippet("docs/integration.md", "cc first.c")), FIRST_ANSWER)

    def test_the_readmes_lines_of_c_solve_a_system(self) -> None:
        (self.folder / "first.c").write_text(
            "#include <stdio.h>\n#include <stria/stria.h>\nint main(void) {\n"
            "double a[] = {0, 2, -3, 0}, b[] = {1, -4}, x[2];\nconst int n = 2;\n"
            + snippet("README.md", "stria_solve(")
            + 'printf("%s: x = (%g, %g)\\n", stria_status_name(report.status), x[0], x[1]);\n}\n'
        )
        self.test_a_program_builds_through_pkg_config()
        self.test_a_program_builds_through_cmake()

    @unittest.skipUnless(shutil.which("gfortran"), "there is no gfortran")
    def test_a_fortran_program_links_the_drop_in(self) -> None:
        self.needs("lapack")
        self.assertIn(
            "stria: dgesv", self.shell("exec 2>&1\n" + snippet("docs/lapack.md", "gfortran"))
        )

    @unittest.skipUnless(shutil.which("gfortran"), "there is no gfortran")
    def test_a_built_program_preloads_the_drop_in(self) -> None:
        self.needs("lapack")
        self.shell("gfortran heat_rod.f90 -o program -llapack")
        self.assertIn(
            "stria: dgesv", self.shell("exec 2>&1\n" + snippet("docs/lapack.md", "LD_PRELOAD"))
        )

    def test_a_program_that_calls_only_lapacke_keeps_the_drop_in(self) -> None:
        self.needs("lapack")
        (self.folder / "only.c").write_text(
            "#include <lapacke.h>\n"
            "int main(void) {\n"
            "    double a = 2, b = 6;\n"
            "    return LAPACKE_dgesv(LAPACK_COL_MAJOR, 1, 1, &a, 1, &(int){0}, &b, 1) || b != 3;\n"
            "}\n"
        )
        self.project(
            "find_package(stria REQUIRED COMPONENTS lapack)\n"
            "add_link_options(LINKER:--as-needed)\n"
            "add_executable(only only.c)\n"
            "target_link_libraries(only PRIVATE stria::lapack lapacke)\n"
        )
        for build in (
            "cmake -B b && cmake --build b",
            "cc only.c -o b/only -Wl,--as-needed $(pkg-config --libs stria-lapack) -llapacke"
            f" -Wl,-rpath,'{self.libraries}'",
        ):
            self.assertIn("stria: dgesv", self.shell(f"{build} && STRIA_VERBOSE=1 b/only 2>&1"))

    def test_a_cvode_program_builds(self) -> None:
        self.needs("sundials")
        if "libsundials_generic" not in self.shell(f"ldd '{self.libraries}/libstria_sundials.so'"):
            self.skipTest("the snippet is for SUNDIALS 6")
        self.assertIn("y(1) = 0.36788", self.shell(snippet("docs/integration.md", "cc cvode.c")))

    def test_the_cluster_command_runs(self) -> None:
        self.assertIn('"status": "ok"', self.on_ranks("stria-mpi solve"))
        x = [float(number) for number in self.shell("stria convert X.npy -").split()]
        self.assertLess(abs(x[0] - 0.8) + abs(x[1] - 1.4), 1e-15)

    def test_a_cluster_program_builds(self) -> None:
        self.assertIn("x[0] = 1.000000", self.on_ranks("mpicc"))


class PackedTest(FolderTest):
    def test_the_runtime_needs_nothing_else(self) -> None:
        self.shell(f"cmake --install '{BUILD}' --prefix \"$PWD/tree\" --component runtime")
        self.assertEqual(
            {path.name for path in (self.folder / "tree").iterdir()}, {"bin", LIBDIR.split("/")[0]}
        )
        self.check_tree(self.folder / "tree")

    def test_the_tarball_runs_where_it_is_unpacked(self) -> None:
        self.shell(f"cpack --config '{BUILD}/CPackConfig.cmake' -G TGZ -B \"$PWD/out\"")
        self.shell("mkdir tree && tar -xf out/stria-*.tar.gz -C tree --strip-components 1")
        self.check_tree(self.folder / "tree")

    @unittest.skipUnless(shutil.which("dpkg-shlibdeps"), "there is no dpkg-shlibdeps")
    def test_the_deb_runs_and_names_what_it_needs(self) -> None:
        self.shell(f"cpack --config '{BUILD}/CPackConfig.cmake' -G DEB -B \"$PWD/out\"")
        depends = self.shell("dpkg-deb -f out/stria_*.deb Depends")
        self.assertIn("libopenblas", depends)
        self.shell("dpkg-deb -x out/stria_*.deb tree")
        self.check_tree(self.folder / "tree/usr")


class EmbeddedTest(FolderTest):
    def configure(self, text: str) -> None:
        """With the least that there is to compile."""
        self.project(f"enable_testing()\n{text}")
        self.shell(f"cmake -B b -DSTRIA_SOURCE='{ROOT}' -DSTRIA_GPU=OFF -DSTRIA_SIMD=portable")
        self.assertIn("Total Tests: 0", self.shell("ctest --test-dir b -N"))
        self.assertNotRegex(self.shell("cmake --build b --target help"), "test_|example_|bench")
        self.assertIn("CMAKE_BUILD_TYPE:STRING=\n", (self.folder / "b/CMakeCache.txt").read_text())

    def test_a_project_builds_it_through_fetch_content(self) -> None:
        self.configure(snippet("docs/integration.md", "FetchContent"))
        self.assertEqual(self.shell("cmake --build b -j 2 -t first >&2; b/first"), FIRST_ANSWER)

    def test_its_own_tests_need_no_optional_part(self) -> None:
        parts = "-DSTRIA_ADAPTERS=OFF -DSTRIA_GPU=OFF -DSTRIA_PYTHON=OFF"
        self.shell(f"cmake -S '{ROOT}' -B b {parts}")
        self.assertIn("Skipped", self.shell("ctest --test-dir b -R '^lapack$'"))

    def test_a_project_keeps_its_fast_math_to_itself(self) -> None:
        self.settings["CFLAGS"] = "-Ofast"
        self.project(
            "set(CMAKE_EXPORT_COMPILE_COMMANDS ON)\nadd_compile_options(-ffast-math)\n"
            f'add_subdirectory("{ROOT}" stria)\nadd_executable(first first.c)\n'
        )
        self.assertIn("IEEE", self.shell("cmake -B b -DSTRIA_GPU=OFF -DSTRIA_ADAPTERS=OFF 2>&1"))
        (command,) = self.shell(
            "grep -E -e '-Ofast|fast-math' b/compile_commands.json"
        ).splitlines()
        self.assertRegex(command, "-Ofast.*-ffast-math.*first.c")

    def test_an_old_cuda_toolkit_leaves_out_only_the_gpu_module(self) -> None:
        nvcc = self.folder / "nvcc"
        nvcc.write_text("#!/bin/sh\necho 'Cuda compilation tools, release 11.8, V11.8.89'\n")
        nvcc.chmod(0o755)
        self.settings.pop("CUDACXX", None)
        self.settings["CUDA_HOME"] = str(self.folder)
        parts = "-DSTRIA_TESTS=OFF -DSTRIA_ADAPTERS=OFF -DSTRIA_PYTHON=OFF"
        said = " ".join(self.shell(f"cmake -S '{ROOT}' -B b {parts} 2>&1").split())
        self.assertIn("CUDA 11.8: building without the GPU module", said)
        self.assertNotIn("stria_gpu", self.shell("cmake --build b --target help"))

    def test_a_project_takes_it_as_a_subdirectory(self) -> None:
        self.configure(
            'add_subdirectory("${STRIA_SOURCE}" stria)\n'
            "add_executable(first first.c)\n"
            "target_link_libraries(first PRIVATE stria::io)\n"
        )
