"""Time and peak memory of every public step and function, beside a peer in the same run.

    python -m tests.benchmarks.speed [--shapes small large ...] [NAME ...]

Times are CPU seconds on one thread, once compiled. Memory is the peak added, in MB. Each measurement runs
in a forked process, so this needs Linux. With both the medium and the large shape, it prints the growth too.
For the own-labels shape, it prints the peak of a whole process that stacks the sources and fits the Pipeline.
"""

import argparse
import multiprocessing
import re
import resource
import warnings
from pathlib import Path

import pandas as pd
from threadpoolctl import threadpool_limits

import skmedtx as mt
from tests.benchmarks.speed_cases import CASES, Step, diagnosis_pipeline, head
from tests.benchmarks.speed_inputs import SHAPES, Inputs
from tests.benchmarks.timing import seconds

TIMEOUT = 300


def time_estimator(case, model, X, y):
    use = next(name for name in ("predict_proba", "predict", "transform") if hasattr(model, name))
    batch, row = head(X, case.batch), head(X, 1)
    return {
        "fit": seconds(lambda: model.fit(X, y)),
        "batch": seconds(lambda: getattr(model, use)(batch)),
        "one row": seconds(lambda: getattr(model, use)(row)),
    }


def prepare(case, inputs, peer):
    """What gives the timings, or None if there is nothing to time."""
    if not isinstance(case, Step):
        work = case.peer and case.peer(inputs) if peer else case.ours(inputs)
        return work and (lambda: {"call": seconds(work)})
    X, y = getattr(inputs, (peer and case.peer_X) or case.X), getattr(inputs, case.y)
    if peer and (not case.peer or (case.most_cells and X.size > case.most_cells)):
        return None
    return lambda: time_estimator(case, (case.peer if peer else case.make)(), X, y)


def measure(case, inputs, peer, connection):
    run = prepare(case, inputs, peer)
    before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    timings = run() if run else {}
    peak = (resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024
    connection.send(timings and timings | {"MB": peak})


def in_child(case, inputs, peer):
    ours, theirs = multiprocessing.Pipe()
    child = multiprocessing.get_context("fork").Process(target=measure, args=(case, inputs, peer, theirs))
    child.start()
    theirs.close()
    try:
        return ours.recv() if ours.poll(TIMEOUT) else {"timed out": TIMEOUT}
    except EOFError:
        return {"failed": 1}
    finally:
        child.kill()


def whole_process(shape):
    """The seconds that stacking and fitting take, and the process's peak MB before them and after."""
    warnings.simplefilter("ignore")
    tiny, inputs = Inputs(400), Inputs(**SHAPES[shape])
    with threadpool_limits(1):
        diagnosis_pipeline().fit(tiny.raw, tiny.y)
        cohorts, before = inputs.cohorts, peak_of_process()
        took = seconds(lambda: diagnosis_pipeline().fit(*mt.stack_sources(*cohorts)))
    return took, before, peak_of_process()


def peak_of_process():
    return int(re.search(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def forms_used(names):
    """The forms of the input to make once, for every child. A function may use any."""
    cases = [CASES[name] for name in names]
    if not all(isinstance(case, Step) for case in cases):
        return ["csv", "vectors", "numbers", "few_labels", "terms", "classes", "with_events"]
    return [form for case in cases for form in (case.X, case.y, case.peer_X) if form]


def run_shape(shape, names):
    inputs = Inputs(**SHAPES[shape])
    for form in forms_used(names):
        getattr(inputs, form)
    print(f"\n{shape}: {SHAPES[shape]}, {inputs.raw.shape[1]} columns, {len(inputs.texts)} texts")
    if inputs.own_labels and "Pipeline" in names:
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            took, before, peak = pool.apply(whole_process, (shape,))
        print(f"A new process stacks and fits in {took:.3g} s, growing from {before:.0f} to {peak:.0f} MB.")
    results = {}
    for name in names:
        ours, peer = (in_child(CASES[name], inputs, peer) for peer in (False, True))
        results[name] = ours
        cells = [
            f"{key} {value:.3g}" + (f" ({peer[key]:.3g})" if key in peer else "")
            for key, value in ours.items()
        ]
        print(f"{name:26}" + "".join(f"{cell:30}" for cell in cells).rstrip(), flush=True)
    return pd.DataFrame(results).T


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(CASES))
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    args = parser.parse_args()
    names = args.names or list(CASES)
    warnings.showwarning = lambda *args, **options: None  # some peers reset the filters
    tiny = Inputs(400)
    with threadpool_limits(1):
        for name in names:  # import and compile once, for every child
            for peer in (False, True):
                (prepare(CASES[name], tiny, peer) or dict)()
        print("The peer's figure is in brackets.")
        results = {shape: run_shape(shape, names) for shape in args.shapes}
    if results.keys() >= {"medium", "large"}:
        growth = (results["large"] / results["medium"]).drop(columns="one row", errors="ignore")
        print(f"\nFor ten times the input:\n{growth.round(1).to_string(na_rep='')}")


if __name__ == "__main__":
    main()
