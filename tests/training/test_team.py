"""Runs under torchrun, on gloo and loopback."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack

import pytest
import safetensors.torch
import torch
from support import QUICK, make_hw4, make_libriphone

import earwise
from earwise.runtime import run_files

TORCHRUN = [sys.executable, "-m", "torch.distributed.run", "--master-addr", "127.0.0.1"]
# SOAP's first eigenbasis is partly arbitrary, so it would magnify rounding errors.
STEADY = {"precision": "float32", "optimiser.kind": "sgd", "rate": 0.05, "batches.size": 7}
# Trains each job with the team, and then, in the first process, alone.
JOBS = """
import json, os, sys, earwise
jobs = json.loads(sys.argv[1])
for job in jobs:
    earwise.train(**job | {"out": job["out"] + "-team"})
if os.environ.pop("RANK") == "0":
    for job in jobs:
        earwise.train(**job)
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as server:
        return str(server.getsockname()[1])


def weights(run):
    tensors = safetensors.torch.load_file(run / run_files.CHECKPOINT)
    return {name: t for name, t in tensors.items() if t.is_floating_point()}


def rows(run):
    return list(map(json.loads, (run / run_files.METRICS).read_text().splitlines()))


def test_two_processes_learn_what_one_does_from_the_same_batches(tmp_path, words):
    make_libriphone(tmp_path / "phones")
    make_hw4(tmp_path / "speakers")
    shutil.copytree(words / "train", tmp_path / "keywords")
    settings = QUICK | STEADY
    jobs = [
        {"task": task, "data": task, "out": f"{task}-run", "steps": 22, "settings": settings}
        for task in ("phones", "speakers", "keywords")
    ]
    jobs[1]["settings"] = settings | {"rate": 0.003}
    (tmp_path / "jobs.py").write_text(JOBS)
    launch = [*TORCHRUN, "--master-port", free_port(), "--nproc-per-node", "2"]
    subprocess.run([*launch, "jobs.py", json.dumps(jobs)], cwd=tmp_path, check=True)
    for job in jobs:
        alone, team = tmp_path / job["out"], tmp_path / f"{job['out']}-team"
        torch.testing.assert_close(weights(team), weights(alone), rtol=1e-3, atol=1e-3)
        losses = [[row["loss"] for row in rows(run)] for run in (alone, team)]
        assert losses[1] == pytest.approx(losses[0], rel=1e-3) and len(set(losses[0])) == 22


def test_two_nodes_with_their_own_disks_resume_after_one_dies_and_stop_together(tmp_path):
    nodes = [tmp_path / "first", tmp_path / "second"]
    for node in nodes:
        make_libriphone(node / "data")
    run, sets = nodes[0] / "run", [f"--set={key}={value}" for key, value in QUICK.items()]

    def started(stack, *options, by_torchrun):
        port, processes = free_port(), []
        train = ["-m", "earwise", "train", "phones", "data", "--out", "run", *sets, *options]
        for number, node in enumerate(nodes):
            launch, names = [sys.executable], {"EARWISE_CACHE": str(node / "cache")}
            if by_torchrun:
                launch = [*TORCHRUN, f"--master-port={port}", "--nnodes=2", f"--node-rank={number}"]
            else:  # so that the process itself can be killed
                names |= {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": port}
                names |= {"RANK": str(number), "WORLD_SIZE": "2"}
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
            process = subprocess.Popen([*launch, *train], cwd=node, env=os.environ | names, **pipes)
            processes.append(stack.enter_context(process))
        return processes

    with ExitStack() as stack:
        first, second = started(stack, "--steps=600", by_torchrun=False)
        while not (run / run_files.CHECKPOINT).exists() and first.poll() is None:
            time.sleep(0.01)
        second.kill()
        assert "start them all again with --resume" in first.communicate()[1]
        assert first.returncode and not (run / run_files.MODEL).exists()
    before = rows(run)

    with ExitStack() as stack:
        minutes = (before[-1]["seconds"] + 9) / 60
        processes = started(stack, "--resume", f"--minutes={minutes}", by_torchrun=True)
        (result, _), (nothing, _) = (each.communicate() for each in processes)
    assert [each.returncode for each in processes] == [0, 0]
    assert "Frame accuracy" in result and not nothing and not (nodes[1] / "run").exists()
    assert rows(run)[: len(before) - 1] == before[:-1] and len(rows(run)) > len(before)
    assert earwise.evaluate(run, nodes[0] / "data").frame_accuracy > 0.9
