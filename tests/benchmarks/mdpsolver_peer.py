"""Times mdpsolver on the problem that arrives as JSON, for solvers.py, in its own environment."""

import json
import sys

import mdpsolver

from tests.benchmarks.timing import timed


def main():
    problem, options = json.load(sys.stdin)

    def build():
        model = mdpsolver.model()
        model.mdp(**problem)
        return model

    def run(model):
        model.solve(**options, parallel=False)
        return model.getValueVector()

    print(json.dumps(timed(run, build)))


if __name__ == "__main__":
    main()
