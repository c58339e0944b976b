"""The order of the runs, and the clusters that they need."""

import argparse
import os
import platform
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import fleet
import measures
import peers
import progress
import report
import workload
from clusters import real_cluster, sandbox_cluster
from results import Case, Results
from running import Program
from toolbox import ROOT, ToolError, control_plane_program, run

ON_CONVERGED = {"restart", "latency", "backlog", "idle"}
ON_REAL = {"converge", *ON_CONVERGED}


class Session:
    def __init__(self, options: argparse.Namespace, data_folder: Path) -> None:
        self._options = options
        self._data_folder = data_folder
        self._wanted = set(options.measures)
        self._results = Results()
        self._programs: list[Program] = []

    def run(self) -> Results:
        self._describe_machine()
        if self._wanted & ON_REAL:
            self._prepare_programs()
            for data in self._options.data:
                self._on_real_server(Case(data, self._options.widgets))
        if "scale" in self._wanted:
            self._scale()
        if "fleet" in self._wanted:
            troupe, shards = self._built("troupe"), self._options.shards
            progress.step(f"a fleet of {shards} shards")
            self._record(
                Case("fleet", shards), "troupe", fleet.measure(troupe, shards, self._options.fleet_edits)
            )
        if "scenarios" in self._wanted:
            program = self._built("bench/scenarios")
            progress.step(f"simulated scenarios, {self._options.seeds} seeds")
            self._record(Case("simulation", 0), "troupe", measures.scenarios(program, self._options.seeds))
        return self._results

    def _describe_machine(self) -> None:
        model = Path("/proc/cpuinfo").read_text().partition("model name")[2].partition("\n")[0].strip("\t :")
        memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30
        cores = len(os.sched_getaffinity(0))
        commit = run(["git", "-C", ROOT, "describe", "--always", "--dirty"]).strip()
        self._results.environment |= {
            "machine": f"{cores} cores of {model or platform.machine()}, {memory:.0f} GiB",
            "system": f"{platform.system()} {platform.release()}",
            "troupe": f"{commit}, {self._options.build_dir.name} build",
        }

    def _prepare_programs(self) -> None:
        environment = self._results.environment
        environment["server"] = run([control_plane_program("kube-apiserver"), "--version"]).strip()
        # A missing toolchain is reported before anything is built.
        for name in self._options.programs:
            if name != "troupe":
                environment[name] = f"{peers.library_version(name)}, {peers.toolchain_version(name)}"
        self._programs = [
            self._troupe(name, "examples/widget") if name == "troupe" else Program(name, peers.built(name))
            for name in self._options.programs
        ]

    def _built(self, path: str) -> Path:
        folder: Path = self._options.build_dir.resolve()
        if not self._options.no_build:
            command = ["cmake", "--build", str(folder), "--parallel", str(os.cpu_count())]
            command += ["--target", Path(path).name]
            if subprocess.run(command, stdout=sys.stderr, check=False).returncode != 0:
                raise ToolError(f"cannot build {folder / path}")
        if not (folder / path).is_file():
            raise ToolError(f"{folder / path} has not been built")
        return folder / path

    def _troupe(self, name: str, path: str) -> Program:
        flags = [
            "--health-probe-bind-address=0",
            "--admin-bind-address=127.0.0.1:0",
            *self._options.troupe_flags,
        ]
        return Program(name, self._built(path), flags, self._options.wrapper)

    def _record(self, case: Case, program: str, figures: measures.Figures) -> None:
        self._results.add(case, program, figures)
        progress.step("  " + ", ".join(f"{name} {report.number(value)}" for name, value in figures.items()))
        if self._options.save:
            self._options.save.write_text(report.as_json(self._results))

    def _turns(self, case: Case, measure: str, runs: int) -> Iterator[Program]:
        """The programs alternate, and each round starts with another."""
        for turn in range(runs if measure in self._wanted else 0):
            first = turn % len(self._programs)
            for program in self._programs[first:] + self._programs[:first]:
                progress.step(f"{case.name}: {measure} {turn + 1} of {runs}, {program.name}")
                yield program

    def _on_real_server(self, case: Case) -> None:
        seeded = self._data_folder / f"{case.name}-{case.widgets}-seeded"
        converged = self._data_folder / f"{case.name}-{case.widgets}-converged"
        if not seeded.exists():
            progress.step(f"{case.name}: creating {case.widgets:,} Widgets")
            with real_cluster(save=seeded) as cluster:
                workload.seed(cluster.api, case.widgets, case.name)
        for program in self._turns(case, "converge", self._options.converge_runs):
            with real_cluster(seeded, save=None if converged.exists() else converged) as cluster:
                self._record(case, program.name, measures.converge(program, cluster, case.widgets))
        if not self._wanted & ON_CONVERGED:
            return
        if not converged.exists():
            progress.step(f"{case.name}: converging once, unmeasured")
            with real_cluster(seeded, save=converged) as cluster:
                measures.converge(self._programs[0], cluster, case.widgets)
        self._on_converged(case, converged)

    def _on_converged(self, case: Case, converged: Path) -> None:
        options, widgets = self._options, case.widgets
        progress.step(f"{case.name}: starting a server with all settled")
        with real_cluster(converged) as cluster:
            workload.check_end_state(cluster.api, widgets)
            for program in self._turns(case, "restart", options.restart_runs):
                self._record(case, program.name, measures.restart(program, cluster, widgets))
            if "idle" in self._wanted:
                progress.step(f"{case.name}: idle for {options.idle_seconds} s")
                idled = measures.idle(self._programs, cluster, widgets, options.idle_seconds)
                for program, figures in zip(self._programs, idled, strict=True):
                    self._record(case, program.name, figures)
            for program in self._turns(case, "latency", options.latency_runs):
                self._record(case, program.name, measures.latency(program, cluster, widgets, options.edits))
            for program in self._turns(case, "backlog", options.restart_runs):
                self._record(case, program.name, measures.backlog(program, cluster, widgets))

    def _scale(self) -> None:
        troupe = self._built("troupe")
        alone = self._troupe("troupe", "examples/widget")
        sharing = self._troupe("troupe-shared", "bench/shared_widget")
        for widgets in self._options.scale_widgets:
            for program in (alone, sharing):
                progress.step(f"sandbox: {widgets:,} Widgets, {program.name}")
                with sandbox_cluster(troupe) as cluster:
                    workload.seed(cluster.api, widgets, "random")
                    restarts = self._options.restart_runs
                    for figures in measures.scale(program, cluster, widgets, restarts, program is sharing):
                        self._record(Case("sandbox", widgets), program.name, figures)
