"""The module against the program that $SHARDSCOPE names, and against published sizes."""

import _thread
import ast
import concurrent.futures
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
import unittest
from pathlib import Path
from typing import Any

import pandas
import shardscope

ROOT = Path(__file__).parents[2]


def printed(*arguments: str | Path) -> dict[str, Any]:
    answer: dict[str, Any] = json.loads(subprocess.check_output([os.environ["SHARDSCOPE"], *arguments, "--json"]))
    return answer


class ModuleTest(unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.scratch = Path(folder.name)

    def test_each_call_returns_what_its_command_prints(self) -> None:
        result = shardscope.simulate(model="gpt2", dp=2, tp=4, global_batch=16, sequence_parallel=True, zero=None)
        self.assertEqual(result["model"]["parameters"], 124_439_808)
        flags = "--model gpt2 --dp 2 --tp 4 --global-batch 16 --sequence-parallel"
        self.assertEqual(result, printed("simulate", *flags.split()))

        config = ROOT / "profiles/examples/llama-2-13b.config.json"
        self.assertEqual(shardscope.inspect(config), printed("inspect", config))
        self.assertEqual(shardscope.predict(), printed("predict"))
        found = shardscope.search(model="gpt2", gpus=8, tp=[1, 2], for_="megatron")
        flags = "--model gpt2 --gpus 8 --tp 1,2 --for megatron"
        self.assertEqual(found["best"], printed("search", *flags.split())["best"])

    def test_false_switches_off_what_a_file_has_on(self) -> None:
        plan = self.scratch / "a plan.json"
        shardscope.simulate(model="gpt2", tp=2, sequence_parallel=True, save=plan)
        self.assertTrue(shardscope.simulate(plan)["strategy"]["sequence_parallel"])
        self.assertFalse(shardscope.simulate(plan, sequence_parallel=False)["strategy"]["sequence_parallel"])

    def test_rows_go_into_a_data_frame(self) -> None:
        best = pandas.DataFrame(shardscope.search(model="gpt2", gpus=8, top=4)["best"])
        self.assertEqual(len(best), 4)
        self.assertEqual(best.step_time_s.dtype, float)

    def test_errors_are_exceptions_with_our_messages(self) -> None:
        with self.assertRaisesRegex(shardscope.InputError, "--model.*gpt2"):
            shardscope.simulate(model="gtp2")
        with self.assertRaisesRegex(shardscope.WriteError, "cannot be written"):
            shardscope.simulate(model="gpt2", save=self.scratch / "no folder/plan.json")
        slips: dict[str, dict[str, Any]] = {"mean global_batch": {"globalbatch": 8}, "or False": {"exhaustive": "no"}}
        for words, keywords in slips.items():
            with self.assertRaisesRegex(TypeError, words):
                shardscope.search(model="gpt2", **keywords)

    def test_an_input_is_not_written_over(self) -> None:
        plan = self.scratch / "plan.json"
        shardscope.simulate(model="gpt2", save=plan)
        saved = plan.read_bytes()
        with self.assertRaisesRegex(shardscope.InputError, "replace its input"):
            shardscope.search(plan, out=plan)
        self.assertEqual(plan.read_bytes(), saved)

    def test_a_script_is_given_its_variables_and_warns(self) -> None:
        script = self.scratch / "run.sh"
        script.write_text(
            "python pretrain_gpt.py --num-layers $N --hidden-size 64 --num-attention-heads 4 --vocab-size 128 "
            "--seq-length 32 --micro-batch-size 1 --global-batch-size 8\n"
        )
        with self.assertWarnsRegex(shardscope.InputWarning, "how many GPUs"):
            self.assertEqual(shardscope.simulate(script, set={"N": 3})["model"]["layers"], 3)

    def test_threads_get_what_they_would_alone(self) -> None:
        def simulated(dp: int) -> dict[str, Any]:
            return shardscope.simulate(model="llama-3.1-8b", dp=dp, save=self.scratch / f"{dp}.json")

        with concurrent.futures.ThreadPoolExecutor(4) as pool:
            self.assertEqual(list(pool.map(simulated, range(1, 17))), list(map(simulated, range(1, 17))))

    def test_ctrl_c_stops_one_search_and_not_the_next(self) -> None:
        # The timer can only fire if the interpreter's lock is free. Left alone, this search outlasts the test's limit.
        threading.Timer(0.3, _thread.interrupt_main).start()
        with self.assertRaises(KeyboardInterrupt):
            shardscope.search(model="deepseek-v3", gpus=2048, global_batch=15360, exhaustive=True, threads=1)
        self.assertTrue(shardscope.search(model="gpt2", gpus=8)["complete"])

    def test_the_stub_has_every_flag_of_the_help(self) -> None:
        stub = ast.parse(Path(shardscope.__file__).with_suffix(".pyi").read_text(encoding="utf-8"))
        functions = [node for node in stub.body if isinstance(node, ast.FunctionDef)]
        self.assertEqual(len(functions), 4)
        for function in functions:
            usage = subprocess.check_output([os.environ["SHARDSCOPE"], function.name, "--help"], text=True)
            self.assertEqual(
                {keyword.arg.rstrip("_").replace("_", "-") for keyword in function.args.kwonlyargs},
                set(re.findall(r"^ {2,12}--([a-z0-9-]+)", usage, re.MULTILINE)) - {"json", "help"},
            )

    def test_the_manuals_example_draws_its_scatter_without_qt(self) -> None:
        example = (ROOT / "docs/python.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0]
        check = "assert 'libQt6' not in open('/proc/self/maps').read()"
        environment = {**os.environ, "MPLBACKEND": "agg"}
        subprocess.run([sys.executable, "-c", example + check], cwd=self.scratch, env=environment, check=True)
        self.assertEqual((self.scratch / "tradeoff.png").read_bytes()[1:4], b"PNG")


if __name__ == "__main__":
    unittest.main()
